//! The PHP front end. A variable loses its `$`, so that a named argument matches its parameter.

use super::{doc_comments, mocks, pest, phpunit};
use crate::chains::{block_at, method_call};
use crate::literal::unindented;
use crate::parts::Parts;
use crate::{Kind, Node};

pub(super) fn lower(p: &mut Parts) -> Node {
    match p.kind {
        "name" | "relative_scope" | "primitive_type" | "namespace_name" => p.name(),
        kind if kind.ends_with("_modifier") => p.name(),
        "variable_name" => p.leaf(Kind::Name, p.source.trim_start_matches('$')),
        "integer" | "float" => p.number(),
        "boolean" => p.boolean(),
        "null" => p.leaf(Kind::Null, ""),
        "string_content" | "nowdoc_string" => p.leaf(Kind::Str, p.source),
        "escape_sequence" => p.fragment(),
        "string" | "encapsed_string" => p.string(),
        "heredoc_body" | "nowdoc_body"
            if p.items.iter().all(|it| it.node.as_ref().is_some_and(|it| it.is(Kind::Str))) =>
        {
            p.leaf(Kind::Str, p.source)
        }
        "heredoc_body" => p.string(),
        "heredoc" | "nowdoc" => unindented(&p.take("value")),
        "php_tag" | "declare_statement" | "empty_statement" => Node::empty(),
        "qualified_name"
        | "named_type"
        | "parenthesized_expression"
        | "cast_expression"
        | "finally_clause"
        | "else_clause"
        | "by_ref"
        | "error_suppression_expression" => p.last(),
        "namespace_definition" => p.take("body"),
        "expression_statement" => statement(p),
        "program"
        | "compound_statement"
        | "colon_block"
        | "declaration_list"
        | "enum_declaration_list" => {
            doc_comments::annotate(p);
            phpunit::expecting_errors(p.block())
        }
        "arguments"
        | "formal_parameters"
        | "base_clause"
        | "class_interface_clause"
        | "attribute_group"
        | "type_list"
        | "switch_block"
        | "match_block"
        | "match_condition_list"
        | "list_literal"
        | "pair" => p.all(Kind::List),
        "attribute_list" => {
            let attributes = p.take_kids("attribute_group");
            p.node(Kind::List, "", attributes)
        }
        "attribute" => match p.call("name", "parameters") {
            call if call.callee().is(Kind::Empty) => {
                call.with_kids([&[p.next()], call.arguments()].concat())
            }
            row if row.last_name() == "TestWith" => {
                p.call_of(row.callee().clone(), row.argument(0).kids().to_vec())
            }
            call => call,
        },
        "argument" if p.has(":") => p.pair(),
        "array_element_initializer" if p.has("=>") => p.pair(),
        "argument" | "array_element_initializer" => p.last(),
        "variadic_unpacking" => {
            let operand = p.last();
            p.node(Kind::Unary, "...", vec![operand])
        }
        "array_creation_expression" => {
            let items = p.rest();
            let has_keys = items.iter().any(|it| it.is(Kind::Pair));
            let keyed = |(position, item): (usize, Node)| match item.kind() {
                Kind::Pair | Kind::Unary => item,
                _ => Node::at(Kind::Pair, &position.to_string(), vec![item.clone()], item.span()),
            };
            match has_keys {
                true => p.node(Kind::Map, "", items.into_iter().enumerate().map(keyed).collect()),
                false => p.node(Kind::List, "", items),
            }
        }
        "member_access_expression" | "nullsafe_member_access_expression" => {
            p.member("object", "name")
        }
        "scoped_property_access_expression" => p.member("scope", "name"),
        "class_constant_access_expression" => match (p.next(), p.last()) {
            (class, name) if name.text() == "class" && !p.source.starts_with('$') => class,
            (class, name) => p.node(Kind::Member, name.text(), vec![class]),
        },
        "subscript_expression" => p.all(Kind::Index),
        "function_call_expression" => super::laravel::plain(p.call("function", "arguments")),
        "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
            let callee = p.member(if p.has("::") { "scope" } else { "object" }, "name");
            let arguments = p.take_kids("arguments");
            super::laravel::plain(p.call_of(callee, arguments))
        }
        "object_creation_expression" if p.has("anonymous_class") => p.last(),
        "object_creation_expression" => {
            let (arguments, class) = (p.take_kids("arguments"), p.next());
            p.call_of(class, arguments)
        }
        "anonymous_class" => {
            let base = [p.take_kids("base_clause"), p.take_kids("class_interface_clause")].concat();
            let arguments = [p.take_kids("arguments"), p.take_all("body")].concat();
            p.call_of(base.first().cloned().unwrap_or_else(|| Node::name("class")), arguments)
        }
        "binary_expression" if p.operator() == "." => {
            p.fields(Kind::Binary, "+", &["left", "right"])
        }
        "binary_expression" => p.binary(),
        "unary_op_expression" | "update_expression" => p.unary(),
        "conditional_expression" if p.source_of("body").is_empty() => {
            p.fields(Kind::Binary, "||", &["condition", "alternative"])
        }
        "conditional_expression" => p.fields(Kind::If, "", &["condition", "body", "alternative"]),
        "assignment_expression"
        | "augmented_assignment_expression"
        | "reference_assignment_expression" => {
            let assignment = p.assignment();
            match assignment.target().as_index().filter(|it| it.key.is(Kind::Empty)) {
                Some(end) => method_call(
                    end.object.clone(),
                    "push",
                    &[assignment.value().clone()],
                    p.span.clone(),
                ),
                None => assignment,
            }
        }
        "const_element" | "property_element" | "static_variable_declaration" => {
            let kids = vec![p.next(), p.next()];
            p.node(Kind::Assign, "let", kids)
        }
        "const_declaration" | "property_declaration" => {
            let elements = [p.take_all("const_element"), p.take_all("property_element")].concat();
            p.single(Kind::Block, elements)
        }
        "enum_case" => p.fields(Kind::Pair, p.source_of("name"), &["value"]),
        "else_if_clause" => p.fields(Kind::If, "", &["condition", "body"]),
        "if_statement" => {
            let mut branches = vec![(p.take("condition"), p.take("body"), p.span.clone())];
            let others = p.take_all("else_if_clause").into_iter();
            branches.extend(others.map(|it| (it.kid(0).clone(), it.kid(1).clone(), it.span())));
            let last = p.take_all("else_clause").pop();
            p.chain(branches, last)
        }
        "foreach_statement" => {
            let (items, pattern, body) = (p.next(), p.next(), p.last());
            p.node(Kind::Loop, if p.has("pair") { "keyed" } else { "" }, vec![pattern, items, body])
        }
        "for_statement" => {
            let (start, step, condition) =
                (p.take_all("initialize"), p.take_all("update"), p.take("condition"));
            let body = p.block();
            p.counted_loop(start, condition, step, body)
        }
        "while_statement" => p.fields(Kind::While, "", &["condition", "body"]),
        "do_statement" => {
            let (body, condition) = (p.take("body"), p.take("condition"));
            p.do_while(body, condition)
        }
        "try_statement" => {
            let body = p.take("body");
            p.attempt(body, "catch_clause", "finally_clause")
        }
        "catch_clause" => {
            let types = p.take_kids("type");
            let kids = vec![p.single(Kind::List, types), p.take("name"), p.take("body")];
            p.node(Kind::Catch, "", kids)
        }
        "switch_statement" | "match_expression" => {
            let (subject, arms) = (p.take("condition"), p.take("body"));
            p.switch(&subject, arms.kids())
        }
        "case_statement"
        | "default_statement"
        | "match_conditional_expression"
        | "match_default_expression" => {
            let patterns = [p.take_all("value"), p.take_kids("conditional_expressions")].concat();
            let mut body = p.rest();
            body.pop_if(|last| last.is(Kind::Jump));
            p.arm(patterns, Node::empty(), p.node(Kind::Block, "", body))
        }
        "return_statement" => p.all(Kind::Return),
        "throw_expression" => p.all(Kind::Throw),
        "break_statement" | "continue_statement" | "goto_statement" => {
            p.leaf(Kind::Jump, p.operator())
        }
        "exit_statement" | "echo_statement" | "unset_statement" | "print_intrinsic"
        | "clone_expression" => {
            let arguments = p.rest();
            p.call_of(Node::name(p.operator()), arguments)
        }
        "yield_expression" => {
            let value = p.last();
            p.node(Kind::Unary, "yield", vec![value.unnamed().clone()])
        }
        "simple_parameter" | "property_promotion_parameter" => {
            p.fields(Kind::Param, "", &["name", "default_value"])
        }
        "variadic_parameter" => p.fields(Kind::Unary, "...", &["name"]),
        "method_declaration" | "function_definition" | "anonymous_function" => {
            let attributes = attributes(p);
            let (name, body) = (p.take("name"), p.take("body"));
            p.function(name.text(), attributes, body)
        }
        "arrow_function" => {
            let value = p.take("body");
            let last = match plain(&value) {
                Some(statements) => statements,
                None => Node::at(Kind::Return, "", vec![value.clone()], value.span()),
            };
            p.function("", Vec::new(), block_at(&value, vec![last]))
        }
        "class_declaration"
        | "trait_declaration"
        | "interface_declaration"
        | "enum_declaration" => class(p),
        "use_declaration" => p.all(Kind::Choice),
        "namespace_use_declaration" | "namespace_use_group" => {
            p.take("namespace_name");
            p.block()
        }
        "namespace_use_clause" => {
            let (module, alias, name) =
                (p.source.split(" as ").next().unwrap_or_default(), p.take("alias"), p.next());
            p.import(
                module,
                if alias.is(Kind::Empty) { name.text() } else { alias.text() },
                name.text(),
            )
        }
        _ => p.other(),
    }
}

