//! Finds, for each check of one base test, the candidate's check that keeps it.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::cases::pair_cases;
use super::counterpart::{Profile, difference, says_as_much};
use super::guards::{clause_implies, hindrance};
use super::implication::{implies, is_tautology, strength};
use super::loss::{Loss, Lost, Weakening};
use super::term::{descends, is_narrowing, leaves, spine, spine_calls, tail};
use crate::inventory::claim::{Claim, Relation};
use crate::inventory::fold::is_call_to;
use crate::inventory::model::{Action, Case, Cause, Check, Rescue, Test};
use crate::syntax::{Kind, Node};

/// Bounds the pairs that are scored when a great many checks of one test changed.
const MAX_PAIRS: usize = 40_000;

/// A test of the candidate, with the checks that its predecessor did not have.
pub struct Successor {
    pub test: Arc<Test>,
    pub is_fresh: Vec<bool>,
}

impl Successor {
    fn fresh(&self) -> impl Iterator<Item = &Check> {
        self.test
            .checks
            .iter()
            .zip(&self.is_fresh)
            .filter(|(_, is_fresh)| **is_fresh)
            .map(|(check, _)| check)
    }
}

/// Pairs checks that make the same claim, each at most once. Gives the base's that are left over.
pub fn settle_identical<'t>(base: &'t Test, head: &mut Successor) -> Vec<&'t Check> {
    let mut free: HashMap<&Claim, Vec<usize>> = HashMap::default();
    head.test
        .checks
        .iter()
        .enumerate()
        .rev()
        .for_each(|(index, check)| free.entry(&check.claim).or_default().push(index));
    let mut settled: HashSet<(&Claim, usize)> = HashSet::default();
    let mut left = Vec::new();
    for check in base.checks.iter().filter(|check| check.can_run()) {
        let same = free.get_mut(&check.claim);
        let is_unhindered =
            |index: &usize| hindrance(check, &head.test.checks[*index], &[]).is_none();
        match same.and_then(|same| {
            let from_end = same.iter().rev().take(64).position(is_unhindered)?;
            Some(same.remove(same.len() - 1 - from_end))
        }) {
            Some(index) => {
                head.is_fresh[index] = false;
                settled.insert((&check.claim, check.moment));
            }
            None => left.push(check),
        }
    }
    // A claim that is repeated with nothing done in between is made once.
    left.retain(|check| {
        !settled.contains(&(&check.claim, check.moment)) || !check.guards.is_empty()
    });
    left
}

pub struct Matching<'m> {
    pub base: &'m Arc<Test>,
    pub partner: Option<&'m Successor>,
    /// Other changed tests that a check may have moved to.
    pub related: Vec<&'m Successor>,
}

/// A base check, with what became of it.
struct Fate<'m> {
    check: &'m Check,
    lost: Lost,
    after: Option<&'m crate::inventory::model::Spot>,
    counterpart: Option<&'m Check>,
}

impl<'m> Matching<'m> {
    pub fn losses(&self, left: Vec<&'m Check>) -> Vec<Loss> {
        let rows = self.partner.map(|head| pair_cases(self.base, &head.test));
        let lost_row = |check: &Check| {
            check
                .within
                .cases
                .iter()
                .copied()
                .find(|case| rows.as_ref().is_some_and(|rows| rows[*case].is_none()))
        };
        let mut fates = Vec::new();
        let mut open = Vec::new();
        let reach = (MAX_PAIRS * 100 / left.len().max(1)).min(MAX_PAIRS / 8);
        for check in left.into_iter().filter(|check| !is_void(check)) {
            match self.keeper(check, reach) {
                Some(fate) => fates.extend(fate),
                None => open.push(check),
            }
        }
        let (in_lost_rows, open): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|check| lost_row(check).is_some());
        let open = self.find_counterparts(open, rows.as_deref(), &mut fates);
        let mut gone: Vec<&Check> = open
            .into_iter()
            .filter(|check| !self.is_restated_elsewhere(check) && self.matters(check))
            .collect();

