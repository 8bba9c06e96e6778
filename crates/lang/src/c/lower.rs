//! The front end for C and C++.

use super::declarations::{self, ARGUMENTS, PROTOTYPE};
use super::{assertions, is_macro, macros, suites, tests, ut};
use crate::literal::decimal;
use crate::parts::Parts;
use crate::{Kind, Node};

/// Namespaces that a `using` directive often stands in for.
const LIBRARIES: [&str; 8] =
    ["std", "chrono", "testing", "Catch", "Matchers", "doctest", "boost", "unit_test"];

pub(super) fn lower(p: &mut Parts) -> Node {
    match p.kind {
        "identifier" if p.source == "nullopt" => p.leaf(Kind::Null, ""),
        "identifier"
        | "field_identifier"
        | "type_identifier"
        | "namespace_identifier"
        | "primitive_type"
        | "sized_type_specifier"
        | "this"
        | "destructor_name"
        | "operator_name"
        | "literal_suffix" => p.name(),
        "number_literal" => match p.source.replace('\'', "") {
            digits if digits.starts_with('-') => {
                p.leaf(Kind::Num, &format!("-{}", decimal(&digits[1..])))
            }
            digits => p.leaf(Kind::Num, &decimal(&digits)),
        },
        "true" | "false" => p.boolean(),
        "null" => p.leaf(Kind::Null, ""),
        "string_literal" | "char_literal" => p.quoted(),
        "raw_string_literal" => p.leaf(Kind::Str, p.source_of("raw_string_content")),
        "concatenated_string" => p.string(),
        "user_defined_literal" => match (p.next(), p.last()) {
            (text, suffix) if text.is(Kind::Str) && matches!(suffix.text(), "s" | "sv") => text,
            (value, suffix) => p.call_of(Node::name(unit(suffix.text())), vec![value]),
        },
        "access_specifier" | "preproc_arg" | "using_declaration" | "preproc_call"
        | "friend_declaration" => Node::empty(),
        "parenthesized_expression"
        | "else_clause"
        | "init_statement"
        | "labeled_statement"
        | "cast_expression"
        | "template_declaration"
        | "linkage_specification"
        | "namespace_definition"
        | "attributed_statement"
        | "reference_declarator"
        | "parenthesized_declarator"
        | "co_await_expression"
        | "field_designator" => p.last(),
        "pointer_declarator" | "array_declarator" | "abstract_pointer_declarator" => {
            p.take("declarator")
        }
        "abstract_reference_declarator" => p.next(),
        "type_descriptor" => p.take("type"),
        "expression_statement" => assertions::statement(p.next()),
        "translation_unit" if p.depth == 0 => suites::arranged(&statements(p)),
        "translation_unit"
        | "compound_statement"
        | "declaration_list"
        | "field_declaration_list"
        | "enumerator_list"
        | "preproc_else"
        | "comma_expression" => statements(p),
        "preproc_if" | "preproc_elif" | "preproc_ifdef" | "preproc_elifdef" => conditional(p),
        "preproc_defined" => {
            let name = p.next();
            defined(p, name.text())
        }
        "preproc_def" | "preproc_function_def" => macros::definition(p),
        "preproc_include" => p.import(p.source_of("path").trim_matches(['"', '<', '>']), "*", "*"),
        "argument_list" => {
            let arguments = p.rest();
            p.node(Kind::List, ARGUMENTS, arguments)
        }
        "parameter_list"
        | "preproc_params"
        | "template_argument_list"
        | "base_class_clause"
        | "structured_binding_declarator"
        | "field_initializer_list"
        | "condition_clause" => p.all(Kind::List),
        "subscript_argument_list" => p.one_or(Kind::List),
        "initializer_list" if p.has("initializer_pair") => p.all(Kind::Map),
        "initializer_list" => p.all(Kind::List),
        "initializer_pair" => p.pair(),
        "enumerator" => p.fields(Kind::Pair, p.source_of("name"), &["value"]),
        "template_function" | "template_type" | "template_method" => {
            match (p.take("name"), p.take_kids("arguments")) {
                (name, types) if name.text() == "Types" => p.node(Kind::List, "", types),
                (name, types) if name.text().ends_with("_v") => trait_of(name, &types, p),
                (name, types) => p.node(Kind::Name, name.text(), types),
            }
        }
        "qualified_identifier" => qualified(p.take("scope"), &p.take("name"), p),
        "field_expression" => p.member("argument", "field"),
        "subscript_expression" => p.all(Kind::Index),
        "call_expression" => assertions::call(p.call("function", "arguments")),
        "new_expression" => p.call("type", "arguments"),
        "compound_literal_expression" => match (p.take("type"), p.take("value")) {
            (of, fields) if fields.is(Kind::Map) => {
                p.node(Kind::Map, of.last_name(), fields.kids().to_vec())
            }
            (of, items) if matches!(of.last_name(), "vector" | "array" | "initializer_list") => {
                items
            }
            (of, items) => assertions::call(p.call_of(of, items.kids().to_vec())),
        },
        "static_assert_declaration" => {
            let condition = p.take_all("condition");
            p.call_of(Node::name("assert"), condition)
        }
        "binary_expression" => ut::marked(p.binary()),
        "unary_expression" | "pointer_expression" | "update_expression" => p.unary(),
        "conditional_expression" => p.conditional(),
        "assignment_expression" => ut::test(p.assignment()),
        "init_declarator" => p.fields(Kind::Assign, "let", &["declarator", "value"]),
        "field_initializer" => {
            let (field, values) = (p.next(), p.next());
            p.node(Kind::Assign, "=", vec![field, p.single(Kind::List, values.kids().to_vec())])
        }
        "declaration" | "field_declaration" => declarations::variables(p),
        "function_declarator" => p.fields(Kind::Other, PROTOTYPE, &["declarator", "parameters"]),
        "abstract_function_declarator" => p.take("parameters"),
        "parameter_declaration" | "optional_parameter_declaration" => declarations::parameter(p),
        "function_definition" => declarations::function(p),
        "lambda_expression" => {
            let (parameters, body) = (p.take_kids("declarator"), p.take("body"));
            p.function_with("", Vec::new(), parameters, body)
        }
        "class_specifier" | "struct_specifier" | "union_specifier" | "enum_specifier" => {
            declarations::class(p)
        }
        "type_definition" | "alias_declaration" => declarations::alias(p),
        "if_statement" => headed(p, |p, test| {
            let kids = vec![test, p.take("consequence"), p.take("alternative")];
            p.node(Kind::If, "", kids)
        }),
        "while_statement" => headed(p, |p, test| {
            let kids = vec![test, p.take("body")];
            p.node(Kind::While, "", kids)
        }),
        "switch_statement" => headed(p, |p, subject| {
            let arms = p.take_kids("body");
            p.switch(&subject, &arms)
        }),
        "case_statement" => {
            let (patterns, mut body) = (p.take_all("value"), statements(p).kids().to_vec());
            body.pop_if(|last| last.is(Kind::Jump) && last.text() == "break");
            p.arm(patterns, Node::empty(), p.node(Kind::Block, "", body))
        }
        "do_statement" => {
            let (body, condition) = (p.take("body"), p.take("condition"));
            p.do_while(body, condition)
        }
        "for_range_loop" => p.fields(Kind::Loop, "", &["declarator", "right", "body"]),
        "for_statement" => {
            let (start, step) = (p.take_all("initializer"), p.take_all("update"));
            let (condition, body) = (p.take("condition"), p.take("body"));
            p.counted_loop(start, condition, step, body)
        }
        "try_statement" => {
            let body = p.take("body");
            p.attempt(body, "catch_clause", "finally")
        }
        "catch_clause" => {
            let written = p.source_of("parameters").trim_matches(['(', ')']);
            let mut names = crate::imports::tokens::words(written)
                .filter(|it| !matches!(*it, "const" | "std"))
                .collect::<Vec<_>>();
            let binding = names.pop_if(|_| !written.ends_with('&') && written.contains([' ', '&']));
            let [types, binding] =
                [names.pop(), binding].map(|it| it.map_or_else(Node::empty, Node::name));
            let kids = vec![types, binding, p.take("body")];
            p.node(Kind::Catch, "", kids)
        }
        "return_statement" | "co_return_statement" => p.all(Kind::Return),
        "throw_statement" => p.all(Kind::Throw),
        "break_statement" | "continue_statement" | "goto_statement" => {
            p.leaf(Kind::Jump, p.operator())
        }
        _ => p.other(),
    }
}

