//! Calls that stand for something plainer: scope functions, literals, and the forms of assertion libraries.

use super::kotest;
use crate::chains::{Bound, ExpectedCall, block_at, call_at, declaration_at, method_call};
use crate::idioms::IMPLICIT_RECEIVER;
use crate::literal::unindented;
use crate::parts::Parts;
use crate::{Kind, Node};

const OPTIONAL: &str = "?";

/// Whether a method of this name is a check, or is there to run a block.
pub(super) fn may_hold_checks(name: &str) -> bool {
    name.starts_with("should") || matches!(name, "let" | "also" | "apply" | "run" | "use")
}

/// A receiver whose method is called only if it is not null.
pub(super) fn optional(receiver: &Node) -> Node {
    Node::at(Kind::Unary, OPTIONAL, vec![receiver.clone()], receiver.span())
}

pub(super) fn infix(p: &Parts, left: Node, name: &str, right: Node) -> Node {
    match name {
        "to" => p.node(Kind::List, "", vec![left, right]),
        "until" => p.node(Kind::Binary, "..", vec![left, right]),
        _ if kotest::is_titled_block(&left, &right)
            && matches!(name, "should" | "when" | "When") =>
        {
            kotest::declared(p.call_of(Node::name("context"), vec![left, right]))
        }
        _ => plain(method_call(left, name, &[right], p.span.clone())),
    }
}

pub(super) fn plain(call: Node) -> Node {
    let (name, receiver) = (call.callee().text(), call.receiver());
    if call.callee().is(Kind::Member) && receiver.is(Kind::Unary) && receiver.text() == OPTIONAL {
        return if_present(&call);
    }
    let is_method = call.callee().is(Kind::Member);
    let rewritten = match (name, call.arguments()) {
        ("let" | "also" | "use", [block]) if is_method => inlined(&call, block),
        ("apply" | "run" | "shouldNotBeNull", [block]) if is_method => {
            on_receiver(&call, receiver, block)
        }
        ("with" | "assertSoftly", [subject, block]) if !is_method => {
            on_receiver(&call, subject, block)
        }
        ("none", [block]) if is_method && block.is(Kind::Lambda) => Some(Node::negation(
            method_call(receiver.clone(), "any", call.arguments(), call.span()),
        )),
        (
            "shouldContainExactly" | "shouldContainExactlyInAnyOrder" | "shouldContainAll",
            [items],
        ) if matches!(items.last_name(), "listOf" | "setOf") && items.is(Kind::Call) => {
            Some(call.with_kids([std::slice::from_ref(call.callee()), items.arguments()].concat()))
        }
        (
            "assertEquals" | "assertNotEquals" | "assertSame" | "assertArrayEquals",
            [message, expected, actual, ..],
        ) if is_text(message)
            && !is_text(actual)
            && !actual.is(Kind::Pair)
            && (expected.is_scalar() || !actual.is(Kind::Name)) =>
        {
            Some(
                call.with_kids(
                    [std::slice::from_ref(call.callee()), &call.arguments()[1..]].concat(),
                ),
            )
        }
        ("assertTrue" | "assertFalse", [.., block]) if block.is(Kind::Lambda) => {
            Some(call_at(&call, name, vec![block_at(block, block.body().kids().to_vec())]))
        }
        ("trimIndent", []) if matches!(receiver.kind(), Kind::Str | Kind::Template) => {
            Some(unindented(receiver))
        }
        ("should" | "shouldHave", [matcher]) if is_method && !matcher.is(Kind::Lambda) => {
            Some(call_at(&call, "assertThat", vec![receiver.clone(), matcher.clone()]))
        }
        ("shouldNot" | "shouldNotHave", [matcher]) if is_method => {
            let negated = call_at(matcher, "not", vec![matcher.clone()]);
            Some(call_at(&call, "assertThat", vec![receiver.clone(), negated]))
        }
        ("mapOf" | "mutableMapOf" | "hashMapOf" | "linkedMapOf", entries) => map(&call, entries),
        // JUnit 4, and kotlin.test where the condition is a block, put the message first.
        ("assertTrue" | "assertFalse" | "assertNull" | "assertNotNull", [message, subject])
            if is_text(message) && !is_text(subject) =>
        {
            Some(call.with_kids(vec![call.callee().clone(), subject.clone()]))
        }
        (_, [options @ .., block]) if block.is(Kind::Lambda) && call.callee().is(Kind::Name) => {
            with_block(&call, options, block)
        }
        _ => None,
    };
    rewritten.unwrap_or_else(|| kotest::declared(call))
}

fn is_text(node: &Node) -> bool {
    matches!(node.kind(), Kind::Str | Kind::Template)
}

fn if_present(call: &Node) -> Node {
    let value = Node::at(Kind::Name, "(receiver)", Vec::new(), call.span());
    let callee = call.callee();
    let callee = callee.with_kids([std::slice::from_ref(&value), callee.kids_from(1)].concat());
    let then = plain(call.with_kids([&[callee], call.arguments()].concat()));
    let is_present = Node::binary("!=", value.clone(), Node::leaf(Kind::Null, ""));
    let branch = Node::at(Kind::If, "", vec![is_present, then], call.span());
    block_at(call, vec![declaration_at(call, value, call.receiver().operand().clone()), branch])
}

