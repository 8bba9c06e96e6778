//! A check's own program stops looking: one of its tests is cut out, or its loop skips a file.

use std::ops::Range;

use super::edited_limits::{is_comment, is_program_of};
use super::lost_exits::fails;
use super::{ci_weakened, finding, site};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Stage};
use crate::config::document::Location;
use crate::config::format::lines::spanned;
use crate::config::project::Project;
use crate::config::text::{parent, regex};
use crate::inventory::code::edit::Alignment;
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::role::{Role, Roles};

/// A longer insertion does more than skip.
const MAX_SKIP_LINES: usize = 3;

type Line<'a> = (&'a str, Range<usize>);

pub(super) fn find(project: &Project<'_>, base: &Pipeline) -> Vec<Finding> {
    let paths = project.changed_paths().into_iter().filter(|path| base.files.contains(*path));
    paths.filter_map(|path| of_file(project, base, path)).collect()
}

fn is_its_program(check: &Check, path: &str) -> bool {
    check.tool.is_none()
        && check.can_fail()
        && check.job().stage > Stage::Hook
        && is_program_of(check, path)
}

fn code<'a>(lines: &'a [Line<'a>], range: Range<usize>) -> Vec<&'a Line<'a>> {
    lines.get(range).unwrap_or_default().iter().filter(|line| !is_comment(line.0)).collect()
}

fn of_file(project: &Project<'_>, base: &Pipeline, path: &str) -> Option<Finding> {
    let check = base.checks.iter().find(|check| is_its_program(check, path))?;
    let (old, new) = (project.base.locate(path)?, project.head.locate(path)?);
    let [before, after] = [&old, &new].map(|file| spanned(&file.source.text).collect::<Vec<_>>());
    let hunks = Alignment::of(&old.source.text, &new.source.text).hunks;
    let edits: Vec<_> = hunks
        .into_iter()
        .map(|(removed, added)| (code(&before, removed), code(&after, added)))
        .collect();
    let place =
        |file: &Location, line: &Line<'_>| Location { span: line.1.clone(), ..file.clone() };
    let mut insertions = edits.iter().filter(|(removed, _)| removed.is_empty());
    let (message, site) = match insertions.find_map(|(_, added)| skipped_file(project, added)) {
        Some((line, file)) => {
            (format!("now passes over {file}"), site(check.label(), None, Some(&place(&new, line))))
        }
        None => {
            let only_deletes = edits.iter().all(|(_, added)| added.is_empty());
            let test =
                edits.iter().filter(|_| only_deletes).find_map(|(removed, _)| cut_test(removed))?;
            // It may have gone with what it was about, or moved to another program.
            let is_code = |other: &&str| {
                *other != path
                    && (project.role_of(other) == Role::Production
                        || parent(other) == parent(path)
                        || !project.head.side.exists(other))
            };
            (!project.changed_paths().iter().any(is_code)).then_some(())?;
            (
                "no longer makes one of its tests".to_owned(),
                site(check.label(), Some(&place(&old, test)), None),
            )
        }
    };
    let message = format!("`{}` {message}.", check.label());
    Some(finding(&ci_weakened::RULE, Standing::Probable, message, site))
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
