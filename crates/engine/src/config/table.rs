//! What is known about each tool, from `policy/tools/`. That folder's README gives the notation.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use unweaken_shell::test_commands::TEST_COMMANDS;

use super::format::Format;
pub use super::setting::{Items, Setting, Weaker};
use super::text::{alternatives, fits};

const TABLES: &[&str] = &[
    unweaken_tables::PYTHON_TOOLS,
    unweaken_tables::JAVASCRIPT_TOOLS,
    unweaken_tables::RUST_TOOLS,
    unweaken_tables::GO_TOOLS,
    unweaken_tables::JAVA_TOOLS,
    unweaken_tables::DOTNET_TOOLS,
    unweaken_tables::RUBY_TOOLS,
    unweaken_tables::PHP_TOOLS,
    unweaken_tables::C_TOOLS,
    unweaken_tables::SWIFT_TOOLS,
    unweaken_tables::DART_TOOLS,
    unweaken_tables::SCANNERS_TOOLS,
    unweaken_tables::GENERAL_TOOLS,
];

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let tables =
        TABLES.iter().flat_map(|table| unweaken_tables::parse::<BTreeMap<String, Tool>>(table));
    let tools = tables.map(|(name, mut tool)| {
        tool.commands.extend(TEST_COMMANDS.tools.get(&name).into_iter().flatten().cloned());
        tool.named(name)
    });
    tools.collect()
});

pub fn tools() -> &'static [Tool] {
    &TOOLS
}

pub fn tool(name: &str) -> Option<&'static Tool> {
    tools().iter().find(|tool| tool.name == name)
}

/// A list that a table writes as one string: `"a b.{c,d}"`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct Words(pub Vec<String>);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().flat_map(alternatives).collect())
    }
}

impl Deref for Words {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl Words {
    pub fn admit(&self, text: &str) -> bool {
        self.iter().any(|pattern| fits(pattern, text))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Test,
    Coverage,
    Types,
    #[default]
    Lint,
    Format,
    Scan,
    Build,
    /// Hooks and permissions, which guard the repository and judge no code.
    Guard,
    /// A check that no table knows, recognised by its name.
    Custom,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Nesting {
    /// A folder's files owe nothing to those above.
    #[default]
    Separate,
    /// The nearest file wins as a whole.
    Nearest,
    /// The nearest file wins key by key.
    Merged,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    #[serde(skip)]
    pub name: String,
    pub docs: String,
    pub version: String,
    pub kind: Kind,
    pub reads: Words,
    pub known_as: Words,
    pub imported_as: Words,
    pub files: Words,
    pub minor_files: Words,
    pub format: Option<Format>,
    pub reads_every_file: bool,
    pub nesting: Nesting,
    pub merged_files: Words,
    pub root: Words,
    pub anywhere: bool,
    pub inherits_into_variants: bool,
    pub extends: Words,
    pub merged_lists: Words,
    pub arguments: Words,
    pub under: Words,
    pub commands: Vec<String>,
    pub goals_anywhere: bool,
    pub operands_are_tasks: bool,
    pub wraps: bool,
    pub part_of: Words,
    pub manifest_flag: Words,
    pub own_runs: Words,
    pub actions: Words,
    pub action_arguments: Words,
    pub environment: Words,
    pub idle: Words,
    pub requires: Words,
    pub switches: Words,
    pub config_flag: Words,
    pub inline_config: Words,
    pub inline_keys: Words,
    pub with: Words,
    pub security: Words,
    pub settings: Vec<Arc<Setting>>,
}

impl Tool {
    /// Gives the tool its name, and each setting what it takes from the tool.
    pub fn named(mut self, name: String) -> Self {
        for setting in self.settings.iter_mut().map(Arc::make_mut) {
            let first = setting.key.first().or(setting.flag.first()).cloned().unwrap_or_default();
            if setting.id.is_empty() {
                setting.id = format!("{name} {first}");
            }
            if setting.under.is_empty() {
                setting.under = self.under.clone();
            }
            setting.tool.clone_from(&name);
            setting.kind.get_or_insert(self.kind);
            if setting.reads.is_empty() {
                setting.reads = self.reads.clone();
            }
            setting.security = self.security.clone();
        }
        self.commands = self.commands.iter().flat_map(|command| alternatives(command)).collect();
        if self.known_as.is_empty() {
            self.known_as = Words(vec![name.to_lowercase()]);
        }
        Self { name, ..self }
    }

    pub fn setting(&self, id: &str) -> Option<&Arc<Setting>> {
        self.settings.iter().find(|setting| setting.id == id)
    }

    /// Whether the two judge the same language. A tool that names none judges them all.
    pub fn shares_language_with(&self, other: &Self) -> bool {
        self.reads.first() == other.reads.first()
    }
}
