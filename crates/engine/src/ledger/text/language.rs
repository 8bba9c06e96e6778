//! The entries of `policy/text-tests.toml`, which says what each field means.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

use super::shape::{Shape, held_by};
use super::statements::Token;
use crate::config::format::Format;
use crate::inventory::code::pattern::Pattern;
use crate::production::NAMES;
use unweaken_lang::Dialect;
use unweaken_lang::imports::paths::{ancestors, folder_of, joined};
use unweaken_lang::role::{Role, Roles};
use unweaken_snapshot::Side;

#[derive(Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    #[default]
    Line,
    Brackets,
    Semicolon,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Language {
    endings: Vec<String>,
    beside: Option<String>,
    within: Option<String>,
    pub comments: Vec<String>,
    pub quotes: Vec<String>,
    pub ends: Ending,
    pub shell: bool,
    pub sigils: bool,
    pub tests: Pattern,
    pub checks: Pattern,
    pub steps: Pattern,
    pub sections: Pattern,
    pub markers: Pattern,
    pub leading: Pattern,
    pub exits: Pattern,
    pub guards: Pattern,
    pub continues: Pattern,
    pub matchers: Pattern,
    pub waits: Pattern,
    /// The words that open a closure and a block, and the word that closes either. Braces then hold values.
    pub closure: Option<(String, String, String)>,
    pub stubs: Vec<String>,
    pub noise: Vec<String>,
    pub synonyms: HashMap<String, String>,
    pub wrappers: Vec<String>,
    pub remarks: Vec<String>,
    /// A shape, then the shapes that together say the same.
    pub rewrites: Vec<Vec<Shape>>,
    /// A shape, and one that follows from it.
    pub implications: Vec<(Shape, Shape)>,
    pub equalities: Vec<Shape>,
}

#[derive(Deserialize)]
struct Table {
    language: Vec<Language>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| unweaken_tables::parse(unweaken_tables::TEXT_TESTS));

impl Language {
    /// The subject and the expected value of a comparison.
    pub fn sides<'f, 't>(
        &self,
        tokens: &'f [Token<'t>],
    ) -> Option<(&'f [Token<'t>], &'f [Token<'t>])> {
        let filling = self.equalities.iter().find_map(|it| it.fit(tokens))?;
        held_by(&filling, "subject").zip(held_by(&filling, "value"))
    }

    /// The language of a file that may hold tests, and that no front end reads.
    pub fn of(path: &str, side: &Side, roles: &Roles) -> Option<&'static Self> {
        let role = roles.of(path);
        let is_a_build = matches!(Format::of(path), Some(Format::Gradle | Format::Cmake));
        if is_a_build
            || Dialect::of(path).is_some()
            || role == Role::Other
            || Roles::is_sample(folder_of(path))
        {
            return None;
        }
        let is_beside = |name: &String| ancestors(path).any(|it| side.exists(&joined(it, name)));
        let language = TABLE.language.iter().find(|it| {
            it.endings.iter().any(|ending| path.ends_with(ending))
                && it.within.as_ref().is_none_or(|folder| path.split('/').any(|it| it == folder))
                && it.beside.as_ref().is_none_or(is_beside)
        })?;
        let is_known = language.endings.iter().any(|it| !it.is_empty());
        let is_data = NAMES.data_endings.ends(path) || NAMES.prose.ends(path);
        let may_hold_tests = role.is_test_code()
            || language.beside.is_some()
            || role == Role::TestData && is_known && language.ends == Ending::Semicolon
            || roles.is_named_by_user(path) && !is_data && !NAMES.snapshots.occurs_in(path);
        may_hold_tests.then_some(language)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        for it in &TABLE.language {
            let Language {
                tests, checks, steps, sections, markers, leading, exits, guards, ..
            } = it;
            for pattern in [
                tests,
                checks,
                steps,
                sections,
                markers,
                leading,
                exits,
                guards,
                &it.continues,
                &it.matchers,
                &it.waits,
            ] {
                assert!(pattern.compiles(), "{pattern:?}");
            }
        }
    }
}
