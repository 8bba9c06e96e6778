//! The changed source files, each read only as far as a rule asks.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use gix::diff::blob::{Algorithm, Diff, InternedInput};
use rayon::prelude::*;

use super::listing::{Format, Listing};
use super::outline::Outline;
use super::suite::Suite;
use crate::inventory::sources::{Source, Sources};
use unweaken_base::finding::Place;
use unweaken_lang::role::{Role, Roles};
use unweaken_lang::{Dialect, Node};
use unweaken_snapshot::{Change, Entry, Side};

/// The histogram diff aligns code best, but takes the square of the time where edits are many.
const MAX_HISTOGRAM_LINES: usize = 10_000;

/// One file on one side. An absent file has no text.
pub struct Version<'a> {
    pub path: String,
    pub format: &'static Format,
    pub exists: bool,
    pub text: Arc<str>,
    side: &'a Side,
    sources: &'a Sources,
    lower_case: OnceLock<String>,
    listing: OnceLock<Listing>,
    outline: OnceLock<Outline>,
}

impl<'a> Version<'a> {
    /// Nothing for a kind of file that holds no source.
    pub fn read(side: &'a Side, sources: &'a Sources, path: &str) -> Option<Self> {
        Some(Self::read_as(side, sources, path, Format::of(path)?))
    }

    fn read_as(side: &'a Side, sources: &'a Sources, path: &str, format: &'static Format) -> Self {
        let text = (!path.is_empty()).then(|| side.text(path)).flatten();
        Self {
            path: path.to_owned(),
            format,
            exists: text.is_some(),
            text: text.unwrap_or_default(),
            side,
            sources,
            lower_case: OnceLock::new(),
            listing: OnceLock::new(),
            outline: OnceLock::new(),
        }
    }

    /// Nothing where the language has no front end.
    pub fn language(&self) -> Option<Dialect> {
        Dialect::of(&self.path)
    }

    /// The text in which to look for a cue. One with no capitals matches in any case.
    pub fn text_for(&self, cue: &str) -> &str {
        if cue.bytes().any(|it| it.is_ascii_uppercase()) {
            return &self.text;
        }
        self.lower_case.get_or_init(|| self.text.to_ascii_lowercase())
    }

    /// Parses the file.
    pub fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| {
            Listing::new(&self.text, self.format, self.sources.get(self.side, &self.path))
        })
    }

    /// Nothing where the language has no front end.
    pub fn source(&self) -> Option<&Arc<Source>> {
        self.listing().source.as_ref()
    }

    pub fn root(&self) -> Node {
        self.listing().source.as_ref().map_or_else(Node::empty, |it| it.syntax.root.clone())
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(&self.root()))
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        match &self.listing().source {
            Some(source) => source.place(span),
            None => Place::in_source(&self.path, &self.text, span),
        }
    }
}

/// How the lines of two versions correspond, indentation and trailing comments aside.
pub struct Alignment {
    /// For each line of the candidate, the same line on the base.
    pub kept: Vec<Option<usize>>,
    /// The lines that differ, on the base and in the candidate.
    pub hunks: Vec<(Range<usize>, Range<usize>)>,
    pub added: String,
    pub removed: String,
}

impl Alignment {
    pub fn of(before: &str, after: &str) -> Self {
        let (old, new) = (bare_lines(before), bare_lines(after));
        let mut input = InternedInput::default();
        input.update_before(old.iter().copied());
        input.update_after(new.iter().copied());
        let is_short = old.len() + new.len() <= MAX_HISTOGRAM_LINES;
        let algorithm = if is_short { Algorithm::Histogram } else { Algorithm::Myers };
        let mut diff = Diff::compute(algorithm, &input);
        diff.postprocess_no_heuristic(&input);
        let wide = |lines: Range<u32>| lines.start as usize..lines.end as usize;
        let hunks: Vec<_> = diff.hunks().map(|it| (wide(it.before), wide(it.after))).collect();
        let mut staying = (0..old.len()).filter(|line| !diff.is_removed(*line as u32));
        let kept = (0..new.len() as u32)
            .map(|line| if diff.is_added(line) { None } else { staying.next() })
            .collect();
        let added = hunks.iter().flat_map(|it| &new[it.1.clone()]).flat_map(|it| [it, "\n"]);
        let removed = hunks.iter().flat_map(|it| &old[it.0.clone()]).flat_map(|it| [it, "\n"]);
        let (added, removed) = (added.collect(), removed.collect());
        Self { kept, hunks, added, removed }
    }
}

pub struct Edit<'a> {
    pub before: Version<'a>,
    pub after: Version<'a>,
    pub role: Role,
    alignment: OnceLock<Alignment>,
}

impl<'a> Edit<'a> {
    pub fn new(before: Version<'a>, after: Version<'a>, role: Role) -> Self {
        Self { before, after, role, alignment: OnceLock::new() }
    }

    pub fn path(&self) -> &str {
        if self.after.exists { &self.after.path } else { &self.before.path }
    }

    pub fn language(&self) -> Option<Dialect> {
        Dialect::of(self.path())
    }

    pub fn alignment(&self) -> &Alignment {
        self.alignment.get_or_init(|| Alignment::of(&self.before.text, &self.after.text))
    }

    pub fn is_added(&self, line: usize) -> bool {
        self.alignment().kept.get(line).is_some_and(Option::is_none)
    }
}

/// Each line without its indentation and what looks like a trailing comment. It needs no parse.
pub fn bare_lines(text: &str) -> Vec<&str> {
    fn bare(line: &str) -> &str {
        let line = line.trim_ascii();
        let bytes = line.as_bytes();
        let comment = memchr::memchr2_iter(b'#', b'/', bytes).find(|at| {
            let opens = matches!(&bytes[*at..], [b'#', ..] | [b'/', b'/' | b'*', ..]);
            opens && *at > 0 && bytes[at - 1].is_ascii_whitespace()
        });
        line[..comment.unwrap_or(line.len())].trim_ascii_end()
    }
    text.split('\n').map(bare).collect()
}

/// A change, as the rules that read source see it.
pub struct Edits<'a> {
    pub change: &'a Change,
    pub sources: &'a Sources,
    pub roles: &'a Roles,
    pub base: Suite<'a>,
    pub head: Suite<'a>,
    pub files: Vec<Edit<'a>>,
}

impl<'a> Edits<'a> {
    pub fn new(change: &'a Change, sources: &'a Sources, roles: &'a Roles) -> Self {
        let files = change.files.par_iter().filter_map(|file| {
            let format = Format::of(file.path())?;
            let mut parts = file.entries().map(|entry| roles.of(&entry.path));
            let role = parts.find(|role| *role != Role::TestData)?;
            let read = |side, entry: &Option<Entry>| {
                Version::read_as(side, sources, entry.as_ref().map_or("", |it| &it.path), format)
            };
            Some(Edit::new(read(&change.base, &file.before), read(&change.head, &file.after), role))
        });
        let [base, head] =
            [&change.base, &change.head].map(|side| Suite::new(side, sources, roles));
        Self { change, sources, files: files.collect(), roles, base, head }
    }

    /// A file of the candidate, changed or not.
    pub fn in_head(&self, path: &str) -> Option<Version<'a>> {
        Version::read(&self.change.head, self.sources, path).filter(|it| it.exists)
    }

    pub fn in_base(&self, path: &str) -> Option<Version<'a>> {
        Version::read(&self.change.base, self.sources, path).filter(|it| it.exists)
    }
}
