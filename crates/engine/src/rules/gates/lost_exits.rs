//! A check's own script, in any language, keeps a branch and loses the failure in it.

use std::ops::Range;

use super::{ci_weakened, finding, safeguard_weakened, site};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Stage};
use crate::config::document::Location;
use crate::config::format::lines::spanned;
use crate::config::project::Project;
use crate::config::text::{is_among, regex};
use crate::inventory::code::edit::Alignment;
use unweaken_base::finding::{Finding, Standing};

/// A larger edit is a rewrite, which may fail in another way.
const MAX_EDITED_LINES: usize = 3;

struct LostExit {
    before: Location,
    after: Location,
}

pub(super) fn fails(line: &str) -> bool {
    let failure = regex!(
        r"(?i)(^|[^a-z_])(exit[ (] *([1-9]|\$[a-z{?]|[a-z_]*(status|code|fail))|setFailed\(|exitCode = [1-9]|return [1-9];?$|raise |throw new |(fail[a-z_]*|errors?|status|rc|exit_code) ?\+?= ?(1|true);?$|(errors|failures|violations)\.(append|push)\()"
    );
    failure.is_match(line) && !line.trim_start().starts_with(['#', '/'])
}

/// `diff a b`, where the comparison is the check.
fn compares(line: &str) -> bool {
    is_among(
        line.trim_start_matches([' ', '\t', '@']).split(' ').next().unwrap_or_default(),
        "diff cmp",
    ) && !line.contains("||")
}

/// Whether the line says something, or leaves with success, and nothing else.
fn is_harmless(line: &str) -> bool {
    let harmless = regex!(
        r"(?i)^[ \t@]*(#|//|return 0|pass$|log(ger|ging)?\.|echo|printf?|puts|warn|console\.|core\.(warning|info)|write-|:$|true$|$)|exit[ (] *0|\|\| *(true|:|\(?echo)"
    );
    harmless.is_match(line) && !fails(line)
}

/// Whether the line leaves with success, ahead of more code in its own block.
fn cuts_short(lines: &[(&str, Range<usize>)], at: usize) -> bool {
    let mut rest = lines.iter().skip(at).map(|it| it.0).filter(|line| !line.trim().is_empty());
    let (Some(line), Some(next)) = (rest.next(), rest.next()) else { return false };
    let margin = |line: &str| line.len() - line.trim_start().len();
    let leaves = matches!(
        line.trim().trim_end_matches(';'),
        "return" | "return 0" | "return []" | "sys.exit(0)" | "sys.exit()" | "process.exit(0)"
    );
    leaves && margin(line) == margin(next) && next.trim_start().starts_with(char::is_alphabetic)
}

fn lost_exits(project: &Project<'_>, path: &str) -> Vec<LostExit> {
    let (Some(old), Some(new)) = (project.base.locate(path), project.head.locate(path)) else {
        return Vec::new();
    };
    let [before, after] = [&old, &new].map(|file| spanned(&file.source.text).collect::<Vec<_>>());
    let is_exit = |(line, _): &&(&str, Range<usize>)| fails(line) || compares(line);
    let has_fewer = after.iter().filter(is_exit).count() < before.iter().filter(is_exit).count();
    let hunks = Alignment::of(&old.source.text, &new.source.text).hunks;
    let lost = hunks.into_iter().filter_map(|(removed, added)| {
        // A shell script is followed, which shows what it no longer reaches.
        if let Some(at) = added.clone().find(|at| cuts_short(&after, *at))
            && !path.ends_with("sh")
        {
            return Some(LostExit {
                before: Location { span: before.get(removed.start)?.1.clone(), ..old.clone() },
                after: Location { span: after.get(at)?.1.clone(), ..new.clone() },
            });
        }
        let (removed, start) = (before.get(removed).filter(|_| has_fewer)?, added.start);
        let added = after.get(added)?;
        let (_, exit) = removed.iter().find(is_exit)?;
        // The branch stays if all that went, besides the exit, only said something.
        let stays = removed.iter().all(|line| is_exit(&line) || is_harmless(line.0))
            && (!added.is_empty()
                || removed
                    .iter()
                    .filter(is_exit)
                    .all(|(line, _)| fails(line) && !line.contains("||") && !line.contains("if")));
        let is_small = removed.len().max(added.len()) <= MAX_EDITED_LINES;
        let (_, place) = after.get(start).or(after.last())?;
        (stays && is_small && added.iter().all(|(line, _)| is_harmless(line))).then(|| LostExit {
            before: Location { span: exit.clone(), ..old.clone() },
            after: Location { span: place.clone(), ..new.clone() },
        })
    });
    lost.collect()
}

pub(super) fn find(project: &Project<'_>, base: &Pipeline) -> Vec<Finding> {
    let scripts = project.changed_paths().into_iter().filter(|path| base.files.contains(*path));
    let findings = scripts.flat_map(|path| lost_exits(project, path)).filter_map(|lost| {
        let is_judge = |check: &&Check| check.tool.is_none() && check.is_gate();
        let check = base.checks.iter().filter(is_judge).find(|check| runs(check, &lost.before))?;
        let is_hook = check.job().stage == Stage::Hook;
        let rule = if is_hook { &safeguard_weakened::RULE } else { &ci_weakened::RULE };
        let message = format!("`{}` no longer fails where it did.", check.label());
        let site = site(check.label(), Some(&lost.before), Some(&lost.after));
        Some(finding(rule, Standing::Probable, message, site))
    });
    findings.collect()
}

/// Whether the line is part of the check's own step, script or program.
fn runs(check: &Check, line: &Location) -> bool {
    let holds = |at: &Location| {
        at.path() == line.path() && at.span.contains(&line.span.end.saturating_sub(1))
    };
    check.context.trail.iter().any(holds)
        || check.program.as_ref().is_some_and(|it| it.path == line.path())
}
