//! A regular expression from a built-in table, compiled when it is first used.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

/// The empty pattern, which stands for an absent key, matches nothing.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    compiled: OnceLock<Option<Regex>>,
}

/// A match, and what its groups named `it` and `count` captured.
pub struct Hit<'t> {
    pub span: Range<usize>,
    pub it: &'t str,
    pub count: Option<usize>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Pattern {
    pub fn is_empty(&self) -> bool {
        self.source.is_empty()
    }

    #[cfg(test)]
    pub fn compiles(&self) -> bool {
        self.is_empty() || self.regex().is_some()
    }

    pub fn captures(&self) -> bool {
        self.source.contains("(?<it>")
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text.as_bytes()))
    }

    pub fn hits<'t>(&self, text: &'t str) -> impl Iterator<Item = Hit<'t>> {
        let all = self.regex().into_iter().flat_map(|regex| regex.captures_iter(text.as_bytes()));
        all.map(move |groups| {
            let group = |name| text.get(groups.name(name)?.range());
            Hit {
                span: groups.get_match().range(),
                it: group("it").unwrap_or_default(),
                count: group("count").and_then(|it| it.parse().ok()),
            }
        })
    }

    // Without Unicode classes, a pattern compiles many times faster.
    fn regex(&self) -> Option<&Regex> {
        let compile = || RegexBuilder::new(&self.source).unicode(false).build().ok();
        self.compiled.get_or_init(|| (!self.is_empty()).then(compile)?).as_ref()
    }
}

/// Whether `text` holds any of the plain strings.
pub fn mentions(text: &str, cues: &[String]) -> bool {
    cues.iter().any(|cue| memchr::memmem::find(text.as_bytes(), cue.as_bytes()).is_some())
}

/// The identifiers and numbers in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
