//! Follows one name through scopes, imports, aliases, re-exports and base classes.

mod classes;
mod modules;

use std::sync::Arc;

use foldhash::HashSet;
use unweaken_lang::imports::Import;
use unweaken_lang::{Kind, Node};

use super::names::{Level, Names, dotted, spelling};
use super::{Origin, Symbols, WHOLE_MODULE};

/// Bounds the stack. Real chains of re-exports are a few files long.
const MAX_DEPTH: usize = 48;
const MAX_STEPS: usize = 20_000;

#[derive(Debug, Clone)]
enum Target {
    Module(Located),
    Definition { path: String, name: String },
    Package { package: String, name: String },
}

/// A module of the project, as the file `from` spells it.
#[derive(Debug, Clone)]
struct Located {
    from: String,
    spelled: String,
    files: Vec<String>,
}

/// Which of a file's imports a lookup may take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sight {
    All,
    Exported,
}

impl Sight {
    fn takes(self, import: &Import) -> bool {
        self == Self::All || import.is_exported
    }
}

/// What a search asks of a file, about one name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    /// In the region of the use, if that is known.
    Bare(Option<usize>),
    Export(Sight),
    /// By its offset.
    Import(usize),
    Member,
    Alias,
}

pub struct Search<'s> {
    symbols: &'s Symbols<'s>,
    /// No other file may be read.
    only_tests: bool,
    /// What is being asked, or was asked in vain.
    asked: HashSet<(String, Question, String)>,
    depth: usize,
    steps: usize,
}

impl<'s> Search<'s> {
    pub fn new(symbols: &'s Symbols<'s>, only_tests: bool) -> Self {
        Self { symbols, only_tests, asked: HashSet::default(), depth: 0, steps: 0 }
    }

    fn opens(&self, path: &str) -> bool {
        !self.only_tests || self.symbols.files.roles.of(path).is_test_code()
    }

    pub fn origin(&mut self, from: &Names, offset: Option<usize>, name: &str) -> Origin {
        let target = self.path(from, offset, name);
        let whole = || WHOLE_MODULE.to_owned();
        match target.map(|target| self.default_export(&target).unwrap_or(target)) {
            Some(Target::Definition { path, name }) => Origin::Project { path, name },
            Some(Target::Package { package, name }) => {
                Origin::Package { package, name: if name.is_empty() { whole() } else { name } }
            }
            Some(Target::Module(module)) => match module.files.into_iter().next() {
                Some(path) => Origin::Project { path, name: whole() },
                None => Origin::Unknown,
            },
            None => Origin::Unknown,
        }
    }

    fn parsed(&self, path: &str) -> Option<Arc<Names>> {
        self.opens(path).then(|| self.symbols.names(path))?
    }

    /// Answers a question unless that would go round in a circle, or down a known dead end.
    fn ask(
        &mut self,
        (path, question, name): (&str, Question, &str),
        answer: impl FnOnce(&mut Self) -> Option<Target>,
    ) -> Option<Target> {
        let key = (path.to_owned(), question, name.to_owned());
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH || !self.asked.insert(key.clone()) {
            return None;
        }
        self.depth += 1;
        let found = answer(self);
        self.depth -= 1;
        found.inspect(|_| _ = self.asked.remove(&key))
    }

    /// A dotted name: a name in scope and its members, or else a module spelled in full.
    fn path(&mut self, from: &Names, offset: Option<usize>, name: &str) -> Option<Target> {
        let parts: Vec<&str> = name.split('.').collect();
        self.in_scope(from, offset, &parts).or_else(|| {
            let (last, qualifier) = parts.split_last().filter(|_| parts.len() > 1)?;
            let module = from.source.language.qualifier_as_module(qualifier)?;
            let module = self.module(&from.source.path, &module)?;
            self.member(&module, last)
        })
    }

    fn in_scope(&mut self, from: &Names, offset: Option<usize>, parts: &[&str]) -> Option<Target> {
        let (first, members) = parts.split_first()?;
        let written = first.trim_end_matches('!');
        let start = self.bare(from, offset, from.aliases().alias_of(written).unwrap_or(written))?;
        members.iter().try_fold(start, |owner, name| self.member(&owner, name))
    }

    fn bare(&mut self, from: &Names, offset: Option<usize>, name: &str) -> Option<Target> {
        let question = Question::Bare(offset.map(|offset| from.region(offset)));
        self.ask((&from.source.path, question, name), |search| {
            let levels = from.levels_in_sight(offset);
            let own = levels.iter().find_map(|it| search.in_level(from, it, name, Sight::All));
            let mut classes = levels.iter().filter_map(|level| level.owner.as_deref());
            own.or_else(|| classes.find_map(|class| search.inherited(from, class, name)))
                .or_else(|| search.ambient(&from.source.path, name))
        })
    }

    /// The last definition or import of a name in one level, or what its wildcards bring in.
    fn in_level(
        &mut self,
        file: &Names,
        level: &Level,
        name: &str,
        sight: Sight,
    ) -> Option<Target> {
        let path = &file.source.path;
        let imports = file.imports(level).filter(|import| sight.takes(import));
        let own = level.owner.as_deref().map(|owner| dotted(owner, name));
        let Some((own, node)) =
            own.and_then(|own| file.definitions(&own).last().map(|it| (own, it)))
        else {
            return self.through(path, imports, name, false);
        };
        // An import outweighs `except: a = None`, and a macro that may only be using the name.
        let is_stand_in =
            node.is(Kind::Call) || node.as_assign().is_some_and(|it| it.value.is(Kind::Null));
        let winning = imports.filter(|import| is_stand_in || import.offset >= node.span().start);
        self.through(path, winning, name, true).or_else(|| Some(self.defined(file, own, node)))
    }

    /// A definition, or what it is only another name for.
    fn defined(&mut self, file: &Names, name: String, node: &Node) -> Target {
        let path = &file.source.path;
        let value = node.as_assign().map(|it| it.value).or(node.as_pair().map(|it| it.value));
        let aliased = value.and_then(spelling).and_then(|other| {
            let offset = Some(node.span().start);
            self.ask((path, Question::Alias, &name), |search| search.path(file, offset, &other))
        });
        let aliased = aliased.filter(|target| match target {
            Target::Module(_) => true,
            // What production code makes of a package is still the project's to answer for.
            Target::Package { .. } => self.symbols.files.roles.of(path).is_test_code(),
            // A constant that is set from another has a definition of its own to change.
            Target::Definition { path, name } => {
                self.symbols.names(path).is_some_and(|it| it.definitions(name).iter().any(is_code))
            }
        });
        aliased.unwrap_or(Target::Definition { path: path.clone(), name })
    }

    fn member(&mut self, owner: &Target, name: &str) -> Option<Target> {
        let name = name.trim_end_matches('!');
        match owner {
            Target::Package { package, name: owner } => {
                Some(Target::Package { package: package.clone(), name: dotted(owner, name) })
            }
            Target::Module(module) => self.in_module(module, name).or_else(|| {
                let default = self.default_export(owner)?;
                let question = (module.from.as_str(), Question::Member, name);
                self.ask(question, |search| search.member(&default, name))
            }),
            Target::Definition { path, name: class } => self.in_class(path, class, name),
        }
    }
}

fn is_code(definition: &Node) -> bool {
    let value = definition.as_assign().map_or(definition, |assign| assign.value);
    value.as_function().is_some() || value.as_class().is_some()
}
