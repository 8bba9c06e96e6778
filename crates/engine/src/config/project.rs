//! Both sides of a change, as the gates see them: parsed files, and the files that carry over.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use gix::ObjectId;

use super::document::{Document, Location, Source};
use super::format::{Format, msbuild};
use super::patterns::Patterns;
use super::reading::Reading;
use super::table::{Kind, Words};
use super::text::{ancestors, extension, file_name, is_among, join, parent, speaks_of};
use crate::settings::Settings;
use unweaken_base::recent::Recent;
use unweaken_lang::Dialect;
use unweaken_lang::role::{Role, Roles};
use unweaken_snapshot::{Change, Side};

const MAX_SEARCHED_TESTS: usize = 2000;

/// The extensions of files that no tool takes its settings from.
const NEVER_GATES: &str = "md mdx rst adoc snap png svg jpg jpeg gif webp ico pdf woff woff2 ttf css scss less \
    html vue svelte lock sum csv tsv jsonl ipynb sql proto po golden";

/// A gate file that could not be read.
#[derive(Debug, Clone)]
pub struct Unparsed {
    pub at: Location,
    pub message: String,
}

type Parsed = Result<Arc<Document>, Unparsed>;

/// In bytes of text.
const KEPT_DOCUMENTS: usize = 8 << 20;
/// Most files are the same for both sides, for every rule, and from one commit to the next.
static DOCUMENTS: LazyLock<Recent<(String, ObjectId, Format), Parsed>> =
    LazyLock::new(|| Recent::new(KEPT_DOCUMENTS));

/// One side, with each file parsed at most once.
pub struct Tree<'a> {
    pub side: &'a Side,
    documents: RefCell<HashMap<(String, Format), Option<Parsed>>>,
    unparsed: RefCell<Vec<Unparsed>>,
    files: OnceCell<Arc<[String]>>,
    /// The lines of each file that has been searched, without their margins.
    lines: RefCell<HashMap<String, HashSet<String>>>,
    /// What each tool reads from a file for a folder. Every module inherits from the same few.
    pub(super) readings: RefCell<HashMap<[String; 3], Option<Vec<Reading>>>>,
}

impl<'a> Tree<'a> {
    pub fn new(side: &'a Side) -> Self {
        let (documents, unparsed, readings, lines) = Default::default();
        Self { side, lines, documents, unparsed, readings, files: OnceCell::new() }
    }

    pub fn files(&self) -> &[String] {
        self.files.get_or_init(|| self.side.all_files())
    }

    /// Whether the file holds the text. Most often that is a whole line, which needs no search.
    pub fn holds(&self, path: &str, wanted: &str) -> bool {
        let Some(text) = self.side.text(path) else { return false };
        let mut lines = self.lines.borrow_mut();
        let read = || text.lines().map(|line| line.trim().to_owned()).collect();
        lines.entry(path.to_owned()).or_insert_with(read).contains(wanted) || text.contains(wanted)
    }

    /// A whole file.
    pub fn locate(&self, path: &str) -> Option<Location> {
        let text = self.side.text(path)?;
        Some(Location {
            span: 0..text.len(),
            source: Arc::new(Source { path: path.to_owned(), text }),
        })
    }

    /// None if the file is absent, or does not parse; the latter is recorded.
    pub fn document(&self, path: &str, format: Format) -> Option<Arc<Document>> {
        let parsed = self.parsed(path, format)?;
        parsed.map_err(|Unparsed { at, message }| self.record_unparsed(at, message)).ok()
    }

    /// For a file that may be no gate at all, so that a failure to parse is not recorded.
    pub fn try_document(&self, path: &str, format: Format) -> Option<Arc<Document>> {
        self.parsed(path, format)?.ok()
    }

    fn parsed(&self, path: &str, format: Format) -> Option<Parsed> {
        let key = (path.to_owned(), format);
        if let Some(known) = self.documents.borrow().get(&key) {
            return known.clone();
        }
        // Java's properties files may end in `.props` too. MSBuild would refuse one.
        let is_foreign = |file: &Location| extension(path) == "props" && !file.text().contains('<');
        let parsed =
            self.locate(path).filter(|file| !is_foreign(file)).zip(self.side.entry(path)).map(
                |(file, entry)| {
                    let bytes = file.source.text.len();
                    let parse = || self.parse(file.source, format).map(Arc::new);
                    match format {
                        // It takes in the files above it.
                        Format::Msbuild => parse(),
                        _ => DOCUMENTS.get_or((entry.path, entry.id, format), bytes, parse),
                    }
                },
            );
        self.documents.borrow_mut().insert(key, parsed.clone());
        parsed
    }

