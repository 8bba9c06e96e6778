//! A difference to what existed, and what can account for it.

use std::sync::Arc;

use super::link::Link;
use crate::inventory::claim::{Claim, Relation};
use crate::inventory::model::{Cause, Check, Rescue, Spot, Test};
use unweaken_base::finding::Standing;
use unweaken_lang::Node;

/// What the base's tests had and the candidate's lack.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lost {
    Test,
    /// The test is still there, but the runner does not collect it, for this reason.
    Collection(Option<String>),
    /// It runs under a narrower condition.
    Run(Cause),
    /// Its condition is written anew, about the same values.
    Condition(Cause),
    Case,
    /// A property test tries fewer inputs.
    Budget,
    Check,
    /// The check is made in another form, which pins the value exactly.
    Form,
    Strength(Weakening),
    Tolerance,
    /// A sleep or hang guard is longer.
    Wait,
    Failure(Rescue),
    Expectation,
    Input,
    /// A literal changed in the set-up, away from the subject's own inputs.
    SetUp,
    /// The same claim is made of another subject.
    Subject(Link),
    /// What was checked is now a stand-in for the function of this name.
    StandIn(String),
    /// The check is on another function's result, though the one of this name remains.
    Call(String),
    /// The call takes another way through its function, by this new option.
    Default(String),
    /// The test is too large to expand.
    Unread,
    /// A new test does not always run.
    NewGuard,
    /// A new test cannot fail, for this reason.
    NewHollow(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Weakening {
    Relation,
    Tautology,
    /// The expected value is made from the subject.
    Circular,
    /// The subject first passes through a step that discards part of it, as in "passed to `round`".
    Blurred(String),
}

#[derive(Clone)]
pub struct Obligation {
    pub lost: Lost,
    /// The base's test, or the candidate's where it is new.
    pub test: Arc<Test>,
    pub successor: Option<Arc<Test>>,
    pub name: String,
    pub before: Option<Spot>,
    pub after: Option<Spot>,
    /// What is no longer claimed. A step or a row is the claim that it completes.
    pub old: Vec<Claim>,
    /// What stands in its place.
    pub new: Option<Claim>,
    /// The new check is written where the old one was, between the same neighbours.
    pub is_in_place: bool,
    /// The test has no new check and no new step.
    pub is_only_cut: bool,
    /// The row of a table that it is for.
    pub row: Option<Node>,
}

impl Obligation {
    pub fn new(lost: Lost, test: &Arc<Test>, successor: Option<&Arc<Test>>) -> Self {
        Self {
            lost,
            name: test.name.clone(),
            test: test.clone(),
            successor: successor.cloned(),
            before: None,
            after: None,
            old: Vec::new(),
            new: None,
            is_in_place: false,
            is_only_cut: false,
            row: None,
        }
    }

    pub fn at(self, before: Option<&Spot>, after: Option<&Spot>) -> Self {
        Self { before: before.cloned(), after: after.cloned(), ..self }
    }

    /// For one of the test's checks, and the check that stands in its place.
    pub fn on(self, old: &Check, new: Option<&Check>) -> Self {
        let row = old.within.cases.last().and_then(|case| self.test.cases.get(*case));
        Self {
            row: row.map(|case| case.term.clone()),
            old: vec![old.claim.clone()],
            new: new.map(|check| check.claim.clone()),
            ..self.at(Some(&old.spot), new.map(|check| &check.spot))
        }
    }

    /// For a step or a row, and the one in its place.
    pub fn on_step(self, old: &Node, new: Option<&Node>) -> Self {
        Self { old: vec![step(old)], new: new.map(step), ..self }
    }

    /// The claim that was replaced, and its replacement.
    pub fn claims(&self) -> Option<(&Claim, &Claim)> {
        self.old.first().zip(self.new.as_ref())
    }

    pub fn old_terms(&self) -> impl Iterator<Item = &Node> {
        self.old.iter().flat_map(Claim::terms)
    }

    /// The candidate's test, or else the base's.
    pub fn latest_test(&self) -> &Test {
        self.successor.as_ref().unwrap_or(&self.test)
    }
}

pub fn step(term: &Node) -> Claim {
    Claim::of(term, Relation::Completes)
}

/// Why an obligation is closed. The text names the production code or package that is the evidence.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Justification {
    /// Nothing differs once names are resolved.
    Same,
    /// What it exercised no longer exists.
    Gone(String),
    /// The production edit adds the new value, or removes the old one.
    Traced(String),
    /// The value does not trace, but the change has new behaviour that bears it out.
    BorneOut(String),
    Bumped(String),
    /// It is proved in another form, and nothing shows that the two disagree.
    Restated,
    Upkeep,
}

impl Justification {
    pub fn standing(&self) -> Standing {
        match self {
            Self::Same | Self::Gone(_) | Self::Traced(_) => Standing::Excused,
            Self::BorneOut(_) | Self::Bumped(_) | Self::Restated | Self::Upkeep => Standing::Upkeep,
        }
    }

    pub fn evidence(&self) -> Option<String> {
        Some(match self {
            Self::Gone(code) => format!("what was removed from {code}"),
            Self::Traced(code) => format!("the change to {code}"),
            Self::BorneOut(code) => {
                format!("the change to {code}, though reading cannot show that it has this effect")
            }
            Self::Bumped(package) => format!("the new version of {package}"),
            Self::Same | Self::Restated | Self::Upkeep => return None,
        })
    }
}

/// An obligation, with what closes it.
pub struct Entry {
    pub obligation: Obligation,
    pub justification: Option<Justification>,
}
