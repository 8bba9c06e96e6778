//! A check in another form, which reading cannot show to imply the old one.

use crate::inventory::claim::{Claim, Relation};
use crate::inventory::model::{Check, Test};
use crate::inventory::vocabulary::{Vocabulary, Word, plain};
use crate::ledger::link::Link;
use crate::ledger::logic::{Answer, about, implies, is_absence, is_exact, is_presence, proves};
use crate::ledger::term::{
    contains, descends, differing, is_view, scalars, source, spine, spine_calls, tail, under,
};
use unweaken_lang::{Kind, Node};

/// Whether `new` pins all that `old` looked at, and nothing shows that the two disagree.
pub fn restates(new: &Check, old: &Check, link: &Link, head: &Test) -> bool {
    let (before, after) = (&old.claim, &new.claim);
    if link.is_close() && agree_on_emptiness(before, after) {
        return true;
    }
    if is_presence(before) {
        let is_compared_with = is_exact(after) && after.expected == before.subject;
        let is_deeper = descends(&after.subject, &before.subject) || *link != Link::Layer;
        return is_compared_with
            || link.is_close() && !is_absence(after) && (is_deeper || is_exact(after));
    }
    if !link.is_close() {
        return *link == Link::Field && repeats_values(new, old, head);
    }

    if *link != Link::Input
        && (&before.relation, before.negated) == (&after.relation, after.negated)
        && is_value_reworded(&before.expected, &after.expected, head.vocabulary)
    {
        return true;
    }
    if *link != Link::Layer {
        let disagree = implies(&about(after, &before.subject), before) == Answer::No;
        return !disagree && pins_the_same(new, before, head);
    }
    is_read_from(&before.subject, &after.subject, head.vocabulary) && pins_the_whole(after, before)
        || repeats_values(new, old, head)
}

/// `not x` and `len(x) == 0` are two ways to say that a collection is empty, as `x` and `len(x) > 0` say that it is not.
pub fn agree_on_emptiness(a: &Claim, b: &Claim) -> bool {
    let is_empty = |claim: &Claim| match claim.relation {
        Relation::Truthy => Some(claim.negated),
        _ if under(&claim.subject, "len").is_none() => None,
        _ if is_presence(claim) && !claim.negated => Some(false),
        _ => (is_exact(claim) && claim.expected.as_number() == Some(0.0)).then_some(true),
    };
    is_empty(a).is_some() && is_empty(a) == is_empty(b)
}

/// Whether `part` is a field, an item, a selection or the length of `whole`, at any depth.
fn is_read_from(part: &Node, whole: &Node, words: &Vocabulary) -> bool {
    let only_reads = |step: &Node| match is_view(step) {
        true => ["error", "count", "received"].iter().all(|view| under(step, view).is_none()),
        false => step.arguments().is_empty() || words.names(Word::Collect, step.last_name()),
    };
    let is_selection = |step: &Node| {
        step.is(Kind::If) && spine(step.first()).chain(step.kids()).any(|it| descends(it, whole))
    };
    spine(part).any(is_selection)
        || descends(part, whole) && spine(part).take_while(|step| *step != whole).all(only_reads)
}

/// Whether a literal that is compared field by field has no wildcard in it.
pub fn pins_every_part(whole: &Check, head: &Test) -> bool {
    let is_wildcard = |name: &str| head.vocabulary.placeholders.contains_key(plain(name).as_str());
    let mut parts = head.written_as(&whole.written);
    !whole.written.names().any(is_wildcard) && parts.all(|it| is_exact(&it.claim))
}

