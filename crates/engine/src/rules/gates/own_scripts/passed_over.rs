//! A check's own step or program stops looking: one of its tests is cut out, or its loop skips a file.

use super::{Edit, Line, fails, is_program_of, runs};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Stage};
use crate::config::project::Project;
use crate::config::text::{parent, regex};
use crate::rules::gates::{ci_weakened, finding, site};
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::role::{Role, Roles};

/// A longer insertion does more than skip.
const MAX_SKIP_LINES: usize = 3;

pub(super) fn find(
    project: &Project<'_>,
    Edit { old, new, hunks }: &Edit<'_>,
    [base, head]: [&Pipeline; 2],
) -> Option<Finding> {
    let path = old.file.path();
    let is_judge = |it: &&Check| it.tool.is_none() && it.can_fail() && it.job().stage > Stage::Hook;
    let judges = || base.checks.iter().filter(is_judge);
    let own = judges().find(|check| is_program_of(check, path));
    let edits = hunks.iter().map(|(removed, added)| {
        [old.code(removed), new.code(added)]
            .map(|code| Vec::from_iter(code.into_iter().map(|it| it.1)))
    });
    let edits: Vec<_> = edits.collect();
    let held = |check: &Check, message: &str, before, after| {
        let message = format!("`{}` {message}.", check.label());
        finding(&ci_weakened::RULE, Standing::Probable, message, site(check.label(), before, after))
    };
    let mut insertions = edits.iter().filter(|[removed, _]| own.is_some() && removed.is_empty());
    if let Some((line, file)) = insertions.find_map(|[_, added]| skipped_file(project, added)) {
        return Some(held(own?, &format!("now passes over {file}"), None, Some(&new.place(line))));
    }
    edits.iter().all(|[_, added]| added.is_empty()).then_some(())?;
    let test = old.place(edits.iter().find_map(|[removed, _]| cut_test(removed))?);
    // A step that is gone altogether is judged as that.
    let remains = |old: &&Check| {
        let is_it = |new: &Check| new.job().key() == old.job().key() && new.name == old.name;
        old.is_gate() && runs(old, &test) && head.checks.iter().any(is_it)
    };
    let check = own.or_else(|| judges().find(remains))?;
    // It may have gone with what it was about, or moved to another program.
    let is_code = |other: &&str| {
        *other != path
            && (project.role_of(other) == Role::Production
                || parent(other) == parent(path)
                || !project.head.side.exists(other))
    };
    (!project.changed_paths().iter().any(is_code))
        .then(|| held(check, "no longer makes one of its tests", Some(&test), None))
}

/// The condition of a branch that failed, unless it asked about the program's own tools or input.
fn cut_test<'a>(removed: &[&'a Line<'a>]) -> Option<&'a Line<'a>> {
    let is_about_the_run = regex!(r"(?i)command -v|which |\$#|argv|usage|not (installed|set)");
    let test = removed.iter().position(|line| line.0.trim_start().starts_with("if"))?;
    let branch = removed.get(test..)?;
    (branch.iter().any(|line| fails(line.0))
        && !branch.iter().any(|line| is_about_the_run.is_match(line.0)))
    .then(|| branch.first().copied())?
}

/// `if name == "refunds.py": continue`, with an existing file of the project that it names.
fn skipped_file<'a, 'p>(
    project: &'p Project<'_>,
    added: &[&'a Line<'a>],
) -> Option<(&'a Line<'a>, &'p str)> {
    let skips = |line: &&Line<'_>| line.0.split([' ', ';', '\t']).any(|word| word == "continue");
    let first =
        added.first().filter(|_| added.len() <= MAX_SKIP_LINES && added.iter().any(skips))?;
    let texts = first.0.split(['"', '\'']).skip(1).step_by(2).map(|text| text.trim_matches('*'));
    let names: Vec<_> = texts.filter(|text| text.contains(['.', '/']) && text.len() > 4).collect();
    let file = project.survivors().iter().find(|file| {
        names.iter().any(|name| file.after.contains(name))
            && project.role(file) == Role::Production
            && !Roles::is_foreign(parent(&file.after))
    })?;
    Some((first, &file.after))
}
