//! The value of an expression, and the binding of values to names.

use std::sync::Arc;

use super::{Binding, MAX_CALL_DEPTH, MAX_STEPS, Run};
use crate::inventory::fold::{self, MAX_TABLE, error_of};
use crate::inventory::library::Query;
use crate::inventory::model::{Amount, Mock};
use crate::inventory::scope::Definition;
use crate::inventory::vocabulary::Word;
use crate::syntax::{Kind, Node};

const MAX_TERM: usize = 1_500;

/// Values share their parts, so a short test could build a huge one. This digests the largest parts.
pub fn bounded(term: Node) -> Node {
    let takes_table = term.is(Kind::Call) && term.arguments().iter().any(is_table);
    let limit = if is_table(&term) || takes_table { MAX_TABLE } else { MAX_TERM };
    if term.size() <= limit {
        return term;
    }
    let share = limit / 2 / term.kids().len();
    let digest =
        |kid: &Node| Node::leaf(Kind::Other, &format!("{}{:x}", kid.last_name(), kid.id()));
    term.with_kids(
        term.kids()
            .iter()
            .map(|kid| if kid.size() > share.max(1) { digest(kid) } else { kid.clone() })
            .collect(),
    )
}

fn is_table(term: &Node) -> bool {
    matches!(term.kind(), Kind::List | Kind::Map | Kind::Pair)
}

