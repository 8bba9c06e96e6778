//! Source text to one language-neutral tree, through a small front end for each grammar.

mod csharp;
mod go;
mod java;
mod javascript;
mod literal;
mod node;
mod parts;
mod python;
mod ruby;
mod rust;
mod walk;

use std::ops::Range;

pub use node::{Kind, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
    Java,
    CSharp,
    Ruby,
}

/// A parsed file.
#[derive(Debug)]
pub struct Syntax {
    pub root: Node,
    pub comments: Vec<Range<usize>>,
    /// What the grammar rejected, or what nests too deeply to read.
    pub errors: Vec<Range<usize>>,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "py" | "pyi" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            "cs" => Self::CSharp,
            "rb" | "rake" => Self::Ruby,
            _ => return None,
        })
    }

    /// Dialects that share their frameworks and can import one another.
    pub fn family(self) -> Self {
        match self {
            Self::TypeScript | Self::Tsx => Self::JavaScript,
            other => other,
        }
    }

    pub fn parse(self, text: &str) -> Syntax {
        walk::parse(self, text, 0, 0)
    }

    fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
        }
        .into()
    }

    fn lower(self, parts: &mut parts::Parts) -> Node {
        match self {
            Self::Python => python::lower(parts),
            Self::JavaScript | Self::TypeScript | Self::Tsx => javascript::lower(parts),
            Self::Rust => rust::lower(parts),
            Self::Go => go::lower(parts),
            Self::Java => java::lower(parts),
            Self::CSharp => csharp::lower(parts),
            Self::Ruby => ruby::lower(parts),
        }
    }
}
