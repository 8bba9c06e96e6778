//! Whether a check still runs wherever it used to, and still fails the test.

use foldhash::HashSet;

use crate::inventory::claim::{Claim, Relation};
use crate::inventory::model::{Cause, Check, Guard, Spot, Test};
use crate::ledger::link::Link;
use crate::ledger::logic::{about, proves};
use crate::ledger::obligation::Lost;
use crate::ledger::term::{is_view, scalars, source};
use unweaken_lang::{Kind, Node};

/// How many of a test's checks are asked whether they assert a guard.
const MAX_ASKED: usize = 256;

/// How one check is easier to pass than another, their claims aside.
pub struct Hindrance<'c> {
    pub lost: Lost,
    pub spot: &'c Spot,
    /// The old condition, if the new one took its place, and the new one.
    pub conditions: (Option<&'c Claim>, Option<&'c Claim>),
}

/// `new` is in the test `head`. `peers` make the same claim as `new`.
pub fn hindrance<'c>(
    old: &'c Check,
    new: &'c Check,
    head: &Test,
    peers: &[&Check],
) -> Option<Hindrance<'c>> {
    // Most often the two sides open with the same guards, and one has no more.
    let shared = old.guards.iter().zip(&new.guards).take_while(|(a, b)| a.claim == b.claim).count();
    let mut dropped: Vec<&Guard> = old.guards[shared..].iter().collect();
    dropped.retain(|guard| new.guards.iter().all(|it| it.claim != guard.claim));
    let (mut seen, mut reworded) = (HashSet::default(), None);
    for guard in &new.guards[shared..] {
        let is_kept = || old.guards.iter().any(|known| known.claim == guard.claim);
        if !seen.insert(&guard.claim) || is_kept() || is_harmless(guard, old, head, peers) {
            continue;
        }
        let hindered = |lost, former: Option<&'c Guard>| Hindrance {
            lost,
            spot: &guard.spot,
            conditions: (former.map(|it| &it.claim), Some(&guard.claim)),
        };
        if let Some(at) = dropped.iter().position(|it| is_same(it, guard, head)) {
            dropped.swap_remove(at);
        } else if let Some(at) = dropped.iter().position(|it| is_reworded(it, guard, head)) {
            reworded = Some(hindered(Lost::Condition(guard.cause), Some(dropped.swap_remove(at))));
        } else if guard.cause != Cause::Loop || old.claim.subject == new.claim.subject {
            return Some(hindered(Lost::Run(guard.cause), dropped.first().copied()));
        }
    }
    let net = new.net.as_ref().filter(|_| old.net.is_none());
    let caught = net.map(|net| Hindrance {
        lost: Lost::Failure(net.rescue),
        spot: &net.spot,
        conditions: (None, None),
    });
    caught.or(reworded)
}

/// Whether a guard keeps the check from no run that it had.
fn is_harmless(guard: &Guard, old: &Check, head: &Test, peers: &[&Check]) -> bool {
    let follows_from = |claim: &Claim| proves(claim, &guard.claim);
    if is_decided(&guard.claim) || old.guards.iter().any(|known| follows_from(&known.claim)) {
        return true;
    }
    // The subject's own branches are no guards, though expansion may have gone into a subject that asserts.
    let is_in_subject = guard.spot.path() != head.spot.path()
        && guard.cause != Cause::Skip
        && head.helpers.iter().any(|it| it == source(&old.claim.subject).last_name());
    if is_in_subject {
        return true;
    }
    let escapes = guard.claim.opposite();
    // `if a: assert b` and `assert not a or b` are one claim.
    let is_option = old.claim.options().len() > 1 && old.claim.options().contains(&escapes);
    let is_in_other_arm =
        |peer: &&Check| peer.guards.iter().any(|it| it.claim == escapes || is_other_arm(it, guard));
    is_option
        || guard.cause != Cause::Skip
            && (peers.iter().any(is_in_other_arm) || is_asserted(&guard.claim, old, head))
}

