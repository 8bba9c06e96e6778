//! Finds the tests on one side of a change that check a given piece of production code.

use std::sync::OnceLock;

use foldhash::HashSet;

use super::edit::Version;
use super::example::{Example, examples_in};
use super::outline::dotted;
use super::pattern::words;
use crate::config::text::file_name;
use crate::inventory::discover::TestFile;
use crate::inventory::eval::expand;
use crate::inventory::library::{Horizon, Library};
use crate::inventory::sources::Sources;
use crate::symbols::{Origin, Symbols};
use unweaken_lang::role::{Role, Roles};
use unweaken_lang::{Dialect, Kind, Node};
use unweaken_snapshot::Side;

/// A search reads this many test files, nearest first, and parses this many of them.
const MAX_READ: usize = 1_500;
const MAX_PARSED: usize = 24;

pub struct Suite<'a> {
    pub symbols: Symbols<'a>,
    side: &'a Side,
    sources: &'a Sources,
    roles: &'a Roles,
    paths: OnceLock<Vec<String>>,
}

/// A name or member as a test file writes it, and what it resolves to.
pub struct Use<'u> {
    pub file: &'u Version<'u>,
    pub written: &'u Node,
    pub origin: Origin,
}

impl Use<'_> {
    pub fn path(&self) -> Option<&str> {
        match &self.origin {
            Origin::Project { path, .. } => Some(path),
            _ => None,
        }
    }

    pub fn is_imported_from(&self, module: &str) -> bool {
        let (root, local) = (self.file.root(), self.written.names().last());
        let mut imports = root.walk().filter_map(Node::as_import).filter(|it| it.module == module);
        imports.any(|it| it.names.iter().any(|name| Some(name.text()) == local))
    }

    /// Its name where it is defined.
    pub fn name(&self) -> &str {
        if self.path().is_some() { self.origin.last_name() } else { self.written.last_name() }
    }
}

impl<'a> Suite<'a> {
    pub fn new(side: &'a Side, sources: &'a Sources, roles: &'a Roles) -> Self {
        let symbols = Symbols::new(side, sources, roles);
        Self { symbols, side, sources, roles, paths: OnceLock::new() }
    }

