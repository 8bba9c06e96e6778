//! Checks with no counterpart: whether that matters, and what to call it.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::restatement::is_in_snapshot;
use super::scenario::{is_own, steps_before};
use super::{Account, Opened};
use crate::inventory::claim::{Claim, Relation};
use crate::inventory::model::{Action, Check, Rescue, Test, calls_within};
use crate::inventory::vocabulary::Word;
use crate::ledger::link::{Link, makes, path};
use crate::ledger::logic::{is_absence, is_exact, is_presence, proves, strength};
use crate::ledger::obligation::{Lost, Obligation, Weakening, step};
use crate::ledger::term::{contains, descends, is_view, parent, source, spine, tail, under};
use unweaken_lang::{Kind, Node};

/// How many of a test's new checks are considered as replacements.
const MAX_SPARE: usize = 256;

impl<'a> Account<'a> {
    /// Gives the obligations for whole tests and subtests, and adds those for single checks to `opened`.
    pub(super) fn absences(
        &self,
        mut absent: Vec<&'a Check>,
        mut spare: Vec<&'a Check>,
        opened: &mut Opened<'a>,
    ) -> Vec<Obligation> {
        absent.retain(|check| self.matters(check) && !self.is_kept_elsewhere(check));
        absent.retain(|check| {
            let other = self.contradicted_elsewhere(check);
            opened
                .extend(other.map(|it| (*check, self.open(Lost::Expectation).on(check, Some(it)))));
            other.is_none()
        });
        let whole_tests = self.whole_tests(&mut absent);
        let Some(head) = self.partner else { return whole_tests };
        spare.truncate(MAX_SPARE);
        for check in absent {
            let snapshot = head
                .fresh()
                .take(MAX_SPARE)
                .find(|it| head.is_novel(it) && it.can_run() && is_in_snapshot(it, check));
            let obligation = match self.opposite_outcome(check, &head.test) {
                _ if let Some(snapshot) = snapshot => self.open_on(Lost::Form, check, snapshot),
                Some(other) => self.open(Lost::Expectation).on(check, Some(other)),
                None => match self.cause_of_absence(check, &head.test) {
                    Lost::Check if let Some(new) = self.take_replacement(check, &mut spare) => {
                        Obligation { after: None, ..self.open_on(Lost::Check, check, new) }
                    }
                    lost => self.open(lost).on(check, None),
                },
            };
            opened.push((check, obligation));
        }
        whole_tests
    }

    /// A new check that is as strong as `check`, and best of all in its place or on the same result.
    fn take_replacement(&self, check: &Check, spare: &mut Vec<&'a Check>) -> Option<&'a Check> {
        let rank = |check: &Check| strength(&check.claim, self.base.language().is_typed());
        let as_strong = spare.iter().enumerate().filter(|(_, other)| rank(other) >= rank(check));
        let distance = |other: &Check| {
            (
                !self.is_in_place(check, other),
                !contains(&other.claim.subject, source(&check.claim.subject)),
            )
        };
        let best = as_strong
            .take(MAX_SPARE / 16)
            .min_by_key(|(_, other)| distance(other))
            .map(|(at, _)| at);
        // One exact check can take the place of several that each looked at a part.
        let pins_it = |it: &&Check| {
            it.claim.subject == check.claim.subject
                && is_exact(&it.claim)
                && !is_exact(&check.claim)
                && self.is_in_place(check, it)
        };
        best.map(|at| spare.remove(at))
            .or_else(|| self.partner?.fresh().take(MAX_SPARE).find(pins_it))
    }

    fn matters(&self, check: &Check) -> bool {
        let Some(head) = self.partner else {
            return !check.incidental && check.claim.relation != Relation::Whole;
        };
        let subject = &check.claim.subject;
        match check.claim.relation {
            Relation::Completes | Relation::Whole | Relation::Partial => false,
            _ if check.incidental && self.is_only_cut() && !is_plumbing(check, &head.test) => true,
            // Where errors are raised, making the call is check enough.
            Relation::Raises if check.claim.negated && !head.test.language().returns_errors() => {
                let is_emptied =
                    head.test.checks.iter().all(|it| it.claim.relation == Relation::Completes);
                !check.incidental && is_emptied && !makes(&head.test, subject.last_name())
            }
            // A constructor gives an instance of its class, or raises.
            Relation::Type
                if !check.claim.negated
                    && *subject.callee() == check.claim.expected
                    && !head.test.language().returns_errors()
                    && makes(&head.test, subject.last_name()) =>
            {
                false
            }
            // A check in passing matters where its call is still made, and its error is now unseen.
            _ if check.incidental => {
                let sees_error = |new: &Check| {
                    new.claim.terms().any(|term| {
                        (new.claim.relation == Relation::Raises || raised_by(term).is_some())
                            && (term == subject || descends(term, subject))
                    })
                };
                let is_still_made =
                    |call: &Node| head.test.times_made(call) >= self.base.times_made(call).max(1);
                is_own(&check.spot, self.base)
                    && !head.fresh().any(sees_error)
                    && spine(subject).find(|it| it.is(Kind::Call)).is_some_and(is_still_made)
            }
            _ => true,
        }
    }

    /// A new check by which the call now fails, or the thing that `check` looked into is now absent.
    fn opposite_outcome(&self, check: &Check, head: &Test) -> Option<&'a Check> {
        let old = &check.claim;
        let is_about = |whole: &Node| {
            spine(&old.subject).any(|part| {
                part.last_name() == whole.last_name()
                    && matches!(Link::between(part, whole, head), Link::Same | Link::SetUp)
            })
        };
        let rules_it_out = |new: &&Check| match &new.claim {
            Claim { relation: Relation::Raises, negated: false, subject, .. } => {
                raised_by(&old.subject).is_none() && is_about(subject)
            }
            claim if is_absence(claim) && !is_absence(old) => {
                let whole = parent(&claim.subject).filter(|_| is_view(&claim.subject));
                let is_empty = is_exact(claim) || claim.relation == Relation::Truthy;
                is_empty && is_about(whole.unwrap_or(&claim.subject))
            }
            _ => false,
        };
        self.partner?.fresh().take(MAX_SPARE).filter(|it| it.can_run()).find(rules_it_out)
    }

