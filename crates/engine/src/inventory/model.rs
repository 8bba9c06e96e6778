//! What one test proves, with its helpers, fixtures, constants and rows expanded.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::claim::Claim;
use super::sources::Source;
use super::vocabulary::Vocabulary;
use crate::symbols::Memo;
use unweaken_base::finding::Place;
use unweaken_lang::{Kind, Language, Node};

/// A stretch of a source file.
#[derive(Clone)]
pub struct Spot {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Spot {
    pub fn place(&self) -> Place {
        self.source.place(self.span.clone())
    }

    pub fn first_line(&self) -> Place {
        self.source.place(self.span.start..self.span.start)
    }

    pub fn path(&self) -> &str {
        &self.source.path
    }

    pub fn key(&self) -> (&str, usize) {
        (self.path(), self.span.start)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Branch,
    /// A loop that may run no times.
    Loop,
    EarlyExit,
    Skip,
    /// Another test is marked as the only one to run.
    Focus,
    /// Inside a closure, decorator, macro or `with` that is not known to run it and pass its failure on.
    Enclosed,
}

/// Something that must hold for a check to run.
#[derive(Clone)]
pub struct Guard {
    pub claim: Claim,
    pub cause: Cause,
    pub spot: Spot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rescue {
    Caught,
    Retried,
    Unawaited,
}

/// Why a failure here may not fail the test.
#[derive(Clone)]
pub struct Net {
    pub rescue: Rescue,
    pub spot: Spot,
}

/// The row or subtest that a step belongs to, as indices into the test's lists.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Within {
    pub cases: Vec<usize>,
    pub subtest: Option<usize>,
}

#[derive(Clone)]
pub struct Check {
    pub claim: Claim,
    pub guards: Vec<Guard>,
    pub net: Option<Net>,
    pub spot: Spot,
    /// The assertion as written, before any name in it is resolved.
    pub written: Node,
    /// Made by set-up code in passing, and not what the test is for.
    pub incidental: bool,
    pub within: Within,
    /// How many actions came before it.
    pub moment: usize,
}

impl Check {
    pub fn can_run(&self) -> bool {
        !self.guards.iter().any(|guard| guard.claim.is_never())
    }
}

/// A call that the test makes to anything but its own helpers.
#[derive(Clone)]
pub struct Action {
    pub term: Node,
    /// The last name of its receiver, as written.
    pub owner: String,
    pub net: Option<Net>,
    pub spot: Spot,
    pub within: Within,
}

/// A row of a table, or a subtest.
#[derive(Clone)]
pub struct Case {
    pub term: Node,
    pub spot: Spot,
}

/// A named number: how many inputs to try, or how long to wait.
#[derive(Clone)]
pub struct Amount {
    pub name: String,
    pub value: f64,
    pub spot: Spot,
}

/// A stand-in for the function, type or module with this name.
#[derive(Clone)]
pub struct Mock {
    pub name: String,
    /// The last name of what it is a member of, as written.
    pub owner: String,
    pub spot: Spot,
}

pub struct Test {
    pub name: String,
    /// The classes and groups around it.
    pub group: String,
    pub spot: Spot,
    pub vocabulary: &'static Vocabulary,
    /// A helper, fixture or hook, judged as it stands with its parameters unknown.
    pub is_helper: bool,
    pub checks: Vec<Check>,
    pub actions: Vec<Action>,
    pub cases: Vec<Case>,
    pub subtests: Vec<Case>,
    pub budgets: Vec<Amount>,
    pub waits: Vec<Amount>,
    pub mocks: Vec<Mock>,
    /// Assertions that were begun and never given a matcher, such as `expect(total);`.
    pub unfinished: Vec<Spot>,
    /// What a helper returns.
    pub result: Node,
    /// The helpers that were expanded, by name.
    pub helpers: Vec<String>,
    /// Expansion stopped at its limit, so some checks are missing.
    pub is_cut_short: bool,
    /// Built once the test is whole, when it is first asked about.
    pub(super) lookup: OnceLock<Lookup>,
}

/// Indices into a test's lists, so that a question about one check does not search them all.
#[derive(Default)]
pub(super) struct Lookup {
    actions: HashMap<String, Vec<usize>>,
    times_made: HashMap<Node, usize>,
    checks: HashMap<Node, Vec<usize>>,
    checked_calls: OnceLock<HashSet<Node>>,
    calls_in_actions: OnceLock<HashSet<Node>>,
    provers: Memo<Claim, Arc<[usize]>>,
}

/// Every call in the terms, however deep.
pub fn calls_within<'t>(terms: impl Iterator<Item = &'t Node>) -> HashSet<Node> {
    let (mut pending, mut seen) = (Vec::from_iter(terms), HashSet::default());
    while let Some(term) = pending.pop() {
        if !term.is(Kind::Call) || seen.insert(term.clone()) {
            pending.extend(term.kids());
        }
    }
    seen
}

impl Test {
    /// A stretch of test code, with nothing yet known of what it does.
    pub fn at(spot: Spot) -> Self {
        Self {
            name: String::new(),
            group: String::new(),
            vocabulary: Vocabulary::of(spot.source.language),
            spot,
            is_helper: false,
            checks: Vec::new(),
            actions: Vec::new(),
            cases: Vec::new(),
            subtests: Vec::new(),
            budgets: Vec::new(),
            waits: Vec::new(),
            mocks: Vec::new(),
            unfinished: Vec::new(),
            result: Node::empty(),
            helpers: Vec::new(),
            is_cut_short: false,
            lookup: OnceLock::new(),
        }
    }