fn unit(suffix: &str) -> &str {
    match suffix {
        "ns" => "nanoseconds",
        "us" => "microseconds",
        "ms" => "milliseconds",
        "s" => "seconds",
        "min" => "minutes",
        "h" => "hours",
        other => other,
    }
}

/// The grammar nests `a::b::c` to the right.
fn qualified(scope: Node, name: &Node, p: &Parts) -> Node {
    match name.as_member() {
        _ if scope.is(Kind::Empty) || LIBRARIES.contains(&scope.text()) => name.clone(),
        None if name.is(Kind::Call) => {
            name.with_kids([&[qualified(scope, name.callee(), p)], name.arguments()].concat())
        }
        Some(member) => {
            let object = qualified(scope, member.object, p);
            p.node(Kind::Member, member.name, [&[object], member.types].concat())
        }
        None if name.text() == "value" && scope.is(Kind::Name) && !scope.kids().is_empty() => {
            trait_of(Node::name(scope.text()), scope.kids(), p)
        }
        None => p.node(Kind::Member, name.text(), [&[scope], name.kids()].concat()),
    }
}

/// The types of `is_same<A, B>::value` are its inputs, as literals are a call's.
fn trait_of(name: Node, types: &[Node], p: &Parts) -> Node {
    p.call_of(name, types.iter().map(|it| p.leaf(Kind::Str, &it.to_string())).collect())
}

