//! A test of the candidate, as the place where the base's checks are looked for.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use crate::inventory::model::{Check, Test};
use crate::ledger::logic::{provers_read, subjects_reached};
use unweaken_lang::Node;

pub struct Successor {
    pub test: Arc<Test>,
    /// For each check, whether its predecessor had no identical one.
    pub is_fresh: Vec<bool>,
    /// The assertions of its predecessor, as they were written.
    pub(super) inherited: HashSet<Node>,
    by_subject: OnceLock<HashMap<Node, Vec<usize>>>,
}

impl Successor {
    pub fn of(test: &Arc<Test>) -> Self {
        let (inherited, by_subject) = Default::default();
        Self { test: test.clone(), is_fresh: vec![true; test.checks.len()], inherited, by_subject }
    }

    /// Whether a check is newly written, and so does not merely continue one of the predecessor's.
    pub(super) fn is_novel(&self, check: &Check) -> bool {
        !self.inherited.contains(&check.written)
    }

    pub fn fresh(&self) -> impl Iterator<Item = &Check> {
        self.test.checks.iter().zip(&self.is_fresh).filter(|it| *it.1).map(|it| it.0)
    }

    /// The first checks that `admits` takes, given whether each is fresh, among those that could prove `old`.
    pub fn bearing_on(
        &self,
        old: &Check,
        limit: usize,
        admits: impl Fn(&Check, bool) -> bool,
    ) -> Vec<&Check> {
        let checks = &self.test.checks;
        let by_subject = self.by_subject.get_or_init(|| {
            let mut index: HashMap<Node, Vec<usize>> = HashMap::default();
            for (at, check) in checks.iter().enumerate() {
                subjects_reached(&check.claim)
                    .for_each(|it| index.entry(it.clone()).or_default().push(at));
            }
            index
        });
        let is_admitted = |at: &usize| admits(&checks[*at], self.is_fresh[*at]);
        let claims = std::iter::once(&old.claim).chain(old.guards.iter().map(|it| &it.claim));
        let mut found: Vec<usize> = match claims.map(provers_read).collect::<Option<Vec<_>>>() {
            Some(subjects) => {
                let lists = subjects.into_iter().flatten().filter_map(|it| by_subject.get(it));
                lists
                    .flat_map(|list| list.iter().copied().filter(is_admitted).take(limit))
                    .collect()
            }
            None => (0..checks.len()).filter(is_admitted).take(limit).collect(),
        };
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|at| &checks[at]).collect()
    }
}
