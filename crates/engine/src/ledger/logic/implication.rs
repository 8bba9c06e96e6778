//! When one claim proves another, or rules it out.

use super::limits::{is_as_tight, is_within};
use super::strength::{is_absence, is_circular, is_presence};
use super::value::{matches, satisfies};
use crate::inventory::claim::{Claim, Relation};
use crate::inventory::fold;
use crate::ledger::term::{is_constant, is_view, parent, spine, under};
use crate::production::NAMES;
use unweaken_lang::{Kind, Node, View};

use Relation::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    Unknown,
}

/// Whether `weak` holds wherever `strong` does. `No` means that it then always fails.
///
/// A claim fails where its subject cannot be read, as with a field of null.
pub fn implies(strong: &Claim, weak: &Claim) -> Answer {
    let (ways, wanted) = (strong.options(), weak.options());
    if proves(strong, weak) {
        Answer::Yes
    } else if ways.iter().all(|way| wanted.iter().all(|it| entails(way, &it.opposite()))) {
        Answer::No
    } else {
        Answer::Unknown
    }
}

/// Whether [`implies`] answers `Yes`, without the work of telling `No` from `Unknown`.
pub fn proves(strong: &Claim, weak: &Claim) -> bool {
    strong == weak
        || strong.options().iter().all(|way| weak.options().iter().any(|it| entails(way, it)))
}

/// The terms that a claim can prove anything about: its subject, and all that this is read from.
pub fn subjects_reached(strong: &Claim) -> impl Iterator<Item = &Node> {
    strong.options().iter().take(1).flat_map(|way| spine(&way.subject))
}

/// A claim implies `weak` only if it [reaches](subjects_reached) one of these. Nothing where any claim may.
pub fn provers_read(weak: &Claim) -> Option<Vec<&Node>> {
    let ways = weak.options();
    let terms = ways
        .iter()
        .flat_map(|it| [&it.subject, &it.expected].into_iter().chain(under(&it.subject, "len")));
    (!ways.iter().any(|it| NAMES.existence.starts(it.subject.last_name()))).then(|| terms.collect())
}

fn entails(strong: &Claim, weak: &Claim) -> bool {
    if strong == weak {
        return true;
    }
    let follows = if strong.subject == weak.subject {
        on_one_subject(strong, weak)
    } else {
        is_mirrored(strong, weak) || reads_file(strong, weak) || through_parts(strong, weak)
    };
    // Asked last, because it walks both terms.
    let is_hollow = || {
        strong.expected.size() >= strong.subject.size() && is_circular(strong) && !is_circular(weak)
    };
    // A denial of some item may be one of every item, which no claim on a single item proves.
    let denies_some = || {
        weak.negated
            && !strong.negated
            && spine(&weak.subject).any(|it| under(it, "some").is_some())
    };
    follows && !is_hollow() && !denies_some()
}

/// `a < b` and `b > a` are one claim.
fn is_mirrored(strong: &Claim, weak: &Claim) -> bool {
    let mirrored = match &strong.relation {
        Equal | Near(_) | Unordered => strong.relation.clone(),
        Less => Greater,
        Greater => Less,
        AtMost => AtLeast,
        AtLeast => AtMost,
        _ => return false,
    };
    (&strong.subject, &strong.expected, strong.negated, &mirrored)
        == (&weak.expected, &weak.subject, weak.negated, &weak.relation)
}

/// A check on a file's content proves that the file exists.
fn reads_file(strong: &Claim, weak: &Claim) -> bool {
    fn file(call: &Node) -> &Node {
        call.arguments().first().unwrap_or(call.receiver())
    }
    let asserts_it = is_presence(weak) || weak.expected.as_bool() == Some(!weak.negated);
    let reads = |it: &Node| {
        // `store.get(key)` reads what `store.exists(key)` asks about.
        let is_lookup = || {
            *it == fold::index(weak.subject.receiver().clone(), weak.subject.argument(0).clone())
                && !is_absence(strong)
                && strong.relation != Raises
        };
        it.is(Kind::Call) && file(it) == file(&weak.subject) && NAMES.reading.starts(it.last_name())
            || !weak.subject.arguments().is_empty() && is_lookup()
    };
    asserts_it
        && NAMES.existence.starts(weak.subject.last_name())
        && strong.subject.walk().any(reads)
}

fn is_non_null(claim: &Claim) -> bool {
    claim.relation == Equal && claim.negated && claim.expected.is(Kind::Null)
}

