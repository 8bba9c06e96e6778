//! Variables, functions and classes, whose names lie inside declarators.

use super::{is_macro, tests, ut};
use crate::parts::Parts;
use crate::{Kind, Node, directives};

/// The text of a node that holds a function's name and parameters.
pub(super) const PROTOTYPE: &str = "prototype";
/// The text of a list in parentheses.
pub(super) const ARGUMENTS: &str = "arguments";
/// The text of a parameter that is only a type, and so may be an argument that the grammar misread.
const UNNAMED: &str = "unnamed";

fn is_prototype(node: &Node) -> bool {
    node.is(Kind::Other) && node.text() == PROTOTYPE
}

fn as_arguments(parameters: &Node) -> Vec<Node> {
    parameters.kids().iter().map(|it| it.pattern().clone()).collect()
}

pub(super) fn parameter(p: &mut Parts) -> Node {
    let is_builtin = p.has("primitive_type") || p.has("sized_type_specifier");
    let (of, declarator, default) = (p.take("type"), p.take("declarator"), p.take("default_value"));
    let (text, pattern) = match declarator.kind() {
        Kind::Empty if p.source == "void" => return Node::empty(),
        Kind::Empty => (if is_builtin { "" } else { UNNAMED }, of),
        Kind::List => (UNNAMED, p.call_of(of, as_arguments(&declarator))),
        _ if is_prototype(&declarator) => ("", declarator.first().clone()),
        _ => ("", declarator),
    };
    p.node(Kind::Param, text, vec![pattern, default])
}

pub(super) fn variables(p: &mut Parts) -> Node {
    let is_builtin = p.has("primitive_type") || p.has("sized_type_specifier");
    let of = p.take("type");
    let mut declared: Vec<(Node, Node)> = Vec::new();
    for part in p.items.iter_mut() {
        match (part.field, part.node.take(), declared.last_mut()) {
            ("declarator", Some(it), _) if it.is(Kind::Assign) => {
                declared.push((it.target().clone(), it.value().clone()))
            }
            ("declarator", Some(it), _) => {
                let is_object = !matches!(
                    part.kind,
                    "pointer_declarator" | "reference_declarator" | "array_declarator"
                ) && p.kind == "declaration"
                    && of.last_name().starts_with(char::is_uppercase);
                declared.push((
                    it,
                    if is_object { Node::leaf(Kind::List, ARGUMENTS) } else { Node::empty() },
                ))
            }
            ("default_value" | "value", Some(value), Some(last)) => last.1 = value,
            _ => {}
        }
    }
    let variable = |(target, value): (Node, Node)| {
        let is_misread = |it: &Node| {
            !is_builtin
                && !of.is(Kind::Empty)
                && !it.kids().is_empty()
                && it.kids().iter().all(|it| it.text() == UNNAMED)
        };
        let kids = match (value.kind(), value.kids()) {
            _ if is_prototype(&target) && is_misread(target.kid(1)) => {
                vec![target.first().clone(), p.call_of(of.clone(), as_arguments(target.kid(1)))]
            }
            _ if is_prototype(&target) => return target,
            // `{0}` only clears what a later call fills.
            (Kind::List, [only]) if value.text().is_empty() && only.as_number() == Some(0.0) => {
                vec![target]
            }
            (Kind::List, arguments) if value.text() == ARGUMENTS && !is_builtin => {
                vec![target, p.call_of(of.clone(), arguments.to_vec())]
            }
            (Kind::List, [only]) if is_builtin && !p.source.contains('[') => {
                vec![target, only.clone()]
            }
            _ => vec![target, value],
        };
        let variable = p.node(Kind::Assign, "let", kids);
        let block = Some(variable.value()).filter(|it| it.is(Kind::Lambda));
        let suite = block.and_then(|it| ut::group(variable.target().text(), it.body(), &variable));
        suite.unwrap_or(variable)
    };
    let class = Some(of.clone()).filter(|it| it.is(Kind::Class));
    let all = class.into_iter().chain(declared.into_iter().map(variable)).collect();
    p.single(Kind::Block, all)
}

pub(super) fn function(p: &mut Parts) -> Node {
    let (is_typed, prototype) = (!p.source_of("type").is_empty(), p.take("declarator"));
    let (name, parameters) = (prototype.first(), prototype.kid(1));
    let (initialisers, body) = (p.take_kids("field_initializer_list"), p.take("body"));
    if !is_typed
        && is_macro(name.text())
        && ["TEST", "EACH"].iter().any(|it| name.text().contains(it))
    {
        return tests::with_block(&p.call_of(name.clone(), as_arguments(parameters)), body);
    }
    let body = if initialisers.is_empty() {
        body
    } else {
        body.with_kids([&initialisers, body.kids()].concat())
    };
    let owner = name.as_member().map(|it| {
        Node::call("receiver", vec![Node::name("this"), Node::name(it.object.last_name())])
    });
    let name = if name.text().is_empty() { "operator" } else { name.text() };
    let function = p.function_with(name, Vec::from_iter(owner), parameters.kids().to_vec(), body);
    // Nothing has to call `main`.
    let group = (name == "main").then(|| ut::group(name, function.body(), &function));
    group.flatten().unwrap_or(function)
}

pub(super) fn class(p: &mut Parts) -> Node {
    let (name, body) = (p.take("name"), p.take("body"));
    if body.is(Kind::Empty) {
        return name;
    }
    // GoogleTest's own base brings no tests with it.
    let bases =
        p.take_kids("base_class_clause").into_iter().filter(|it| !matches!(it.text(), "" | "Test"));
    let members = directives::in_sight(body.kids(), &|_| false);
    let kids = vec![Node::list(Vec::new()), Node::list(bases.collect()), body.with_kids(members)];
    p.node(Kind::Class, name.text(), kids)
}

/// `typedef struct { … } Name`, and an alias of any other type.
pub(super) fn alias(p: &mut Parts) -> Node {
    let (of, name) = (
        p.take("type"),
        if p.kind == "alias_declaration" { p.take("name") } else { p.take("declarator") },
    );
    match of.kind() {
        Kind::Class if name.is(Kind::Name) => p.node(Kind::Class, name.text(), of.kids().to_vec()),
        Kind::List => p.node(Kind::Assign, "let", vec![name, of]),
        _ => p.node(Kind::Other, "alias", vec![name, of]),
    }
}
