//! What changed between a check and a new one that may stand in its place.

use foldhash::HashSet;

use super::blur;
use super::restatement::restates;
use crate::inventory::claim::{Claim, Relation};
use crate::inventory::condition::{claims, is_literal};
use crate::inventory::fold::is_call_to;
use crate::inventory::model::{Check, Test};
use crate::ledger::link::{Link, makes, path};
use crate::ledger::logic::{
    Answer, about, implies, is_absence, is_circular, is_exact, is_looser, is_presence,
    is_tautology, proves, strength,
};
use crate::ledger::obligation::{Lost, Weakening};
use crate::ledger::term::{
    calls, descends, has_edited_literals, is_constant, scalars, source, spine, spine_calls, tail,
    under,
};
use unweaken_lang::{Kind, Node};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Difference {
    None,
    Is(Lost),
    /// The new check is about something else.
    Unrelated,
}

/// `head` is the test that `new` is in.
pub fn difference(old: &Check, new: &Check, head: &Test) -> Difference {
    let (before, after) = (&old.claim, &new.claim);
    let link = match Link::between(&before.subject, &after.subject, head) {
        // The same line, whose names now stand for other things.
        Link::Field | Link::Replaced if old.written == new.written && is_alike(before, after) => {
            Link::Layer
        }
        // A callback's parameter stands for a result that expansion could not follow into it.
        Link::Apart if source(&after.subject).is(Kind::Name) && old.written == new.written => {
            Link::SetUp
        }
        Link::Apart if is_presence(before) && after.expected == before.subject => Link::Replaced,
        link => link,
    };
    // In `first == second == 3`, the first link says nothing where two calls are spelled alike.
    let pins_it =
        |it: &Check| !is_circular(&it.claim) && descends(&it.claim.subject, &after.subject);
    if is_circular(after) && !is_circular(before) && head.written_as(&new.written).any(pins_it) {
        return Difference::Unrelated;
    }
    if let Some(weakening) = emptied(old, new, &link, head) {
        return Difference::Is(Lost::Strength(weakening));
    }
    // A result and an error are two outcomes, and neither is an edit of the other.
    let is_on_error = |claim: &Claim| spine(&claim.subject).any(|it| under(it, "error").is_some());
    let is_other_outcome =
        is_on_error(after) && !is_on_error(before) && before.relation != Relation::Raises;
    if link == Link::Apart
        || is_other_outcome && matches!(link, Link::Layer | Link::SetUp)
        || before.relation == Relation::Whole && after.negated && !is_presence(after)
    {
        return Difference::Unrelated;
    }
    // `copy.src == icon.src` has become `copy.source == icon.source`.
    let reads_alike =
        |it: &Claim| it.expected.is(Kind::Member) && it.expected.text() == it.subject.text();
    if says_as_much(new, old)
        || link == Link::Field
            && is_alike(before, after)
            && reads_alike(before)
            && reads_alike(after)
    {
        let gains_argument =
            || source(&after.subject).arguments().len() > source(&before.subject).arguments().len();
        return match link {
            Link::SetUp if gains_argument() => Difference::Is(Lost::Subject(link)),
            Link::Same | Link::SetUp => Difference::None,
            Link::Input => Difference::Is(Lost::Input),
            Link::Field | Link::Replaced if is_presence(before) && !is_presence(after) => {
                Difference::Unrelated
            }
            _ => Difference::Is(Lost::Subject(link)),
        };
    }
    if link.is_close()
        && proves(before, after)
        && !is_looser(before, after)
        && !super::restatement::agree_on_emptiness(before, after)
    {
        return Difference::Is(Lost::Strength(Weakening::Relation));
    }
    if restates(new, old, &link, head) {
        return Difference::Is(if link == Link::Input { Lost::Input } else { Lost::Form });
    }
    if denies_call(after, before, head) || spells_out(new, before, head) {
        return Difference::Is(Lost::Expectation);
    }
    if !link.is_close() || counts_what_is_left(after, before, head) {
        return Difference::Unrelated;
    }
    Difference::Is(changed_claim(old, new, &link, head))
}

/// Whether two claims are of one kind, and differ at most in the names that they read.
fn is_alike(a: &Claim, b: &Claim) -> bool {
    a.relation.is_like(&b.relation) && a.negated == b.negated
}

