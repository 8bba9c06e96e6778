//! The Swift front end.

use super::collection::may_be_test;
use super::conditions::{condition, implied_member, pattern};
use super::testing;
use crate::chains::{block_at, call_at};
use crate::literal::unindented;
use crate::operators::{grouped, infixed, prefixed, suffixed};
use crate::parts::{Parts, spelled_as_in_c};
use crate::{Kind, Node, directives};

/// The text of a list that holds the arguments of a subscript.
const SUBSCRIPT: &str = "[]";

pub(super) fn lower(p: &mut Parts) -> Node {
    match p.kind {
        "simple_identifier"
        | "type_identifier"
        | "wildcard_pattern"
        | "self_expression"
        | "super_expression"
        | "special_literal"
        | "identifier"
        | "key_path_expression" => p.leaf(Kind::Name, p.source.trim_matches('`')),
        kind if kind.ends_with("_modifier") => p.name(),
        "integer_literal" | "real_literal" | "hex_literal" | "oct_literal" | "bin_literal" => {
            p.number()
        }
        "boolean_literal" => p.boolean(),
        "nil_literal" => p.leaf(Kind::Null, ""),
        "line_str_text" | "multi_line_str_text" => p.leaf(Kind::Str, p.source),
        "str_escaped_char" => p.fragment(),
        "line_string_literal" => p.string(),
        "multi_line_string_literal" => unindented(&p.string()),
        "raw_string_literal" if !p.has("raw_str_interpolation") => {
            unindented(&p.leaf(Kind::Str, crate::literal::unquote(p.source)))
        }
        "shebang_line" | "else" | "throw_keyword" | "catch_keyword" | "where_keyword"
        | "default_keyword" | "statement_label" => Node::empty(),
        "interpolated_expression"
        | "directly_assignable_expression"
        | "value_argument_label"
        | "inheritance_specifier"
        | "switch_pattern"
        | "where_clause"
        | "navigation_suffix"
        | "optional_type"
        | "existential_type"
        | "opaque_type" => p.last(),
        "await_expression" => p.last(),
        "try_expression" => match (p.source_of("try_operator").ends_with('?'), p.last()) {
            (true, tried) if !tried.is(Kind::Binary) => {
                p.call_of(Node::name("rescued"), vec![tried])
            }
            (_, tried) => tried,
        },
        "postfix_expression" if p.has("bang") => p.next(),
        "statements" | "function_body" | "computed_property" | "computed_getter" => {
            let block = directives::nested(&p.block());
            block.with_kids(block.kids().iter().map(testing::as_statement).collect())
        }
        "source_file" | "class_body" | "enum_class_body" | "protocol_body" => {
            let block = directives::nested(&p.block());
            block.with_kids(directives::in_sight(block.kids(), &may_be_test))
        }
        "directive" => directive(p),
        "array_literal" | "modifiers" | "type_arguments" | "lambda_function_type_parameters" => {
            p.all(Kind::List)
        }
        "dictionary_literal" => {
            let (keys, values) = (p.take_all("key"), p.take_all("value"));
            let entry = |(key, value): (&Node, Node)| {
                let pair = p.pair_of(key, value.clone());
                Node::at(
                    Kind::Pair,
                    pair.text(),
                    vec![value.clone()],
                    key.span().start..value.span().end,
                )
            };
            p.node(Kind::Map, "", keys.iter().zip(values).map(entry).collect())
        }
        "tuple_expression" => match p.take_all("value").as_slice() {
            [only] => grouped(p, only),
            several => p.node(Kind::List, "", several.to_vec()),
        },
        "user_type" => {
            let name = p.take_all("type_identifier").pop().unwrap_or_else(Node::empty);
            p.leaf(Kind::Name, name.text())
        }
        "navigation_expression" => match (p.take("suffix"), p.next()) {
            (name, object) if name.text() == "self" => object,
            (name, object) => suffixed(p, &object, |object, span| {
                Node::at(Kind::Member, name.text(), vec![object.clone()], span)
            }),
        },
        "value_argument" if p.has("value_argument_label") => p.pair(),
        "value_argument" => p.last(),
        "value_arguments" => {
            let arguments = p.rest();
            p.node(Kind::List, if p.has("[") { SUBSCRIPT } else { "" }, arguments)
        }
        "call_suffix" | "constructor_suffix" => {
            let list = p.take("value_arguments");
            let arguments = [list.kids(), &labelled(p)].concat();
            p.node(Kind::List, list.text(), arguments)
        }
        "call_expression" | "constructor_expression" | "macro_invocation" => call(p),
        "attribute" => {
            let (name, arguments) = (p.next(), labelled(p));
            p.call_of(name, arguments)
        }
        "prefix_expression" => match (p.source_of("operation"), p.last()) {
            (".", name) if name.is(Kind::Name) => implied_member(p, name.text()),
            (operator, operand) => prefixed(p, operator, operand),
        },
        "equality_expression"
        | "comparison_expression"
        | "conjunction_expression"
        | "disjunction_expression"
        | "additive_expression"
        | "multiplicative_expression"
        | "infix_expression"
        | "bitwise_operation" => {
            infixed(spelled_as_in_c(p.source_of("op").trim()), p.next(), p.last())
        }
        "range_expression" => infixed(if p.has("..<") { ".." } else { "..=" }, p.next(), p.last()),
        "nil_coalescing_expression" => infixed("??", p.next(), p.last()),
        "as_expression" => infixed("as", p.next(), p.last()),
        "check_expression" => infixed("instanceof", p.next(), p.last()),
        "ternary_expression" => p.fields(Kind::If, "", &["condition", "if_true", "if_false"]),
        "assignment" => p.fields(Kind::Assign, p.source_of("operator"), &["target", "result"]),
        "property_declaration" | "protocol_property_declaration" => property(p),
        "pattern" => pattern(p, p.items),
        "if_statement" => {
            let (test, at) = (condition(p), p.items.iter().position(|it| it.kind == "else"));
            let otherwise =
                at.and_then(|at| p.items[at + 1..].iter_mut().find_map(|it| it.node.take()));
            let kids = [test, p.take("statements")].into_iter().chain(otherwise).collect();
            p.node(Kind::If, "", kids)
        }
        "guard_statement" => {
            let test = condition(p);
            let fails = Node::at(Kind::Unary, "!", vec![test.clone()], test.span());
            let kids = vec![fails, p.take("statements")];
            p.node(Kind::If, "", kids)
        }
        "while_statement" => {
            let kids = vec![condition(p), p.take("statements")];
            p.node(Kind::While, "", kids)
        }
        "repeat_while_statement" => {
            let (body, test) = (p.take("statements"), p.last());
            p.do_while(body, test)
        }
        "for_statement" => {
            let (item, items) = (p.take("item"), p.take("collection"));
            let body = match (p.take("where_clause"), p.take("statements")) {
                (filter, body) if filter.is(Kind::Empty) => body,
                (filter, body) => p.node(Kind::If, "", vec![filter, body]),
            };
            p.node(Kind::Loop, "", vec![item, items, body])
        }
        "do_statement" if !p.has("catch_block") => p.take("statements"),
        "do_statement" => {
            let body = p.take("statements");
            p.attempt(body, "catch_block", "finally")
        }
        "catch_block" => {
            let (caught, body) = (p.take("error"), p.take("statements"));
            let kids = match caught.kind() {
                Kind::Empty => vec![caught, Node::name("error"), body],
                Kind::Name => vec![Node::empty(), caught, body],
                Kind::Binary => vec![caught.right().clone(), caught.left().clone(), body],
                _ => vec![caught, Node::empty(), body],
            };
            p.node(Kind::Catch, "", kids)
        }
        "switch_entry" => {
            let (patterns, body) = (p.take_all("switch_pattern"), p.take("statements"));
            let mut statements = body.kids().to_vec();
            statements.pop_if(|last| last.is(Kind::Jump) && last.text() == "break");
            let guard = p.rest().into_iter().rfind(|_| p.has("where_keyword"));
            p.arm(patterns, guard.unwrap_or_else(Node::empty), block_at(&body, statements))
        }
        "switch_statement" => {
            let (subject, arms) = (p.take("expr"), p.take_all("switch_entry"));
            p.switch(&subject, &arms)
        }
        "control_transfer_statement" => match p.operator() {
            _ if p.has("throw_keyword") => p.all(Kind::Throw),
            jump @ ("break" | "continue") => p.leaf(Kind::Jump, jump),
            _ => p.all(Kind::Return),
        },
        "parameter" => parameter(p),
        "lambda_parameter" => p.take("name"),
        "lambda_function_type" => p.take("lambda_function_type_parameters"),
        "lambda_literal" => {
            let (declared, body) = (p.take_kids("lambda_function_type"), p.take("statements"));
            p.closure(declared, &["$0", "$1", "$2"], body)
        }
        "function_declaration"
        | "protocol_function_declaration"
        | "init_declaration"
        | "deinit_declaration" => {
            let (mut attributes, mut parameters) =
                (attributes(p), p.parameters_with_defaults("..."));
            testing::with_columns(&mut attributes, &mut parameters);
            let name =
                if p.has("deinit") { "deinit" } else { p.source_of("name").trim_matches('`') };
            let body = p.take("body");
            // Quick declares a class's tests in this method.
            if name == "spec" && attributes.iter().any(|it| it.text() == "override") {
                return body;
            }
            p.function_with(name, attributes, parameters, body)
        }
        "class_declaration" | "protocol_declaration" => {
            let mut attributes = attributes(p);
            attributes.push(Node::name(p.source_of("declaration_kind")));
            let (name, bases) = (p.take("name"), p.take_all("inheritance_specifier"));
            let kids = vec![Node::list(attributes), Node::list(bases), p.take("body")];
            p.node(Kind::Class, name.text(), kids)
        }
        "enum_entry" => cases(p),
        "import_declaration" => p.import(p.source_of("identifier"), "*", "*"),
        _ => p.other(),
    }
}

