//! The rules. Each has one record, which generates its docs and its SARIF descriptor.

pub mod checks;
pub mod code;
pub mod conduct;
pub mod gates;
pub mod integrity;
pub mod proof;
pub mod revert;

pub const CATASTROPHIC_SCORE: u8 = 90;

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub id: &'static str,
    /// One line, with no full stop.
    pub summary: &'static str,
    /// What it finds, what it lets through, and its limits, in Markdown.
    pub detail: &'static str,
    /// What the author should do next.
    pub advice: &'static str,
    /// The score of an established finding. 90 and above marks a catastrophic rule.
    pub score: u8,
}

impl Rule {
    pub fn is_catastrophic(&self) -> bool {
        self.score >= CATASTROPHIC_SCORE
    }
}

/// One entry for each family of rules.
const FAMILIES: &[&[&Rule]] =
    &[checks::RULES, code::RULES, gates::RULES, integrity::RULES, proof::RULES, conduct::RULES];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|family| family.iter().copied())
}

pub fn named(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id.eq_ignore_ascii_case(id))
}
