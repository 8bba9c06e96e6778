//! Where on the base a line of the candidate comes from.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::edit::{Edit, bare_lines};
use super::pattern::words;
use super::terms::TERMS;

/// The share of words that an edited line has in common with its old self.
const SIMILAR: f64 = 0.6;
/// A larger hunk is a rewrite, in which lines are alike by chance.
const MAX_HUNK_LINES: usize = 300;
const MAX_COPIES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Origin {
    /// The index of the edit.
    pub file: usize,
    pub line: usize,
}

struct Lines<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    /// How many more times each line occurs in the candidate than on the base.
    growth: HashMap<&'a str, isize>,
}

pub struct Origins<'a> {
    edits: &'a [Edit<'a>],
    lines: Vec<OnceLock<Lines<'a>>>,
    removed: OnceLock<HashMap<&'a str, Vec<Origin>>>,
}

/// Whether a line says enough not to turn up by chance.
pub fn is_distinctive(line: &str) -> bool {
    words(line).nth(2).is_some()
}

impl<'a> Origins<'a> {
    pub fn new(edits: &'a [Edit<'a>]) -> Self {
        let lines = edits.iter().map(|_| OnceLock::new()).collect();
        Self { edits, lines, removed: OnceLock::new() }
    }

    /// The same line in the same place. A diff also pairs lines by chance, so one that is short
    /// needs a neighbour that stayed too, and one that has gained a copy needs both.
    pub fn unchanged(&self, file: usize, line: usize) -> Option<Origin> {
        let (kept, lines) = (&self.edits[file].alignment().kept, self.lines(file));
        let origin = Origin { file, line: (*kept.get(line)?)? };
        let text = lines.new[line];
        let needed = match lines.growth.get(text) {
            Some(1..) => 2,
            _ => usize::from(!is_distinctive(text)),
        };
        let neighbours = neighbours(&lines.new, line);
        let stayed = neighbours.iter().filter(|it| it.is_none_or(|it| kept[it].is_some()));
        (stayed.count() >= needed).then_some(origin)
    }

    /// The replaced line that this one is most like, if no other new line is more like it.
    pub fn edited(&self, file: usize, line: usize) -> Option<Origin> {
        let (hunks, lines) = (&self.edits[file].alignment().hunks, self.lines(file));
        let (old, new) = hunks.get(hunks.partition_point(|(_, new)| new.end <= line))?;
        if !new.contains(&line) || old.len() + new.len() > MAX_HUNK_LINES {
            return None;
        }
        let code = self.edits[file].after.listing().code_on(line);
        if let Some(at) =
            old.clone().find(|at| is_spread_over(lines.old[*at], &lines.new, new, line))
        {
            return Some(Origin { file, line: at });
        }
        let scored = old.clone().map(|at| (similarity(lines.old[at], code), at));
        let (score, at) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_best = new.clone().all(|it| similarity(lines.old[at], lines.new[it]) <= score);
        (score >= SIMILAR && is_best).then_some(Origin { file, line: at })
    }

    /// The places, in any file, from which this line and a neighbour were removed.
    pub fn moved(&self, file: usize, line: usize) -> Vec<Origin> {
        let new = &self.lines(file).new;
        let text = new.get(line).filter(|text| is_distinctive(text));
        let copies = text.and_then(|text| self.removed().get(text)).into_iter().flatten();
        let has_same_neighbour = |origin: &Origin| {
            let old = &self.lines(origin.file).old;
            let mut pairs = neighbours(old, origin.line).into_iter().zip(neighbours(new, line));
            pairs.any(|(a, b)| a.zip(b).is_some_and(|(a, b)| old[a] == new[b]))
        };
        copies.take(MAX_COPIES).copied().filter(has_same_neighbour).collect()
    }

    fn lines(&self, file: usize) -> &Lines<'a> {
        self.lines[file].get_or_init(|| {
            let edit = &self.edits[file];
            let (old, new) = (bare_lines(&edit.before.text), bare_lines(&edit.after.text));
            let mut growth = HashMap::default();
            for (gone, come) in &edit.alignment().hunks {
                old[gone.clone()].iter().for_each(|it| *growth.entry(*it).or_default() -= 1);
                new[come.clone()].iter().for_each(|it| *growth.entry(*it).or_default() += 1);
            }
            Lines { old, new, growth }
        })
    }

    fn removed(&self) -> &HashMap<&'a str, Vec<Origin>> {
        self.removed.get_or_init(|| {
            let mut removed: HashMap<_, Vec<_>> = HashMap::default();
            for (file, edit) in self.edits.iter().enumerate() {
                for line in edit.alignment().hunks.iter().flat_map(|(old, _)| old.clone()) {
                    removed
                        .entry(self.lines(file).old[line])
                        .or_default()
                        .push(Origin { file, line });
                }
            }
            removed
        })
    }
}

/// The nearest lines above and below that have words and are no comment or attribute.
fn neighbours(lines: &[&str], line: usize) -> [Option<usize>; 2] {
    const REACH: usize = 12;
    let is_code = |at: &usize| {
        !lines[*at].starts_with(['#', '/', '*', '@', '[']) && words(lines[*at]).next().is_some()
    };
    [(0..line).rev().take(REACH).find(is_code), (line + 1..lines.len()).take(REACH).find(is_code)]
}

/// Whether a formatter has only broken `old` into several lines of the `hunk`, of which `line` is one.
fn is_spread_over(old: &str, new: &[&str], hunk: &Range<usize>, line: usize) -> bool {
    const REACH: usize = 16;
    let own: Vec<&str> = words(old).collect();
    let spells_it_from = |start: usize| {
        let mut rest = own.as_slice();
        for (at, part) in new[start..hunk.end].iter().enumerate().take(REACH) {
            let Some(later) = rest.strip_prefix(Vec::from_iter(words(part)).as_slice()) else {
                break;
            };
            if later.is_empty() {
                return at > 0 && start + at >= line;
            }
            rest = later;
        }
        false
    };
    words(new[line]).next().is_some_and(|first| own.contains(&first))
        && (hunk.start.max(line.saturating_sub(REACH))..=line).any(spells_it_from)
}

fn similarity(old: &str, new: &str) -> f64 {
    const MAX_WORDS: usize = 64;
    let is_head_of = |head: &str, whole: &str| {
        head.ends_with('(') && whole.starts_with(head) && words(head).nth(1).is_some()
    };
    if is_head_of(old, new) || is_head_of(new, old) {
        return 1.0;
    }
    let [mut left, right] = [old, new].map(|line| {
        words(line)
            .filter(|word| !TERMS.keywords.contains(*word))
            .take(MAX_WORDS)
            .collect::<Vec<_>>()
    });
    let total = left.len() + right.len();
    let take = |word: &&str| left.iter().position(|it| it == word).map(|at| left.swap_remove(at));
    let common = right.iter().filter_map(take).count();
    if common < 2 && common * 2 < total { 0.0 } else { 2.0 * common as f64 / total.max(1) as f64 }
}
