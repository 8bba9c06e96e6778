//! Steps that discard part of a value, so that more results pass a check on it.

use crate::inventory::claim::{Claim, Relation};
use crate::inventory::condition::is_qualifier;
use crate::inventory::fold::is_call_to;
use crate::inventory::vocabulary::{Vocabulary, Word};
use crate::ledger::term::{contains, is_constant, is_view, leaves, under};
use unweaken_lang::{Kind, Node, View};

const SLICED: &str = "sliced";
const LAST_ITEM: &str = "reduced to its last item";

/// What is now done to the subject before the check, as in "passed to `round`".
pub fn new_step(before: &Claim, after: &Claim, words: &Vocabulary) -> Option<String> {
    let (mut old_steps, mut new_steps) = (Vec::new(), Vec::new());
    let old = stripped(&before.subject, words, &mut old_steps, true);
    let new = stripped(&after.subject, words, &mut new_steps, true);
    let ignores_order = matches!(before.relation, Relation::Contains | Relation::Unordered);
    let only_reorders = |step: &str| step.contains("sort") || step.contains("`set`");
    // Where something has to be absent, making more values alike only makes the check stricter.
    let is_stricter = before.negated || after.relation == Relation::Truthy;
    let matters = |step: &String| {
        let is_harmless = ignores_order && only_reorders(step) || is_stricter && step != SLICED;
        !old_steps.contains(step) && !is_harmless
    };
    let takes_last =
        |claim: &Claim| claim.terms().flat_map(Node::walk).any(|it| is_call_to(it, "last"));
    let known = new_steps.into_iter().find(matters).filter(|_| old == new);
    known
        .or_else(|| (takes_last(after) && !takes_last(before)).then(|| LAST_ITEM.to_owned()))
        .or_else(|| is_adjusted(before, after).then(|| "adjusted by the test".to_owned()))
}

/// Whether the old subject is now inside arithmetic, a choice, or something that knows the answer.
fn is_adjusted(before: &Claim, after: &Claim) -> bool {
    fn adjusts(term: &Node, claim: &Claim) -> bool {
        let is_adjustment = matches!(term.kind(), Kind::If | Kind::Choice)
            || term.as_binary().is_some_and(|it| matches!(it.operator, "+" | "-" | "*" | "/"));
        let has_answer = claim.expected.is(Kind::Num) && term.arguments().contains(&claim.expected);
        *term != claim.subject
            && (is_adjustment || has_answer || term.kids().iter().any(|kid| adjusts(kid, claim)))
    }
    before.subject.is(Kind::Call)
        && (&before.relation, &before.expected) == (&after.relation, &after.expected)
        && !before.expected.is(Kind::Empty)
        && contains(&after.subject, &before.subject)
        && adjusts(&after.subject, before)
}

/// A term without its lossy steps, which are added to `steps`.
///
/// Arithmetic and defaults blur a result only on the outside. Further in, they build its inputs.
fn stripped(term: &Node, words: &Vocabulary, steps: &mut Vec<String>, is_outside: bool) -> Node {
    for (view, step) in [("some", "reduced to any one of its items"), ("last", LAST_ITEM)] {
        if let Some(items) = under(term, view) {
            steps.push(step.to_owned());
            return Node::call("each", vec![stripped(items, words, steps, false)]);
        }
    }
    if let Some((step, inner)) = lossy_step(term, words, is_outside) {
        steps.push(step);
        return stripped(inner, words, steps, is_outside);
    }
    if term.kids().is_empty() {
        return term.clone();
    }
    let is_outside = is_outside && (!term.is(Kind::Call) || is_view(term));
    let found = steps.len();
    let kids = term.kids().iter().map(|kid| stripped(kid, words, steps, is_outside)).collect();
    if steps.len() == found { term.clone() } else { term.with_kids(kids) }
}

/// The step at the top of a term, if it is lossy, and what it applies to.
fn lossy_step<'t>(
    term: &'t Node,
    words: &Vocabulary,
    is_outside: bool,
) -> Option<(String, &'t Node)> {
    let varying = |parts: &[&'t Node]| parts.iter().copied().find(|it| !is_constant(it));
    let name = term.last_name();
    match term.view() {
        View::Call(_) | View::Member(_)
            if words.names(Word::Lossy, name) || words.names(Word::Narrowing, name) =>
        {
            let operand = if is_qualifier(term.receiver(), words) {
                varying(&Vec::from_iter(term.arguments())).or(term.arguments().first())?
            } else {
                term.receiver()
            };
            let step = match name {
                "overwritten" => "overwritten by the test".to_owned(),
                "rescued" => "replaced by a fallback on failure".to_owned(),
                _ => format!("passed to `{name}`"),
            };
            Some((step, operand))
        }
        View::Index(index) if is_narrowing(term, words) => Some((SLICED.to_owned(), index.object)),
        View::Binary(sum) if is_outside && term.kids().iter().any(is_constant) => {
            let step = match sum.operator {
                "||" | "??" if leaves([sum.right]).iter().all(|it| it.is_empty()) => return None,
                "||" | "??" => "given a default".to_owned(),
                "+" | "-" | "*" | "%" | "//" => format!("adjusted with `{}`", sum.operator),
                _ => return None,
            };
            Some((step, varying(&[sum.left, sum.right])?))
        }
        View::If(it) if is_outside && (it.then.is_scalar() || it.otherwise.is_scalar()) => {
            Some(("replaced under a condition".to_owned(), varying(&[it.then, it.otherwise])?))
        }
        _ => None,
    }
}

/// Whether a step keeps only some of a collection's items.
pub fn is_narrowing(term: &Node, words: &Vocabulary) -> bool {
    match term.view() {
        View::Index(index) => ["slice", ".."].iter().any(|it| index.key.text().starts_with(it)),
        View::If(branch) => branch.otherwise.is(Kind::Empty),
        View::Call(_) => words.names(Word::Narrowing, term.last_name()),
        _ => term.is(Kind::Other) && term.text().starts_with("slice_expression"),
    }
}
