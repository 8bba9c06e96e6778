//! What a test sets up for a check. Another test stands in for it only if it does the same.

use foldhash::HashSet;

use crate::inventory::model::{Action, Check, Spot, Test};
use crate::inventory::vocabulary::Word;
use crate::ledger::term::{calls, contains, leaves, scalars, source, spine};
use crate::production::NAMES;
use unweaken_lang::{Kind, Node};

const MAX_EARLIER: usize = 64;

/// Whether a spot is in a test's own text, and not in a helper or a hook.
pub fn is_own(spot: &Spot, test: &Test) -> bool {
    spot.path() == test.spot.path() && test.spot.span.contains(&spot.span.start)
}

/// The steps that lead to a check: those before it, in its own row and subtest.
pub fn steps_before<'t>(check: &'t Check, test: &'t Test) -> impl Iterator<Item = &'t Action> {
    test.actions.iter().take(check.moment).filter(|action| {
        check.within.cases.starts_with(&action.within.cases)
            && action.within.subtest.is_none_or(|own| Some(own) == check.within.subtest)
    })
}

/// The values of a table's row, without its title.
pub fn row_values(row: &Node) -> impl Iterator<Item = &Node> {
    let items = if row.kids().is_empty() { std::slice::from_ref(row) } else { row.kids() };
    let data = items.iter().filter(|it| !it.as_pair().is_some_and(|it| NAMES.labels.has(it.key)));
    data.flat_map(Node::walk).filter(|it| it.is_scalar() || it.is(Kind::Name))
}

/// The names and literals of all that a test does.
pub fn vocabulary_of(test: &Test) -> HashSet<&str> {
    let subjects = test.checks.iter().flat_map(|check| check.claim.terms());
    let steps = test.actions.iter().map(|it| &it.term).chain(test.cases.iter().map(|it| &it.term));
    leaves(subjects.chain(steps))
}

/// The literals that a test writes on the way to a check, and the calls that act on its subject.
pub struct Scenario<'t>(HashSet<&'t str>);

impl<'t> Scenario<'t> {
    pub fn of(check: &'t Check, test: &'t Test) -> Self {
        let subject = &check.claim.subject;
        let root = spine(subject).last().unwrap_or(subject);
        let is_written = |literal: &&Node| {
            test.spot.span.contains(&literal.span().start) && !literal.is(Kind::Null)
        };
        // A long test runs several cases in turn, and each can move to a test of its own.
        let earlier = test
            .checks
            .iter()
            .filter(|it| it.moment < check.moment)
            .map(|it| source(&it.claim.subject));
        let earlier: Vec<&Node> = earlier
            .filter(|it| it.is(Kind::Call) && !contains(subject, it))
            .take(MAX_EARLIER)
            .collect();
        let is_earlier_case = |step: &Node| {
            !contains(subject, step)
                && earlier.iter().any(|it| contains(it, step) || contains(step, it))
        };
        let own: Vec<&Node> = steps_before(check, test)
            .filter(|action| is_own(&action.spot, test) && !is_earlier_case(&action.term))
            .filter(|action| {
                !(action.owner.is_empty()
                    && test.vocabulary.names(Word::Printing, action.term.last_name()))
            })
            .map(|action| &action.term)
            .collect();
        let literals = own.iter().flat_map(|term| scalars(term)).filter(is_written).map(Node::text);
        // A step whose result feeds the subject is a part of the subject, and is compared there.
        let feeds: HashSet<&Node> = calls(subject).collect();
        let acts_on_it = |term: &&&Node| {
            !feeds.contains(**term) && (contains(term, root) || contains(term, source(subject)))
        };
        let effects = own.iter().filter(acts_on_it).map(|term| term.last_name());
        Self(literals.chain(effects).filter(|it| !it.is_empty()).collect())
    }

    /// `vocabulary` is [`vocabulary_of`] the other test.
    pub fn is_run_by(&self, vocabulary: &HashSet<&str>) -> bool {
        // A table may hold the text as part of a template.
        let is_in_template = |text: &str| {
            vocabulary
                .iter()
                .any(|it| it.starts_with(text) && it[text.len()..].starts_with(['{', '%']))
        };
        self.0.iter().all(|it| vocabulary.contains(it) || is_in_template(it))
    }
}
