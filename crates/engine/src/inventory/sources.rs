//! Parsed source files, shared by every rule that reads one change, and by the changes of a history.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashSet;
use gix::ObjectId;
use gix::diff::blob::{Algorithm, Diff, InternedInput};

use crate::symbols::{FileSymbols, Memo, SideSymbols};
use unweaken_base::finding::Place;
use unweaken_base::recent::Recent;
use unweaken_lang::{Dialect, Earlier, Hunk, Kind, Syntax};
use unweaken_snapshot::Side;

/// In bytes of text. What is made of a text is some twenty times its size.
const KEPT_VERSIONS: usize = 12 << 20;
const KEPT_PARSES: usize = 4 << 20;
/// A smaller file is parsed anew sooner than it is compared.
const MIN_REVISED: usize = 2 << 10;

/// By path and content, so that nothing kept here can depend on which change asked first.
static VERSIONS: LazyLock<Recent<(String, ObjectId), Arc<Blob>>> =
    LazyLock::new(|| Recent::new(KEPT_VERSIONS));
/// The version of each path that was parsed last.
static PARSES: LazyLock<Recent<String, Arc<Earlier>>> = LazyLock::new(|| Recent::new(KEPT_PARSES));

#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub language: Dialect,
    pub text: Arc<str>,
    pub syntax: Syntax,
    line_starts: OnceLock<Vec<usize>>,
    functions: OnceLock<HashSet<String>>,
}

impl Source {
    fn new(
        path: &str,
        language: Dialect,
        written: &Arc<str>,
        parse: impl FnOnce(&Arc<str>) -> Syntax,
    ) -> Arc<Self> {
        let text = match language.with_plain_line_ends(written) {
            Cow::Owned(plain) => plain.into(),
            Cow::Borrowed(_) => written.clone(),
        };
        let (syntax, (line_starts, functions)) = (parse(&text), Default::default());
        Arc::new(Self { path: path.to_owned(), language, text, syntax, line_starts, functions })
    }

    /// For a file that is read once, so that nothing is kept of it.
    pub fn read_once(side: &Side, path: &str) -> Option<Arc<Self>> {
        let language = Dialect::of(path)?;
        Some(Self::new(path, language, &side.searched_text(path)?, |text| language.parse(text)))
    }

    /// Whether it defines a function or a method of this name, at any depth.
    pub fn has_function(&self, name: &str) -> bool {
        let functions = self.functions.get_or_init(|| {
            let all = self.syntax.root.walk().filter(|it| it.is(Kind::Function));
            all.map(|it| it.text().to_owned()).collect()
        });
        functions.contains(name)
    }

    /// The whole lines that a span touches.
    pub fn place(&self, span: Range<usize>) -> Place {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        });
        let line = starts.partition_point(|start| *start <= span.start);
        let from = starts[line - 1];
        let rest = span.start - from..span.end.saturating_sub(from);
        Place { line: line as u32, ..Place::in_source(&self.path, &self.text[from..], rest) }
    }
}

/// One version of one file, and what has been made of it so far.
pub struct Blob {
    pub path: String,
    pub language: Dialect,
    pub text: Arc<str>,
    source: OnceLock<Arc<Source>>,
    pub symbols: FileSymbols,
}

impl Blob {
    pub fn source(&self) -> &Arc<Source> {
        let parse = |text: &_| parse(&self.path, self.language, text);
        self.source.get_or_init(|| Source::new(&self.path, self.language, &self.text, parse))
    }
}

fn parse(path: &String, language: Dialect, text: &Arc<str>) -> Syntax {
    if text.len() < MIN_REVISED {
        return language.parse(text);
    }
    let earlier = PARSES.take(path).map(|it| (differing_lines(&it.text, text), it));
    let (syntax, parse) =
        language.parse_version(text, earlier.as_ref().map(|(hunks, it)| (&**it, hunks.as_slice())));
    if let Some(parse) = parse {
        PARSES.keep(path.clone(), Arc::new(parse), text.len());
    }
    syntax
}

fn differing_lines(before: &str, after: &str) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(before.split_inclusive('\n'));
    input.update_after(after.split_inclusive('\n'));
    let wide = |lines: Range<u32>| lines.start as usize..lines.end as usize;
    Diff::compute(Algorithm::Myers, &input)
        .hunks()
        .map(|it| (wide(it.before), wide(it.after)))
        .collect()
}

/// Parses each file at most once, however many sides and threads ask for it.
#[derive(Default)]
pub struct Sources {
    blobs: Memo<(String, ObjectId), Option<Arc<Blob>>>,
    sides: Memo<(usize, ObjectId), Arc<SideSymbols>>,
}

impl Sources {
    /// Nothing where the file is absent or its language has no front end.
    pub fn get(&self, side: &Side, path: &str) -> Option<Arc<Source>> {
        Some(self.blob(side, path)?.source().clone())
    }

    /// As [`Self::get`], without parsing.
    pub fn blob(&self, side: &Side, path: &str) -> Option<Arc<Blob>> {
        let language = Dialect::of(path)?;
        let key = (path.to_owned(), side.entry(path)?.id);
        self.blobs.get(&key, || {
            // The text is asked for even where the version is kept, since evidence lists what was read.
            let text = side.text(path)?;
            Some(VERSIONS.get(&key).unwrap_or_else(|| {
                let (bytes, (source, symbols)) = (text.len(), Default::default());
                let blob = Blob { path: path.to_owned(), language, text, source, symbols };
                VERSIONS.keep(key.clone(), Arc::new(blob), bytes)
            }))
        })
    }

    pub(crate) fn symbols_of(&self, side: &Side) -> Arc<SideSymbols> {
        self.sides.get(&side.identity(), Arc::default)
    }
}