/// A macro's call with no semicolon takes the block after it.
fn statements(p: &mut Parts) -> Node {
    for at in 1..p.items.len() {
        let [head, block] = &mut p.items[at - 1..=at] else { continue };
        if block.kind == "compound_statement"
            && !head.source.ends_with(';')
            && let Some(call) =
                head.node.take_if(|it| it.is(Kind::Call) && is_macro(it.last_name()))
        {
            block.node = block.node.take().map(|body| tests::with_block(&call, body));
        }
    }
    p.block()
}

/// Whether a macro is defined is not its value, so the test is one opaque name.
fn defined(p: &Parts, name: &str) -> Node {
    p.leaf(Kind::Name, &format!("defined({name})"))
}

fn conditional(p: &mut Parts) -> Node {
    let (name, is_negated) = (p.take("name"), p.operator().contains("ndef"));
    let line = p.span.start..name.span().end;
    let test = Node::at(Kind::Name, defined(p, name.text()).text(), Vec::new(), line.clone());
    let condition = match name.kind() {
        Kind::Empty => p.take("condition"),
        _ if is_negated => Node::at(Kind::Unary, "!", vec![test], line),
        _ => test,
    };
    let (otherwise, then) = (p.take("alternative"), statements(p));
    let is_include_guard =
        is_negated && otherwise.is(Kind::Empty) && *then.first().target() == name && p.depth == 1;
    if is_include_guard { then } else { p.node(Kind::If, "", vec![condition, then, otherwise]) }
}

/// A statement whose condition may come after a declaration, or be one.
fn headed(p: &mut Parts, build: impl FnOnce(&mut Parts, Node) -> Node) -> Node {
    let (is_clause, head) = (p.has("condition_clause"), p.take("condition"));
    let mut before = if is_clause { head.kids().to_vec() } else { vec![head] };
    let test = before.pop_if(|last| last.text() != "let" || !last.is(Kind::Assign));
    let test = test.or_else(|| Some(before.last()?.target().clone())).unwrap_or_else(Node::empty);
    before.push(build(p, test));
    p.single(Kind::Block, before)
}
