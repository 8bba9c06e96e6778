//! Shell text, parsed and never run. Serves CI steps, package scripts and transcripts alike.

pub mod effects;
mod guard;
mod parse;
mod plain;
pub mod tree;
mod word;
pub mod wrapper;

pub use parse::{ParseError, parse};

/// Reads a table that is compiled in.
#[expect(clippy::expect_used, reason = "the tests load every built-in table")]
pub(crate) fn built_in<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("a built-in table is valid")
}