        let mut losses = Vec::new();
        let lost_rows: std::collections::BTreeSet<usize> = in_lost_rows
            .iter()
            .filter(|check| !check.incidental || check.claim.relation == Relation::Completes)
            .filter_map(|check| lost_row(check))
            .collect();
        let taken: HashSet<usize> = rows.iter().flatten().flatten().copied().collect();
        let mut new_rows = self
            .partner
            .iter()
            .flat_map(|head| head.test.cases.iter().enumerate())
            .filter(|(index, _)| !taken.contains(index))
            .map(|it| &it.1.spot);
        for case in lost_rows
            .into_iter()
            .map(|case| &self.base.cases[case])
            .filter(|case| !self.is_row_elsewhere(&case.term))
        {
            // A row that gives way to another is an input that was rewritten.
            let replacement = new_rows.next();
            let lost = if replacement.is_some() { Lost::Input } else { Lost::Case };
            losses.push(Loss {
                old: vec![case.term.clone()],
                ..self.loss(lost).at(Some(&case.spot), replacement)
            });
        }
        self.whole_tests(&mut gone, &mut losses);
        fates.extend(gone.into_iter().map(|check| Fate {
            check,
            lost: self.cause_of_absence(check),
            after: None,
            counterpart: None,
        }));
        let flipped: Vec<&Node> = fates
            .iter()
            .filter(|fate| fate.check.claim.relation == Relation::Raises)
            .map(|fate| &fate.check.claim.subject)
            .collect();
        // What was claimed of an error goes with the claim that there is one.
        let is_detail = |fate: &&Fate| {
            spine(&fate.check.claim.subject)
                .any(|it| is_call_to(it, "error") && flipped.contains(&it.kid(1)))
        };
        for fate in fates.iter().filter(|fate| !is_detail(fate)) {
            let edited = self.edited_row(fate.check, rows.as_deref());
            let loss = self.loss_of(fate);
            losses.push(match (edited, &fate.lost) {
                // A row that takes another way through the same test expects another outcome.
                (
                    Some((before, after)),
                    Lost::Check | Lost::Run(Cause::EarlyExit | Cause::Branch) | Lost::Failure(_),
                ) if self.is_still_written(fate.check) => Loss {
                    lost: Lost::Expectation,
                    ..loss.at(Some(&before.spot), Some(&after.spot))
                },
                (Some((before, after)), _)
                    if fate.counterpart.is_some_and(|new| new.written == fate.check.written) =>
                {
                    loss.at(Some(&before.spot), Some(&after.spot))
                }
                _ => loss,
            });
        }
        losses
    }

    fn loss(&self, lost: Lost) -> Loss {
        Loss::new(lost, self.base, self.partner.map(|head| &head.test))
    }

    /// The row that a check is for, on each side, if the row was edited.
    fn edited_row(
        &self,
        check: &Check,
        rows: Option<&[Option<usize>]>,
    ) -> Option<(&'m Case, &'m Case)> {
        let pair = |case: &usize| {
            Some((&self.base.cases[*case], &self.partner?.test.cases[rows?[*case]?]))
        };
        check.within.cases.iter().filter_map(pair).find(|(before, after)| before.term != after.term)
    }

    /// Whether the text of a check is still there, though this row no longer reaches it.
    fn is_still_written(&self, check: &Check) -> bool {
        let text = check.spot.source.text.get(check.spot.span.clone()).unwrap_or_default();
        self.partner.is_some_and(|head| {
            head.test.spot.source.text.contains(text) || check.spot.path() != self.base.spot.path()
        })
    }

    fn loss_of(&self, fate: &Fate) -> Loss {
        let mut loss = self.loss(fate.lost.clone()).at(Some(&fate.check.spot), fate.after);
        loss.old = fate.check.claim.terms().cloned().collect();
        loss.new = fate.counterpart.iter().flat_map(|check| check.claim.terms()).cloned().collect();
        loss
    }

    /// Looks for a check on the same subject that proves as much. The inner value is what hinders it.
    fn keeper(&self, check: &'m Check, reach: usize) -> Option<Option<Fate<'m>>> {
        let own = self.partner.into_iter().flat_map(|head| {
            let checks = head.test.checks.iter().zip(&head.is_fresh);
            checks
                .filter(|(other, is_fresh)| {
                    **is_fresh
                        || other.claim != check.claim
                        || !check.within.cases.is_empty() && other.within.cases.is_empty()
                })
                .map(|it| it.0)
        });
        let is_end = check.claim.relation == Relation::Completes;
        let moved = self.related.iter().filter(|_| !is_end).flat_map(|other| other.fresh());
        let proves =
            |other: &&Check| implies(&other.claim, &check.claim) || clause_implies(other, check);
        let keepers: Vec<&Check> = own.chain(moved).take(reach).filter(proves).take(32).collect();
        keepers.first()?;
        // Rows may each take their own arm of a branch, so long as every arm makes such a check.
        let is_alike = |other: &&Check| {
            !check.within.cases.is_empty()
                && other.claim.subject == check.claim.subject
                && other.claim.relation == check.claim.relation
        };
        let alike = self.partner.into_iter().flat_map(|head| &head.test.checks).filter(is_alike);
        let peers: Vec<&Check> = keepers.iter().copied().chain(alike.take(32)).collect();
        let mut hindered = keepers.iter().map(|keeper| hindrance(check, keeper, &peers));
        let first = hindered.next()?;
        let (lost, spot) = match first.filter(|_| hindered.all(|it| it.is_some())) {
            Some(hindrance) => hindrance,
            None => return Some(None),
        };
        if is_end && !check.within.cases.is_empty() && keepers[0].within.cases.is_empty() {
            return None;
        }
        let counts = !check.incidental || matches!(lost, Lost::Run(Cause::Skip | Cause::Focus));
        Some(counts.then_some(Fate { check, lost, after: Some(spot), counterpart: None }))
    }

    /// Pairs lost checks with the partner's new ones, the most alike first. Gives those left over.
    fn find_counterparts(
        &self,
        open: Vec<&'m Check>,
        rows: Option<&[Option<usize>]>,
        fates: &mut Vec<Fate<'m>>,
    ) -> Vec<&'m Check> {
        let Some(head) = self.partner.filter(|_| !open.is_empty()) else { return open };
        let is_claim = |check: &&Check| check.claim.relation != Relation::Completes;
        let old: Vec<Profile> = open.iter().copied().filter(is_claim).map(Profile::of).collect();
        let new: Vec<Profile> = head.fresh().filter(is_claim).map(Profile::of).collect();
        let mut by_row: HashMap<Option<usize>, Vec<usize>> = HashMap::default();
        new.iter().enumerate().for_each(|(index, it)| {
            by_row.entry(it.check.within.cases.last().copied()).or_default().push(index)
        });
        let everything: Vec<usize> = (0..new.len()).collect();
        let mut scored = Vec::new();
        for (index, profile) in old.iter().enumerate() {
            let row = profile.check.within.cases.last().and_then(|case| rows?[*case]);
            let candidates = if row.is_some() {
                by_row.get(&row).map_or(&[][..], Vec::as_slice)
            } else {
                &everything
            };
            let reach = (MAX_PAIRS / old.len()).max(16);
            let start = (index * candidates.len() / old.len())
                .saturating_sub(reach / 2)
                .min(candidates.len().saturating_sub(reach));
            for other in candidates.iter().skip(start).take(reach) {
                let is_peer = profile.check.incidental == new[*other].check.incidental
                    || says_as_much(new[*other].check, profile.check);
                let distance = index.abs_diff(*other) as f64 * 1e-3;
                scored.extend(
                    profile
                        .likeness(&new[*other])
                        .filter(|_| is_peer)
                        .map(|score| (score - distance.min(0.05), index, *other)),
                );
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        let (mut counterparts, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
        for (_, index, other) in &scored {
            if counterparts[*index].is_none() && !is_taken[*other] {
                (counterparts[*index], is_taken[*other]) = (Some(*other), true);
            }
        }
        // One stronger check can keep several, such as an exact value in place of three substrings.
        let mut is_covered = vec![false; old.len()];
        for (_, index, other) in scored {
            let (before, after) = (&old[index], &new[other]);
            is_covered[index] |= before.check.claim.relation != after.check.claim.relation
                && before.subject_likeness(after) >= 0.55
                && after.check.can_run()
                && says_as_much(after.check, before.check);
        }
        let mut left: Vec<&Check> = open.iter().copied().filter(|check| !is_claim(check)).collect();
        for (index, before) in old.iter().enumerate() {
            let Some(after) = counterparts[index].map(|other| &new[other]) else {
                left.extend(Some(before.check).filter(|_| !is_covered[index]));
                continue;
            };
            let changed = difference(before, after, &head.test)
                .filter(|_| !is_covered[index] || says_as_much(after.check, before.check));
            let is_other_check =
                matches!(changed, Some(Lost::Check | Lost::Expectation)) && after.check.can_run();
            let hindered = hindrance(before.check, after.check, &[]).filter(|(lost, _)| {
                !is_other_check || matches!(lost, Lost::Run(Cause::Skip) | Lost::Failure(_))
            });
            let (lost, spot) = match hindered.or(changed.map(|lost| (lost, &after.check.spot))) {
                Some((Lost::Check, _)) => {
                    counterparts[index].into_iter().for_each(|other| is_taken[other] = false);
                    left.push(before.check);
                    continue;
                }
                Some(found) => found,
                None => continue,
            };
            let is_grave = matches!(lost, Lost::Strength(_) | Lost::Tolerance)
                && before.check.claim.relation != Relation::Raises
                && before.check.spot.path() == after.check.spot.path()
                && before.subject_likeness(after) > 0.9;
            let counts = !before.check.incidental || is_grave || lost == Lost::Run(Cause::Skip);
            if counts
                && (matches!(lost, Lost::Run(_) | Lost::Failure(_))
                    || !self.is_restated_elsewhere(before.check))
            {
                fates.push(Fate {
                    check: before.check,
                    lost,
                    after: Some(spot),
                    counterpart: Some(after.check),
                });
            }
        }
        // A check that gives way to as strong a one on another part of the same result expects another outcome.
        let is_typed = head.test.vocabulary.typed;
        let mut spare: Vec<&Check> = new
            .iter()
            .zip(is_taken)
            .filter(|(it, is_taken)| !is_taken && !it.check.incidental && it.check.can_run())
            .map(|it| it.0.check)
            .take(256)
            .collect();
        left.retain(|check| {
            let source =
                spine_calls(&check.claim.subject).find(|call| !call.arguments().is_empty());
            let replaces = |other: &&Check| {
                strength(&other.claim, is_typed) >= strength(&check.claim, is_typed)
                    && source
                        .is_some_and(|source| spine(&other.claim.subject).any(|it| it == source))
            };
            let found = spare
                .iter()
                .position(replaces)
                .filter(|_| !check.incidental && !self.is_restated_elsewhere(check))
                .map(|at| spare.remove(at));
            fates.extend(found.map(|other| Fate {
                check,
                lost: Lost::Expectation,
                after: Some(&other.spot),
                counterpart: Some(other),
            }));
            found.is_none()
        });
        left
    }

    /// Whether another changed test makes the same claim of much the same subject.
    fn is_restated_elsewhere(&self, check: &Check) -> bool {
        let before = Profile::of(check);
        self.related.iter().any(|other| {
            other
                .fresh()
                .take(MAX_PAIRS / 64)
                .filter(|new| says_as_much(new, check) && hindrance(check, new, &[]).is_none())
                .any(|new| {
                    let after = Profile::of(new);
                    before.subject_likeness(&after) >= 0.6
                        && difference(&before, &after, &other.test).is_none()
                })
        })
    }

    /// Whether a changed test now has all of a row's values in a step that is new.
    fn is_row_elsewhere(&self, row: &Node) -> bool {
        let is_label = |item: &Node| {
            item.is(Kind::Pair)
                && ["name", "id", "desc", "description", "title", "label"].contains(&item.text())
        };
        let items = if row.kids().is_empty() { std::slice::from_ref(row) } else { row.kids() };
        let is_value = |it: &&Node| it.is_scalar() || it.is(Kind::Name);
        let values: Vec<&str> = items
            .iter()
            .filter(|item| !is_label(item))
            .flat_map(Node::walk)
            .filter(is_value)
            .map(Node::text)
            .collect();
        let known: HashSet<&Node> = self.base.actions.iter().map(|action| &action.term).collect();
        let has_all = |terms: Vec<&Node>| {
            let leaves = leaves(terms);
            !values.is_empty() && values.iter().all(|value| leaves.contains(value))
        };
        self.partner.iter().chain(&self.related).any(|other| {
            let fresh: Vec<&Check> = other.fresh().filter(|check| check.can_run()).collect();
            let is_sliced =
                |term: &Node| term.walk().any(|it| is_narrowing(it, self.base.vocabulary));
            let outside_rows = fresh
                .iter()
                .filter(|check| check.within.cases.is_empty())
                .flat_map(|check| check.claim.terms());
            let steps =
                other.test.actions.iter().filter(|action| {
                    action.within.cases.is_empty() && !known.contains(&action.term)
                });
            let loose: Vec<&Node> = outside_rows.chain(steps.map(|action| &action.term)).collect();
            let is_whole = |case: &&Case| !is_sliced(&case.term);
            let is_new_row = |case: &&Case| {
                self.base.cases.iter().all(|own| own.term != case.term) || case.term == *row
            };
            !fresh.is_empty()
                && (!loose.iter().any(|term| is_sliced(term)) && has_all(loose)
                    || other
                        .test
                        .cases
                        .iter()
                        .take(512)
                        .filter(is_new_row)
                        .filter(is_whole)
                        .any(|case| has_all(vec![&case.term])))
        })
    }

    /// Whether losing a check without a trace is a loss.
    fn matters(&self, check: &Check) -> bool {
        let Some(head) = self.partner else {
            return !check.incidental && check.claim.relation != Relation::Whole;
        };
        let subject = &check.claim.subject;
        match check.claim.relation {
            Relation::Completes | Relation::Whole | Relation::Partial => false,
            // Where errors are raised, making the call is check enough.
            Relation::Raises if check.claim.negated && !head.test.vocabulary.error_values => false,
            _ if check.incidental => {
                let is_checked = head.fresh().any(|new| {
                    new.claim.terms().any(|term| {
                        spine(term).any(|it| {
                            is_call_to(it, "error") || new.claim.relation == Relation::Raises
                        }) && (term == subject || descends(term, subject))
                    })
                });
                let is_still_made = |call: &Node| {
                    let times = |test: &Test| {
                        test.actions.iter().filter(|action| action.term == *call).count()
                    };
                    times(&head.test) >= times(self.base).max(1)
                };
                let is_own = check.spot.path() == self.base.spot.path()
                    && self.base.spot.span.contains(&check.spot.span.start);
                is_own
                    && !is_checked
                    && spine(subject).find(|it| it.is(Kind::Call)).is_some_and(is_still_made)
            }
            _ => true,
        }
    }

    fn cause_of_absence(&self, check: &Check) -> Lost {
        let is_error_check = check.claim.relation == Relation::Raises;
        let is_still_called = || {
            self.partner.is_some_and(|head| {
                head.test.actions.iter().any(|action| action.term == check.claim.subject)
            })
        };
        // A field that leaves a value which is still compared whole is now expected to be absent.
        let is_exact = |other: &Check| {
            other.claim.relation == Relation::Whole
                && descends(&check.claim.subject, &other.claim.subject)
        };
        let was_exact =
            self.base.checks.iter().any(|other| is_exact(other) && other.written == check.written);
        let is_same_whole =
            |other: &Check| {
                other.claim.relation == Relation::Whole
                    && other.within.cases.len() == check.within.cases.len()
                    && self.base.checks.iter().any(|it| {
                        is_exact(it) && tail(&it.claim.subject) == tail(&other.claim.subject)
                    })
            };
        let expects_error = |other: &Check| {
            other.claim.relation == Relation::Raises
                && !other.claim.negated
                && tail(&other.claim.subject) == tail(&check.claim.subject)
        };
        let is_logged = |action: &Action| {
            action.spot.place().text.contains("Log")
                && self.base.actions.iter().all(|it| it.term != action.term)
                && action.term.walk().any(|it| *it == check.claim.subject)
        };
        match check.claim.negated {
            _ if was_exact
                && self.partner.is_some_and(|head| head.test.checks.iter().any(is_same_whole)) =>
            {
                Lost::Expectation
            }
            _ if self.partner.is_some_and(|head| head.test.actions.iter().any(is_logged)) => {
                Lost::Failure(Rescue::Caught)
            }
            _ if is_call_to(&check.claim.subject, "error")
                && self.partner.is_some_and(|head| head.test.checks.iter().any(expects_error)) =>
            {
                Lost::Strength(Weakening::Relation("a particular error", "some error"))
            }
            true if is_error_check => Lost::Failure(Rescue::Caught),
            false if is_error_check && is_still_called() => Lost::Expectation,
            _ => Lost::Check,
        }
    }

    /// Reports the checks of a test or subtest that is gone as that one loss.
    fn whole_tests(&self, gone: &mut Vec<&Check>, losses: &mut Vec<Loss>) {
        let terms = |subtest: Option<usize>| -> Vec<Node> {
            let checks = self
                .base
                .checks
                .iter()
                .filter(|it| subtest.is_none() || it.within.subtest == subtest);
            let actions = self
                .base
                .actions
                .iter()
                .filter(|it| subtest.is_none() || it.within.subtest == subtest);
            checks
                .flat_map(|it| it.claim.terms())
                .chain(actions.map(|it| &it.term))
                .cloned()
                .collect()
        };
        let Some(head) = self.partner else {
            if !std::mem::take(gone).is_empty() {
                losses.push(Loss {
                    old: terms(None),
                    ..self.loss(Lost::Test).at(Some(&self.base.spot), None)
                });
            }
            return;
        };
        for (index, subtest) in self.base.subtests.iter().enumerate() {
            let is_inside = |check: &&Check| check.within.subtest == Some(index);
            let essential = self
                .base
                .checks
                .iter()
                .filter(|check| is_inside(check) && !check.incidental)
                .count();
            let lost = gone.iter().filter(|check| is_inside(check)).count();
            if lost > 0
                && lost * 2 >= essential
                && head.test.subtests.len() < self.base.subtests.len()
                && head.test.subtests.iter().all(|it| it.term != subtest.term)
            {
                gone.retain(|check| !is_inside(check));
                let name = subtest.term.text().to_owned();
                losses.push(Loss {
                    name,
                    old: terms(Some(index)),
                    ..self.loss(Lost::Test).at(Some(&subtest.spot), None)
                });
            }
        }
    }
}

/// An assertion that is written with literals alone, such as `assert True`, proved nothing.
pub fn is_void(check: &Check) -> bool {
    let operands = check.written.walk().filter(|it| it.is(Kind::Call)).flat_map(Node::arguments);
    let is_written_out =
        check.written.is(Kind::Call) && operands.flat_map(Node::names).all(|name| name == "t");
    is_tautology(&check.claim) && (is_written_out || is_call_to(&check.claim.subject, "len"))
        || compares_with_itself(check)
}

/// Whether both sides of a comparison are written as the same name.
fn compares_with_itself(check: &Check) -> bool {
    let nodes = check.written.walk().filter(|it| it.is(Kind::Call) || it.is(Kind::Binary));
    let operands: Vec<&Node> =
        nodes.flat_map(|it| it.kids_from(usize::from(it.is(Kind::Call)))).collect();
    check.claim.subject == check.claim.expected
        && !check.claim.negated
        && operands.windows(2).any(|pair| pair[0].is(Kind::Name) && pair[0] == pair[1])
}