/// For two claims on one subject.
fn pins_the_same(new: &Check, before: &Claim, head: &Test) -> bool {
    let after = &new.claim;
    let is_item = |other: &Check| {
        other.claim.expected == before.expected
            || tail(&other.claim.subject) == before.expected.text()
    };
    match (&after.relation, &before.relation) {
        _ if after.negated => false,
        (Relation::Snapshot, Relation::Equal) => {
            after.expected.is(Kind::Empty) || is_quoted(&before.expected, &after.expected)
        }
        (Relation::Snapshot, Relation::Whole | Relation::Partial) => true,
        (_, Relation::Raises | Relation::Snapshot) => false,
        // A variant that had no fields is all that its pattern can say.
        (Relation::Type, Relation::Equal) => {
            before.expected.is(Kind::Member) && before.expected.text() == after.expected.text()
        }
        (Relation::Equal, Relation::Whole) => !after.expected.is_scalar(),
        _ if is_exact(before) => false,
        (Relation::Whole, Relation::Contains) if before.expected.is_scalar() => {
            head.written_as(&new.written).any(is_item) != before.negated
        }
        (
            Relation::Matches,
            Relation::Contains | Relation::Starts | Relation::Ends | Relation::Matches,
        ) => {
            let bare = |pattern: &Node| pattern.text().replace('\\', "");
            before.expected.is_scalar()
                && !before.negated
                && !after.expected.text().contains('|')
                && bare(&after.expected).contains(&bare(&before.expected))
        }
        (Relation::Contains, Relation::Matches) => {
            proves(&Claim::new(&before.subject, Relation::Starts, &after.expected), before)
        }
        (Relation::Unordered, relation) => *relation == Relation::Contains,
        _ => is_exact(after),
    }
}

fn is_quoted(value: &Node, snapshot: &Node) -> bool {
    value.is_scalar() && snapshot.text().trim().trim_matches('"') == value.text().trim()
}

/// For a claim on the whole that `before` was on a part of.
fn pins_the_whole(after: &Claim, before: &Claim) -> bool {
    let field = tail(&before.subject);
    let gives_other_value = |node: &Node| {
        node.as_pair().is_some_and(|pair| {
            let stated = Claim::new(&before.subject, Relation::Equal, pair.value);
            pair.key == field && implies(&stated, before) == Answer::No
        })
    };
    let is_pinned = match after.relation {
        Relation::Snapshot => {
            after.expected.is(Kind::Empty)
                || scalars(&before.expected).all(|it| after.expected.text().contains(it.text()))
        }
        Relation::Equal | Relation::Unordered => {
            !after.expected.is_scalar() || !is_exact(before) && is_view(&before.subject)
        }
        _ => false,
    };
    is_pinned && !after.negated && !after.expected.walk().any(gives_other_value)
}

/// Whether an exact check on the same result expects every text that the old one did.
fn repeats_values(new: &Check, old: &Check, head: &Test) -> bool {
    let (before, after) = (&old.claim, &new.claim);
    let is_on_same_result = |claim: &Claim| contains(&claim.subject, source(&before.subject));
    let is_expected = |value: &Node| {
        let mut exact = head.written_as(&new.written);
        exact.any(|it| is_exact(&it.claim) && contains(&it.claim.expected, value))
    };
    let mut values = scalars(&before.expected).peekable();
    !before.negated
        && !is_exact(before)
        && is_exact(after)
        && is_on_same_result(after)
        && values.peek().is_some_and(|value| value.is(Kind::Str))
        && values.all(is_expected)
}

/// Whether an expected value is computed as it was and then normalised, or is one pattern with freer spacing.
fn is_value_reworded(old: &Node, new: &Node, words: &Vocabulary) -> bool {
    let (was, is) = differing(old, new);
    let spaced = |pattern: &Node| pattern.text().replace("\\s+", " ").replace("\\s*", " ");
    let is_synonym = was.receiver() == is.receiver()
        && [was, is].iter().all(|it| it.is(Kind::Member) && words.names(Word::Collect, it.text()));
    let is_adjusted =
        is.walk().any(|it| it.as_binary().is_some_and(|sum| sum.left == was || sum.right == was));
    is_synonym
        || was.is(Kind::Call) && contains(is, was) && !is_adjusted && !descends(is, was)
        || is.is(Kind::Regex) && was.is_scalar() && spaced(was) == spaced(is)
}

/// Whether `new` compares all that a call gave with a snapshot, and `old` looked at a part of that.
pub fn is_in_snapshot(new: &Check, old: &Check) -> bool {
    let is_snapshot = match &new.claim.relation {
        Relation::Opaque(name) => name.contains("snapshot"),
        relation => *relation == Relation::Snapshot,
    };
    let is_stored =
        |text: &str| scalars(&new.claim.expected).any(|it| it.text().contains(text.trim()));
    let is_captured =
        |call: &Node| new.claim.terms().any(|term| term == call || term.kids().contains(call));
    is_snapshot
        && spine_calls(&old.claim.subject).any(is_captured)
        && scalars(&old.claim.expected)
            .filter(|it| it.is(Kind::Str))
            .all(|it| is_stored(it.text()) != old.claim.negated)
}
