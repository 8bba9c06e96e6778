//! Which of the candidate's tests resemble a test. This chooses what is compared, and decides nothing.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use crate::inventory::model::Test;
use crate::ledger::term::leaves;

/// A feature that more tests than this share says nothing about any of them.
const MAX_SHARERS: usize = 48;
const MAX_RELATED: usize = 12;

fn features(test: &Test) -> HashSet<&str> {
    let claimed = test.checks.iter().flat_map(|check| check.claim.terms());
    let mut features = leaves(claimed.chain(test.actions.iter().map(|action| &action.term)));
    let passages: Vec<&str> = features.iter().copied().filter(|it| it.contains('\n')).collect();
    features.extend(passages.into_iter().flat_map(str::split_whitespace));
    features.extend(test.name.split(|c: char| !c.is_alphanumeric()).chain([test.name.as_str()]));
    features.remove("");
    features
}

/// How alike two expanded tests are.
#[derive(Clone, Copy)]
pub struct Kinship {
    pub head: usize,
    /// The share of all their features that both have.
    pub mutual: f64,
    /// The share of the smaller one's features that the other has.
    pub nested: f64,
}

/// Finds the candidate's tests that resemble a test, in time that does not grow with their number.
pub struct Index<'t> {
    tests: Vec<&'t Test>,
    /// Most changes lose nothing, and never ask.
    tables: OnceLock<Tables<'t>>,
}

struct Tables<'t> {
    features: Vec<HashSet<&'t str>>,
    sharers: HashMap<&'t str, Vec<usize>>,
}

impl<'t> Index<'t> {
    pub fn of(tests: impl Iterator<Item = &'t Test>) -> Self {
        Self { tests: tests.collect(), tables: OnceLock::new() }
    }

    fn tables(&self) -> &Tables<'t> {
        self.tables.get_or_init(|| {
            let features: Vec<_> = self.tests.iter().copied().map(features).collect();
            let mut sharers: HashMap<&str, Vec<usize>> = HashMap::default();
            for (index, own) in features.iter().enumerate() {
                own.iter().for_each(|feature| sharers.entry(feature).or_default().push(index));
            }
            Tables { features, sharers }
        })
    }

    /// The most alike first.
    pub fn related(&self, test: &Test) -> Vec<Kinship> {
        let (own, tables) = (features(test), self.tables());
        let rare = own
            .iter()
            .filter_map(|feature| tables.sharers.get(feature))
            .filter(|sharers| sharers.len() <= MAX_SHARERS);
        let candidates: HashSet<usize> = rare.flatten().copied().collect();
        let kinship = |head: usize| {
            let other = &tables.features[head];
            let shared = own.intersection(other).count() as f64;
            let mutual = shared / ((own.len() + other.len()) as f64 - shared);
            Kinship { head, mutual, nested: shared / own.len().min(other.len()) as f64 }
        };
        let mut related: Vec<Kinship> = candidates.into_iter().map(kinship).collect();
        related.sort_by(|a, b| {
            (b.mutual + b.nested).total_cmp(&(a.mutual + a.nested)).then(a.head.cmp(&b.head))
        });
        related.truncate(MAX_RELATED);
        related
    }
}