impl Run<'_> {
    pub(super) fn value(&mut self, node: &Node) -> Node {
        // A digest of a written table would hide its rows.
        let is_too_long = node.is(Kind::List) && node.size() > MAX_TABLE - MAX_TERM;
        self.steps += if is_too_long { MAX_STEPS } else { 1 };
        if self.steps > MAX_STEPS || node.is_scalar() {
            return node.clone();
        }
        bounded(match node.kind() {
            Kind::Name | Kind::Member | Kind::Call => self.chain(node),
            Kind::Index => fold::index(self.value(node.kid(0)), self.value(node.kid(1))),
            Kind::Await => self.value(node.kid(0)),
            Kind::Binary if node.text() == "as" => self.value(node.kid(0)),
            Kind::Unary if matches!(node.text(), "&" | "*" | "?") => self.value(node.kid(0)),
            Kind::Unary if node.text() == "yield" => self.yielded(node),
            Kind::Binary if matches!(node.text(), "matches" | "instanceof") => {
                self.destructured(node)
            }
            Kind::Binary if matches!(node.text(), "&&" | "||") => self.short_circuit(node),
            Kind::Pair => self.entry(node),
            Kind::Lambda => self.callback(&self.closure(node), &[]),
            Kind::Function => self.local_function(node),
            Kind::Class => {
                self.bind(node.text(), Node::call("mock", vec![Node::name(node.text())]));
                Node::empty()
            }
            Kind::Import | Kind::Attribute => Node::empty(),
            Kind::Assign => self.assign(node),
            Kind::Block => self.block(node),
            Kind::If => self.branch(node),
            Kind::Loop => match self.each(node, |run| run.value(node.kid(2))) {
                item if node.text() == "collect" && !item.is(Kind::List) => {
                    Node::call(fold::COLLECTED, vec![item])
                }
                items => items,
            },
            Kind::While => self.repeat(node),
            Kind::Try => self.attempt(node),
            Kind::With => self.with(node),
            Kind::Return | Kind::Jump | Kind::Throw => self.leave(node),
            _ => {
                let kids = self.values(node.kids());
                if node.is(Kind::List) && !Arc::ptr_eq(&self.scope.source, &self.test.spot.source) {
                    self.homes
                        .extend(kids.iter().map(|kid| (kid.clone(), self.scope.source.clone())));
                }
                fold::simplify(self.with_field_names(node.with_kids(kids)))
            }
        })
    }

    /// Go's `row{1, 2}` lists a struct's fields in order.
    fn with_field_names(&self, literal: Node) -> Node {
        let is_typed = literal.is(Kind::List) && !literal.text().is_empty();
        let found = is_typed
            .then(|| self.library.find(&self.scope, Query::value(literal.text())))
            .flatten();
        let Some(class) = found.filter(|it| it.node.kid(2).is(Kind::Block)) else { return literal };
        let fields = class
            .node
            .kid(2)
            .kids()
            .iter()
            .zip(literal.kids())
            .map(|(field, value)| field.with_kids(vec![value.clone()]));
        Node::at(Kind::Map, literal.text(), fields.collect(), literal.span())
    }

    pub(super) fn values(&mut self, nodes: &[Node]) -> Vec<Node> {
        fold::spread(nodes.iter().map(|node| self.value(node)).collect())
    }

    fn entry(&mut self, pair: &Node) -> Node {
        let value = self.value(pair.kid(0));
        self.note_budget(pair.text(), &value, pair);
        pair.with_kids(vec![value])
    }

    pub(super) fn note_budget(&mut self, name: &str, value: &Node, at: &Node) {
        if let Some(value) = value.as_number().filter(|_| self.vocabulary.names(Word::Budget, name))
        {
            self.test.budgets.push(Amount { name: name.to_owned(), value, spot: self.spot(at) });
        }
    }

    /// Takes a time limit out of a call's arguments, so that changing it is not a change of input.
    pub(super) fn without_waits(
        &mut self,
        callee: &str,
        arguments: Vec<Node>,
        at: &Node,
    ) -> Vec<Node> {
        let is_wait = self.vocabulary.occurs_in(Word::Waiting, callee)
            || self.vocabulary.occurs_in(Word::Polling, callee);
        let mut kept = Vec::new();
        for argument in arguments {
            let is_named = argument.is(Kind::Pair)
                && self.vocabulary.occurs_in(Word::Waiting, argument.text());
            match fold::range(&argument).filter(|_| is_wait || is_named) {
                Some((_, value)) => self.test.waits.push(Amount {
                    name: callee.to_owned(),
                    value,
                    spot: self.spot(at),
                }),
                None => kept.push(argument),
            }
        }
        kept
    }

    pub(super) fn closure(&self, function: &Node) -> Definition {
        Definition { node: function.clone(), scope: self.scope.clone() }
    }

    /// A decorator hands the function to other code, which may call it.
    fn local_function(&mut self, function: &Node) -> Node {
        let closure = self.closure(function);
        let is_handed_over =
            function.kid(0).kids().iter().any(|attribute| attribute.text() != "async");
        if is_handed_over {
            self.callback(&closure, &[]);
        }
        let name = function.text().to_owned();
        self.bindings.push(Binding { value: Node::name(&name), name, closure: Some(closure) });
        Node::empty()
    }

    /// The value of a name that is not being called.
    pub(super) fn named(&mut self, name: &Node) -> Node {
        self.unfilled.remove(name.text());
        if let Some(binding) = self.bound(name.text()).cloned() {
            return binding.closure.map_or(binding.value, |closure| self.callback(&closure, &[]));
        }
        // In RSpec, the innermost `let` wins even for code in an outer group.
        let overriding = self
            .vocabulary
            .bare_calls
            .then(|| self.home.outwards().find_map(|scope| scope.pick(name.text(), None)))
            .flatten();
        let found =
            overriding.or_else(|| self.library.find(&self.scope, Query::value(name.text())));
        found
            .and_then(|definition| self.defined(&definition))
            .unwrap_or_else(|| Node::name(name.text()))
    }

    /// The value of a constant, or of a method that is used like one.
    pub(super) fn defined(&mut self, definition: &Definition) -> Option<Node> {
        let node = &definition.node;
        if node.is(Kind::Function) && self.vocabulary.bare_calls {
            let value = self.expand(definition, Vec::new())?;
            self.bind(node.text(), value.clone());
            return Some(value);
        }
        let is_constant =
            node.is(Kind::Assign) && !matches!(node.kid(1).kind(), Kind::Empty | Kind::Lambda);
        if !is_constant || self.calls.contains(node) || self.calls.len() > 2 * MAX_CALL_DEPTH {
            return None;
        }
        self.calls.push(node.clone());
        let hidden = std::mem::take(&mut self.bindings);
        let value = self.in_scope(&definition.scope, |run| run.quietly(node.kid(1)));
        self.bindings = hidden;
        self.calls.pop();
        let name = node.kid(0).text();
        let edits = definition.scope.loose.iter().filter(|it| {
            it.receiver().text() == name
                || it.text().starts_with("delete") && it.names().any(|used| used == name)
        });
        let value = edits.fold(value, |value, edit| {
            mutated(&value, if edit.is(Kind::Call) { edit.last_name() } else { "remove" }, &[])
                .unwrap_or(value)
        });
        Some(self.settled(name, value))
    }

    /// An empty container or a counter is only a starting point, so the name stands for itself.
    fn settled(&self, name: &str, value: Node) -> Node {
        let is_unfilled = matches!(value.kind(), Kind::List | Kind::Map)
            && value.kids().is_empty()
            && !name.starts_with(char::is_uppercase);
        if value.is(Kind::Empty) || is_unfilled || value.is_scalar() && self.volatile.contains(name)
        {
            return Node::name(name);
        }
        value
    }

    /// Finds the names that a loop, a callback or a pointer changes.
    pub(super) fn note_volatile(&mut self, node: &Node, is_deferred: bool) {
        let is_changed = match node.kind() {
            Kind::Assign => node.text() != "let" && (is_deferred || node.text() != "="),
            Kind::Unary => node.text() == "&",
            _ => false,
        };
        if is_changed && node.kid(0).is(Kind::Name) {
            self.volatile.insert(node.kid(0).text().to_owned());
        }
        let defers =
            matches!(node.kind(), Kind::Lambda | Kind::Function | Kind::Class | Kind::While);
        node.kids().iter().for_each(|kid| self.note_volatile(kid, is_deferred || defers));
    }

    fn assign(&mut self, node: &Node) -> Node {
        let (target, source) = (node.kid(0), node.kid(1));
        if source.is(Kind::Lambda)
            && target.is(Kind::Name)
            && (node.text() == "let" || !self.context.callback)
        {
            let closure = Some(self.closure(source));
            self.bindings.push(Binding {
                name: target.text().to_owned(),
                value: target.clone(),
                closure,
            });
            return Node::empty();
        }
        if target.text() == "_" {
            self.discarded = source.clone();
        }
        let mut value = self.value(source);
        if source.is(Kind::Lambda)
            || value.last_name().contains("Mock")
            || value.last_name() == "fn"
        {
            self.test.mocks.push(Mock { name: target.text().to_owned(), spot: self.spot(node) });
        }
        if !matches!(node.text(), "let" | "=") {
            value = bounded(Node::binary(
                node.text().trim_end_matches('='),
                self.quietly(target),
                value,
            ));
        }
        if self.vocabulary.error_values
            && target.is(Kind::List)
            && let Some(found) = self.lookup_succeeds(source)
        {
            value = Node::list(vec![value, found]);
        }
        self.destructure(target, &value);
        value
    }

    /// The second result of Go's `value, ok := …`.
    fn lookup_succeeds(&mut self, source: &Node) -> Option<Node> {
        let name = match (source.kind(), source.text()) {
            (Kind::Index, _) => "contains",
            (Kind::Binary, "as") => "type",
            _ => return None,
        };
        Some(Node::call(name, vec![self.quietly(source.kid(0)), self.quietly(source.kid(1))]))
    }

    /// Binds the names in a pattern to the parts of a value.
    pub(super) fn destructure(&mut self, pattern: &Node, value: &Node) {
        match pattern.kind() {
            Kind::Name
                if self.vocabulary.error_values
                    && is_error_name(pattern.text())
                    && !value.is_scalar() =>
            {
                let value = self.settled(pattern.text(), value.clone());
                self.bind(
                    pattern.text(),
                    if value.is(Kind::Call) { error_of(value) } else { value },
                );
            }
            Kind::Name => {
                if value.is(Kind::List) && value.kids().is_empty() {
                    self.unfilled.insert(pattern.text().to_owned());
                }
                self.bind(pattern.text(), self.settled(pattern.text(), value.clone()));
            }
            Kind::List => {
                let ends_in_error = self.vocabulary.error_values
                    && pattern.kids().len() == 2
                    && (is_error_name(pattern.kid(1).text()) || pattern.kid(1).text() == "_");
                for (position, part) in pattern.kids().iter().enumerate() {
                    let is_whole = !value.is(Kind::List)
                        && (ends_in_error
                            || self.vocabulary.error_values && is_error_name(part.text()));
                    let item = if is_whole {
                        value.clone()
                    } else {
                        fold::index(value.clone(), Node::number(position as f64))
                    };
                    self.destructure(part, &item);
                }
            }
            Kind::Map => pattern.kids().iter().for_each(|pair| {
                let field = if pair.is(Kind::Pair) {
                    fold::member(value.clone(), pair.text())
                } else {
                    value.clone()
                };
                let is_left_out = value.is(Kind::Map)
                    && value.entry(pair.text()).is_none()
                    && pair.kid(0).is(Kind::Assign);
                let field = if is_left_out { self.quietly(pair.kid(0).kid(1)) } else { field };
                self.destructure(pair.kid(0), &field);
            }),
            Kind::Assign | Kind::Unary => self.destructure(pattern.kid(0), value),
            Kind::Member | Kind::Index => self.overwrite(pattern, value),
            _ => {}
        }
    }

    /// A field that the test sets is no longer only what the subject made it.
    fn overwrite(&mut self, target: &Node, value: &Node) {
        if target.is(Kind::Member) && self.vocabulary.names(Word::Own, target.kid(0).text()) {
            return self.bind(
                &format!("self.{}", target.text()),
                self.settled(target.text(), value.clone()),
            );
        }
        let literal = self
            .bound(target.kid(0).text())
            .map(|it| it.value.clone())
            .filter(|it| it.is(Kind::Map) && it.text() == fold::ROW);
        if let Some(row) = literal.filter(|_| target.is(Kind::Member)) {
            let entry = Node::new(Kind::Pair, target.text(), vec![value.clone()]);
            return self.bind(
                target.kid(0).text(),
                fold::simplify(row.with_kids([row.kids(), &[entry]].concat())),
            );
        }
        let field = self.quietly(target);
        self.act(Node::new(Kind::Assign, "=", vec![field.clone(), value.clone()]), target);
        if !self.context.callback {
            self.overwritten.insert(field, self.test.actions.len());
        }
    }

    /// A pattern test, as the conditions that it makes. It binds the pattern's names.
    fn destructured(&mut self, test: &Node) -> Node {
        let subject = self.value(test.kid(0));
        if test.text() == "instanceof" {
            self.destructure(test.kid(2), &subject);
            return Node::binary("instanceof", subject, self.quietly(test.kid(1)));
        }
        self.pattern_condition(&subject, test.kid(1))
    }

    fn pattern_condition(&mut self, subject: &Node, pattern: &Node) -> Node {
        let binds = self.scope.source.language == crate::syntax::Language::Rust;
        let is_typed = || {
            Node::binary(
                "instanceof",
                subject.clone(),
                Node::name(if pattern.is(Kind::Map) {
                    pattern.text()
                } else {
                    pattern.last_name()
                }),
            )
        };
        let (head, parts): (Node, Vec<(Node, &Node)>) = match (pattern.kind(), pattern.last_name())
        {
            (Kind::Name, name) if binds && !name.starts_with(char::is_uppercase) => {
                self.bind(name, subject.clone());
                return Node::boolean(true);
            }
            (Kind::Binary, _) if matches!(pattern.text(), "|" | "||") => {
                let [left, right] =
                    [0, 1].map(|side| self.pattern_condition(subject, pattern.kid(side)));
                return Node::binary("||", left, right);
            }
            (Kind::Call, "Some") => (
                Node::binary("!=", subject.clone(), Node::leaf(Kind::Null, "")),
                vec![(subject.clone(), pattern.kid(1))],
            ),
            (Kind::Call, "Ok") => (
                Node::negation(Node::call("raises", vec![subject.clone()])),
                vec![(subject.clone(), pattern.kid(1))],
            ),
            (Kind::Call, "Err") => (
                Node::call("raises", vec![subject.clone()]),
                vec![(error_of(subject.clone()), pattern.kid(1))],
            ),
            (Kind::Call, _) if binds => {
                let item =
                    |(at, part)| (fold::index(subject.clone(), Node::number(at as f64)), part);
                (is_typed(), pattern.arguments().iter().enumerate().map(item).collect())
            }
            (Kind::Map, _) if binds => (
                is_typed(),
                pattern
                    .kids()
                    .iter()
                    .map(|pair| (fold::member(subject.clone(), pair.text()), pair.kid(0)))
                    .collect(),
            ),
            (Kind::Empty | Kind::Other, _) if binds => return Node::boolean(true),
            _ => return Node::binary("==", subject.clone(), self.quietly(pattern)),
        };
        parts.iter().fold(head, |all, (part, pattern)| {
            Node::binary("&&", all, self.pattern_condition(part, pattern))
        })
    }
}

fn is_error_name(name: &str) -> bool {
    name.starts_with("err") && !name.ends_with('s') || name.ends_with("Err")
}

/// What a literal list is after one of its methods has run. Nothing where that is unknown.
pub fn mutated(list: &Node, method: &str, arguments: &[Node]) -> Option<Node> {
    match method.to_lowercase().as_str() {
        "append" | "push" | "add" if list.is(Kind::List) => {
            Some(Node::list([list.kids(), arguments].concat()))
        }
        "pop" | "remove" | "clear" | "shift" | "splice" | "truncate" => {
            Some(Node::call("slice", vec![list.clone()]))
        }
        _ => None,
    }
}
