//! What all the obligations of one test ask about it, worked out once.

use std::ops::Deref;
use std::sync::OnceLock;

use foldhash::HashSet;

use crate::inventory::model::Test;
use crate::inventory::vocabulary::plain;
use crate::ledger::checks::scenario::vocabulary_of;
use crate::production::{Reach, identifiers, words};
use unweaken_lang::{Kind, Node};

pub struct Scene<'s> {
    reach: Reach<'s>,
    /// The base's test, then its successor.
    tests: &'s [&'s Test],
    kept: OnceLock<HashSet<&'s str>>,
    required: OnceLock<HashSet<&'s str>>,
    kept_words: OnceLock<HashSet<String>>,
    supplied: OnceLock<HashSet<String>>,
    options: OnceLock<HashSet<String>>,
}

impl<'s> Deref for Scene<'s> {
    type Target = Reach<'s>;

    fn deref(&self) -> &Reach<'s> {
        &self.reach
    }
}

impl<'s> Scene<'s> {
    pub fn new(reach: Reach<'s>, tests: &'s [&'s Test]) -> Self {
        let (kept, required, kept_words, supplied, options) = Default::default();
        Self { reach, tests, kept, required, kept_words, supplied, options }
    }

    fn successor(&self) -> Option<&'s Test> {
        self.tests.get(1).copied()
    }

    /// The names and literals of the successor.
    pub fn kept(&self) -> &HashSet<&'s str> {
        self.kept.get_or_init(|| self.successor().map(vocabulary_of).unwrap_or_default())
    }

    /// Those, without the values that it only rules out.
    pub fn required(&self) -> &HashSet<&'s str> {
        self.required.get_or_init(|| {
            let claims = self.successor().into_iter().flat_map(|it| &it.checks).map(|it| &it.claim);
            self.kept() - &claims.filter(|it| it.negated).map(|it| it.expected.text()).collect()
        })
    }

    /// The words of the successor's text.
    pub fn kept_words(&self) -> &HashSet<String> {
        let text = || self.successor().and_then(|it| it.spot.source.text.get(it.spot.span.clone()));
        self.kept_words.get_or_init(|| words(text().unwrap_or_default()).into_iter().collect())
    }

    /// The words of the texts that the test hands to its subject.
    pub fn supplied(&self) -> &HashSet<String> {
        self.supplied.get_or_init(|| {
            let steps = self.tests.iter().flat_map(|test| &test.actions).map(|it| &it.term);
            let texts = Node::walk_all(steps).filter(|it| it.is(Kind::Str));
            texts.flat_map(|it| words(it.text())).collect()
        })
    }

    /// The [options](options_in) in the steps of the test as it last stood.
    pub fn options(&self) -> &HashSet<String> {
        let steps = self.tests.last().into_iter().flat_map(|it| &it.actions).map(|it| &it.term);
        self.options.get_or_init(|| options_in(steps))
    }
}

/// The fields, options and texts in some terms.
pub fn options_in<'t>(terms: impl Iterator<Item = &'t Node>) -> HashSet<String> {
    let mut found = HashSet::default();
    let mut pending: Vec<&Node> = terms.collect();
    while let Some(node) = pending.pop() {
        if matches!(node.kind(), Kind::Member | Kind::Pair | Kind::Str) && !node.text().is_empty() {
            found.insert(plain(node.text()).into_string());
        }
        match node.as_call() {
            Some(call) => pending.extend(call.arguments.iter().chain([node.receiver()])),
            None => pending.extend(node.kids()),
        }
    }
    found
}

/// The candidate's text of a file that had tests. It is empty where the file is gone.
#[derive(Default)]
pub struct Survivor<'s> {
    text: &'s str,
    names: OnceLock<HashSet<&'s str>>,
    words: OnceLock<HashSet<String>>,
}

impl<'s> Survivor<'s> {
    pub fn of(text: &'s str) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn names(&self) -> &HashSet<&'s str> {
        self.names.get_or_init(|| identifiers(self.text).collect())
    }

    pub fn words(&self) -> &HashSet<String> {
        self.words.get_or_init(|| words(self.text).into_iter().collect())
    }
}