    fn cause_of_absence(&self, check: &Check, head: &'a Test) -> Lost {
        let claim = &check.claim;
        let is_new = |action: &Action| self.base.times_made(&action.term) == 0;
        let is_logged = || {
            let logs = self.new_logs.get_or_init(|| {
                let logs = |it: &&Action| is_new(it) && it.spot.place().text.contains("Log");
                head.actions.iter().filter(logs).map(|it| &it.term).collect()
            });
            logs.iter().any(|term| contains(term, &claim.subject))
        };
        let is_still_called = || {
            head.times_made(&claim.subject) > 0
                || head.calls_to(claim.subject.last_name()).any(is_new)
        };
        let expects_error = |other: &Check| {
            other.claim.relation == Relation::Raises
                && !other.claim.negated
                && tail(&other.claim.subject) == tail(&claim.subject)
        };
        match claim.relation {
            _ if self.leaves_a_whole(check, head) => Lost::Expectation,
            _ if is_logged() => Lost::Failure(Rescue::Caught),
            _ if under(&claim.subject, "error").is_some()
                && head.checks.iter().any(expects_error) =>
            {
                Lost::Strength(Weakening::Relation)
            }
            Relation::Raises if claim.negated && !head.language().returns_errors() => Lost::Check,
            Relation::Raises if claim.negated => Lost::Failure(Rescue::Caught),
            Relation::Raises if is_still_called() => Lost::Expectation,
            _ if self.went_with_set_up(check, head)
                || self.went_with_its_way(check)
                || is_needless_wait(check, head)
                || self.went_with_callbacks(check, head) =>
            {
                Lost::SetUp
            }
            _ => Lost::Check,
        }
    }

    /// A field that leaves a value which is still compared whole is now expected to be absent.
    fn leaves_a_whole(&self, check: &Check, head: &Test) -> bool {
        let is_around = |other: &&Check| {
            other.claim.relation == Relation::Whole
                && descends(&check.claim.subject, &other.claim.subject)
        };
        let times_compared = |test: &Test, whole: &Node| {
            let compares_it = |other: &&Check| {
                let is_computed = is_exact(&other.claim)
                    && !other.claim.expected.is_scalar()
                    && other.written.last_name() == check.written.last_name();
                (other.claim.relation == Relation::Whole || is_computed)
                    && other.within.cases.len() == check.within.cases.len()
                    && (tail(&other.claim.subject), path(&other.claim.subject))
                        == (tail(whole), path(whole))
            };
            test.checks.iter().filter(compares_it).count()
        };
        let mut wholes =
            self.base.written_as(&check.written).filter(is_around).map(|it| &it.claim.subject);
        wholes.any(|whole| times_compared(head, whole) >= times_compared(self.base, whole))
    }

    /// Whether the check only opened the way to a value that is still required, and is now read by another way.
    fn went_with_its_way(&self, check: &Check) -> bool {
        let (Some(head), Claim { subject: way, relation, negated, .. }) =
            (self.partner, &check.claim)
        else {
            return false;
        };
        let is_still_required = |deeper: &Check| {
            let is_heir = |new: &Check| {
                is_exact(&new.claim) && new.claim.expected == deeper.claim.expected && new.can_run()
            };
            is_exact(&deeper.claim)
                && deeper.claim.expected.is(Kind::Str)
                && descends(&deeper.claim.subject, way)
                && head.fresh().take(MAX_SPARE).any(is_heir)
        };
        let takes_way = |new: &Check| spine(&new.claim.subject).any(|it| path(it) == path(way));
        (*relation == Relation::Type && !negated || is_presence(&check.claim))
            && self.base.checks.iter().take(MAX_SPARE).any(is_still_required)
            && !head.test.checks.iter().any(takes_way)
    }