fn plain(chain: &Node) -> Option<Node> {
    pest::statement(chain).or_else(|| mocks::expectation(chain))
}

fn statement(p: &mut Parts) -> Node {
    let expression = p.next();
    plain(&expression).unwrap_or(expression)
}

fn attributes(p: &mut Parts) -> Vec<Node> {
    let modifiers =
        ["visibility_modifier", "abstract_modifier", "static_modifier"].map(|it| p.take_all(it));
    let telling = modifiers.concat().into_iter().filter(|it| it.text() != "public");
    p.take_kids("attributes").into_iter().chain(telling).collect()
}

/// The traits that a class uses count among its bases.
fn class(p: &mut Parts) -> Node {
    let mut attributes = attributes(p);
    attributes.extend(p.has("trait").then(|| Node::name("trait")));
    let body = p.take("body");
    let (traits, members): (Vec<Node>, Vec<Node>) =
        body.kids().iter().cloned().partition(|it| it.is(Kind::Choice));
    let traits =
        traits.iter().flat_map(Node::kids).filter(|it| it.is(Kind::Name)).cloned().collect();
    let bases =
        [p.take_kids("base_clause"), traits, p.take_kids("class_interface_clause")].concat();
    let kids = vec![Node::list(attributes), Node::list(bases), body.with_kids(members)];
    p.node(Kind::Class, p.source_of("name"), kids)
}
