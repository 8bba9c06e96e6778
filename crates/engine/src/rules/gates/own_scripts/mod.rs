//! Edits to the scripts and programs that gates run, which are read line by line in any language.

mod edited_limits;
mod grown_lists;
mod lost_exits;
mod passed_over;

use std::ops::Range;

use crate::ci::Pipeline;
use crate::ci::check::{Check, Purpose};
use crate::config::document::Location;
use crate::config::format::lines::spanned;
use crate::config::project::Project;
use crate::config::text::{extension, regex};
use crate::inventory::code::edit::Alignment;
use unweaken_base::finding::Finding;

type Line<'a> = (&'a str, Range<usize>);

/// One side of an edited file.
struct Script<'a> {
    file: &'a Location,
    lines: Vec<Line<'a>>,
}

struct Edit<'a> {
    old: Script<'a>,
    new: Script<'a>,
    /// The lines that differ, on the base and in the candidate.
    hunks: Vec<(Range<usize>, Range<usize>)>,
}

/// `known` are the limits that have been found to fall already.
pub(super) fn find(
    project: &Project<'_>,
    [base, head]: &[Pipeline; 2],
    known: &[Finding],
) -> Vec<Finding> {
    let mut findings = grown_lists::find(project, base);
    for path in project.changed_paths().into_iter().filter(|path| base.files.contains(*path)) {
        let Some((old, new)) = project.base.locate(path).zip(project.head.locate(path)) else {
            continue;
        };
        let hunks = Alignment::of(&old.source.text, &new.source.text).hunks;
        let edit = Edit { old: Script::of(&old), new: Script::of(&new), hunks };
        let is_new = |new: &Finding| {
            known.iter().all(|it| (it.path(), it.line()) != (new.path(), new.line()))
        };
        findings.extend(edited_limits::find(&edit, base).into_iter().filter(is_new));
        findings.extend(lost_exits::find(&edit, base));
        findings.extend(passed_over::find(project, &edit, [base, head]));
    }
    findings
}

impl<'a> Script<'a> {
    fn of(file: &'a Location) -> Self {
        Self { file, lines: spanned(&file.source.text).collect() }
    }

    fn place(&self, line: &Line<'_>) -> Location {
        Location { span: line.1.clone(), ..self.file.clone() }
    }

    /// The lines of the range that are neither blank nor comments, each with its number.
    fn code(&self, range: &Range<usize>) -> Vec<(usize, &Line<'a>)> {
        let lines = range.clone().filter_map(|at| Some((at, self.lines.get(at)?)));
        lines.filter(|(_, line)| !is_comment(line.0)).collect()
    }
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with(['#', '/', '*'])
}

fn is_program_of(check: &Check, path: &str) -> bool {
    check.purpose == Purpose::Check
        && (check.program.as_ref().is_some_and(|it| it.path == path)
            || extension(path) == "sh" && check.context.here().path() == path)
}

/// Whether the line is part of the check's own step, script or program.
fn runs(check: &Check, line: &Location) -> bool {
    let holds = |at: &Location| {
        at.path() == line.path() && at.span.contains(&line.span.end.saturating_sub(1))
    };
    check.context.trail.iter().any(holds)
        || check.program.as_ref().is_some_and(|it| it.path == line.path())
}

fn fails(line: &str) -> bool {
    let failure = regex!(
        r"(?i)(^|[^a-z_])(exit[ (] *([1-9]|\$[a-z{?]|[a-z_]*(status|code|fail))|setFailed\(|exitCode = [1-9]|return [1-9];?$|raise |throw new |(fail[a-z_]*|errors?|status|rc|exit_code) ?\+?= ?(1|true);?$|(errors|failures|violations)\.(append|push)\()"
    );
    failure.is_match(line) && !line.trim_start().starts_with(['#', '/'])
}
