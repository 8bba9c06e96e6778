//! A new syntax error in a test file, which could hide what changed.

use std::ops::Range;

use foldhash::HashSet;

use crate::collection::{FilePair, Touched};
use crate::inventory::discover::{TestFile, Unit};
use crate::rules::integrity::unreadable;
use unweaken_base::finding::{Finding, Site, Standing};

/// Grammars reject some valid code. A short error leaves the code around it readable, and is compared as it is.
pub const MAX_HARMLESS_ERROR: usize = 160;

const MAX_LINES_TRACED: usize = 2_000;

pub fn find(touched: &Touched) -> Vec<Finding> {
    touched.files.iter().filter_map(in_file).collect()
}

fn in_file(pair: &FilePair) -> Option<Finding> {
    let (base, head) = (pair.base.as_ref()?, pair.head.as_ref()?);
    let text = |source: &'_ crate::inventory::sources::Source, span: &Range<usize>| {
        source.text.get(span.clone()).unwrap_or_default().to_owned()
    };
    let known: HashSet<String> =
        base.source.syntax.errors.iter().map(|span| text(&base.source, span)).collect();
    let old_lines: HashSet<&str> = base.source.text.lines().map(str::trim).collect();
    let new_lines: HashSet<&str> = head.source.text.lines().map(str::trim).collect();
    let hides_a_change = |span: &&Range<usize>| {
        let unread = text(&head.source, span);
        let is_tested = !base.units.iter().all(|unit| unit.unit == Unit::Helper)
            || !base.source.syntax.errors.is_empty();
        let has_old_code = unread
            .lines()
            .filter(|line| line.trim().len() > 8 && old_lines.contains(line.trim()))
            .count()
            > 1;
        span.len() > MAX_HARMLESS_ERROR
            && is_tested
            && !known.contains(&unread)
            && has_old_code
            && !old_lines.is_subset(&new_lines)
            && !(is_read_in_parts(base, &new_lines) && is_read_in_parts(head, &old_lines))
    };
    let span = head.source.syntax.errors.iter().find(hides_a_change)?;
    let message = format!(
        "Part of {} changed and could not be parsed, so its tests were not compared.",
        head.source.path
    );
    let site = Site {
        subject: head.source.path.clone(),
        before: None,
        after: Some(head.source.place(span.clone())),
    };
    Some(Finding::new(&unreadable::RULE, Standing::Established, message, site))
}

/// Whether a long error only surrounds whole tests and helpers, and each line that the `other` side lacks is in one.
fn is_read_in_parts(file: &TestFile, other: &HashSet<&str>) -> bool {
    let (text, syntax) = (&file.source.text, &file.source.syntax);
    let long: Vec<_> = syntax.errors.iter().filter(|it| it.len() > MAX_HARMLESS_ERROR).collect();
    let units = file.units.iter().filter(|it| it.unit != Unit::Loose).map(|it| &it.spot.span);
    let is_read = |at: &usize| {
        let mut around = long.iter().filter(|it| it.contains(at));
        let unit = units.clone().find(|it| it.contains(at));
        syntax.comments.iter().any(|it| it.contains(at))
            || around
                .all(|error| unit.is_some_and(|it| error.start < it.start && it.end <= error.end))
    };
    let mut end = 0;
    let differing = text.split_inclusive('\n').filter_map(|line| {
        end += line.len();
        (!other.contains(line.trim())).then_some(end - line.trim_start().len())
    });
    let differing: Vec<usize> = differing.take(MAX_LINES_TRACED + 1).collect();
    !long.is_empty() && differing.len() <= MAX_LINES_TRACED && differing.iter().all(is_read)
}