/// How a check has lost its hold on the subject, whatever it claims.
fn emptied(old: &Check, new: &Check, link: &Link, head: &Test) -> Option<Weakening> {
    let (before, after) = (&old.claim, &new.claim);
    // A helper can seem to return a constant, where expansion does not see it fail.
    let is_edited = !is_tautology(before)
        && old.written != new.written
        && (link.is_close() || new.written.walk().filter(|it| it.is(Kind::Call)).count() <= 2);
    let drops_a_call = || {
        !is_constant(&before.subject)
            && calls(&before.subject).any(|call| !makes(head, call.last_name()))
    };
    if is_tautology(after) && (is_edited || drops_a_call()) {
        return Some(Weakening::Tautology);
    }
    if !link.is_close() {
        return None;
    }
    let repeats_call = |claim: &Claim| {
        let own = spine_calls(&claim.subject).next().and_then(Node::as_call);
        own.filter(|own| !own.arguments.is_empty()).is_some_and(|own| {
            calls(&claim.expected).filter_map(Node::as_call).any(|it| it.callee == own.callee)
        })
    };
    if is_circular(after) && !is_circular(before)
        || repeats_call(after)
            && !repeats_call(before)
            && calls(&before.expected).next().is_none()
            && !before.expected.is(Kind::Empty)
    {
        return Some(Weakening::Circular);
    }
    if has_free_pass(after) && !has_free_pass(before) {
        return Some(Weakening::Blurred("replaced by a passing value on some paths".to_owned()));
    }
    let rank = |claim| strength(claim, head.language().is_typed());
    let step = blur::new_step(before, after, head.vocabulary);
    step.filter(|_| rank(after) <= rank(before)).map(Weakening::Blurred)
}

/// Whether a helper can return a constant that passes the check, whatever the subject did.
fn has_free_pass(claim: &Claim) -> bool {
    claim.options().iter().filter(|option| option.subject.is(Kind::Choice)).any(|option| {
        let constants = option.subject.kids().iter().filter(|it| it.is_scalar());
        let mut outcomes = constants.map(|it| Claim::new(&option.subject, Relation::Equal, it));
        outcomes.any(|it| !is_absence(&it) && proves(&it, option))
    })
}

/// Whether `new` would prove `old` if their subjects were the same.
pub fn says_as_much(new: &Check, old: &Check) -> bool {
    let (before, after) = (&old.claim, &new.claim);
    let measure = |claim: &Claim| under(&claim.subject, "len").is_some();
    // A claim on a container says little of the value of one item.
    let is_on_container = after.relation == Relation::Contains
        && before.relation != Relation::Contains
        && !measure(before)
        && descends(&before.subject, &after.subject);
    if is_on_container {
        return false;
    }
    let is_same_line = old.written == new.written && !matches!(before.relation, Relation::Near(_));
    let has_same_value = is_same_value(&before.expected, &after.expected, is_same_line);
    is_alike(before, after) && (has_same_value || is_same_line && before.options().len() > 1)
        || is_presence(before) && is_presence(after) && measure(after)
        || (measure(after) == measure(before) || is_presence(before))
            && proves(&about(after, &before.subject), before)
}

/// Whether two computed values differ only in how the test builds what they are read from.
fn is_same_value(old: &Node, new: &Node, is_same_line: bool) -> bool {
    let literals = |term| scalars(term).collect::<HashSet<_>>();
    let is_computed = |term: &Node| !is_literal(term) && !term.is(Kind::Empty);
    let is_variable =
        |term: &Node| term.is(Kind::Name) && !term.text().starts_with(char::is_uppercase);
    let is_built = |term: &Node| calls(term).nth(1).is_some();
    let is_templates = old.is(Kind::Template) && new.is(Kind::Template);
    (is_computed(old) && is_computed(new) || is_templates)
        && !has_edited_literals(old, new)
        && (tail(old) == tail(new) && (old.is(Kind::Member) || literals(old) == literals(new))
            || is_same_line && (tail(old) == tail(new) || is_built(old) && is_built(new))
            || is_variable(old) && is_variable(new))
}

/// Whether `after` forbids the very call to a mock that `before` is a part of requiring.
fn denies_call(after: &Claim, before: &Claim, head: &Test) -> bool {
    let required = || Node::binary("==", after.subject.clone(), after.expected.clone());
    after.negated
        && after.relation == Relation::Equal
        && is_call_to(&after.subject, "received")
        && claims(&required(), head.vocabulary).contains(before)
}

/// Whether a value that was compared whole with a name is now compared whole with a literal.
fn spells_out(new: &Check, before: &Claim, head: &Test) -> bool {
    new.claim.relation == Relation::Whole
        && is_exact(before)
        && tail(&before.subject) == tail(&new.claim.subject)
        && super::restatement::pins_every_part(new, head)
}

/// Whether `after` is only the length of a list, still compared whole, that `before` was an item of.
fn counts_what_is_left(after: &Claim, before: &Claim, head: &Test) -> bool {
    let list = under(&after.subject, "len")
        .filter(|list| before.subject.as_index().is_some_and(|item| item.object == *list));
    list.is_some_and(|list| {
        head.checks.iter().any(|it| it.claim == Claim::of(list, Relation::Whole))
    })
}