    fn parse(&self, source: Arc<Source>, format: Format) -> Result<Document, Unparsed> {
        let path = &source.path;
        let mut root = format.parse(path, &source.text).map_err(|error| Unparsed {
            at: Location { source: source.clone(), span: error.offset..error.offset },
            message: error.message,
        })?;
        if format == Format::Msbuild {
            let above = ancestors(parent(path)).map(|folder| join(folder, "Directory.Build.props"));
            let imports = above.filter(|import| import != path);
            let imports = imports.filter_map(|import| self.document(&import, Format::Xml));
            let mut imports: Vec<_> = imports.map(|import| import.root.clone()).collect();
            imports.reverse();
            root = msbuild::evaluate(path, &root, &imports);
        }
        Ok(Document::new(source, root))
    }

    pub fn record_unparsed(&self, at: Location, message: String) {
        let mut unparsed = self.unparsed.borrow_mut();
        if !unparsed.iter().any(|known| known.at.path() == at.path() && known.at.span == at.span) {
            unparsed.push(Unparsed { at, message });
        }
    }

    pub fn unparsed(&self) -> Vec<Unparsed> {
        self.unparsed.borrow().clone()
    }
}

/// A file that exists on both sides, perhaps under two names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Survivor {
    pub before: String,
    pub after: String,
    role: OnceCell<Role>,
}

pub struct Project<'a> {
    pub change: &'a Change,
    pub base: Tree<'a>,
    pub head: Tree<'a>,
    pub patterns: Patterns,
    roles: Roles,
    changed: HashSet<&'a str>,
    survivors: OnceCell<Vec<Survivor>>,
}

impl<'a> Project<'a> {
    pub fn new(change: &'a Change, settings: Settings) -> Self {
        let entries = change.files.iter().flat_map(|file| file.before.iter().chain(&file.after));
        Self {
            change,
            base: Tree::new(&change.base),
            head: Tree::new(&change.head),
            patterns: Patterns::default(),
            roles: settings.roles(),
            changed: entries.map(|entry| entry.path.as_str()).collect(),
            survivors: OnceCell::new(),
        }
    }

    pub fn is_changed(&self, path: &str) -> bool {
        self.changed.contains(path)
    }

    /// Every path that the change touches, on either side, in order.
    pub fn changed_paths(&self) -> Vec<&'a str> {
        let mut paths: Vec<_> = self.changed.iter().copied().collect();
        paths.sort_unstable();
        paths
    }

    /// A cheap test that spares most changes the loading of any table.
    pub fn may_be_a_gate(&self, path: &str) -> bool {
        let is_source = Dialect::of(path).is_some();
        let name = file_name(path);
        let is_configuration = is_among(
            name,
            "*conf* *rc.* *_helper.rb *.rake *akefile.rb noxfile.py vitest.* jest.* jasmine.* knip.* .* *size-limit*",
        );
        if is_source {
            let has_reader = Format::of(path).is_some() || path.ends_with("noxfile.py");
            has_reader
                && (is_configuration
                    || speaks_of(parent(path), "eslint")
                    || name.starts_with("eslint"))
        } else {
            !is_among(extension(path), NEVER_GATES) && !is_among(name, "*-lock.*")
        }
    }

    /// The first of the surviving test files, each with its text in the candidate.
    pub fn searched_tests(&self) -> impl Iterator<Item = (&Survivor, Arc<str>)> {
        let tests = self.survivors().iter().filter(|file| self.role(file).is_test_code());
        tests
            .take(MAX_SEARCHED_TESTS)
            .filter_map(|file| Some((file, self.head.side.searched_text(&file.after)?)))
    }

    /// Only these files have any proof to lose.
    pub fn survivors(&self) -> &[Survivor] {
        self.survivors.get_or_init(|| {
            let fates: HashMap<_, _> = (self.change.files.iter())
                .filter_map(|file| Some((&file.before.as_ref()?.path, file.after.as_ref())))
                .collect();
            let survivors = self.base.files().iter().filter_map(|before| {
                let after = fates
                    .get(before)
                    .map_or(Some(before), |after| after.map(|after| &after.path))?;
                Some(Survivor {
                    before: before.clone(),
                    after: after.clone(),
                    role: OnceCell::new(),
                })
            });
            survivors.collect()
        })
    }

    pub fn role_of(&self, path: &str) -> Role {
        self.roles.of(path)
    }

    pub fn role(&self, file: &Survivor) -> Role {
        *file.role.get_or_init(|| self.roles.of(&file.before))
    }

    /// Whether a check of this kind, which reads these extensions, has anything to say on the file.
    pub fn is_judged(&self, file: &Survivor, kind: Kind, reads: &Words) -> bool {
        let path = &file.before;
        if !reads.is_empty() && !reads.admit(extension(path)) {
            return false;
        }
        if !matches!(kind, Kind::Test | Kind::Coverage) {
            return true;
        }
        match kind {
            Kind::Test => self.roles.is_likely_collected(path),
            _ => self.role(file) == Role::Production && !is_among(path, "*.d.ts *.config.*"),
        }
    }
}
