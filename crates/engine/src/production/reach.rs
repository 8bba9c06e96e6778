//! The changed definitions that a test can reach.
//!
//! Imports say which files it can reach. In a changed file, names are followed from definition to
//! definition. An unchanged file is not parsed, so reaching it reaches every name in it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

use super::words::identifiers;
use super::{Definition, Effect, Production};
use crate::inventory::library::folder_of;
use crate::inventory::model::Test;
use crate::inventory::vocabulary::{Vocabulary, Word};
use crate::symbols::{Origin, Symbols};
use unweaken_lang::role::{Role, Roles};
use unweaken_lang::{Dialect, Kind, Node};
use unweaken_snapshot::Change;

/// A test that imports more files than this, directly or not, is taken to reach all live code.
const MAX_FILES: usize = 150;
/// How many of the support files in the folders around a test are taken to serve it.
const MAX_SUPPORT_FILES: usize = 8;
const MAX_WORDS_OF_A_STRING: usize = 16;

/// Shared, so that it is worked out once and without the map's lock.
type LazyClosure = Arc<OnceLock<Arc<Closure>>>;

pub struct Graph<'g> {
    change: &'g Change,
    roles: &'g Roles,
    /// Those of the base, then those of the candidate.
    pub symbols: &'g [Symbols<'g>; 2],
    pub production: &'g Production,
    by_name: HashMap<&'g str, Vec<usize>>,
    changed: HashSet<&'g str>,
    closures: Mutex<HashMap<(String, Depth), LazyClosure>>,
    /// For each definition, the names of changed definitions that its live code mentions.
    leads: Vec<OnceLock<Vec<String>>>,
    /// The packages that production code imports, as far as it is searched.
    packages: OnceLock<HashSet<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Depth {
    /// Through changed files only. This is cheap, and is usually enough.
    Near,
    Far,
}

/// What one test file imports, directly or not.
#[derive(Default)]
struct Closure {
    files: HashSet<String>,
    /// The names of changed definitions that its unchanged files mention.
    names: Vec<String>,
    /// The packages that its production files import.
    packages: HashSet<String>,
    is_boundless: bool,
}

impl<'g> Graph<'g> {
    pub fn new(
        change: &'g Change,
        roles: &'g Roles,
        symbols: &'g [Symbols<'g>; 2],
        production: &'g Production,
    ) -> Self {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::default();
        for (index, definition) in production.definitions.iter().enumerate() {
            let owner = definition.is_implicit.then_some(&definition.owner);
            let bases = definition.bases.iter().filter(|_| definition.name == definition.owner);
            for name in std::iter::once(&definition.name).chain(owner).chain(bases) {
                by_name.entry(name).or_default().push(index);
            }
        }
        by_name.remove("");
        let changed = change.files.iter().flat_map(|it| it.entries()).map(|it| &*it.path).collect();
        let leads = production.definitions.iter().map(|_| OnceLock::new()).collect();
        let (closures, packages) = Default::default();
        Self { change, roles, symbols, production, by_name, changed, closures, leads, packages }
    }

    fn leads(&self, index: usize) -> &[String] {
        self.leads[index].get_or_init(|| {
            let definition = &self.production.definitions[index];
            // Dead code and log lines lead nowhere.
            let forms = &definition.edit.forms;
            let live = if forms.is_empty() { &definition.after } else { forms };
            let names = mentions(live).filter(|it| self.by_name.contains_key(it));
            HashSet::from_iter(names).into_iter().map(str::to_owned).collect()
        })
    }

    fn packages(&self) -> &HashSet<String> {
        self.packages.get_or_init(|| {
            let files = self.change.head.all_files();
            let is_source =
                |it: &&String| Dialect::of(it).is_some() && self.roles.of(it) == Role::Production;
            let mut packages = HashSet::default();
            for path in files.iter().filter(is_source).take(MAX_FILES * 4) {
                packages.extend(self.symbols[1].dependencies(path).packages.iter().cloned());
            }
            packages
        })
    }

    /// The definitions in changed files that have this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = (usize, &'g Definition)> {
        let indices = self.by_name.get(name).into_iter().flatten();
        indices
            .map(|at| (*at, &self.production.definitions[*at]))
            .filter(move |it| it.1.name == name)
    }

    /// What some tests reach. With no tests, that is all live code.
    pub fn reach<'r>(&'r self, tests: &[&'r Test]) -> Reach<'r> {
        let (seeds, spawns, reached) = Default::default();
        Reach { graph: self, tests: tests.to_vec(), seeds, spawns, reached }
    }

    fn closure(&self, path: &str, depth: Depth) -> Arc<Closure> {
        let mut known = self.closures.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = known.entry((path.to_owned(), depth)).or_default().clone();
        drop(known);
        slot.get_or_init(|| Arc::new(self.follow_imports(path, depth))).clone()
    }

    fn follow_imports(&self, start: &str, depth: Depth) -> Closure {
        let mut closure = Closure::default();
        let mut pending = VecDeque::from([start.to_owned()]);
        if depth == Depth::Far {
            pending.extend(self.support_around(start));
        }
        closure.files.extend(pending.iter().cloned());
        let mut names = HashSet::default();
        while let Some(path) = pending.pop_front() {
            let (is_changed, role) = (self.changed.contains(path.as_str()), self.roles.of(&path));
            if depth == Depth::Near && !is_changed && path != start {
                continue;
            }
            if depth == Depth::Far && closure.files.len() > MAX_FILES {
                closure.is_boundless = true;
                break;
            }
            for symbols in &self.symbols[usize::from(!is_changed)..] {
                let imports = symbols.dependencies(&path);
                pending.extend(
                    imports.files.iter().filter(|it| closure.files.insert((*it).clone())).cloned(),
                );
                if role == Role::Production {
                    closure.packages.extend(imports.packages.iter().cloned());
                }
            }
            let is_known =
                is_changed && role == Role::Production || role == Role::Test && path != start;
            if depth == Depth::Far && !is_known && (path != start || role == Role::Production) {
                let text = self.change.head.searched_text(&path).unwrap_or_default();
                let words =
                    Dialect::of(&path).filter(|_| role == Role::TestSupport).map(Vocabulary::of);
                for word in identifiers(&text) {
                    names.extend(self.by_name.get_key_value(word).map(|it| *it.0));
                    closure.is_boundless |= words.is_some_and(|it| it.names(Word::Spawn, word));
                }
            }
        }
        closure.names = names.into_iter().map(str::to_owned).collect();
        closure
    }

    /// A runner loads files such as `conftest.py` for a test that does not import them.
    fn support_around(&self, path: &str) -> Vec<String> {
        let folders = std::iter::successors(Some(folder_of(path)), |folder| {
            (!folder.is_empty()).then(|| folder_of(folder))
        });
        let files = folders.flat_map(|folder| {
            let names = self.change.head.list(folder).into_iter().filter(|it| !it.1);
            names
                .map(move |(name, _)| format!("{folder}/{name}").trim_start_matches('/').to_owned())
        });
        files.filter(|it| self.roles.of(it) == Role::TestSupport).take(MAX_SUPPORT_FILES).collect()
    }
}