/// The two are about one subject, and the new claim does not prove the old.
fn changed_claim(old: &Check, new: &Check, link: &Link, head: &Test) -> Lost {
    let (before, after) = (&old.claim, &new.claim);
    let moved = about(after, &before.subject);
    if is_looser(before, &moved) {
        let has_other_input = has_edited_literals(&before.subject, &after.subject);
        return if has_other_input { Lost::Input } else { Lost::Tolerance };
    }
    let rank = |claim| strength(claim, head.language().is_typed());
    // To rule out one other value is not to expect the opposite.
    let rules_out_field = after.expected.is(Kind::Str)
        && spine(&before.subject)
            .any(|it| it.is(Kind::Member) && it.text() == after.expected.text());
    let rules_out_another = after.negated
        && !rules_out_field
        && !after.expected.is(Kind::Empty)
        && implies(&moved, before) != Answer::No;
    // `false` is not null either, so to rule null out is not to expect the opposite of it.
    let is_false = before.expected.as_bool() == Some(false)
        || before.relation == Relation::Truthy && head.language().is_typed();
    let keeps_false = is_false && after.negated && after.expected.is(Kind::Null);
    let is_flipped = before.relation == Relation::Raises
        || rules_out_field && after.negated && after.relation == Relation::Contains
        || is_absence(before) != is_absence(after)
            && !keeps_false
            && (is_absence(before) || !rules_out_another);
    let is_only_counted = under(&after.subject, "len")
        .is_some_and(|whole| spine(&before.subject).any(|it| it == whole))
        && under(&before.subject, "len").is_none()
        && is_exact(before);
    let has_wildcards = is_exact(before)
        && after.relation == Relation::Whole
        && !super::restatement::pins_every_part(new, head);
    // A claim on a part is no weaker for being of a lower kind, where only the kind of the whole was known.
    let is_on_part =
        matches!(before.relation, Relation::Type | Relation::ExactType | Relation::Opaque(_))
            && descends(&after.subject, &before.subject)
            && path(&after.subject) != path(&before.subject);
    let is_ranked =
        !is_on_part && (!matches!(before.relation, Relation::Opaque(_)) || is_presence(after));
    let as_text = Claim { relation: Relation::Starts, ..before.clone() };
    let accepts_more = *link != Link::Layer && proves(before, &moved)
        || (&before.relation, &after.relation) == (&Relation::Contains, &Relation::Matches)
            && proves(&as_text, &moved);
    let is_lower = is_ranked
        && !is_flipped
        && (rank(after) < rank(before) || is_only_counted || has_wildcards);
    let is_weaker = accepts_more || is_lower || is_wider_pattern(before, after);
    if is_weaker && !is_prelude(new, old, head) && !opens_other_type(new, old, head) {
        Lost::Strength(Weakening::Relation)
    } else {
        Lost::Expectation
    }
}

/// Whether `new` only makes sure of a field that is then compared whole, of a result that was text.
fn is_prelude(new: &Check, old: &Check, head: &Test) -> bool {
    let field = &new.claim.subject;
    let compares_it = |other: &Check| {
        other.claim.subject == *field
            && is_exact(&other.claim)
            && super::guards::hindrance(old, other, head, &[]).is_none()
    };
    old.claim.expected.is(Kind::Str)
        && field.as_member().is_some_and(|it| *it.object == old.claim.subject)
        && head.checks.iter().any(compares_it)
}

/// Whether `new` only makes sure of a type that the old value did not have, whose fields are then pinned.
fn opens_other_type(new: &Check, old: &Check, head: &Test) -> bool {
    let (was, is) = (&old.claim, &new.claim);
    let pins_field = |other: &Check| {
        descends(&other.claim.subject, &is.subject)
            && is_exact(&other.claim)
            && super::guards::hindrance(old, other, head, &[]).is_none()
    };
    let is_built = was.expected.is(Kind::Call)
        && was.expected.names().any(|it| head.language().is_constant_name(it));
    is.relation == Relation::Type
        && !is.negated
        && is_built
        && was.expected.names().all(|it| it != is.expected.text())
        && head.checks.iter().any(pins_field)
}

/// Whether a pattern allows more than it did, without asking for further words.
fn is_wider_pattern(before: &Claim, after: &Claim) -> bool {
    let (old, new) = (before.expected.text(), after.expected.text());
    let freedom = |pattern: &str| pattern.matches(['|', '*', '+', '?']).count();
    let choices = |pattern: &str| {
        let pattern = pattern.replace("\\[", "");
        ["|", "?", ")*", "{", "["].iter().map(|it| pattern.matches(it).count()).sum::<usize>()
    };
    let asks_for_more = || {
        let (had, has) = (pattern_words(old), pattern_words(new));
        before.expected.is_scalar()
            && choices(new) <= choices(old)
            && had.is_subset(&has)
            && has.difference(&had).any(|word| word.chars().any(char::is_alphabetic))
    };
    after.relation == Relation::Matches
        && !after.negated
        && !before.negated
        && freedom(new) > freedom(old)
        && !asks_for_more()
}

fn pattern_words(pattern: &str) -> HashSet<&str> {
    // The letter after a backslash names a class, and is no part of a word.
    let pieces = pattern.split('\\').enumerate();
    let pieces = pieces.map(|(at, piece)| piece.get(usize::from(at > 0)..).unwrap_or(piece));
    let words = pieces.flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| word.len() > 1).collect()
}
