//! The settings that a tool ends up with in one folder, after precedence and inheritance.

use std::sync::Arc;

use super::document::{Document, Source};
use super::flags;
use super::format::Format;
use super::key::Found;
use super::project::Tree;
use super::reading::{self, Reading, overlay};
use super::table::{Items, Kind, Nesting, Tool, Weaker};
use super::text::{ancestors, file_name, fits, join, parent, truth};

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
    /// Whether the unit's own files stand in the place of those above.
    pub takes_over: bool,
}

/// A table's `+name#section|section`.
fn split_entry(entry: &str) -> (&str, &str) {
    let entry = entry.trim_start_matches('+');
    entry.split_once('#').unwrap_or((entry, "."))
}

impl Tool {
    /// The unit that a file configures, if this tool reads such a file.
    pub fn unit_of(&self, path: &str) -> Option<Unit> {
        let (entry, folder) = self.entry_for(path)?;
        let stands_alone = self.anywhere || split_entry(entry).0.contains('*');
        Some(Unit {
            folder: if self.anywhere { "" } else { folder }.to_owned(),
            variant: stands_alone.then(|| path.to_owned()),
        })
    }

    /// `.cargo/deny.toml` is that file of the root, and not the `deny.toml` of `.cargo`.
    fn entry_for<'a>(&self, path: &'a str) -> Option<(&str, &'a str)> {
        let fitting = self.files.iter().filter_map(|entry| {
            let pattern = split_entry(entry).0;
            let folder = ancestors(path).nth(pattern.split('/').count())?;
            fits(pattern, path[folder.len()..].trim_start_matches('/'))
                .then_some((&**entry, folder))
        });
        fitting.min_by_key(|(_, folder)| folder.len())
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
                takes_over: false,
            };
        }
        let mut layers = Vec::new();
        let mut configuration = Configuration::default();
        for folder in ancestors(&unit.folder) {
            let (paths, readings): (Vec<_>, Vec<_>) = self.files_in_force(tree, folder).unzip();
            layers.extend(readings);
            let takes_over = paths.iter().any(|path| self.ends_the_climb(tree, path));
            if folder == unit.folder {
                (configuration.files, configuration.takes_over) = (paths, takes_over);
            }
            if takes_over || self.nesting == Nesting::Separate {
                break;
            }
        }
        configuration.exists = !layers.is_empty();
        configuration.readings = layers.into_iter().rev().fold(Vec::new(), overlay);
        configuration
    }

    /// The files of one folder that the tool reads, strongest first.
    fn files_in_force(
        &self,
        tree: &Tree<'_>,
        folder: &str,
    ) -> impl Iterator<Item = (String, Vec<Reading>)> {
        let mut is_chosen = false;
        self.files.iter().filter_map(move |entry| {
            let is_extra = self.reads_every_file || entry.starts_with('+');
            let name = Some(split_entry(entry).0).filter(|name| !name.contains('*'));
            let path = join(folder, name.filter(|_| is_extra || !is_chosen)?);
            let readings = self.read_file(tree, &path, folder, 0)?;
            is_chosen |= !is_extra;
            Some((path, readings))
        })
    }

    /// Whether the folders above count for nothing where this file is in force.
    fn ends_the_climb(&self, tree: &Tree<'_>, path: &str) -> bool {
        let is_root = |document: Arc<Document>| {
            let found = self.root.iter().flat_map(|key| Found::root(&document.root).follow(key));
            found.filter_map(|found| found.node.as_text()).any(|text| truth(text) == Some(true))
        };
        let merges = self.nesting == Nesting::Merged || self.merged_files.admit(file_name(path));
        !merges || self.document(tree, path).is_some_and(is_root)
    }

    pub fn document(&self, tree: &Tree<'_>, path: &str) -> Option<Arc<Document>> {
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
        // Policy may give one file several settings, each a tool of the same name.
        if depth > 0 || self.kind == Kind::Custom {
            return self.read_document(tree, &document, folder, depth);
        }
        let key = [&self.name, path, folder].map(str::to_owned);
        let known = tree.readings.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let readings = self.read_document(tree, &document, folder, depth);
            tree.readings.borrow_mut().insert(key, readings.clone());
            readings
        })
    }

    /// Configuration that a flag or an action's input holds in place of a file's name.
    pub fn read_inline(&self, tree: &Tree<'_>, text: &str, folder: &str) -> Option<Vec<Reading>> {
        let mut names = self.files.iter().map(|entry| split_entry(entry).0);
        let is_data = |name: &&str| self.inline_keys.is_empty() || name.ends_with(".json");
        let path = join(folder, names.find(is_data)?);
        let root = Format::of(&path).or(self.format)?.parse(&path, text).ok()?;
        let source = Arc::new(Source { path, text: text.into() });
        self.read_document(tree, &Document::new(source, root), folder, 0)
    }

    /// The parts of a file that configure this tool.
    pub fn sections<'d>(&self, document: &'d Document) -> Vec<Found<'d>> {
        let path = document.source.path.as_str();
        // A file under a name of its own choosing is laid out like the first of its format.
        let alike =
            self.files.iter().find(|entry| Format::of(split_entry(entry).0) == Format::of(path));
        let entry = self.entry_for(path).map(|(entry, _)| entry).or(alike.map(String::as_str));
        let root = Found::root(&document.root);
        let paths = split_entry(entry.unwrap_or_default()).1.split('|');
        paths.flat_map(|path| root.follow(path)).collect()
    }

    fn read_document(
        &self,
        tree: &Tree<'_>,
        document: &Document,
        folder: &str,
        depth: usize,
    ) -> Option<Vec<Reading>> {
        let path = document.source.path.as_str();
        let root = Found::root(&document.root);
        let sections = self.sections(document);
        if sections.is_empty() {
            return None;
        }
        let mut own = Vec::new();
        let mut inherited = Vec::new();
        let mut followed = Vec::new();
        for section in &sections {
            for setting in &self.settings {
                own.extend(reading::read(setting, section, document, folder));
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
                let extended = match name {
                    // Biome's name for the file at the root.
                    "//" => [".json", ".jsonc"].map(|ending| format!("{}{ending}", self.name)),
                    _ => ["", ".json"].map(|ending| join(parent(path), &format!("{name}{ending}"))),
                };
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
        let merged = self.merged_lists.iter().flat_map(|key| root.follow(key));
        let merged: Vec<_> = merged.flat_map(|found| found.node.texts_at("")).collect();
        own.retain_mut(|reading| {
            let is_merged = merged.contains(&reading.label.as_str());
            reading.is_additive |= is_merged;
            // What is added to a selection of everything selects nothing.
            !is_merged
                || reading.setting.weaker != Weaker::Narrows
                || reading.setting.default.is_some()
        });
        own.sort_by_key(|reading| reading.at.as_ref().map(|at| at.span.start));
        let mut readings = overlay(inherited, own);
        for setting in self.settings.iter().filter(|_| Format::of(path) != Some(Format::Lines)) {
            let is_unsaid = || readings.iter().all(|reading| reading.setting.id != setting.id);
            if let (Some(value), Some(key)) = (&setting.bare, setting.key.first())
                && depth == 0
                && is_unsaid()
            {
                let at = Some(document.locate(&document.root));
                readings.extend(Reading::new(setting, file_name(key), folder, at).with_text(value));
            }
        }
        Some(readings)
    }
}

/// Splits text into words as a shell would, with nothing expanded.
pub fn split_arguments(text: &str) -> Vec<String> {
    let word = super::text::regex!(r#"(?:"[^"]*"|'[^']*'|\$\{\{.*?\}\}|[^ \t\n])+"#);
    word.find_iter(text).map(|word| word.as_str().replace(['"', '\''], "")).collect()
}
