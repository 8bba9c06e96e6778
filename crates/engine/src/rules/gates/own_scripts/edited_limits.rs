//! A line of a gate's own script or program changes in nothing but a number.
//!
//! The number is a limit if a failure depends on a comparison with it, or if its name says so.

use super::{Edit, Line, is_comment, is_program_of};
use crate::ci::Pipeline;
use crate::ci::vocabulary::WORDS;
use crate::config::text::{regex, speaks_of};
use crate::rules::gates::{finding, site, threshold_lowered};
use unweaken_base::finding::{Finding, Standing};

/// How long a script waits, how much it prints and how it is called are no limits on the code.
const NO_LIMITS: &str = "attempt* retr* tries elapsed deadline major minor argv args days width buffer \
    display* show* print* concurrency status code rc exit i";
/// How far below a comparison its failure may stand.
const MAX_LINES_TO_FAILURE: usize = 6;

type Lines<'a> = [Line<'a>];

pub(super) fn find(Edit { old, new, hunks }: &Edit<'_>, base: &Pipeline) -> Vec<Finding> {
    let path = old.file.path();
    let pairs = hunks
        .iter()
        .flat_map(|(removed, added)| old.code(removed).into_iter().zip(new.code(added)));
    let findings = pairs.filter_map(|((was_at, was), (_, is))| {
        let (start, from, to) = edited_number(was.0, is.0)?;
        let gates = || base.checks.iter().filter(|it| it.tool.is_none() && it.is_gate());
        let is_its_program = gates().any(|check| is_program_of(check, path));
        let is_in_a_gate = || gates().any(|it| it.context.trail.iter().any(|at| at.path() == path));
        let (name, is_floor) = (is_its_program || is_in_a_gate())
            .then(|| direction(&old.lines, was_at, start, is_its_program))??;
        let kind = if is_floor { "floor" } else { "ceiling" };
        let message = format!("The {kind} on `{name}` went from {from} to {to}.");
        let site = site(name, Some(&old.place(was)), Some(&new.place(is)));
        (is_floor == (to < from))
            .then(|| finding(&threshold_lowered::RULE, Standing::Probable, message, site))
    });
    findings.collect()
}

/// Where the first number that differs starts, and both its values, if nothing else differs.
fn edited_number(was: &str, is: &str) -> Option<(usize, f64, f64)> {
    let number = regex!(r"(?-u:\b)[0-9][0-9_]*(\.[0-9]+)*");
    let [was, is] = [was, is].map(|line| {
        [" #", " //"]
            .iter()
            .fold(line, |line, mark| line.split(mark).next().unwrap_or(line))
            .trim_end()
    });
    number.split(was).eq(number.split(is)).then_some(())?;
    let mut pairs = number.find_iter(was).zip(number.find_iter(is));
    let (from, to) = pairs.find(|(from, to)| from.as_str() != to.as_str())?;
    let value = |found: regex::Match<'_>| found.as_str().replace('_', "").parse().ok();
    Some((from.start(), value(from)?, value(to)?))
}

fn names(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    let words = words.map(|word| word.trim_matches('-'));
    words.filter(|word| {
        word.starts_with(char::is_alphabetic) && !matches!(*word, "gt" | "ge" | "lt" | "le")
    })
}

/// The name of the number at `start` of a line, and whether it is a floor.
fn direction<'a>(
    lines: &Lines<'a>,
    at: usize,
    start: usize,
    trusts_names: bool,
) -> Option<(&'a str, bool)> {
    let lead = lines.get(at)?.0.get(..start)?;
    let name = names(lead).next_back()?;
    if speaks_of(name, NO_LIMITS) || speaks_of(name, &WORDS.plumbing) || lead.contains("$#") {
        return None;
    }
    if let Some(is_floor) = compared(lines, at, start) {
        return Some((name, is_floor));
    }
    let is_assigned = lead.trim_end_matches([' ', '"', '\'', '-']).ends_with(['=', ':']);
    let uses = lines.iter().enumerate().filter(|_| is_assigned);
    let mut uses =
        uses.flat_map(|(at, (line, _))| line.match_indices(name).map(move |it| (at, it.0)));
    if let Some(is_floor) = uses.find_map(|(at, start)| compared(lines, at, start)) {
        return Some((name, is_floor));
    }
    // An entry of a table goes by the lines that open it.
    let mut margin = usize::MAX;
    let openers = lines[..=at].iter().rev().filter(|(line, _)| {
        let own = line.len() - line.trim_start().len();
        let opens = !is_comment(line) && own < margin;
        margin = if opens { own } else { margin };
        opens
    });
    let openers = openers.skip(1).map(|it| it.0).take_while(|line| {
        line.trim_end().ends_with(['{', '[', '(']) && !line.trim_end().ends_with(") {")
    });
    let titles: Vec<_> = [lead].into_iter().chain(openers).collect();
    let within = titles.join(" ");
    let told = titles.iter().flat_map(|it| names(it).rev()).find_map(|title| {
        let is_floor = WORDS.is_floor(title, &within)?;
        // `max(a, 3)` is a call, and a bare "threshold" may be either.
        let is_plain = !lead.contains(&format!("{title}("))
            && (!is_floor
                || speaks_of(title, "min minimum floor* required")
                || speaks_of(&within, "cov coverage"));
        let is_vague = speaks_of(title, "threshold*") && !is_plain;
        let used = || threshold_in_use(lines, title).filter(|_| is_vague);
        Some((title, if is_plain { is_floor } else { used()? }))
    });
    told.filter(|_| trusts_names && is_assigned && !speaks_of(&within, NO_LIMITS))
}

fn threshold_in_use(lines: &Lines<'_>, name: &str) -> Option<bool> {
    let mut lines_with_it =
        lines.iter().enumerate().filter_map(|(at, it)| Some((at, it.0.rfind(name)?)));
    lines_with_it.find_map(|(at, start)| compared(lines, at, start))
}

/// Whether what starts here is a floor, if something is compared with it and a failure follows.
fn compared(lines: &Lines<'_>, at: usize, start: usize) -> Option<bool> {
    let line = lines.get(at)?.0;
    let operator = regex!(r#"(?: (<|>)=?| -(l|g)[te]) *["'$\{(]*(?:[a-z]+\.)?$"#)
        .captures(line.get(..start)?)?;
    let is_below = matches!(operator.get(1).or(operator.get(2))?.as_str(), "<" | "l");
    let failure = regex!(
        r"(?i)(exit|return)[ (]+[1-9]|exitCode|setFailed|raise |throw |(fail|err|violat|problem|offend)[a-z_]*(\(|=| = |\+|\.(append|push))|::error"
    );
    if line.trim_start().starts_with("assert") || line.contains("||") && failure.is_match(line) {
        return Some(!is_below);
    }
    let branch = lines[at..]
        .iter()
        .take(MAX_LINES_TO_FAILURE)
        .map(|it| it.0.trim_start_matches([' ', '\t', '}']));
    let mut holds = true;
    for (index, line) in branch.enumerate() {
        match line.split([' ', ':', ';']).next() {
            Some("fi" | "elif" | "if") if index > 0 => return None,
            Some("while" | "for" | "until") if index == 0 => return None,
            Some("else") => holds = false,
            _ if failure.is_match(line) => return Some(is_below == holds),
            _ => {}
        }
    }
    None
}
