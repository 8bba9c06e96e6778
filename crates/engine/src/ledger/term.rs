//! The parts of a term: what it is read from, the calls and literals in it, and its edits.

use foldhash::HashSet;

use crate::inventory::condition::is_variant;
use crate::inventory::fold::is_call_to;
use unweaken_lang::{Kind, Node, View};

/// Calls that expansion itself wraps a value in.
const VIEWS: &[&str] = &[
    "len",
    "error",
    "each",
    "some",
    "last",
    "collected",
    "count",
    "received",
    "overwritten",
    "rescued",
];

pub fn is_view(term: &Node) -> bool {
    let callee = term.callee();
    callee.is(Kind::Name) && VIEWS.contains(&callee.text())
}

/// The `x` of `len(x)`, where `view` is `len`.
pub fn under<'t>(term: &'t Node, view: &str) -> Option<&'t Node> {
    is_call_to(term, view).then(|| term.argument(0))
}

/// What a term is read from: the `a.b` of `a.b.c`, `a.b[0]`, `a.b.c()` and `len(a.b)`.
pub fn parent(term: &Node) -> Option<&Node> {
    match term.view() {
        View::Call(_) if is_view(term) => Some(term.argument(0)),
        View::Call(_) => Some(term.receiver()).filter(|it| !it.is(Kind::Empty)),
        View::Member(member) => Some(member.object),
        View::Index(index) => Some(index.object),
        View::Unary(unary) => Some(unary.operand),
        View::Binary(mask) if mask.operator == "&" => Some(mask.left),
        // Once it is expanded, a lambda holds only its value.
        _ => term.kids().first().filter(|_| term.is(Kind::Lambda)),
    }
}

/// A term, then what it is read from, and so on down to where it starts.
pub fn spine(term: &Node) -> impl Iterator<Item = &Node> {
    std::iter::successors(Some(term), |term| parent(term))
}

/// The real calls on a term's spine, outermost first.
pub fn spine_calls(term: &Node) -> impl Iterator<Item = &Node> {
    spine(term).filter(|step| step.is(Kind::Call) && !is_view(step))
}

/// Every real call in a term.
pub fn calls(term: &Node) -> impl Iterator<Item = &Node> {
    term.walk().filter(|step| step.is(Kind::Call) && !is_view(step))
}

/// The step whose result a term looks at: the `run(x)` of `service.run(x).items[0].name()`.
pub fn source(term: &Node) -> &Node {
    let with_arguments = spine_calls(term).find(|call| !call.arguments().is_empty());
    with_arguments.or(spine_calls(term).last()).or(spine(term).last()).unwrap_or(term)
}

/// Whether `part` is read from `whole`.
pub fn descends(part: &Node, whole: &Node) -> bool {
    spine(part).skip(1).any(|step| step == whole)
}

pub fn contains(term: &Node, part: &Node) -> bool {
    term.size() >= part.size() && (term == part || term.kids().iter().any(|it| contains(it, part)))
}

/// The name of the last step that picks something out.
pub fn tail(term: &Node) -> &str {
    spine(term)
        .find(|step| !is_view(step) && !step.last_name().is_empty())
        .map_or("", Node::last_name)
}

/// Whether a term's value is written out in full, so that no subject has a part in it.
pub fn is_constant(term: &Node) -> bool {
    use Kind::{Binary, Lambda, List, Map, Pair, Unary};
    term.walk().all(|it| {
        it.is_scalar() || matches!(it.kind(), List | Map | Pair | Binary | Unary | Lambda)
    })
}

pub fn is_leaf(node: &Node) -> bool {
    node.is_scalar() || matches!(node.kind(), Kind::Name | Kind::Member | Kind::Pair)
}

/// The names and literals of some terms.
pub fn leaves<'t>(terms: impl IntoIterator<Item = &'t Node>) -> HashSet<&'t str> {
    Node::walk_all(terms).filter(|it| is_leaf(it)).map(Node::text).collect()
}

