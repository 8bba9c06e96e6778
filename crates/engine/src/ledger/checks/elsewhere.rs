//! Checks that went to another test. That test has to run the scenario that they were made for.

use std::cell::LazyCell;
use std::sync::OnceLock;

use foldhash::HashSet;

use super::counterparts::is_kept;
use super::difference::{Difference, difference};
use super::guards::hindrance;
use super::likeness::Profile;
use super::scenario::{Scenario, vocabulary_of};
use super::{Account, MAX_PAIRS, Successor};
use crate::inventory::claim::Relation;
use crate::inventory::model::{Check, Test};
use crate::ledger::link::{Link, makes, path};
use crate::ledger::logic::{Answer, about, implies};
use crate::ledger::obligation::Lost;
use crate::ledger::term::{contains, inputs, scalars, source};

/// How many of another test's checks are tried for one that is lost. The more a test has, the fewer.
const MAX_SEARCHED: usize = MAX_PAIRS / 64;
const MIN_SEARCHED: usize = 32;

pub struct Other<'a> {
    pub successor: &'a Successor,
    vocabulary: OnceLock<HashSet<&'a str>>,
    /// Its new checks, which each lost one is held against.
    profiles: OnceLock<Vec<Profile<'a>>>,
}

impl<'a> Other<'a> {
    pub fn of(successor: &'a Successor) -> Self {
        Self { successor, vocabulary: OnceLock::new(), profiles: OnceLock::new() }
    }

    fn runs(&self, scenario: &Scenario) -> bool {
        scenario.is_run_by(self.vocabulary.get_or_init(|| vocabulary_of(&self.successor.test)))
    }
}

impl<'a> Account<'a> {
    /// The new checks that `accepts` picks, in the other tests that run the scenario of `check`.
    pub(super) fn moved(
        &self,
        check: &'a Check,
        budget: usize,
        accepts: impl Fn(&&'a Check) -> bool,
    ) -> Vec<(&'a Check, &'a Test)> {
        let scenario = LazyCell::new(|| Scenario::of(check, self.base));
        let mut found = Vec::new();
        for other in &self.others {
            let fresh = other.successor.bearing_on(check, budget, |_, is_fresh| is_fresh);
            let mut checks = fresh.into_iter().filter(&accepts).peekable();
            if checks.peek().is_some() && other.runs(&scenario) {
                found.extend(checks.map(|it| (it, &*other.successor.test)));
            }
        }
        found
    }

    /// What differs in each unhindered check of another test that is like this one.
    fn differences_elsewhere(
        &self,
        check: &'a Check,
    ) -> impl Iterator<Item = (&'a Check, &'a Test, Difference)> {
        let profile = Profile::of(check);
        let scenario = Scenario::of(check, self.base);
        let others = self.others.iter().filter(|other| other.runs(&scenario));
        let searched =
            (MAX_PAIRS / 4 / self.base.checks.len().max(1)).clamp(MIN_SEARCHED, MAX_SEARCHED);
        let candidates = others.flat_map(|other| {
            // A row that joins a table makes a new check out of an old line.
            let is_new = |it: &&Check| other.successor.is_novel(it) || !it.within.cases.is_empty();
            let profiles = other.profiles.get_or_init(|| {
                other.successor.fresh().take(searched).filter(is_new).map(Profile::of).collect()
            });
            let alike = profiles.iter().filter(|new| profile.likeness(new).is_some());
            alike.map(|new| (new.check, &*other.successor.test))
        });
        let candidates: Vec<_> = candidates.collect();
        let unhindered =
            candidates.into_iter().filter(|(new, test)| hindrance(check, new, test, &[]).is_none());
        unhindered.map(|(new, test)| (new, test, difference(check, new, test)))
    }

    /// Whether another test makes the same claim, of a subject that it builds in another way.
    pub(super) fn is_kept_elsewhere(&self, check: &'a Check) -> bool {
        if check.claim.relation == Relation::Completes {
            // A test with no check of its own is kept by one that takes all of its steps.
            let scenario = Scenario::of(check, self.base);
            let takes_steps =
                |test: &Test| self.base.actions.iter().all(|it| makes(test, it.term.last_name()));
            let runs = |other: &Other| {
                other
                    .successor
                    .fresh()
                    .any(|it| hindrance(check, it, &other.successor.test, &[]).is_none())
            };
            return self
                .others
                .iter()
                .any(|it| it.runs(&scenario) && takes_steps(&it.successor.test) && runs(it));
        }
        // Where the test itself still makes the call, the other test is a sibling and no heir.
        let call = source(&check.claim.subject);
        let is_still_made = self.partner.is_some_and(|head| head.test.times_made(call) > 0);
        !self.others.is_empty()
            && self.differences_elsewhere(check).any(|(new, test, found)| match found {
                _ if is_still_made && !contains(&new.claim.subject, call) => false,
                // A check that is cut out and put in another test still looks at the same part.
                _ if self.is_only_cut()
                    && path(&new.claim.subject) != path(&check.claim.subject) =>
                {
                    false
                }
                Difference::Is(Lost::Subject(Link::Callee(name))) => {
                    !test.spot.source.text.contains(&format!("{name}("))
                }
                found => is_kept(&found),
            })
    }

    /// The check by which another test expects another outcome of the very same scenario.
    pub(super) fn contradicted_elsewhere(&self, check: &'a Check) -> Option<&'a Check> {
        let old = &check.claim;
        // Without inputs of its own, a call's result depends on set-up that may differ unseen.
        scalars(&inputs(source(&old.subject))).next().filter(|_| !self.others.is_empty())?;
        let contradicts = |(new, test, _): &(&Check, &Test, Difference)| {
            Link::between(&old.subject, &new.claim.subject, test) == Link::Same
                && implies(&about(&new.claim, &old.subject), old) == Answer::No
        };
        self.differences_elsewhere(check).find(contradicts).map(|it| it.0)
    }
}