/// Claims on a value, and on its parts or its length.
fn through_parts(strong: &Claim, weak: &Claim) -> bool {
    let measured = under(&weak.subject, "len");
    let whole = measured.unwrap_or(&weak.subject);
    if measured.is_some() && strong.subject == *whole {
        let has_item = matches!(strong.relation, Contains | Starts | Ends)
            && !strong.negated
            && fold::truth(&strong.expected) == Some(true);
        let is_text = strong.relation == Equal && !strong.negated && strong.expected.is(Kind::Str);
        let length = || Node::number(strong.expected.text().len() as f64);
        return has_item && is_presence(weak)
            || is_text
                && strong.expected.text().is_ascii()
                && satisfies(&length(), weak) == Some(true);
    }
    let Some(step) = spine(&strong.subject).find(|step| parent(step) == Some(whole)) else {
        return false;
    };
    let equals = |value: &Node| {
        *step == strong.subject
            && (&strong.relation, strong.negated, &strong.expected) == (&Equal, false, value)
    };
    let is_held = weak.relation == Contains && !weak.negated && measured.is_none();
    match step.view() {
        _ if under(step, "len").is_some() => {
            let is_falsy = weak.relation == Truthy && weak.negated;
            let lacks_item = weak.relation == Contains
                && weak.negated
                && weak.expected != Node::leaf(Kind::Str, "");
            let zero = Claim::new(step, Equal, &Node::number(0.0));
            is_non_null(weak)
                || measured.is_none() && is_presence(weak) && entails(strong, &zero.opposite())
                || equals(&zero.expected) && (is_falsy || lacks_item)
        }
        _ if under(step, "error").is_some() => {
            let is_unset = *step == strong.subject && (strong.negated && !is_non_null(strong));
            weak.relation == Raises && !weak.negated && !is_unset
        }
        _ if is_view(step) => false,
        View::Member(member) => {
            is_presence(weak) || is_held && weak.expected == Node::leaf(Kind::Str, member.name)
        }
        View::Index(index) => {
            let is_item = index.key.is(Kind::Num) && equals(&weak.expected);
            let is_key = !index.key.is(Kind::Num) && *index.key == weak.expected;
            is_presence(weak) || is_held && (is_item || is_key)
        }
        View::Call(call) if call.arguments.is_empty() && NAMES.sole.has(step.last_name()) => {
            is_presence(weak)
                || measured.is_some() && satisfies(&Node::number(1.0), weak) == Some(true)
        }
        View::Call(_) => is_non_null(weak),
        _ => false,
    }
}

fn on_one_subject(strong: &Claim, weak: &Claim) -> bool {
    let (have, want) = (&strong.expected, &weak.expected);
    let are_texts = have.is(Kind::Str) && want.is(Kind::Str);
    if strong.negated {
        let is_wider = strong.relation == Contains
            && weak.negated
            && matches!(weak.relation, Contains | Starts | Ends | Equal)
            && are_texts
            && want.text().contains(have.text());
        return is_wider || strong.relation == Contains && is_non_null(weak);
    }
    if weak.relation == Type
        && !weak.negated
        && strong.relation != Type
        && strong.relation != ExactType
    {
        let is_text = strong.relation == Equal && have.is(Kind::Str) && want.text() == "string";
        return is_text || strong.relation == Whole && want.text() == "array";
    }
    if strong.relation == Equal && have.is_scalar() {
        return satisfies(have, weak) == Some(true);
    }
    if weak.relation == Equal && weak.negated && want.is_scalar() {
        let is_container = matches!(strong.relation, Whole | Partial | Unordered);
        let needs_a_value = !matches!(strong.relation, Equal | Snapshot | Opaque(_) | Raises);
        return is_container
            || want.is(Kind::Null) && needs_a_value
            || satisfies(want, strong) == Some(false);
    }
    match (&strong.relation, &weak.relation) {
        (Unordered, Contains) if is_constant(have) && want.is_scalar() => {
            have.is(Kind::List) && have.kids().contains(want) != weak.negated
        }
        _ if weak.negated => false,
        (Contains | Starts | Ends, Truthy) => fold::truth(have) == Some(true),
        (Whole | Partial, Truthy) | (Whole, Partial) => true,
        (Equal, Near(_) | AtMost | AtLeast | Unordered) | (ExactType, Type) if have == want => true,
        (Unordered, Contains) => have.is(Kind::List) && have.kids().contains(want),
        (Unordered, Unordered) => {
            let sorted = |list: &Node| {
                let mut items: Vec<u64> = list.kids().iter().map(Node::id).collect();
                items.sort_unstable();
                items
            };
            have.is(Kind::List) && want.is(Kind::List) && sorted(have) == sorted(want)
        }
        (Near(tight), Near(loose)) => have == want && is_as_tight(tight, loose),
        (_, Less | AtMost | Greater | AtLeast) => is_within(strong, weak),
        (Contains | Starts | Ends, Contains) => {
            let pieces =
                if have.is(Kind::Template) { have.kids() } else { std::slice::from_ref(have) };
            let has_it = |piece: &Node| piece.is(Kind::Str) && piece.text().contains(want.text());
            have == want || want.is(Kind::Str) && pieces.iter().any(has_it) || pieces.contains(want)
        }
        (Starts, Starts) => are_texts && have.text().starts_with(want.text()),
        (Ends, Ends) => are_texts && have.text().ends_with(want.text()),
        (Starts | Ends, Matches) => {
            have.is(Kind::Str)
                && !want.text().contains(['^', '$'])
                && matches(want, have.text()) == Some(true)
        }
        _ => false,
    }
}
