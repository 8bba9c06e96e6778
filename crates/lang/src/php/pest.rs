//! Pest's chains: modifiers after a test, and several expectations in one statement.

use crate::chains::{block_at, call_at, declaration_at, lambda_of, links, method_call};
use crate::{Kind, Node};

/// A larger subject gets a name, so that nested chains cannot multiply the tree.
const MAX_REPEATED: usize = 40;

pub(super) fn statement(chain: &Node) -> Option<Node> {
    let links = links(chain);
    let (first, rest) = links.split_first().filter(|(first, _)| first.callee().is(Kind::Name))?;
    match (first.last_name(), first.arguments()) {
        ("it" | "test" | "describe" | "arch", [title, ..]) if !rest.is_empty() => {
            Some(declaration(chain, first, title, rest))
        }
        ("expect", [subject])
            if subject.as_bool() == Some(false)
                && chain.last_name() == "toBeTrue"
                && rest.len() == 1 =>
        {
            Some(call_at(chain, "fail", Vec::new()))
        }
        ("expect", [subject]) if rest.len() > 1 => Some(expectations(chain, subject, &links)),
        ("dataset", [name, rows]) if name.is(Kind::Str) => {
            Some(declaration_at(chain, Node::name(name.text()), result_of(rows)))
        }
        _ => None,
    }
}

/// What a closure that takes nothing gives. Any other value is its own.
fn result_of(value: &Node) -> Node {
    match value.is(Kind::Lambda) {
        true => Node::at(Kind::Call, "", vec![value.clone()], value.span()),
        false => value.clone(),
    }
}

/// `it('adds', $body)->skip()` as `it.skip()('adds', $body)`.
fn declaration(chain: &Node, first: &Node, title: &Node, modifiers: &[&Node]) -> Node {
    let callee = modifiers.iter().fold(first.callee().clone(), |callee, modifier| {
        let argument = |it: &Node| match modifier.last_name() {
            "with" if it.is(Kind::Str) => Node::name(it.text()),
            _ => result_of(it),
        };
        let arguments: Vec<Node> = modifier.arguments().iter().map(argument).collect();
        // Pest hands a call that it does not know on to PHPUnit.
        let name = match modifier.last_name() {
            "expectException" | "expectExceptionMessage" => "throws",
            name => name,
        };
        method_call(callee, name, &arguments, modifier.span())
    });
    // Without a closure, the chain itself is what the test does.
    let body = first.arguments().get(1).cloned().unwrap_or_else(|| {
        let opening = modifiers.iter().position(|it| it.last_name() == "expect");
        let checks =
            opening.map(|at| expectations(chain, modifiers[at].argument(0), &modifiers[at..]));
        lambda_of(checks.unwrap_or_else(|| block_at(chain, vec![chain.clone()])))
    });
    Node::at(Kind::Call, "", vec![callee, title.clone(), body], chain.span())
}

/// One statement for each matcher, with the subject that the steps before it have chosen.
fn expectations(chain: &Node, subject: &Node, links: &[&Node]) -> Node {
    let mut statements = Vec::new();
    let named = |value: &Node, statements: &mut Vec<Node>| {
        if value.size() <= MAX_REPEATED {
            return value.clone();
        }
        statements.push(declaration_at(value, Node::name("(subject)"), value.clone()));
        Node::name("(subject)")
    };
    let mut root = named(subject, &mut statements);
    let (mut current, mut is_negated, mut is_matched) = (root.clone(), false, false);
    for pair in links.windows(2) {
        let (link, name) = (pair[1], pair[1].last_name());
        let span = (link.callee().span().end.max(pair[0].span().end) - 1).min(link.span().end)
            ..link.span().end;
        let span = if is_matched { span } else { pair[0].span().start..link.span().end };
        let is_matcher =
            name.strip_prefix("to").is_some_and(|it| it.starts_with(char::is_uppercase))
                && !matches!(name, "toArray" | "toString")
                || link.arguments().iter().any(|it| it.is(Kind::Lambda)) && name != "and";
        match name {
            "not" => is_negated = !is_negated,
            "and" => {
                root = named(link.argument(0), &mut statements);
                current = root.clone();
            }
            _ if is_matcher => {
                let mut opening = call_at(chain, "expect", vec![current.clone()]);
                if std::mem::take(&mut is_negated) {
                    opening = Node::at(Kind::Member, "not", vec![opening], span.clone());
                }
                statements.push(method_call(opening, name, link.arguments(), span));
                is_matched = true;
            }
            "each" | "json" => current = call_at(link, name, vec![current]),
            // After a matcher, a member is one of the value that the chain started with.
            _ => {
                let is_restarted = pair[0].last_name().starts_with("to") && !statements.is_empty();
                let object = if is_restarted { root.clone() } else { current };
                current = match link.is(Kind::Call) {
                    true => method_call(object, name, link.arguments(), span),
                    false => Node::at(Kind::Member, name, vec![object], span),
                };
            }
        }
    }
    if is_matched { block_at(chain, statements) } else { chain.clone() }
}