/// `total.let { check(it) }` only gives its receiver a name.
fn inlined(call: &Node, block: &Node) -> Option<Node> {
    let [parameter] = block.parameters() else { return None };
    if block.walk().any(|it| it.is(Kind::Return)) {
        return None;
    }
    let name = parameter.pattern();
    let mut statements = vec![declaration_at(call, name.clone(), call.receiver().clone())];
    statements.extend_from_slice(block.body().kids());
    statements.extend((call.last_name() == "also").then(|| name.clone()));
    Some(block_at(call, statements))
}

/// In `with(book) { title shouldBe "Emma" }`, `title` is the book's. A block with no check only builds a value.
fn on_receiver(call: &Node, receiver: &Node, block: &Node) -> Option<Node> {
    let is_check = |it: &Node| {
        it.is(Kind::Call)
            && ["assert", "should"].iter().any(|start| it.last_name().starts_with(start))
    };
    if !block.is(Kind::Lambda)
        || !block.body().kids().iter().any(is_check)
        || block.walk().any(|it| it.is(Kind::Return))
    {
        return None;
    }
    let (this, result) = (Node::name(IMPLICIT_RECEIVER), Node::name("(result)"));
    let mut statements = vec![declaration_at(call, this.clone(), receiver.clone())];
    match call.last_name() {
        "shouldNotBeNull" => statements.push(call_at(call, "assertNotNull", vec![this.clone()])),
        "assertSoftly" => statements.push(declaration_at(call, Node::name("it"), this.clone())),
        _ => {}
    }
    statements.extend_from_slice(block.body().kids());
    statements.push(declaration_at(call, result.clone(), this.clone()));
    statements.extend([declaration_at(call, this, Node::leaf(Kind::Null, "")), result]);
    Some(block_at(call, statements))
}

fn map(call: &Node, entries: &[Node]) -> Option<Node> {
    let pair = |entry: &Node| match entry.kids() {
        [key, value] if entry.is(Kind::List) && key.is_scalar() => {
            Some(Node::at(Kind::Pair, key.text(), vec![value.clone()], entry.span()))
        }
        _ => None,
    };
    Some(Node::at(Kind::Map, "", entries.iter().map(pair).collect::<Option<_>>()?, call.span()))
}

fn with_block(call: &Node, options: &[Node], block: &Node) -> Option<Node> {
    let name = call.last_name();
    match (name, call.callee().kids()) {
        ("verify" | "coVerify" | "verifyAll" | "coVerifyAll", _) => Some(verified(options, block)),
        ("verifyOrder" | "coVerifyOrder" | "verifySequence" | "coVerifySequence", _) => {
            let methods = block.body().kids().iter().map(|it| it.callee().clone());
            let order = call_at(call, "assertCalledInOrder", methods.collect());
            Some(block_at(call, [verified(options, block).kids(), &[order]].concat()))
        }
        ("every" | "coEvery", _) => Some(call_at(call, "given", block.body().kids().to_vec())),
        // The error's type comes first, as it does where it is an argument. What else there is, is a message.
        (_, [error, ..]) if name.contains("Throw") || name.ends_with("FailsWith") => {
            Some(call_at(call, name, vec![error.clone(), block.clone()]))
        }
        _ => kotest::table(call, options, block),
    }
}

/// MockK's `verify(exactly = 2) { mailer.send(letter) }`.
fn verified(options: &[Node], block: &Node) -> Node {
    let count = |option: &Node| match option.text() {
        "exactly" => Some((Bound::Exactly, option.value().clone())),
        "atLeast" => Some((Bound::AtLeast, option.value().clone())),
        "atMost" => Some((Bound::AtMost, option.value().clone())),
        "inverse" => Some((Bound::Exactly, Node::number(0.0))),
        _ => None,
    };
    let mut counts: Vec<_> = options.iter().filter_map(count).collect();
    if counts.iter().all(|(bound, _)| *bound == Bound::AtMost) {
        counts.push((Bound::AtLeast, Node::number(1.0)));
    }
    let checks = |it: &Node| {
        let expected =
            |arguments| ExpectedCall { counts: counts.clone(), arguments, answers: Vec::new() };
        match it.kind() {
            Kind::Call if it.last_name() == "wasNot" => {
                vec![call_at(it, "assertNotCalled", vec![it.receiver().clone()])]
            }
            Kind::Call if it.arguments().last().is_none_or(|last| !last.is(Kind::Lambda)) => {
                expected(Some(it.arguments().to_vec())).statements(it.callee(), it)
            }
            Kind::Assign if it.text() == "let" => vec![it.clone()],
            _ => expected(None).statements(it, it),
        }
    };
    block_at(block, block.body().kids().iter().flat_map(checks).collect())
}
