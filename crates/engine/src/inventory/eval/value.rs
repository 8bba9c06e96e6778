//! The value of an expression.

use std::sync::Arc;

use foldhash::HashMap;

use super::enclosure::{Passage, described, is_future};
use super::names::Binding;
use super::probe::PROBE;
use super::{MAX_CALL_DEPTH, MAX_STEPS, Run};
use crate::inventory::fold;
use crate::inventory::fold::MAX_TABLE;
use crate::inventory::library::Query;
use crate::inventory::model::Amount;
use crate::inventory::scope::Definition;
use crate::inventory::sources::Source;
use crate::inventory::vocabulary::Word;
use unweaken_lang::idioms::IMPLICIT_RECEIVER;
use unweaken_lang::view::Unary;
use unweaken_lang::{Kind, Node, View};

const MAX_TERM: usize = 1_500;

/// What the walk knows of values besides their terms.
#[derive(Default)]
pub struct Values {
    /// The file of each list item that is not in the test's own.
    pub homes: HashMap<Node, Arc<Source>>,
    /// The classes that the test declares inside itself.
    pub classes: HashMap<String, Definition>,
    /// The values of constants, by their file and position.
    constants: HashMap<(usize, usize), Node>,
    /// The functions that values stand for. Equal terms can be different functions, so the position counts.
    functions: HashMap<(Node, usize), Definition>,
    /// What a function that a helper returned could see there.
    captures: HashMap<(Node, usize), Vec<Binding>>,
}

fn placed(node: &Node) -> (Node, usize) {
    (node.clone(), node.span().start)
}

impl Values {
    pub fn remember_function(&mut self, value: &Node, function: &Definition) {
        self.functions.insert(placed(value), function.clone());
    }

    pub fn function(&self, value: &Node) -> Option<Definition> {
        let is_function = matches!(value.kind(), Kind::Lambda | Kind::Other);
        is_function.then(|| self.functions.get(&placed(value)))?.cloned()
    }

    /// Keeps the names of a call that is ending for the functions that it returns.
    pub fn capture(&mut self, returned: &Node, visible: impl Fn() -> Vec<Binding>) {
        for option in fold::alternatives(returned) {
            if let Some(function) = self.function(option) {
                self.capture_in(&function.node, visible());
            }
        }
    }

    pub fn capture_in(&mut self, function: &Node, visible: Vec<Binding>) {
        self.captures.insert(placed(function), visible);
    }

    pub fn captured_by(&self, function: &Node) -> &[Binding] {
        self.captures.get(&placed(function)).map_or(&[], Vec::as_slice)
    }
}

/// Values share their parts, so a short test could build a huge one. This digests the largest parts.
pub fn bounded(term: Node) -> Node {
    // Only a table makes a part larger than a term.
    let holds_table = |kid: &Node| is_table(kid) || kid.size() > MAX_TERM;
    let takes_table =
        matches!(term.kind(), Kind::Call | Kind::Member) && term.kids().iter().any(holds_table);
    let limit = if is_table(&term) || takes_table { MAX_TABLE } else { MAX_TERM };
    if term.size() <= limit {
        return term;
    }
    let share = (limit / 2 / term.kids().len()).max(1);
    let digest =
        |kid: &Node| Node::leaf(Kind::Other, &format!("{}{:x}", kid.last_name(), kid.id()));
    let kids =
        term.kids().iter().map(|kid| if kid.size() > share { digest(kid) } else { kid.clone() });
    term.with_kids(kids.collect())
}

fn is_table(term: &Node) -> bool {
    matches!(term.kind(), Kind::List | Kind::Map | Kind::Pair)
}

