//! The settings that a tool ends up with in one folder, after precedence and inheritance.

use std::rc::Rc;

use super::document::Document;
use super::flags;
use super::format::Format;
use super::key::Found;
use super::project::Tree;
use super::reading::{self, Reading, overlay};
use super::table::{Items, Nesting, Tool};
use super::text::{ancestors, fits, join, parent};

const MAX_EXTENDS_DEPTH: usize = 4;

/// What one configuration governs.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub folder: String,
    /// A file that stands alone, such as `tsconfig.build.json`.
    pub variant: Option<String>,
}

#[derive(Debug, Default)]
pub struct Configuration {
    pub readings: Vec<Reading>,
    /// The unit's own files that are in force.
    pub files: Vec<String>,
    /// Whether any file is in force, an inherited one included.
    pub exists: bool,
}

/// A table's `name#section|section`.
fn split_entry(entry: &str) -> (&str, &str) {
    entry.split_once('#').unwrap_or((entry, "."))
}

impl Tool {
    /// The unit that a file configures, if this tool reads such a file.
    pub fn unit_of(&self, path: &str) -> Option<Unit> {
        self.entry_for(path).map(|(entry, folder)| Unit {
            folder: folder.to_owned(),
            variant: split_entry(entry).0.contains('*').then(|| path.to_owned()),
        })
    }

    fn entry_for<'a>(&self, path: &'a str) -> Option<(&str, &'a str)> {
        self.files.iter().find_map(|entry| {
            let pattern = split_entry(entry).0;
            let folder = ancestors(path).nth(pattern.split('/').count())?;
            fits(pattern, path[folder.len()..].trim_start_matches('/'))
                .then_some((&**entry, folder))
        })
    }

    pub fn configuration(&self, tree: &Tree<'_>, unit: &Unit) -> Configuration {
        if let Some(path) = &unit.variant {
            let readings = self.read_file(tree, path, &unit.folder, 0);
            let files: Vec<_> = readings.iter().map(|_| path.clone()).collect();
            let shared = Unit { variant: None, ..unit.clone() };
            let inherits = self.inherits_into_variants && readings.is_some();
            let inherited =
                if inherits { self.configuration(tree, &shared).readings } else { Vec::new() };
            return Configuration {
                exists: readings.is_some(),
                readings: overlay(inherited, readings.unwrap_or_default()),
                files,
            };
        }
        let mut layers = Vec::new();
        let mut files = Vec::new();
        for folder in ancestors(&unit.folder) {
            let names = self.files.iter().map(|entry| split_entry(entry).0);
            let paths = names.filter(|name| !name.contains('*')).map(|name| join(folder, name));
            let present =
                paths.filter_map(|path| Some((self.read_file(tree, &path, folder, 0)?, path)));
            for (readings, path) in present.take(if self.reads_every_file { usize::MAX } else { 1 })
            {
                layers.push(readings);
                files.extend((folder == unit.folder).then_some(path));
            }
            if self.nesting == Nesting::Separate
                || self.nesting == Nesting::Nearest && !layers.is_empty()
            {
                break;
            }
        }
        let exists = !layers.is_empty();
        Configuration {
            readings: layers.into_iter().rev().fold(Vec::new(), overlay),
            files,
            exists,
        }
    }

    pub fn document(&self, tree: &Tree<'_>, path: &str) -> Option<Rc<Document>> {
        tree.document(path, Format::of(path).or(self.format)?)
    }

    /// None if the file is absent or holds no section for this tool.
    pub fn read_file(
        &self,
        tree: &Tree<'_>,
        path: &str,
        folder: &str,
        depth: usize,
    ) -> Option<Vec<Reading>> {
        let document = self.document(tree, path)?;
        // A file under a name of its own choosing is laid out like the first of its format.
        let alike =
            self.files.iter().find(|entry| Format::of(split_entry(entry).0) == Format::of(path));
        let entry = self.entry_for(path).map(|(entry, _)| entry).or(alike.map(String::as_str));
        let root = Found::root(&document.root);
        let paths = split_entry(entry.unwrap_or_default()).1.split('|');
        let sections: Vec<_> = paths.flat_map(|path| root.follow(path)).collect();
        if sections.is_empty() {
            return None;
        }
        let mut own = Vec::new();
        let mut inherited = Vec::new();
        let mut followed = Vec::new();
        for section in &sections {
            for setting in &self.settings {
                own.extend(reading::read(setting, section, &document, folder));
            }
            for found in self.arguments.iter().flat_map(|key| section.follow(key)) {
                let words: Vec<_> = found.node.texts_at("").flat_map(split_arguments).collect();
                let is_path = |word: &str| tree.side.exists(&join(folder, word));
                own.extend(flags::read(
                    self,
                    &words,
                    folder,
                    &document.locate(found.node),
                    &is_path,
                ));
            }
            let extends = self.extends.iter().flat_map(|key| section.follow(key));
            for name in extends.flat_map(|found| found.node.texts_at("")).take(8) {
                let extended =
                    [name.to_owned(), format!("{name}.json")].map(|name| join(parent(path), &name));
                let readings =
                    extended.iter().filter(|other| depth < MAX_EXTENDS_DEPTH && *other != path);
                let mut readings = readings
                    .filter_map(|other| self.read_file(tree, other, parent(other), depth + 1));
                if let Some(readings) = readings.next() {
                    inherited = overlay(inherited, readings);
                    followed.push(name);
                }
            }
        }
        own.retain(|reading| {
            reading.setting.of != Items::Presets || !followed.contains(&&*reading.value)
        });
        own.sort_by_key(|reading| reading.at.as_ref().map(|at| at.span.start));
        Some(overlay(inherited, own))
    }
}

/// Splits text into words as a shell would, with nothing expanded.
pub fn split_arguments(text: &str) -> Vec<String> {
    let word = super::text::regex!(r#"(?:"[^"]*"|'[^']*'|\$\{\{.*?\}\}|[^ \t\n])+"#);
    word.find_iter(text).map(|word| word.as_str().replace(['"', '\''], "")).collect()
}