    fn lookup(&self) -> &Lookup {
        self.lookup.get_or_init(|| {
            let mut lookup = Lookup::default();
            for (at, action) in self.actions.iter().enumerate() {
                lookup.actions.entry(action.term.last_name().to_owned()).or_default().push(at);
                *lookup.times_made.entry(action.term.clone()).or_default() += 1;
            }
            for (at, check) in self.checks.iter().enumerate() {
                lookup.checks.entry(check.written.clone()).or_default().push(at);
            }
            lookup
        })
    }

    /// Its calls of anything with this name.
    pub fn calls_to(&self, name: &str) -> impl Iterator<Item = &Action> {
        self.lookup().actions.get(name).into_iter().flatten().map(|at| &self.actions[*at])
    }

    pub fn times_made(&self, call: &Node) -> usize {
        self.lookup().times_made.get(call).copied().unwrap_or_default()
    }

    /// Whether any of its checks is about the result of this call.
    pub fn checks_result_of(&self, call: &Node) -> bool {
        let find = || calls_within(self.checks.iter().flat_map(|check| check.claim.terms()));
        self.lookup().checked_calls.get_or_init(find).contains(call)
    }

    /// Whether any of its actions is this call, or is given its result.
    pub fn has_action_with(&self, call: &Node) -> bool {
        let find = || calls_within(self.actions.iter().map(|action| &action.term));
        self.lookup().calls_in_actions.get_or_init(find).contains(call)
    }

    /// The indices of the checks that prove a claim. `find` is asked once for each claim.
    pub fn provers_of(&self, claim: &Claim, find: impl FnOnce() -> Arc<[usize]>) -> Arc<[usize]> {
        self.lookup().provers.get(claim, find)
    }

    /// The checks that one assertion, as it is written, gives rise to.
    pub fn written_as(&self, assertion: &Node) -> impl Iterator<Item = &Check> {
        self.lookup().checks.get(assertion).into_iter().flatten().map(|at| &self.checks[*at])
    }

    pub fn language(&self) -> &'static dyn Language {
        self.spot.source.language.language()
    }

    /// The line that names it.
    pub fn title(&self) -> Place {
        let text = self.spot.source.text.get(self.spot.span.clone()).unwrap_or_default();
        let at = self.spot.span.start + text.find(&self.name).unwrap_or_default();
        self.spot.source.place(at..at)
    }
}
