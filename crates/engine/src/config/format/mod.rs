//! Readers that turn each configuration format into a [`Node`].

pub mod cmake;
mod code;
mod gradle;
mod ini;
mod json;
pub mod lines;
pub mod maven;
pub mod msbuild;
mod neon;
mod solution;
mod toml;
pub mod xml;
mod yaml;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::document::Node;
use super::text::{file_name, regex};
use unweaken_lang::Dialect;

/// Everything that walks a document recurses, so readers refuse deeper ones.
const MAX_DEPTH: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub offset: usize,
}

impl SyntaxError {
    fn new(message: impl ToString, offset: usize) -> Self {
        Self { message: message.to_string(), offset }
    }
}

type Parsed = Result<Node, SyntaxError>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Toml,
    Yaml,
    Json,
    Ini,
    Xml,
    Lines,
    Gradle,
    Script,
    Ruby,
    Maven,
    Msbuild,
    Solution,
    Neon,
    Cmake,
}

impl Format {
    /// The format that a file's name gives away.
    pub fn of(path: &str) -> Option<Self> {
        let name = file_name(path);
        Some(match name.rsplit('.').next()? {
            _ if name == "pom.xml" => Self::Maven,
            _ if name == "brakeman.ignore" => Self::Json,
            _ if name == "CMakeLists.txt" => Self::Cmake,
            _ if name == ".dialyzer_ignore.exs" => Self::Lines,
            "cmake" => Self::Cmake,
            "neon" => Self::Neon,
            "toml" => Self::Toml,
            "yml" | "yaml" | "snyk" => Self::Yaml,
            "json" | "jsonc" | "json5" => Self::Json,
            "ini" | "cfg" | "properties" | "editorconfig" | "globalconfig" => Self::Ini,
            "xml" | "runsettings" | "ruleset" => Self::Xml,
            "csproj" | "fsproj" | "vbproj" | "props" | "targets" => Self::Msbuild,
            "sln" | "slnx" => Self::Solution,
            "gradle" | "kts" => Self::Gradle,
            "js" | "cjs" | "mjs" | "ts" | "cts" | "mts" => Self::Script,
            "rb" | "rake" | "Rakefile" | "rakefile" | "simplecov" => Self::Ruby,
            "txt" | "opts" | "rspec" => Self::Lines,
            "config" if name.contains('.') => Self::Lines,
            last if last.ends_with("ignore") => Self::Lines,
            _ => return None,
        })
    }

    pub fn parse(self, path: &str, text: &str) -> Parsed {
        match self {
            Self::Toml => toml::parse(text),
            Self::Yaml if path.contains("rubocop") => yaml::parse(&without_erb(text)),
            // ESLint takes either language under this name.
            Self::Json
                if path.ends_with(".eslintrc") && !text.trim_start().starts_with(['{', '/']) =>
            {
                yaml::parse(text)
            }
            Self::Yaml => yaml::parse(text),
            Self::Json => json::parse(text),
            Self::Ini => ini::parse(path, text),
            Self::Xml | Self::Msbuild => xml::parse(text),
            Self::Maven => xml::parse(text).map(maven::evaluate),
            Self::Solution => solution::parse(text),
            Self::Lines => Ok(lines::parse(text)),
            Self::Neon => neon::parse(text),
            Self::Cmake => Ok(cmake::parse(text)),
            Self::Gradle => gradle::parse(text),
            Self::Script => code::exports(Dialect::of(path).unwrap_or(Dialect::JavaScript), text),
            Self::Ruby => code::statements(Dialect::Ruby, text),
        }
    }
}

/// RuboCop runs its YAML through ERB. Each tag is blanked, so that the rest keeps its place.
fn without_erb(text: &str) -> Cow<'_, str> {
    regex!(r"(?s)<%.*?%>").replace_all(text, |tag: &regex::Captures<'_>| {
        let blank = if tag[0].starts_with("<%=") { 'x' } else { ' ' };
        tag[0].bytes().map(|byte| if byte == b'\n' { '\n' } else { blank }).collect::<String>()
    })
}
