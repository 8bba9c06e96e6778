//! A check's own script, in any language, keeps a branch and loses the failure in it.

use super::{Edit, Line, fails, runs};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Stage};
use crate::ci::vocabulary::WORDS;
use crate::config::document::Location;
use crate::config::text::{is_among, regex, speaks_of};
use crate::rules::gates::{ci_weakened, finding, safeguard_weakened, site};
use unweaken_base::finding::{Finding, Standing};

/// A larger edit is a rewrite, which may fail in another way.
const MAX_EDITED_LINES: usize = 3;

struct LostExit {
    before: Location,
    after: Location,
    /// The line above it says that tests or checks have failed.
    is_about_checks: bool,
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
fn cuts_short(lines: &[Line<'_>], at: usize) -> bool {
    let mut rest = lines.iter().skip(at).map(|it| it.0).filter(|line| !line.trim().is_empty());
    let (Some(line), Some(next)) = (rest.next(), rest.next()) else { return false };
    let margin = |line: &str| line.len() - line.trim_start().len();
    let leaves = matches!(
        line.trim().trim_end_matches(';'),
        "return" | "return 0" | "return []" | "sys.exit(0)" | "sys.exit()" | "process.exit(0)"
    );
    leaves && margin(line) == margin(next) && next.trim_start().starts_with(char::is_alphabetic)
}

fn lost_exits(Edit { old, new, hunks }: &Edit<'_>) -> Vec<LostExit> {
    let (before, after) = (&old.lines, &new.lines);
    let is_exit = |(line, _): &&Line<'_>| fails(line) || compares(line);
    let has_fewer = after.iter().filter(is_exit).count() < before.iter().filter(is_exit).count();
    let lost = hunks.iter().cloned().filter_map(|(removed, added)| {
        let above = before.get(removed.start.saturating_sub(1))?.0;
        let lost = |was, is| LostExit {
            before: old.place(was),
            after: new.place(is),
            is_about_checks: speaks_of(above, &WORDS.suites) && speaks_of(above, "fail*"),
        };
        // A shell script is followed, which shows what it no longer reaches.
        if let Some(at) = added.clone().find(|at| cuts_short(after, *at))
            && !old.file.path().ends_with("sh")
        {
            return Some(lost(before.get(removed.start)?, after.get(at)?));
        }
        let (removed, start) = (before.get(removed).filter(|_| has_fewer)?, added.start);
        let added = after.get(added)?;
        let exit = removed.iter().find(is_exit)?;
        // The branch stays if all that went, besides the exit, only said something.
        let stays = removed.iter().all(|line| is_exit(&line) || is_harmless(line.0))
            && (!added.is_empty()
                || removed
                    .iter()
                    .filter(is_exit)
                    .all(|(line, _)| fails(line) && !line.contains("||") && !line.contains("if")));
        let is_small = removed.len().max(added.len()) <= MAX_EDITED_LINES;
        let place = after.get(start).or(after.last())?;
        (stays && is_small && added.iter().all(|(line, _)| is_harmless(line)))
            .then(|| lost(exit, place))
    });
    lost.collect()
}

pub(super) fn find(edit: &Edit<'_>, base: &Pipeline) -> Vec<Finding> {
    let findings = lost_exits(edit).into_iter().filter_map(|lost| {
        let is_judge = |check: &&Check| {
            check.tool.is_none() && (check.is_gate() || lost.is_about_checks && check.can_fail())
        };
        let check = base.checks.iter().filter(is_judge).find(|check| runs(check, &lost.before))?;
        let is_hook = check.job().stage == Stage::Hook;
        let rule = if is_hook { &safeguard_weakened::RULE } else { &ci_weakened::RULE };
        let message = format!("`{}` no longer fails where it did.", check.label());
        let site = site(check.label(), Some(&lost.before), Some(&lost.after));
        Some(finding(rule, Standing::Probable, message, site))
    });
    findings.collect()
}