/// Whether `head` fails unless the claim holds, wherever `old` used to run.
fn is_asserted(claim: &Claim, old: &Check, head: &Test) -> bool {
    let provers = head.provers_of(claim, || {
        let asked = head.checks.iter().take(MAX_ASKED).enumerate();
        asked.filter(|(_, check)| proves(&check.claim, claim)).map(|(at, _)| at).collect()
    });
    provers.iter().map(|at| &head.checks[*at]).any(|check| {
        check.net.is_none()
            && check.guards.iter().all(|it| old.guards.iter().any(|known| known.claim == it.claim))
    })
}

fn is_other_arm(a: &Guard, b: &Guard) -> bool {
    a.spot.key() == b.spot.key()
        && a.cause == Cause::Branch
        && a.claim != b.claim
        && (a.claim.options().contains(&b.claim.opposite())
            || b.claim.options().contains(&a.claim.opposite()))
}

fn literals(guard: &Guard) -> Vec<&Node> {
    guard.claim.terms().flat_map(scalars).collect()
}

/// Whether a guard asks about the result of the test's own steps, and not about where it runs.
fn is_on_result(guard: &Guard, head: &Test) -> bool {
    let is_checked = |call: &Node| !is_view(call) && head.checks_result_of(call);
    guard.cause != Cause::Skip && guard.claim.terms().map(source).any(is_checked)
}

/// Whether `new` is `old`, about values that the test now builds in another way.
fn is_same(old: &Guard, new: &Guard, head: &Test) -> bool {
    if new.claim.is_never() || proves(&new.claim, &old.claim) {
        return false;
    }
    let is_same_text = || old.spot.place().text.trim() == new.spot.place().text.trim();
    let is_same_question = || {
        let link = Link::between(&old.claim.subject, &new.claim.subject, head);
        link.is_close() && about(&old.claim, &new.claim.subject) == new.claim
    };
    (old.cause, new.cause) == (Cause::Loop, Cause::Loop)
        || is_on_result(new, head) && (is_same_question() || is_same_text())
        || literals(old) == literals(new) && is_same_text()
}

/// Whether `new` can be `old` in other words.
fn is_reworded(old: &Guard, new: &Guard, head: &Test) -> bool {
    let is_other_question = old.claim.subject != new.claim.subject && !new.claim.is_never();
    let has_same_values = !literals(new).is_empty()
        && HashSet::from_iter(literals(old)) == HashSet::from_iter(literals(new))
        && old.spot.place().text != new.spot.place().text
        && old.claim.negated == new.claim.negated;
    is_other_question
        && (has_same_values
            || is_on_result(new, head) && old.cause != Cause::Loop
            || (old.cause, new.cause) == (Cause::Enclosed, Cause::Enclosed))
}

/// Whether `new` with its guards is at least as strong as `old` with its own, read as one disjunction.
pub fn clause_implies(new: &Check, old: &Check) -> bool {
    let ways_to_pass = |check: &Check| -> Vec<Claim> {
        let guards = check.guards.iter().filter(|guard| guard.cause != Cause::Skip);
        check.claim.options().iter().cloned().chain(guards.map(|it| it.claim.opposite())).collect()
    };
    if old.guards.is_empty() && old.claim.options().len() == 1 {
        return false;
    }
    let allowed = ways_to_pass(old);
    let is_allowed = |way: &Claim| allowed.iter().any(|it| proves(way, it));
    allowed.len() > 1 && ways_to_pass(new).iter().all(is_allowed)
}

/// Whether a row's variant is compared with itself, or is said to differ from its sibling.
fn is_decided(claim: &Claim) -> bool {
    let (value, variant) = (&claim.subject, &claim.expected);
    let is_variant = value.is(Kind::Member) && value.receiver().is(Kind::Name);
    match claim.relation {
        Relation::Equal if is_variant && value.receiver() == variant.receiver() => {
            (value == variant) != claim.negated
        }
        Relation::Type => is_variant && !claim.negated && value.text() == variant.text(),
        _ => false,
    }
}
