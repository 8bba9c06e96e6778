//! Boost.UT and its kin, whose tests are assignments: `"sum"_test = [] { expect(sum(1, 2) == 3); };`.

use super::tests::{TEST, function};
use crate::chains::call_at;
use crate::collection::has_attribute;
use crate::parts::attributed;
use crate::{Kind, Node};

/// The test that the assignment declares, or else the assignment.
pub(super) fn test(assignment: Node) -> Node {
    let (title, value) = (assignment.target(), assignment.value());
    if !title.is(Kind::Call) || !matches!(title.last_name(), "_test" | "test" | "should") {
        return assignment;
    }
    let (block, rows) = match value.as_binary().filter(|it| it.operator == "|") {
        Some(piped) => (piped.left, Some(piped.right)),
        None => (value, None),
    };
    if !block.is(Kind::Lambda) {
        return assignment;
    }
    let rows = rows.map(|it| call_at(it, "rows", vec![it.clone()]));
    let attributes = rows.into_iter().chain([Node::name(TEST)]).collect();
    function(title.argument(0).text(), attributes, block.body().clone(), assignment.span())
}

/// The test of `skip / tag("slow") / "sum"_test = …` with its markers, or else the expression.
pub(super) fn marked(binary: Node) -> Node {
    let Some(divided) = binary.as_binary().filter(|it| has_attribute(it.right, TEST)) else {
        return binary;
    };
    let chain = std::iter::successors(Some(divided.left), |it| it.as_binary().map(|it| it.left));
    let markers = chain.map(|it| it.as_binary().map_or(it, |it| it.right));
    let markers = markers.map(|it| call_at(it, it.last_name(), it.arguments().to_vec()));
    attributed(divided.right, markers.collect(), binary.span().start)
}

/// What holds such tests is a group of them: `suite name = [] { … }`, or a function.
pub(super) fn group(name: &str, body: &Node, whole: &Node) -> Option<Node> {
    fn declares(node: &Node) -> bool {
        has_attribute(node, TEST)
            || matches!(node.kind(), Kind::Block | Kind::If) && node.kids().iter().any(declares)
    }
    let kids = || vec![Node::list(Vec::new()), Node::list(Vec::new()), body.clone()];
    declares(body).then(|| Node::at(Kind::Class, name, kids(), whole.span()))
}
