//! One side's files, with the indexes that module lookup needs.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use unweaken_base::hash::identity;
use unweaken_lang::Dialect;
use unweaken_lang::imports::paths::{folder_of, joined, stem_of};
use unweaken_lang::imports::{Index, Module, Outline, Project};
use unweaken_lang::role::{Role, Roles};
use unweaken_snapshot::Side;

use super::Memo;
use crate::inventory::sources::{Blob, Sources};

/// How many files are read to find a type that no file is named after.
const MAX_INDEXED: usize = 400;

pub struct Files<'a> {
    pub side: &'a Side,
    pub roles: &'a Roles,
    pub sources: &'a Sources,
    pub known: Arc<Indexes>,
    /// A search through the whole project reads only test code.
    pub only_tests: bool,
}

#[derive(Default)]
pub struct Indexes {
    by_stem: OnceLock<Index>,
    listings: Memo<String, Arc<[String]>>,
    subtrees: Memo<String, Arc<[String]>>,
    manifests: Memo<String, Arc<Value>>,
    blobs: Memo<String, Option<Arc<Blob>>>,
    indexes: Memo<&'static str, Arc<Index>>,
    /// For each language, the files in which a type is looked for.
    searched: Memo<(&'static str, bool), Arc<[Arc<Blob>]>>,
    /// By the importing file and the module.
    modules: Memo<(String, String), Arc<Module>>,
}

impl Files<'_> {
    pub fn blob(&self, path: &str) -> Option<Arc<Blob>> {
        let is_there = || Dialect::of(path).is_some() && self.side.is_searchable(path);
        self.known.blobs.get(path, || is_there().then(|| self.sources.blob(self.side, path))?)
    }

    pub fn locate(&self, from: &str, module: &str) -> Arc<Module> {
        self.known.modules.get(&(from.to_owned(), module.to_owned()), || {
            let language = Dialect::of(from).filter(|_| !module.is_empty());
            Arc::new(language.map_or(Module::Missing, |it| it.locate(self, from, module)))
        })
    }

    /// The one file whose path ends as a string in code does, or the one at that path from `from`.
    pub fn named_by(&self, from: &str, text: &str) -> Option<String> {
        let beside = joined(folder_of(from), text);
        if self.is_file(&beside) {
            return Some(beside);
        }
        let path = joined("", text);
        let is_named = |file: &&String| {
            file.strip_suffix(&path).is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        let mut files = self.files_with_stem(stem_of(&path)).iter().filter(is_named);
        files.next().filter(|_| files.next().is_none()).cloned()
    }
}

impl Project for Files<'_> {
    fn is_file(&self, path: &str) -> bool {
        self.side.entry(path).is_some_and(|entry| entry.kind.is_file())
    }

    fn exists(&self, path: &str) -> bool {
        self.side.exists(path)
    }

    fn files_in(&self, folder: &str) -> Arc<[String]> {
        self.known.listings.get(folder, || {
            let files = self.side.list(folder).into_iter().filter(|(_, is_folder)| !is_folder);
            files.map(|(name, _)| joined(folder, &name)).collect()
        })
    }

    fn files_under(&self, folder: &str) -> Arc<[String]> {
        if folder.is_empty() {
            return self.side.all_files();
        }
        if !self.side.exists(folder) {
            return Arc::default();
        }
        self.known.subtrees.get(folder, || self.side.files_under(folder).into())
    }

    fn files_with_stem(&self, stem: &str) -> &[String] {
        let index = self.known.by_stem.get_or_init(|| {
            let mut index = Index::default();
            for path in self.files_under("").iter() {
                index.entry(stem_of(path).to_owned()).or_default().push(path.clone());
            }
            index
        });
        index.get(stem).map_or(&[], Vec::as_slice)
    }

    fn may_define(&self, path: &str, name: &str) -> bool {
        self.blob(path).is_some_and(|blob| may_declare(&blob, identity(name)))
    }

    fn files_declaring(&self, from: &str, name: &str) -> Vec<String> {
        let Some(language) = Dialect::of(from) else { return Vec::new() };
        let searched = self.known.searched.get(&(language.name(), self.only_tests), || {
            let all = self.files_under("");
            let sources = all.iter().filter(|path| Dialect::of(path) == Some(language));
            let mut sources: Vec<_> =
                sources.filter(|it| self.roles.of(it) != Role::TestData).collect();
            // Files that hold several types have names such as `errors`, or are near the top.
            sources
                .sort_by_cached_key(|path| (!is_plural(stem_of(path)), path.matches('/').count()));
            let is_read = |path: &&String| !self.only_tests || self.roles.of(path).is_test_code();
            sources
                .into_iter()
                .take(MAX_INDEXED)
                .filter(is_read)
                .filter_map(|path| self.blob(path))
                .collect()
        });
        let name = identity(name);
        searched.iter().filter(|it| may_declare(it, name)).map(|it| it.path.clone()).collect()
    }

    fn text(&self, path: &str) -> Option<Arc<str>> {
        self.blob(path).map(|it| it.text.clone()).or_else(|| self.side.searched_text(path))
    }

    fn manifest(&self, path: &str) -> Arc<Value> {
        self.known.manifests.get(path, || {
            let parsed = self.text(path).and_then(|text| {
                if path.ends_with(".toml") { toml::from_str(&text).ok() } else { json(&text) }
            });
            Arc::new(parsed.unwrap_or_default())
        })
    }

    fn outline(&self, path: &str) -> Arc<Outline> {
        let Some(blob) = self.blob(path) else { return Arc::default() };
        blob.symbols.outline.get_or_init(|| Arc::new(blob.language.outline(&blob.text))).clone()
    }

    fn index(&self, title: &'static str, build: &dyn Fn() -> Index) -> Arc<Index> {
        self.known.indexes.get(&title, || Arc::new(build()))
    }
}

/// `name` is the name's [`identity`].
fn may_declare(blob: &Blob, name: u64) -> bool {
    let read = || blob.language.declared_names(&blob.text).into_iter().map(identity).collect();
    blob.symbols.declared.get_or_init(read).contains(&name)
}

fn is_plural(stem: &str) -> bool {
    stem.ends_with('s') && !stem.ends_with("Tests")
}

/// `tsconfig.json` may have comments and trailing commas.
fn json(text: &str) -> Option<Value> {
    fn plain(value: jsonc_parser::JsonValue) -> Value {
        use jsonc_parser::JsonValue as Loose;
        match value {
            Loose::String(text) => text.into_owned().into(),
            Loose::Array(items) => items.into_iter().map(plain).collect(),
            Loose::Object(entries) => {
                entries.into_iter().map(|(key, value)| (key.to_string(), plain(value))).collect()
            }
            _ => Value::Null,
        }
    }
    jsonc_parser::parse_to_value(text, &Default::default()).ok()?.map(plain)
}
