//! Where a name is defined, and which files a file can name. Everything is worked out on demand.

mod dependencies;
mod files;
mod memo;
mod names;
mod search;

use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use unweaken_lang::imports::{Module, Outline, Project};
use unweaken_lang::role::Roles;
use unweaken_lang::{Dialect, Node};
use unweaken_snapshot::Side;

pub use self::dependencies::Dependencies;
use self::files::{Files, Indexes};
pub(crate) use self::memo::Memo;
use self::names::Names;
pub use self::names::spelling;
use self::search::Search;
use crate::inventory::sources::{Source, Sources};

/// The name that an [`Origin`] has when it is a whole module.
pub const WHOLE_MODULE: &str = "*";

/// A member's name is dotted with its owners': `Cart.total`, or `path.join` in the package `os`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An import may lead to a file that does not define the name. It then has no definition.
    Project { path: String, name: String },
    /// The standard library counts as packages.
    Package { package: String, name: String },
    /// A local variable, a built-in, or something that could not be traced.
    Unknown,
}

impl Origin {
    /// The name without its owners.
    pub fn last_name(&self) -> &str {
        match self {
            Self::Project { name, .. } | Self::Package { name, .. } => last_name(name),
            Self::Unknown => "",
        }
    }
}

fn last_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// What is known of one file by its own text.
#[derive(Default)]
pub struct FileSymbols {
    outline: OnceLock<Arc<Outline>>,
    /// The hashes of the names that it may declare.
    declared: OnceLock<HashSet<u64>>,
    names: OnceLock<Arc<Names>>,
}

/// The answers so far about one side, whichever rule asked.
#[derive(Default)]
pub(crate) struct SideSymbols {
    indexes: Arc<Indexes>,
    names: Memo<String, Option<Arc<Names>>>,
    /// By the file, the scopes around the use, and the dotted name.
    origins: Memo<(String, Option<usize>, String), Origin>,
    dependencies: Memo<String, Arc<Dependencies>>,
}

/// The names of one side of a change.
pub struct Symbols<'a> {
    files: Files<'a>,
    known: Arc<SideSymbols>,
}

impl<'a> Symbols<'a> {
    pub fn new(side: &'a Side, sources: &'a Sources, roles: &'a Roles) -> Self {
        let known = sources.symbols_of(side);
        Self {
            files: Files { side, roles, sources, known: known.indexes.clone(), only_tests: false },
            known,
        }
    }

    /// Where a bare name in a file is defined. A name that the file only spells with one imported
    /// qualifier, as in `cart.total`, is taken to mean that.
    pub fn resolve(&self, from: &Source, name: &str) -> Origin {
        let origin = self.origin(from, None, name);
        let names = (origin == Origin::Unknown).then(|| self.names(&from.path)).flatten();
        let Some(qualified) = names.as_ref().and_then(|names| names.qualified(name)) else {
            return origin;
        };
        match self.origin(from, None, &qualified.spelling) {
            // `requests.get` says nothing about `client.get`.
            Origin::Package { .. } if qualified.has_namesakes => origin,
            found => found,
        }
    }

    /// `module.name` or `Class.CONSTANT`. The qualifier may have several parts, joined by `.` or `::`.
    pub fn resolve_member(&self, from: &Source, qualifier: &str, name: &str) -> Origin {
        self.origin(from, None, &format!("{qualifier}.{name}"))
    }

    /// A bare or dotted name as the code at an offset sees it, so that an import in a function counts.
    pub fn resolve_at(&self, from: &Source, offset: usize, name: &str) -> Origin {
        self.origin(from, Some(offset), name)
    }

    /// Resolves a name while reading only test code. What lies behind another file is not followed.
    pub fn resolve_among_tests(&self, from: &Source, offset: Option<usize>, name: &str) -> Origin {
        let Some(names) = self.names(&from.path) else { return Origin::Unknown };
        Search::new(self, true).origin(&names, offset, name)
    }

    /// The name that a file imports under an alias, where it means nothing else in that file.
    /// That name then resolves there as the alias does.
    pub fn original_name(&self, from: &Source, alias: &str) -> Option<String> {
        self.names(&from.path)?.aliases().original_of(alias).map(str::to_owned)
    }

    /// The function, class, field or assignment behind an origin. Of overloads, it is the last.
    pub fn definition(&self, origin: &Origin) -> Option<(Arc<Source>, Node)> {
        let (source, nodes) = self.definitions(origin)?;
        // A type's declaration comes before the blocks that add to it.
        let class = nodes.iter().find(|node| node.as_class().is_some());
        Some((source, class.or(nodes.last())?.clone()))
    }

    /// Every overload, or every block of a type, in source order. There is at least one.
    pub fn definitions(&self, origin: &Origin) -> Option<(Arc<Source>, Vec<Node>)> {
        let Origin::Project { path, name } = origin else { return None };
        let names = self.names(path)?;
        let nodes = names.definitions(name);
        (!nodes.is_empty()).then(|| (names.source.clone(), nodes.to_vec()))
    }

    /// The project's file behind a module, as a file at `from` would spell it.
    pub fn module(&self, from: &str, module: &str) -> Option<String> {
        match &*self.files.locate(from, module) {
            Module::Project { files, inside } if inside.is_empty() => files.first().cloned(),
            _ => None,
        }
    }

    /// The files that may declare a type for `from` without an import.
    pub fn declaring(&self, from: &str, name: &str) -> Vec<String> {
        Dialect::of(from)
            .map(|it| it.ambient(&self.files, from, last_name(name)))
            .unwrap_or_default()
    }

    /// What a file can name directly. It errs towards including a file, and parses none.
    pub fn dependencies(&self, path: &str) -> Arc<Dependencies> {
        self.known.dependencies.get(path, || Arc::new(Dependencies::of(&self.files, path)))
    }

    fn origin(&self, from: &Source, offset: Option<usize>, name: &str) -> Origin {
        let Some(names) = self.names(&from.path) else { return Origin::Unknown };
        let name = name.replace("::", ".");
        let key = (from.path.clone(), offset.map(|at| names.region(at)), name.clone());
        self.known.origins.get(&key, || Search::new(self, false).origin(&names, offset, &name))
    }

    fn names(&self, path: &str) -> Option<Arc<Names>> {
        self.known.names.get(path, || {
            let blob = self.files.blob(path)?;
            let read = || Arc::new(Names::of(blob.source().clone(), self.files.outline(path)));
            Some(blob.symbols.names.get_or_init(read).clone())
        })
    }
}