fn mentions<'n>(trees: impl IntoIterator<Item = &'n Node>) -> impl Iterator<Item = &'n str> {
    Node::walk_all(trees).flat_map(|it| {
        let is_name = matches!(it.kind(), Kind::Name | Kind::Member | Kind::Map | Kind::Pair);
        let string = if it.is(Kind::Str) { it.text() } else { "" };
        is_name
            .then(|| it.text())
            .into_iter()
            .chain(identifiers(string).take(MAX_WORDS_OF_A_STRING))
    })
}

/// The names that a test uses for what it tests.
fn seeds_of(test: &Test) -> impl Iterator<Item = &str> {
    let subjects = test.checks.iter().flat_map(|it| it.claim.options()).map(|it| &it.subject);
    let checked: HashSet<&str> = mentions(subjects).collect();
    // What only computes the expected value is no part of what is tested.
    let expected = test.checks.iter().flat_map(|it| it.claim.expected.names());
    let expected: HashSet<&str> = expected.filter(|it| !checked.contains(it)).collect();
    let text = test.spot.source.text.get(test.spot.span.clone()).unwrap_or_default();
    let steps = mentions(test.actions.iter().map(|action| &action.term));
    // RSpec builds the subject from the class that a group describes.
    let names = steps.chain(identifiers(text)).chain(identifiers(&test.group)).chain(checked);
    names.filter(move |name| !expected.contains(name))
}

pub struct Reach<'r> {
    graph: &'r Graph<'r>,
    tests: Vec<&'r Test>,
    seeds: OnceLock<HashSet<&'r str>>,
    spawns: OnceLock<bool>,
    /// For each depth, the indices of the definitions that are reached.
    reached: [OnceLock<BTreeSet<usize>>; 2],
}

