//! Tests that were given another title and edited.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Index, Located, Pairing};
use crate::inventory::claim::Relation;
use crate::inventory::model::{Check, Test};
use crate::ledger::checks::scenario::{Scenario, vocabulary_of};
use crate::ledger::term::overlap;
use crate::production::words;

/// How alike two tests of different names must be for one to be compared with the other.
const MIN_LIKENESS: f64 = 0.4;

impl Pairing<'_> {
    /// Pairs the tests that are left by what they do, the most alike first.
    ///
    /// Where `must_stand_in`, a new test continues an old one only if it runs that one's scenario or
    /// was written over it. Otherwise a test of a new feature would hide the loss of its sibling.
    pub fn pair_retitled(
        &mut self,
        [base, head]: [&[Arc<Test>]; 2],
        index: &Index,
        must_stand_in: bool,
    ) {
        let mut taken: HashSet<usize> = self.partner.iter().flatten().copied().collect();
        let unpaired: Vec<usize> =
            (0..base.len()).filter(|at| self.partner[*at].is_none()).collect();
        let place = |it: &Located| (it.file, it.gap);
        let mut surplus: HashMap<_, i32> = HashMap::default();
        unpaired.iter().for_each(|at| *surplus.entry(place(&self.base[*at])).or_default() -= 1);
        for at in (0..head.len()).filter(|at| !taken.contains(at)) {
            *surplus.entry(place(&self.head[at])).or_default() += 1;
        }
        let mut scored = Vec::new();
        for at in unpaired {
            for kin in index.related(&base[at]).into_iter().filter(|kin| !taken.contains(&kin.head))
            {
                let (old, new) = (self.base[at], self.head[kin.head]);
                let titles = [old, new].map(|it| words(&it.declared.name));
                let [old_title, new_title] =
                    titles.each_ref().map(|it| it.iter().map(String::as_str).collect());
                let title = overlap(&old_title, &new_title);
                let score =
                    kin.mutual + 0.3 * title - if old.file == new.file { 0.0 } else { 0.15 };
                // What was refused and is now accepted tends to gain several tests.
                let is_now_accepted = expects_failure(&base[at])
                    && !expects_failure(&head[kin.head])
                    && (title >= MIN_LIKENESS || makes_failing_call(&head[kin.head], &base[at]));
                let is_overwritten = place(&old) == place(&new)
                    && (surplus.get(&place(&old)) == Some(&0) || is_now_accepted);
                if (score >= MIN_LIKENESS
                    || is_overwritten && is_now_accepted && score >= MIN_LIKENESS / 2.0)
                    && old.declared.unit == new.declared.unit
                    && (!must_stand_in
                        || is_overwritten
                        || runs_scenario(&head[kin.head], &base[at]))
                {
                    scored.push((score, at, kin.head));
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        for (_, at, head) in scored {
            if self.partner[at].is_none() && taken.insert(head) {
                self.partner[at] = Some(head);
            }
        }
    }
}

fn runs_scenario(new: &Test, old: &Test) -> bool {
    let mut checks = old.checks.iter().filter(|check| !check.incidental);
    let (ends, vocabulary) = ([checks.next(), checks.next_back()], vocabulary_of(new));
    ends.into_iter().flatten().all(|check| Scenario::of(check, old).is_run_by(&vocabulary))
}

fn expects_failure(test: &Test) -> bool {
    test.checks.iter().any(is_failure)
}

fn is_failure(check: &Check) -> bool {
    check.claim.relation == Relation::Raises && !check.claim.negated
}

/// Whether `new` checks the result of each function that `old` expected to fail.
fn makes_failing_call(new: &Test, old: &Test) -> bool {
    let is_checked = |name| new.calls_to(name).any(|it| new.checks_result_of(&it.term));
    old.checks.iter().filter(|it| is_failure(it)).all(|it| is_checked(it.claim.subject.last_name()))
}