pub fn scalars(term: &Node) -> impl Iterator<Item = &Node> {
    term.walk().filter(|it| it.is_scalar())
}

/// From 0 for nothing in common to 1 for the same set.
pub fn overlap(a: &HashSet<&str>, b: &HashSet<&str>) -> f64 {
    2.0 * a.intersection(b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

/// The literals of `old` that `new` changes or drops, if the two differ in nothing else.
pub fn edited_literals(old: &Node, new: &Node) -> Option<Vec<(Node, Node)>> {
    if old == new {
        return Some(Vec::new());
    }
    let are_variants = is_variant(old) && is_variant(new) && old.receiver() == new.receiver();
    if old.is_scalar() && new.is_scalar() || are_variants {
        return Some(vec![(old.clone(), new.clone())]);
    }
    if old.kind() != new.kind() || old.text() != new.text() {
        return None;
    }
    if old.kids().len() != new.kids().len() {
        let kept: HashSet<&Node> = scalars(new).collect();
        // An argument that is now computed, such as a test server's address, is set-up.
        let is_now_computed = |at: usize| {
            old.is(Kind::Call)
                && new.kids().len() > old.kids().len()
                && new.kids().get(at).is_some_and(|it| !is_constant(it) && !it.is(Kind::Pair))
        };
        let stated = old
            .kids()
            .iter()
            .enumerate()
            .filter(|(at, it)| !(it.is_scalar() && is_now_computed(*at)));
        let dropped = stated
            .flat_map(|it| scalars(it.1))
            .filter(|it| !kept.contains(it) && !it.is(Kind::Null));
        let mut dropped: Vec<_> = dropped.map(|it| (it.clone(), Node::empty())).collect();
        // An item added to a sequence changes it as much as one taken away.
        if dropped.is_empty() && old.is(Kind::List) && is_constant(old) && is_constant(new) {
            dropped.push((old.clone(), new.clone()));
        }
        let is_same_call =
            old.as_call().zip(new.as_call()).is_some_and(|(a, b)| a.callee == b.callee);
        return (is_same_call || matches!(old.kind(), Kind::List | Kind::Map)).then_some(dropped);
    }
    let pairs = old.kids().iter().zip(new.kids());
    Some(pairs.map(|(old, new)| edited_literals(old, new)).collect::<Option<Vec<_>>>()?.concat())
}

pub fn has_edited_literals(old: &Node, new: &Node) -> bool {
    edited_literals(old, new).is_some_and(|edits| !edits.is_empty())
}

/// The smallest parts that hold all of the difference between two terms.
pub fn differing<'t>(old: &'t Node, new: &'t Node) -> (&'t Node, &'t Node) {
    let is_alike =
        (old.kind(), old.text(), old.kids().len()) == (new.kind(), new.text(), new.kids().len());
    let mut unequal = old.kids().iter().zip(new.kids()).filter(|(a, b)| a != b);
    match (unequal.next(), unequal.next()) {
        (Some((old, new)), None) if is_alike => differing(old, new),
        _ => (old, new),
    }
}

/// A call's arguments as far as they are data. What other calls made of their own inputs is set-up.
pub fn inputs(call: &Node) -> Node {
    fn data(term: &Node, is_nested: bool) -> Node {
        let builds_data = !is_nested && matches!(term.receiver().kind(), Kind::Empty | Kind::Name);
        let parts = |kids: &[Node], is_nested| kids.iter().map(|it| data(it, is_nested)).collect();
        match term.kind() {
            Kind::Call if builds_data => {
                Node::call(term.last_name(), parts(term.arguments(), true))
            }
            _ if is_variant(term) => term.clone(),
            Kind::Call | Kind::Member | Kind::Index | Kind::Lambda | Kind::If | Kind::Choice => {
                Node::name("computed")
            }
            _ if term.kids().is_empty() => term.clone(),
            _ => term.with_kids(parts(term.kids(), is_nested)),
        }
    }
    Node::call("", call.arguments().iter().map(|argument| data(argument, false)).collect())
}