/// The remaining children, where a name before a colon labels the next.
fn labelled(p: &mut Parts) -> Vec<Node> {
    let (mut all, mut label) = (Vec::new(), None);
    for at in 0..p.items.len() {
        let Some(node) = p.items[at].node.take() else { continue };
        if p.items.get(at + 1).is_some_and(|next| next.kind == ":") {
            label = Some(node);
        } else if let Some(label) = label.take() {
            let span = label.span().start..node.span().end;
            all.push(Node::at(Kind::Pair, label.text(), vec![node], span));
        } else {
            all.push(node);
        }
    }
    all
}

fn call(p: &mut Parts) -> Node {
    let (suffix, mut callee) = (p.last(), p.next());
    if p.kind == "macro_invocation" {
        callee = p.leaf(Kind::Name, &format!("#{}", callee.text()));
    }
    let is_block = |it: &Node| it.is(Kind::Lambda) && it.span().start == suffix.span().start;
    suffixed(p, &callee, |callee, span| {
        let (kind, earlier) = match callee.kind() {
            _ if suffix.text() == SUBSCRIPT => (Kind::Index, std::slice::from_ref(callee)),
            Kind::Call if is_block(suffix.first()) => (Kind::Call, callee.kids()),
            _ => (Kind::Call, std::slice::from_ref(callee)),
        };
        testing::plain(Node::at(kind, "", [earlier, suffix.kids()].concat(), span))
    })
}