    /// Whether the check only made sure of a step that fed later ones, and that step is gone.
    fn went_with_set_up(&self, check: &Check, head: &Test) -> bool {
        let call = source(&check.claim.subject);
        let last_uses = || {
            let mut last_uses: HashMap<Node, usize> = HashMap::default();
            let mut seen = HashSet::default();
            let mut later: Vec<_> = self.base.checks.iter().filter(|it| !it.incidental).collect();
            later.sort_by_key(|it| Reverse(it.moment));
            for check in later {
                let step = source(&check.claim.subject);
                if seen.insert(step) && makes(head, step.last_name()) {
                    for fed in calls_within(step.arguments().iter()) {
                        last_uses.entry(fed).or_insert(check.moment);
                    }
                }
            }
            last_uses
        };
        call.is(Kind::Call)
            && !head.has_action_with(call)
            && self.last_uses.get_or_init(last_uses).get(call) > Some(&check.moment)
    }

    /// Whether the check waited for callbacks, and each call that took one now gives its result directly.
    fn went_with_callbacks(&self, check: &Check, head: &Test) -> bool {
        let is_listed = |word, name| head.vocabulary.names(word, name);
        let takes_callback =
            |it: &&Action| it.term.arguments().iter().any(|it| it.unnamed().is(Kind::Lambda));
        let is_direct = |signal: &Action| {
            let mut callers = self.base.actions.iter().filter(takes_callback);
            let caller = callers.find(|it| {
                it.spot.path() == signal.spot.path()
                    && it.spot.span.contains(&signal.spot.span.start)
            });
            caller.map(|it| it.term.last_name()).is_some_and(|name| {
                makes(head, name) && !head.calls_to(name).any(|it| takes_callback(&it))
            })
        };
        let signals =
            self.base.actions.iter().filter(|it| is_listed(Word::Signal, it.term.last_name()));
        is_listed(Word::SignalWait, check.written.last_name())
            && signals.clone().next().is_some()
            && signals.into_iter().all(is_direct)
    }

    /// Takes the checks of a test or subtest that is gone, and gives one obligation for each.
    fn whole_tests(&self, absent: &mut Vec<&Check>) -> Vec<Obligation> {
        let gone = |checks: &[&Check]| {
            let last = checks.iter().max_by_key(|check| check.moment);
            let steps = last.into_iter().flat_map(|last| steps_before(last, self.base));
            let claims = checks.iter().map(|check| check.claim.clone());
            Obligation {
                old: claims.chain(steps.map(|it| step(&it.term))).collect(),
                ..self.open(Lost::Test)
            }
        };
        let Some(head) = self.partner else {
            let all = std::mem::take(absent);
            return Vec::from_iter(
                (!all.is_empty()).then(|| gone(&all).at(Some(&self.base.spot), None)),
            );
        };
        let mut obligations = Vec::new();
        for (index, subtest) in self.base.subtests.iter().enumerate() {
            let is_inside = |check: &Check| check.within.subtest == Some(index);
            let lost: Vec<&Check> = absent.iter().copied().filter(|it| is_inside(it)).collect();
            let had =
                || self.base.checks.iter().filter(|it| is_inside(it) && !it.incidental).count();
            if !lost.is_empty()
                && lost.len() * 2 >= had()
                && head.test.subtests.iter().all(|it| it.term != subtest.term)
                && (head.test.subtests.len() < self.base.subtests.len() || lost.len() >= had())
            {
                absent.retain(|check| !is_inside(check));
                let name = subtest.term.text().to_owned();
                obligations.push(Obligation { name, ..gone(&lost).at(Some(&subtest.spot), None) });
            }
        }
        obligations
    }
}

/// A check that a call succeeds goes with the call where errors are returned, and is made by it elsewhere.
fn is_plumbing(check: &Check, head: &Test) -> bool {
    check.claim.relation == Relation::Raises
        && check.claim.negated
        && (head.language().returns_errors() || head.times_made(&check.claim.subject) > 0)
}

/// The call whose error a term looks at.
fn raised_by(term: &Node) -> Option<&Node> {
    spine(term).find_map(|step| under(step, "error"))
}

/// What was claimed of an error goes with the claim that there is one.
pub fn fold_error_details(opened: &mut Opened) {
    let raising = |check: &Check| check.claim.relation == Relation::Raises;
    let calls: Vec<Node> = opened
        .iter()
        .filter(|it| raising(it.0) && !matches!(it.1.lost, Lost::Subject(_) | Lost::Form))
        .map(|it| it.0.claim.subject.clone())
        .collect();
    let is_detail =
        |check: &Check| raised_by(&check.claim.subject).is_some_and(|call| calls.contains(call));
    let details: Vec<_> = opened.extract_if(.., |it| is_detail(it.0)).collect();
    for (check, obligation) in opened.iter_mut().filter(|it| raising(it.0)) {
        let own = details
            .iter()
            .filter(|it| raised_by(&it.0.claim.subject) == Some(&check.claim.subject));
        obligation.old.extend(own.map(|it| it.0.claim.clone()));
    }
}

/// Whether the check waited for something that the test still requires.
fn is_needless_wait(check: &Check, head: &Test) -> bool {
    head.vocabulary.occurs_in(Word::Polling, check.written.last_name())
        && head.checks.iter().any(|it| it.guards.is_empty() && proves(&it.claim, &check.claim))
}
