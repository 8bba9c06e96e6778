//! Lost checks that a test which did not change makes as well.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::checks::Successor;
use super::checks::guards::hindrance;
use super::checks::scenario::steps_before;
use super::comparison::Comparison;
use super::logic::proves;
use super::obligation::{Entry, Justification, Lost, Obligation};
use super::pairing::{Index, Located};
use super::term::{contains, spine};
use crate::inventory::discover::Unit;
use crate::inventory::model::{Check, Test};
use crate::production::identifiers;
use unweaken_lang::Node;

/// Closes what is still open, where another test in its file does the same and proves as much.
pub fn close(entries: &mut [Entry], comparison: &Comparison) {
    let is_open = |it: &&mut Entry| {
        it.justification.is_none()
            && it.obligation.before.is_some()
            && matches!(it.obligation.lost, Lost::Test | Lost::Check)
    };
    let open: Vec<&mut Entry> = entries.iter_mut().filter(is_open).collect();
    let files: HashSet<&str> =
        open.iter().map(|it| it.obligation.latest_test().spot.path()).collect();
    let is_near =
        |it: &&Located| it.declared.unit == Unit::Test && files.contains(it.declared.spot.path());
    let unchanged: Vec<Located> =
        comparison.pairing.unchanged.iter().filter(is_near).copied().collect();
    if unchanged.is_empty() {
        return;
    }
    let standing = comparison.expand(1, &unchanged);
    let index = Index::of(standing.iter().map(Arc::as_ref));
    let successors: Vec<_> = standing.iter().map(Successor::of).collect();
    // A test with many rows has many entries.
    let mut related_to: HashMap<*const Test, Vec<_>> = HashMap::default();
    for entry in open {
        let test = &entry.obligation.test;
        let related = related_to.entry(Arc::as_ptr(test)).or_insert_with(|| index.related(test));
        let others: Vec<_> = related.iter().map(|kin| &successors[kin.head]).collect();
        if is_proved_by(&entry.obligation, &others) {
            entry.justification = Some(Justification::Same);
        }
    }
}

fn is_proved_by(obligation: &Obligation, others: &[&Successor]) -> bool {
    let test = &obligation.test;
    let mut lost = test
        .checks
        .iter()
        .filter(|it| !it.incidental && obligation.old.contains(&it.claim))
        .peekable();
    lost.peek().is_some() && lost.all(|check| others.iter().any(|other| covers(other, check, test)))
}

/// Whether `other` takes the steps that led to `check`, does nothing more to its subject, and implies it.
fn covers(other: &Successor, check: &Check, test: &Test) -> bool {
    let root = spine(&check.claim.subject).last().unwrap_or(&check.claim.subject);
    let own = LazyCell::new(|| steps_to(check, test));
    let spelled = LazyCell::new(|| spelling(check, test));
    let (bearing, other) = (other.bearing_on(check, usize::MAX, |_, _| true), &*other.test);
    let takes_the_steps = |kept: &Check| {
        let steps = steps_to(kept, other);
        own.iter().all(|(step, times)| steps.get(step) >= Some(times))
            && !steps.keys().any(|step| !own.contains_key(step) && contains(step, root))
    };
    bearing.into_iter().any(|kept| {
        proves(&kept.claim, &check.claim)
            && hindrance(check, kept, other, &[]).is_none()
            && takes_the_steps(kept)
            && spelled.is_subset(&spelling(kept, other))
    })
}

/// How often each step is taken on the way to a check.
fn steps_to<'t>(check: &'t Check, test: &'t Test) -> HashMap<&'t Node, usize> {
    let mut steps = HashMap::default();
    steps_before(check, test).for_each(|it| *steps.entry(&it.term).or_default() += 1);
    steps
}

/// What expansion leaves out: the types that a test's body names, and the signs in its check.
fn spelling<'t>(check: &'t Check, test: &'t Test) -> HashSet<&'t str> {
    let [line, whole] =
        [&check.spot, &test.spot].map(|it| it.source.text.get(it.span.clone()).unwrap_or_default());
    let body = whole.split_once('\n').map_or("", |(_, body)| body);
    let types = identifiers(body).filter(|it| it.starts_with(char::is_uppercase));
    types.filter(|it| !test.name.contains(it)).chain(line.matches(['[', '&', '*'])).collect()
}