    /// The files of test code in the language of `near` that are wanted, nearest first.
    pub fn files(&self, near: &str, is_wanted: impl Fn(&Version) -> bool) -> Vec<Version<'a>> {
        let paths = self.paths.get_or_init(|| {
            let is_test =
                |it: &&String| Dialect::of(it).is_some() && self.roles.of(it).is_test_code();
            self.side.all_files().iter().filter(is_test).cloned().collect()
        });
        let family = |path: &str| Dialect::of(path).map(Dialect::family);
        let stem = file_name(near).split('.').next().unwrap_or_default();
        let mut paths: Vec<_> = paths.iter().filter(|it| family(it) == family(near)).collect();
        paths.sort_by_cached_key(|path| {
            let shared = path.bytes().zip(near.bytes()).take_while(|(a, b)| a == b).count();
            std::cmp::Reverse((path.contains(stem), shared))
        });
        let read = |path: &str| {
            let file = self
                .side
                .is_searchable(path)
                .then(|| Version::read(self.side, self.sources, path))?;
            file.filter(|it| it.exists)
        };
        let inline = read(near).filter(|it| {
            !self.roles.of(near).is_test_code() && !it.outline().inline_tests.is_empty()
        });
        let files = paths.into_iter().take(MAX_READ).filter_map(|path| read(path));
        inline.into_iter().chain(files).filter(is_wanted).take(MAX_PARSED).collect()
    }

    /// The calls of the file's functions with these names whose outcome a test checks. A test file is
    /// parsed only if `may_matter` accepts its text.
    pub fn examples_of(
        &self,
        path: &str,
        names: &[&str],
        may_matter: impl Fn(&str) -> bool,
    ) -> Vec<Example> {
        let is_default = |name: &&str| self.is_default_export(path, name);
        let has_default = names.iter().any(is_default);
        let files = self.files(path, |file| {
            names.iter().any(|name| file.text.contains(name))
                || has_default && self.imports(&file.path, path)
        });
        let is_subject = |it: &Use| match &it.origin {
            _ if it.file.path == path => names.contains(&it.written.last_name()),
            Origin::Project { path: own, .. } if own == path => {
                names.contains(&it.name()) || has_default && is_default(&it.name())
            }
            // A method of an object, whose type is not traced.
            Origin::Unknown => names.contains(&it.name()),
            _ => false,
        };
        let files = files.iter().filter(|file| may_matter(&file.text));
        let examples = files.flat_map(|file| {
            // To resolve a name can take parsing many files. Another name for the subject is given beside its own.
            let lines =
                file.text.lines().filter(|line| names.iter().any(|name| line.contains(name)));
            let beside: HashSet<&str> = lines.flat_map(words).collect();
            let may_be_it =
                |name: &str| has_default || beside.contains(name) || names.contains(&name);
            self.examples_among(file, may_be_it, is_subject)
        });
        examples.collect()
    }

    /// The file, if it is test code that holds no tests.
    pub fn helper(&self, path: &str) -> Option<Version<'a>> {
        let is_helper = self.roles.of(path) == Role::TestSupport && self.side.is_searchable(path);
        is_helper.then(|| Version::read(self.side, self.sources, path))?
    }

    pub fn is_default_export(&self, path: &str, name: &str) -> bool {
        Dialect::of(path).is_some_and(|it| it.is_default_export(name))
    }

    pub fn imports(&self, importer: &str, path: &str) -> bool {
        self.symbols.dependencies(importer).files.iter().any(|it| it == path)
    }

    pub fn resolve(&self, file: &Version, node: &Node) -> Origin {
        match (file.source(), dotted(node)) {
            (Some(source), Some(name)) => self.symbols.resolve_at(source, node.span().start, &name),
            _ => Origin::Unknown,
        }
    }

    /// The checked calls in one file of whatever `is_subject` accepts.
    pub fn examples(&self, file: &Version, is_subject: impl Fn(&Use) -> bool) -> Vec<Example> {
        self.examples_among(file, |_| true, is_subject)
    }

    /// The same, where only a name that `may_be_it` accepts is resolved.
    fn examples_among(
        &self,
        file: &Version,
        may_be_it: impl Fn(&str) -> bool,
        is_subject: impl Fn(&Use) -> bool,
    ) -> Vec<Example> {
        let Some(source) = file.source() else { return Vec::new() };
        let names = self.local_names(file, may_be_it, is_subject);
        if names.is_empty() {
            return Vec::new();
        }
        let tests = TestFile::read(source, self.roles.of(&file.path));
        let calls = |node: &Node| node.names().any(|it| names.contains(it));
        let helpers = tests.units.iter().filter(|it| calls(&it.function));
        let helpers: HashSet<_> = helpers.map(|it| it.name.as_str()).collect();
        let horizon = Horizon::default();
        let library = Library::new(self.side, self.sources, self.roles, &horizon);
        let relevant = tests.units.iter().filter(|it| {
            let mut parts = it.surroundings().chain([&it.function]);
            parts.any(|node| calls(node) || node.names().any(|it| helpers.contains(it)))
        });
        relevant.flat_map(|it| examples_in(&expand(it, &[], &library), &names)).collect()
    }

    /// What the file calls the subject, which may be a parameter that it is passed as.
    fn local_names(
        &self,
        file: &Version,
        may_be_it: impl Fn(&str) -> bool,
        is_subject: impl Fn(&Use) -> bool,
    ) -> HashSet<String> {
        let (root, mut names) = (file.root(), HashSet::default());
        let name_of = |written: &Node| {
            if !matches!(written.kind(), Kind::Name | Kind::Member) || !may_be_it(written.text()) {
                return None;
            }
            let found = Use { file, written, origin: self.resolve(file, written) };
            is_subject(&found).then(|| [found.name(), written.last_name()].map(str::to_owned))
        };
        let calls_bare = file.language().is_some_and(|it| it.calls_without_parentheses());
        for node in root.walk() {
            let Some(call) = node.as_call() else {
                names.extend(
                    Some(node).filter(|_| calls_bare).and_then(name_of).into_iter().flatten(),
                );
                continue;
            };
            names.extend(name_of(call.callee).into_iter().flatten());
            let helpers = file.outline().named(call.callee.last_name());
            let passed = helpers.flat_map(|it| it.value().parameters().iter().zip(call.arguments));
            for (parameter, argument) in passed {
                if let Some(own) = name_of(argument) {
                    names.extend(own.into_iter().chain([parameter.pattern().text().to_owned()]));
                }
            }
        }
        names
    }
}
