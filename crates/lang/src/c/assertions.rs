//! The forms of assertion macros and of gMock that the tables cannot describe as they are written.

use super::is_macro;
use super::respelling::is_assigning;
use super::suites::ROW;
use crate::chains::{Bound, ExpectedCall, block_at, call_at, declaration_at, links};
use crate::{Kind, Node};

pub(super) fn call(call: Node) -> Node {
    let name = if call.callee().is(Kind::Name) { call.last_name() } else { "" };
    match (name, call.arguments()) {
        (ROW, []) => call.callee().clone(),
        ("static_cast" | "reinterpret_cast" | "const_cast", [only]) => only.clone(),
        (_, [number]) if name.ends_with("_t") && number.is(Kind::Num) => number.clone(),
        ("ASSERT_NO_FATAL_FAILURE" | "EXPECT_NO_FATAL_FAILURE", [only]) => only.clone(),
        ("REQUIRE" | "CHECK" | "EXPECT_TRUE", [only]) if only.as_bool() == Some(false) => {
            call_at(&call, "FAIL", Vec::new())
        }
        ("expect", [condition, ..]) => call_at(&call, "EXPECT_TRUE", vec![condition.clone()]),
        (_, [target, value]) if is_assigning(name) => {
            declaration_at(&call, target.clone(), value.clone())
        }
        (_, [subject, written]) if is_macro(name) && name.ends_with("_THAT") => {
            call.with_kids(vec![call.callee().clone(), subject.clone(), matcher(written)])
        }
        // Unity's message is its last argument.
        (_, [arguments @ .., _])
            if name.starts_with("TEST_ASSERT") && name.ends_with("_MESSAGE") =>
        {
            call_at(&call, name.trim_end_matches("_MESSAGE"), arguments.to_vec())
        }
        _ => call,
    }
}

/// A plain value stands for equality with it, and Catch2 joins matchers with operators.
fn matcher(written: &Node) -> Node {
    let joined = |name| call_at(written, name, written.kids().iter().map(matcher).collect());
    match (written.kind(), written.text()) {
        (Kind::Binary, "&&") => joined("AllOf"),
        (Kind::Binary, "||") => joined("AnyOf"),
        (Kind::Unary, "!") => joined("Not"),
        (Kind::Call, _) if matches!(written.last_name(), "AllOf" | "AnyOf") => {
            call_at(written, written.last_name(), written.arguments().iter().map(matcher).collect())
        }
        (Kind::Call, _) | (Kind::Name, "_") if written.receiver().is(Kind::Empty) => {
            written.clone()
        }
        _ => call_at(written, "Eq", vec![written.clone()]),
    }
}

pub(super) fn statement(expression: Node) -> Node {
    // What is streamed into an assertion is only its message.
    let streams =
        std::iter::successors(Some(&expression), |it| (it.text() == "<<").then(|| it.left()));
    let first = streams.last().filter(|it| it.is(Kind::Call) && is_macro(it.last_name()));
    match links(&expression).as_slice() {
        [opening, clauses @ ..] if matches!(opening.last_name(), "EXPECT_CALL" | "ON_CALL") => {
            expectation(&expression, opening, clauses)
        }
        _ => first.unwrap_or(&expression).clone(),
    }
}

/// `EXPECT_CALL(mailer, send(letter)).Times(2)`. Without `Times`, the actions give the count.
fn expectation(chain: &Node, opening: &Node, clauses: &[&Node]) -> Node {
    let (object, call) = (opening.argument(0), opening.argument(1));
    let named = |name| clauses.iter().filter(move |it| it.last_name() == name);
    let once = named("WillOnce").count();
    let counts = match named("Times").next().map(|it| it.argument(0)) {
        Some(times) => match (times.last_name(), times.arguments()) {
            ("AnyNumber", _) => Vec::new(),
            ("AtLeast", [least]) => vec![(Bound::AtLeast, least.clone())],
            ("AtMost", [most]) => vec![(Bound::AtMost, most.clone())],
            ("Exactly", [count]) => vec![(Bound::Exactly, count.clone())],
            ("Between", [least, most]) => {
                vec![(Bound::AtLeast, least.clone()), (Bound::AtMost, most.clone())]
            }
            _ => vec![(Bound::Exactly, times.clone())],
        },
        None if named("WillRepeatedly").next().is_none() => {
            vec![(Bound::Exactly, Node::number(once.max(1) as f64))]
        }
        None => Vec::from_iter((once > 0).then(|| (Bound::AtLeast, Node::number(once as f64)))),
    };
    let actions = clauses.iter().filter(|it| it.last_name().starts_with("Will"));
    let answers = actions.flat_map(|it| it.arguments()).cloned().collect();
    let expected = match opening.last_name() {
        "ON_CALL" => ExpectedCall { answers, ..Default::default() },
        _ => ExpectedCall { counts, arguments: Some(call.arguments().to_vec()), answers },
    };
    let method = Node::at(Kind::Member, call.last_name(), vec![object.clone()], opening.span());
    block_at(chain, expected.statements(&method, chain))
}
