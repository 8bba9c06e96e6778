//! One setting of a tool: its spellings, its default, and the direction in which it proves less.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::table::{Kind, Words};
use super::text::{fits, truth};

/// The direction in which a setting proves less.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Weaker {
    /// A floor.
    Lower,
    /// A ceiling.
    Higher,
    #[default]
    On,
    Off,
    /// Later among `levels`.
    Later,
    /// A list of exemptions.
    Grows,
    /// A list of what is enforced.
    Shrinks,
    /// A selection, which is everything when it is absent.
    Narrows,
}

impl Weaker {
    pub fn is_list(self) -> bool {
        matches!(self, Self::Grows | Self::Shrinks | Self::Narrows)
    }
}

/// What the items of a list are, which decides when one covers another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Items {
    #[default]
    Names,
    /// Names that hold commas or spaces, one to a line.
    Phrases,
    /// Rule codes, where `E1` covers `E101`.
    Codes,
    /// The parts of a test filter that must all hold.
    Conditions,
    /// The parts of a test filter, of which one must hold.
    Choices,
    /// Versions or features, of which a new one takes the place of one that went.
    #[serde(alias = "features")]
    Versions,
    /// Commands, where one for another is an edit and not a loss.
    Commands,
    /// Shared configurations, whose contents cannot be seen.
    Presets,
    Globs,
    Regexes,
    /// Python modules.
    Modules,
    /// Go packages, which take in their subfolders only with `/...`.
    Packages,
    /// Java classes, by their source or class files.
    Classes,
}

impl Items {
    pub fn are_paths(self) -> bool {
        matches!(self, Self::Globs | Self::Regexes | Self::Modules | Self::Packages | Self::Classes)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setting {
    pub id: String,
    pub key: Words,
    pub under: Words,
    pub flag: Words,
    pub each: bool,
    pub weaker: Weaker,
    pub levels: Words,
    pub default: Option<String>,
    pub since: BTreeMap<String, String>,
    pub bare: Option<String>,
    pub follows: Option<String>,
    pub when: Option<String>,
    pub presumed: Words,
    pub dormant: Words,
    pub woken_by: Option<String>,
    pub within: Option<String>,
    pub covered_by: Option<String>,
    pub of: Items,
    pub split: String,
    pub respell: BTreeMap<String, String>,
    pub fields: Words,
    pub only: Words,
    pub except: Words,
    pub minor: bool,
    pub serious: Words,
    pub kind: Option<Kind>,
    pub reads: Words,
    #[serde(skip)]
    pub tool: String,
    #[serde(skip)]
    pub security: Words,
    #[serde(skip)]
    pub compiled_respell: OnceLock<Vec<(Regex, String)>>,
}

impl Setting {
    /// In `serious`, `_` stands for a space and `?` for a literal `*`.
    pub fn is_minor(&self, value: &str) -> bool {
        self.minor && !self.serious.admit(&value.replace(' ', "_").replace('*', "?"))
    }

    /// `default` is one value, or `name=value` for each instance.
    pub fn default_of(&self, name: &str) -> Option<&str> {
        let default = self.default.as_deref()?;
        if !default.contains('=') {
            return Some(default);
        }
        let mut entries = default.split(' ').filter_map(|entry| entry.split_once('='));
        entries.find(|(pattern, _)| fits(pattern, name)).map(|(_, value)| value)
    }

    /// The one spelling of an item that has several.
    pub fn respelt(&self, item: &str) -> String {
        let rules = self.compiled_respell.get_or_init(|| {
            let rules = self.respell.iter();
            rules.filter_map(|(from, to)| Some((Regex::new(from).ok()?, to.clone()))).collect()
        });
        rules.iter().fold(item.to_owned(), |item, (from, to)| from.replace(&item, to).into_owned())
    }

    /// With `each`, the instance that a key or flag sets. A flag such as `--no-strict-optional` or
    /// `--coverage.lines` sets the key whose name it ends with.
    pub fn instance(&self, label: &str) -> String {
        let plain = |name: &str| name.trim_start_matches(['-', '+', '!', '$']).replace('-', "_");
        let own = plain(label);
        let names = self.key.iter().filter_map(|key| key.split("=>").next()?.rsplit('/').next());
        let alike = names
            .map(plain)
            .filter(|key| label.starts_with('-') && (own.ends_with(key) || key.ends_with(&own)));
        alike.min_by_key(|key| key.len().abs_diff(own.len())).unwrap_or(own)
    }

    /// Whether `id` is this setting, or one that decides what it means.
    pub fn involves(&self, id: &str) -> bool {
        let others = [&self.follows, &self.when, &self.within, &self.woken_by, &self.covered_by];
        self.id == id
            || others.into_iter().flatten().any(|other| other.trim_start_matches('!') == id)
    }

    pub fn is_switch(&self) -> bool {
        matches!(self.weaker, Weaker::On | Weaker::Off)
    }

    /// How lax a switch or level is, from 0.
    pub fn rank(&self, value: &str) -> Option<usize> {
        let value = value.to_lowercase();
        if !self.is_switch() {
            let is_level =
                |level: &String| level.split('=').any(|name| name.to_lowercase() == value);
            return self.levels.iter().position(is_level);
        }
        Some(usize::from(truth(&value)? == (self.weaker == Weaker::On)))
    }

    pub fn laxest_rank(&self) -> usize {
        if self.is_switch() { 1 } else { self.levels.len().saturating_sub(1) }
    }
}
