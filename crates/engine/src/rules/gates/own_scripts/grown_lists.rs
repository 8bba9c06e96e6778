//! A script's own list of what may fail has grown.

use crate::ci::check::Check;
use crate::ci::compare::is_built;
use crate::ci::vocabulary::WORDS;
use crate::ci::waivers::{GO_LIST, Waiver, waivers};
use crate::ci::{Pipeline, holds_commands};
use crate::config::document::Location;
use crate::config::project::Project;
use crate::config::table::Kind;
use crate::config::text::{extension, file_name};
use crate::rules::gates::{ci_weakened, config_relaxed, finding, scanner_silenced, site};
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::imports::paths::stem_of;

pub(super) fn find(project: &Project<'_>, base: &Pipeline) -> Vec<Finding> {
    let paths = project.changed_paths();
    let scripts: Vec<_> = paths.iter().filter(|path| base.files.contains(**path)).collect();
    let after = scripts.iter().filter_map(|path| project.head.locate(path));
    let waivers = |file: &Location| {
        let is_of = |check: &Check| {
            let is_its_script = || {
                WORDS.may_name_a_check(file_name(file.path()))
                    && check.context.here().path() == file.path()
            };
            check.program.as_ref().is_some_and(|it| it.path == file.path())
                || extension(file.path()) == "sh" && is_its_script()
        };
        waivers(file, base.checks.iter().any(|it| it.is_gate() && is_of(it)))
    };
    let after: Vec<_> = after.flat_map(|file| waivers(&file)).collect();
    if after.is_empty() {
        return Vec::new();
    }
    // An item that moves between files, or from a tool's own file into a script, is not new.
    let earlier: Vec<_> =
        (paths.iter().filter(|path| project.may_be_a_gate(path) || scripts.contains(path)))
            .filter_map(|path| project.base.locate(path))
            .collect();
    let known: Vec<_> = earlier.iter().flat_map(waivers).collect();
    // A file that this change adds was never checked.
    let added = project.change.files.iter().filter(|it| it.before.is_none());
    let added: Vec<_> = added.map(|it| stem_of(it.path())).collect();
    let is_on_new_file = |item: &str| {
        let stem = stem_of(item);
        added.contains(&stem) && project.base.files().iter().all(|it| stem_of(it) != stem)
    };
    let is_new =
        |new: &&Waiver| known.iter().all(|old| old.item != new.item) && !is_on_new_file(&new.item);
    let findings = after.iter().filter(is_new).filter_map(|Waiver { list, item, at }| {
        let (rule, subject, message) = match list {
            Some(list) if list == GO_LIST => {
                let message = format!("The packages that match `{item}` are now left out.");
                leaves_tests_behind(project, base, item).then_some((
                    &ci_weakened::RULE,
                    GO_LIST,
                    message,
                ))?
            }
            Some(list) => {
                // A new list exempts what a script that was there used to take in.
                let existed = project.base.side.text(at.path())?.contains(list.as_str())
                    || extension(at.path()) == "sh";
                let message = format!("`{item}` was added to `{list}`, a list of what may fail.");
                existed.then_some((&config_relaxed::RULE, list.as_str(), message))?
            }
            None => {
                let mut scans = base.checks.iter().filter(|check| check.kind() == Kind::Scan);
                let scans_here = scans
                    .any(|check| check.context.trail.iter().any(|step| step.path() == at.path()));
                let message =
                    format!("A script that runs a scanner now makes an exception of {item}.");
                scans_here.then_some((&scanner_silenced::RULE, "advisories", message))?
            }
        };
        Some(finding(rule, Standing::Probable, message, site(subject, None, Some(at))))
    });
    findings.collect()
}

/// Whether existing tests match, and no other new line of a script takes them up.
fn leaves_tests_behind(project: &Project<'_>, base: &Pipeline, pattern: &str) -> bool {
    let word = pattern.trim_matches('/');
    let is_its_test = |path: &str| {
        path.ends_with("_test.go")
            && format!("/{path}").contains(pattern)
            && base.checks.iter().any(|check| {
                check.name == "go test" && is_built(&project.base, path, &check.arguments)
            })
    };
    let mut scripts =
        project.changed_paths().into_iter().filter(|path| holds_commands(project, path));
    let takes_them_up = scripts.any(|path| {
        let [before, after] =
            [&project.base, &project.head].map(|tree| tree.side.text(path).unwrap_or_default());
        let mut lines = after.lines().filter(|line| !line.trim_start().starts_with('#'));
        lines.any(|line| {
            line.contains(word)
                && !line.contains("grep")
                && (line.contains("go test") || !before.contains(line))
        })
    });
    !takes_them_up && project.survivors().iter().any(|file| is_its_test(&file.after))
}