impl Run<'_> {
    pub(super) fn value(&mut self, node: &Node) -> Node {
        // A digest of a written table would hide its rows.
        let is_too_long = is_table(node) && node.size() > MAX_TABLE - MAX_TERM;
        self.steps += if is_too_long { MAX_STEPS } else { 1 };
        if self.steps > MAX_STEPS || node.is_scalar() {
            return node.clone();
        }
        bounded(match node.view() {
            View::Member(_) | View::Call(_) => self.chain(node),
            View::Index(index) => fold::index(self.value(index.object), self.value(index.key)),
            View::Await(it) => self.awaited(it.operand),
            View::Unary(unary) => self.unary(node, unary),
            View::Binary(binary) => match binary.operator {
                "as" => self.value(binary.left),
                "matches" | "instanceof" => self.destructured(node, binary),
                "&&" | "||" | "??" => self.short_circuit(node, binary),
                _ => self.composite(node),
            },
            View::Pair(pair) => {
                let value = self.value(pair.value);
                self.note_budget(pair.key, &value, node);
                let key = Some(pair.computed_key)
                    .filter(|it| !it.is(Kind::Empty))
                    .map(|it| self.quietly(it));
                let key = key.as_ref().filter(|it| it.is_scalar()).map_or(pair.key, Node::text);
                Node::at(Kind::Pair, key, vec![value], node.span())
            }
            View::Function(_) if node.is(Kind::Lambda) => self.stored(&self.closure(node)),
            View::Function(_) => self.local_function(node),
            View::Class(class) => {
                self.known.classes.insert(class.name.to_owned(), self.closure(node));
                self.names.bind(class.name, Node::call("mock", vec![Node::name(class.name)]));
                Node::empty()
            }
            View::Import(_) | View::Attribute(_) => Node::empty(),
            View::Assign(assign) => self.assign(node, assign),
            View::If(branch) => self.branch(node, branch),
            View::Loop(repeat) => match self.each(repeat, |run| run.value(repeat.body)) {
                item if repeat.style == "collect" && !item.is(Kind::List) => {
                    Node::call(fold::COLLECTED, vec![item])
                }
                items => items,
            },
            View::While(repeat) => self.repeat(repeat),
            View::Try(attempt) => self.attempt(attempt),
            View::With(with) => self.with(with),
            View::Return(_) => self.leave(node),
            View::Throw(_) => self.throw(node),
            View::Param(_) | View::Catch(_) | View::Plain => match node.kind() {
                Kind::Name => self.chain(node),
                Kind::Block => self.block(node),
                Kind::Jump => self.jump(node),
                Kind::Other if node.text() == PROBE => {
                    self.record_probe();
                    Node::empty()
                }
                Kind::Other => self.opaque_syntax(node),
                _ => self.composite(node),
            },
        })
    }

    fn unary(&mut self, node: &Node, unary: Unary) -> Node {
        match unary.operator {
            "&" | "*" | "?" => self.value(unary.operand),
            "yield" => self.yielded(unary.operand),
            "void" => {
                self.unread = unary.operand.clone();
                self.composite(node)
            }
            // An async block or a generator expression does nothing until something drives it.
            "async" | "lazy" => {
                let is_dropped =
                    self.unread == *node || self.discarded == *node && !self.context.callback;
                let mark = self.mark();
                let value = self.value(unary.operand);
                self.enclose(
                    mark,
                    Passage::open_if(!is_dropped),
                    &described("a block that is not run"),
                    node,
                );
                value
            }
            operator if self.language.is_macro_name(operator) => self.opaque_syntax(node),
            _ => self.composite(node),
        }
    }

    fn awaited(&mut self, operand: &Node) -> Node {
        match self.closure_of(operand).filter(|it| is_future(&it.node)) {
            Some(future) => self.expand(&future, Vec::new()).unwrap_or_else(Node::empty),
            None => self.value(operand),
        }
    }

    /// A node that is only made of its children's values.
    pub(super) fn composite(&mut self, node: &Node) -> Node {
        let kids = self.values(node.kids());
        if node.is(Kind::List) && !Arc::ptr_eq(&self.scope.source, &self.test.spot.source) {
            self.known
                .homes
                .extend(kids.iter().map(|kid| (kid.clone(), self.scope.source.clone())));
        }
        fold::simplify(self.with_field_names(node.with_kids(kids)))
    }

    /// Go's `row{1, 2}` lists a struct's fields in order.
    fn with_field_names(&self, literal: Node) -> Node {
        let is_typed = literal.is(Kind::List) && !literal.text().is_empty();
        let found = is_typed
            .then(|| self.library.find(&self.scope, Query::value(literal.text())))
            .flatten();
        let Some(class) = found.filter(|it| it.node.body().is(Kind::Block)) else { return literal };
        let fields = class.node.body().kids().iter().zip(literal.kids());
        let fields = fields.map(|(field, value)| field.with_kids(vec![value.clone()]));
        Node::at(Kind::Map, literal.text(), fields.collect(), literal.span())
    }

    pub(super) fn values(&mut self, nodes: &[Node]) -> Vec<Node> {
        fold::spread(nodes.iter().map(|node| self.value(node)).collect())
    }

    pub(super) fn note_budget(&mut self, name: &str, value: &Node, at: &Node) {
        if let Some(value) = value.as_number().filter(|_| self.is(Word::Budget, name)) {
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

    /// A decorator hands the function to other code, which may call it.
    fn local_function(&mut self, function: &Node) -> Node {
        let closure = self.closure(function);
        if function.attributes().iter().any(|it| !matches!(it.text(), "async" | "generator")) {
            self.stored(&closure);
        }
        self.names.bind_closure(function.text(), Node::name(function.text()), closure);
        Node::empty()
    }

    /// The value of a name that is not being called.
    pub(super) fn named(&mut self, name: &Node) -> Node {
        self.names.unfilled.remove(name.text());
        if let Some(binding) = self.names.get(name.text()).cloned() {
            return binding.closure.map_or(binding.value, |closure| self.stored(&closure));
        }
        // The innermost `let` wins, even for code in an outer group.
        let has_lets = !self.vocabulary.words(Word::Lazy).is_empty();
        let overriding = has_lets
            .then(|| self.home.outwards().find_map(|scope| scope.pick(name.text(), None)))
            .flatten();
        let found =
            overriding.or_else(|| self.library.find(&self.scope, Query::value(name.text())));
        let receiver = self.names.get(IMPLICIT_RECEIVER).filter(|it| !it.value.is(Kind::Null));
        if let Some(receiver) =
            receiver.filter(|_| found.is_none() && !self.language.is_constant_name(name.text()))
        {
            let receiver = receiver.value.clone();
            return self.property(receiver, name.text());
        }
        let value = found.and_then(|definition| self.defined(&definition));
        value.unwrap_or_else(|| Node::name(&self.library.original_name(&self.scope, name.text())))
    }

    /// The value of a constant, or of a method that is used like one.
    pub(super) fn defined(&mut self, definition: &Definition) -> Option<Node> {
        let node = &definition.node;
        if node.is(Kind::Function) && self.language.calls_without_parentheses() {
            let value = self.expand(definition, Vec::new())?;
            self.names.bind(node.text(), value.clone());
            return Some(value);
        }
        let constant =
            node.as_assign().filter(|it| !matches!(it.value.kind(), Kind::Empty | Kind::Lambda))?;
        if self.calls.contains(node) || self.calls.len() > 2 * MAX_CALL_DEPTH {
            return None;
        }
        let key = (Arc::as_ptr(&definition.scope.source).addr(), node.span().start);
        let value = self.known.constants.get(&key).cloned().unwrap_or_else(|| {
            self.calls.push(node.clone());
            let hidden = self.names.unwind(0);
            let value = self.in_scope(&definition.scope, |run| run.quietly(constant.value));
            self.names.unwind(0);
            self.names.restore(hidden);
            self.calls.pop();
            self.known.constants.insert(key, value.clone());
            value
        });
        let name = constant.target.text();
        // A field that other methods set has only a starting value here.
        let sets_it = |it: &Node| {
            it.text() != "let" && it.target().text() == name && it.span() != node.span()
        };
        if self.language.is_typed()
            && value.is_scalar()
            && !self.language.is_constant_name(name)
            && definition.scope.source.syntax.root.walk().any(sets_it)
        {
            return None;
        }
        let edits = definition.scope.loose.iter().filter(|it| {
            it.receiver().text() == name
                || it.text().starts_with("delete") && it.names().any(|used| used == name)
        });
        let value = edits.fold(value, |value, edit| {
            let method = if edit.is(Kind::Call) { edit.last_name() } else { "remove" };
            self.mutated(&value, method, &[]).unwrap_or(value)
        });
        Some(self.settled(name, value))
    }

    /// What a literal list is after one of its methods has run. Nothing where that is unknown.
    pub(super) fn mutated(&self, list: &Node, method: &str, arguments: &[Node]) -> Option<Node> {
        if self.is(Word::Append, method) && list.is(Kind::List) {
            return Some(Node::list([list.kids(), arguments].concat()));
        }
        self.is(Word::Remove, method).then(|| Node::call("slice", vec![list.clone()]))
    }
}
