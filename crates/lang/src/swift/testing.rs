//! The forms of XCTest and Swift Testing that differ by their labels, each under a name of its own.

use crate::chains::{block_at, call_at, declaration_at, links, method_call};
use crate::{Kind, Node};

pub(super) fn plain(call: Node) -> Node {
    let call = match call.arguments() {
        [only]
            if call.callee().is(Kind::Member)
                && let Some(closure) = key_path_closure(only.unnamed()) =>
        {
            let argument =
                if only.is(Kind::Pair) { only.with_kids(vec![closure]) } else { closure };
            call.with_kids(vec![call.callee().clone(), argument])
        }
        _ => call,
    };
    let name = if call.callee().is(Kind::Name) { call.last_name() } else { "" };
    match (name, call.arguments(), call.entry("throws")) {
        ("#expect" | "#require", [block, ..], Some(judge)) if judge.is(Kind::Lambda) => {
            let raised = call_at(&call, "#expectThrows", vec![block.clone()]);
            let verdict = call_at(judge, "#expect", vec![judge.body().clone()]);
            block_at(&call, vec![declaration_at(&call, error_of(judge), raised), verdict])
        }
        ("#expect" | "#require", [_, .., block], Some(error)) => {
            let block = block.unnamed().clone();
            match error.last_name() {
                "Never" => call_at(&call, "#expectNoThrow", vec![block]),
                of if of.starts_with(char::is_uppercase) && !error.is(Kind::Call) => {
                    call_at(&call, "#expectThrows", vec![block, error.clone()])
                }
                _ => {
                    let raised = call_at(&call, "#expectThrows", vec![block]);
                    call_at(&call, "#expectEqual", vec![raised, error.clone()])
                }
            }
        }
        // The handler is not what throws, so its checks count.
        ("XCTAssertThrowsError", [subject, .., handler], _) if handler.is(Kind::Lambda) => {
            let raised = call_at(&call, name, vec![subject.clone()]);
            let named = declaration_at(&call, error_of(handler), raised);
            block_at(&call, [&[named], handler.body().kids()].concat())
        }
        ("XCTUnwrap" | "XCTAssertNotNil" | "#require", [cast, ..], _)
            if cast.is(Kind::Binary) && cast.text() == "as" =>
        {
            call_at(&call, "#expectInstanceOf", cast.kids().to_vec())
        }
        ("", [test], _) if call.last_name() == "contains" && test.unnamed().is(Kind::Lambda) => {
            method_call(call.receiver().clone(), "any", &[test.unnamed().clone()], call.span())
        }
        ("", [test], _) if test.text() == "where" && test.unnamed().is(Kind::Lambda) => {
            call.with_kids(vec![call.callee().clone(), test.unnamed().clone()])
        }
        ("wait" | "fulfillment", [first, rest @ ..], _) if matches!(first.text(), "for" | "of") => {
            call_at(&call, "fulfillment", [&[first.unnamed().clone()], rest].concat())
        }
        _ => call,
    }
}

/// `\.name` stands for `{ $0.name }`.
fn key_path_closure(path: &Node) -> Option<Node> {
    let links = links(path);
    let (root, members) = links.split_first().filter(|(root, _)| root.text() == "\\")?;
    let item = Node::at(Kind::Name, "$0", Vec::new(), root.span());
    let value = members.iter().try_fold(item.clone(), |object, it| {
        it.is(Kind::Member).then(|| it.with_kids(vec![object]))
    })?;
    let parameters = Node::list(vec![Node::new(Kind::Param, "", vec![item, Node::empty()])]);
    Some(Node::at(
        Kind::Lambda,
        "",
        vec![Node::list(Vec::new()), parameters, block_at(path, vec![value])],
        path.span(),
    ))
}

fn error_of(handler: &Node) -> Node {
    handler.parameters().first().map_or_else(Node::empty, |it| it.pattern().clone())
}

/// `#require` unwraps an optional where its value is used, and else it checks a condition.
pub(super) fn as_statement(statement: &Node) -> Node {
    if let Some(comparison) = statement.as_binary().filter(|it| it.left.callee().text() == "expect")
    {
        return nimble_comparison(statement, comparison.left, comparison.right);
    }
    match statement.callee().text() {
        "#require" => call_at(statement, "#expect", statement.arguments().to_vec()),
        _ => statement.clone(),
    }
}

/// Nimble's `expect(total) == 6`.
fn nimble_comparison(statement: &Node, opening: &Node, expected: &Node) -> Node {
    let condition = statement.with_kids(vec![opening.argument(0).clone(), expected.clone()]);
    call_at(statement, "#expect", vec![condition])
}

/// `@Test("adds", .disabled(), arguments: rows)` as one attribute for each trait.
pub(super) fn traits(attribute: Node) -> Vec<Node> {
    if !matches!(attribute.last_name(), "Test" | "Suite") {
        return vec![attribute];
    }
    let arguments = attribute.arguments();
    let rows = arguments.iter().position(|it| it.is(Kind::Pair) && it.text() == "arguments");
    let (traits, tables) = arguments.split_at(rows.unwrap_or(arguments.len()));
    let unlabelled = |all: &[Node]| all.iter().map(|it| it.unnamed().clone()).collect::<Vec<_>>();
    let traits = traits.iter().filter(|it| !matches!(it.kind(), Kind::Str | Kind::Template));
    let traits = traits.map(|it| {
        // A condition may also be a closure, after the reason.
        let closure = it.arguments().iter().find(|it| it.is(Kind::Lambda));
        let given =
            closure.map_or_else(|| unlabelled(it.arguments()), |it| vec![it.body().clone()]);
        call_at(it, it.last_name(), given)
    });
    let table = tables.first().map(|first| match unlabelled(tables).as_slice() {
        [zipped] if zipped.last_name() == "zip" => call_at(first, "arguments", vec![zip(zipped)]),
        columns => call_at(first, "arguments", columns.to_vec()),
    });
    [call_at(&attribute, attribute.last_name(), Vec::new())]
        .into_iter()
        .chain(traits)
        .chain(table)
        .collect()
}

fn zip(call: &Node) -> Node {
    let [left, right] = call.arguments() else { return call.clone() };
    let row =
        |(a, b): (&Node, &Node)| Node::at(Kind::List, "", vec![a.clone(), b.clone()], a.span());
    match left.is(Kind::List) && right.is(Kind::List) {
        true => left.with_kids(left.kids().iter().zip(right.kids()).map(row).collect()),
        false => call.clone(),
    }
}

/// Several collections of arguments are combined, so each becomes the column of its parameter.
pub(super) fn with_columns(attributes: &mut Vec<Node>, parameters: &mut [Node]) {
    let is_combined = |it: &mut Node| it.last_name() == "arguments" && it.arguments().len() > 1;
    for table in attributes.extract_if(.., is_combined) {
        for (parameter, column) in parameters.iter_mut().zip(table.arguments()) {
            let values = Node::new(Kind::Unary, "...", vec![column.clone()]);
            let marker = call_at(column, "column", vec![values]);
            *parameter = parameter.with_kids([parameter.kids(), &[marker]].concat());
        }
    }
}