/// A condition of the build is compared as it is written, unless it is a constant.
fn directive(p: &mut Parts) -> Node {
    let keyword = match p.operator() {
        "#elseif" => "#elif",
        other => other,
    };
    let written = p.items.iter().skip(1).map(|it| it.source.trim()).collect::<String>();
    let condition = match written.as_str() {
        "" => return p.leaf(Kind::Attribute, keyword),
        "true" | "false" => p.leaf(Kind::Bool, &written),
        _ => p.leaf(Kind::Name, &written),
    };
    p.node(Kind::Attribute, keyword, vec![condition])
}

fn attributes(p: &mut Parts) -> Vec<Node> {
    let is_telling = |it: &Node| {
        it.is(Kind::Call) || matches!(it.text(), "private" | "fileprivate" | "static" | "override")
    };
    let all = [p.take_kids("modifiers"), p.take_all("attribute")].concat();
    all.into_iter().filter(is_telling).flat_map(testing::traits).collect()
}

/// A label that differs from the name is kept as a string among the attributes.
fn parameter(p: &mut Parts) -> Node {
    let (label, name) = (p.take("external_name"), p.take("name"));
    let label = label.is(Kind::Name).then(|| Node::leaf(Kind::Str, label.text()));
    p.node(Kind::Param, "", [name, Node::empty()].into_iter().chain(label).collect())
}

/// One declaration may bind several names.
fn property(p: &mut Parts) -> Node {
    let mut bindings: Vec<Vec<Node>> = Vec::new();
    for part in p.items.iter_mut() {
        match (part.field, part.kind, bindings.last_mut()) {
            ("name", _, _) => bindings.push(Vec::from_iter(part.node.take())),
            ("value" | "computed_value", _, Some(binding))
            | (_, "willset_didset_block", Some(binding)) => {
                binding.extend(part.node.take().map(|it| match it.kids() {
                    [only] if it.is(Kind::Block) && only.is(Kind::Return) => only.operand().clone(),
                    [only] if it.is(Kind::Block) => only.clone(),
                    // A getter with several statements is a function that is called on the spot.
                    _ if part.field == "computed_value" => Node::at(
                        Kind::Call,
                        "",
                        vec![crate::chains::lambda_of(it.clone())],
                        it.span(),
                    ),
                    _ => it,
                }))
            }
            _ => {}
        }
    }
    let declarations = bindings.into_iter().map(|kids| p.node(Kind::Assign, "let", kids));
    p.single(Kind::Block, declarations.collect())
}

fn cases(p: &mut Parts) -> Node {
    let mut cases: Vec<(Node, Vec<Node>)> = Vec::new();
    for part in p.items.iter_mut() {
        match (part.node.take(), cases.last_mut()) {
            (Some(name), _) if part.kind == "simple_identifier" => cases.push((name, Vec::new())),
            (Some(detail), Some((_, details))) => details.push(detail),
            _ => {}
        }
    }
    let case =
        |(name, details): (Node, Vec<Node>)| p.pair_of(&name, call_at(&name, name.text(), details));
    p.single(Kind::Block, cases.into_iter().map(case).collect())
}
