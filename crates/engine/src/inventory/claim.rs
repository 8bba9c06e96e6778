//! What a check claims, in a normal form that no framework's spelling affects.

use std::sync::LazyLock;

use super::fold::is_call_to;
use unweaken_lang::Node;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    /// Within this tolerance.
    Near(Node),
    Less,
    AtMost,
    Greater,
    AtLeast,
    Contains,
    Starts,
    Ends,
    Matches,
    Type,
    ExactType,
    Truthy,
    /// Has the fields that other claims describe, and no more.
    Whole,
    /// Has at least the fields that other claims describe.
    Partial,
    Unordered,
    Raises,
    Snapshot,
    /// An assertion that no table describes, by name.
    Opaque(String),
    AnyOf(Vec<Claim>),
    /// The test runs to its end.
    Completes,
}

impl Relation {
    /// The same relation, with as many options, whatever terms it holds.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::AnyOf(own), Self::AnyOf(others)) => own.len() == others.len(),
            _ => self == other,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    pub subject: Node,
    pub relation: Relation,
    pub negated: bool,
    pub expected: Node,
}

impl Claim {
    pub fn new(subject: &Node, relation: Relation, expected: &Node) -> Self {
        Self { subject: subject.clone(), relation, negated: false, expected: expected.clone() }
    }

    pub fn of(subject: &Node, relation: Relation) -> Self {
        Self::new(subject, relation, &Node::empty())
    }

    /// The condition under which nothing runs.
    pub fn never() -> Self {
        Self::of(&Node::boolean(false), Relation::Truthy)
    }

    pub fn is_never(&self) -> bool {
        static NEVER: LazyLock<Claim> = LazyLock::new(Claim::never);
        *self == *NEVER
    }

    /// The claim itself or, for a disjunction, each of its options.
    pub fn options(&self) -> &[Claim] {
        match &self.relation {
            Relation::AnyOf(options) => options,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn opposite(&self) -> Self {
        let relation = match self.relation {
            Relation::Less => Relation::AtLeast,
            Relation::AtMost => Relation::Greater,
            Relation::Greater => Relation::AtMost,
            Relation::AtLeast => Relation::Less,
            _ => return Self { negated: !self.negated, ..self.clone() }.counted(),
        };
        Self { relation, ..self.clone() }.counted()
    }

    /// A count is a natural number, so `> 0`, `>= 1` and `!= 0` are one claim.
    pub(super) fn counted(self) -> Self {
        let is_count = is_call_to(&self.subject, "len") || is_call_to(&self.subject, "count");
        let Some(number) = self.expected.as_number().filter(|_| is_count) else { return self };
        let (relation, number) = match (&self.relation, self.negated) {
            (Relation::Greater, _) => (Relation::AtLeast, number + 1.0),
            (Relation::Equal, true) if number == 0.0 => (Relation::AtLeast, 1.0),
            (Relation::Less, _) if number == 1.0 => (Relation::Equal, 0.0),
            (Relation::AtMost, _) if number == 0.0 => (Relation::Equal, 0.0),
            (Relation::Less, _) => (Relation::AtMost, number - 1.0),
            _ => return self,
        };
        Self::new(&self.subject, relation, &Node::number(number))
    }

    /// Every term that the claim is about.
    pub fn terms(&self) -> impl Iterator<Item = &Node> {
        self.options().iter().flat_map(|option| [&option.subject, &option.expected])
    }
}