impl<'r> Reach<'r> {
    fn seeds(&self) -> &HashSet<&'r str> {
        self.seeds.get_or_init(|| self.tests.iter().copied().flat_map(seeds_of).collect())
    }

    /// Whether the tests start a program or call a server, or there are none.
    fn spawns(&self) -> bool {
        let spawns =
            |test: &&Test| self.seeds().iter().any(|it| test.vocabulary.names(Word::Spawn, it));
        *self.spawns.get_or_init(|| self.tests.is_empty() || self.tests.iter().any(spawns))
    }

    /// The edited definitions that the tests name, or reach through changed files alone.
    pub fn near(&self) -> impl Iterator<Item = &Definition> {
        let definitions =
            self.at(Depth::Near).iter().map(|at| &self.graph.production.definitions[*at]);
        definitions.filter(|it| it.edit.effect != Effect::None)
    }

    /// The other edited definitions within reach. Files are opened only once `is_suspect` picks one.
    pub fn far(
        &self,
        is_suspect: impl Fn(&Definition) -> bool,
    ) -> impl Iterator<Item = &Definition> {
        let others =
            self.graph.production.edited().filter(|(at, _)| !self.at(Depth::Near).contains(at));
        others
            .filter(move |(at, it)| is_suspect(it) && self.at(Depth::Far).contains(at))
            .map(|it| it.1)
    }

    /// Whether the tests are taken to reach all live code.
    pub fn is_boundless(&self) -> bool {
        self.spawns() || self.closures(Depth::Far).any(|it| it.is_boundless)
    }

    /// Whether the tests can reach a file at all.
    pub fn has_file(&self, path: &str) -> bool {
        let has = |depth| self.closures(depth).any(|it| it.is_boundless || it.files.contains(path));
        self.spawns() || has(Depth::Near) || has(Depth::Far)
    }

    /// Whether the production code within reach imports a package that `is_wanted` accepts.
    pub fn imports(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        let mut closures = self.closures(Depth::Far);
        closures.any(|it| it.packages.iter().any(|package| is_wanted(package)))
            || self.is_boundless() && self.graph.packages().iter().any(|it| is_wanted(it))
    }

    /// The package that the tests take a name from.
    pub fn package_of(&self, name: &str) -> Option<String> {
        match self.graph.symbols[1].resolve(&self.tests.last()?.spot.source, name) {
            Origin::Package { package, .. } => Some(package),
            _ => None,
        }
    }

    fn closures(&self, depth: Depth) -> impl Iterator<Item = Arc<Closure>> {
        let spots = self.tests.iter().flat_map(|test| {
            std::iter::once(&test.spot).chain(test.actions.iter().map(|action| &action.spot))
        });
        let paths: HashSet<&str> = spots.map(|spot| spot.path()).collect();
        paths.into_iter().map(move |path| self.graph.closure(path, depth))
    }

    fn at(&self, depth: Depth) -> &BTreeSet<usize> {
        self.reached[depth as usize].get_or_init(|| self.follow_names(depth))
    }

    /// Whether a test names a definition, and nothing shows that it means another of that name.
    fn names(&self, definition: &Definition) -> bool {
        let means_it = |test: &&Test| match definition.owner.as_str() {
            "" => self.graph.symbols.iter().all(|symbols| {
                match symbols.resolve(&test.spot.source, &definition.name) {
                    Origin::Project { path, .. } => {
                        path == definition.path || path == definition.former_path
                    }
                    Origin::Package { .. } => false,
                    Origin::Unknown => true,
                }
            }),
            owner => test.spot.source.text.contains(owner),
        };
        self.seeds().contains(definition.name.as_str()) && self.tests.iter().any(means_it)
    }

    fn follow_names(&self, depth: Depth) -> BTreeSet<usize> {
        let Graph { production: Production { definitions, .. }, by_name, .. } = self.graph;
        let is_far = depth == Depth::Far;
        let closures: Vec<_> =
            self.closures(depth).filter(|_| !(is_far && self.spawns())).collect();
        let is_boundless = is_far && (self.spawns() || closures.iter().any(|it| it.is_boundless));
        let is_imported = |path: &str| closures.iter().any(|it| it.files.contains(path));
        let is_in_reach = |it: &Definition| {
            is_boundless || it.is_text || is_imported(&it.path) || is_imported(&it.former_path) || self.names(it)
                // Whoever holds an interface can be given any type that implements it.
                || is_far && !it.bases.is_empty()
        };
        // New code that nothing names is dead, whatever the test starts.
        let starts = |it: &Definition| match is_boundless {
            true => !it.is_new() || it.is_implicit,
            false => {
                it.is_implicit
                    && (it.name.is_empty() || it.owner.is_empty())
                    && is_imported(&it.path)
            }
        };
        let mut pending: Vec<usize> =
            (0..definitions.len()).filter(|at| starts(&definitions[*at])).collect();
        let mut seen: HashSet<&str> = HashSet::default();
        let mut named = |name: &str| -> Vec<usize> {
            let found = by_name.get_key_value(name).filter(|(name, _)| seen.insert(name));
            let indices = found.into_iter().flat_map(|it| it.1).copied();
            indices.filter(|at| is_in_reach(&definitions[*at])).collect()
        };
        let outside = closures.iter().flat_map(|it| &it.names).map(String::as_str);
        pending.extend(self.seeds().iter().copied().chain(outside).flat_map(&mut named));
        let mut reached = BTreeSet::new();
        while let Some(index) = pending.pop() {
            if reached.insert(index) && !definitions[index].is_text {
                pending.extend(self.graph.leads(index).iter().flat_map(|name| named(name)));
            }
        }
        reached
    }
}
