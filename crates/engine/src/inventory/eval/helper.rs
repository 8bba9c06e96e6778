//! The test's own helpers, fixtures and callbacks, expanded where they are used.

use super::chain::Step;
use super::enclosure::{FUTURE, Passage, described};
use super::names::{Binding, is_own_field};
use super::path::Extent;
use super::probe::is_generator;
use super::record::Mark;
use super::{MAX_CALL_DEPTH, MAX_NESTED_CALLS, Run};
use crate::inventory::library::{Query, is_extension};
use crate::inventory::model::{Net, Rescue, Spot};
use crate::inventory::scope::{Definition, has_marker};
use crate::inventory::vocabulary::{Marker, Word};
use unweaken_lang::{Kind, Node};

/// A value, or a function that is expanded where the callee uses it.
#[derive(Clone)]
pub struct Argument {
    value: Node,
    closure: Option<Definition>,
}

impl From<Node> for Argument {
    fn from(value: Node) -> Self {
        Self { value, closure: None }
    }
}

impl Argument {
    pub fn closure(closure: Definition) -> Self {
        Self { value: Node::name("callback"), closure: Some(closure) }
    }

    /// This argument under the name, if any, that `written` is passed by.
    pub fn named_as(self, written: &Node) -> Self {
        match written.kind() {
            Kind::Pair => Self { value: written.with_kids(vec![self.value]), ..self },
            _ => self,
        }
    }
}

impl Run<'_> {
    pub(super) fn closure(&self, function: &Node) -> Definition {
        Definition { node: function.clone(), scope: self.scope.clone() }
    }

    /// The code that an expression holds back until something calls or awaits it.
    pub(super) fn closure_of(&self, node: &Node) -> Option<Definition> {
        match node.kind() {
            Kind::Lambda => Some(self.closure(node)),
            Kind::Name => self.names.get(node.text())?.closure.clone(),
            Kind::Unary if node.text() == "async" => {
                let kids = vec![
                    Node::list(vec![Node::name(FUTURE)]),
                    Node::empty(),
                    node.operand().clone(),
                ];
                Some(self.closure(&Node::at(Kind::Lambda, "", kids, node.span())))
            }
            _ => None,
        }
    }

    /// Walks a function that is handed to other code, as if that called it once.
    pub(super) fn callback(&mut self, closure: &Definition, arguments: &[Argument]) -> Node {
        let value = self.with_context(
            |context| (context.callback, context.expecting) = (true, None),
            |run| run.expand(closure, arguments.to_vec()),
        );
        Node::at(Kind::Lambda, "", vec![value.unwrap_or_else(Node::empty)], closure.node.span())
    }

    pub(super) fn call_helper(&mut self, helper: &Definition, step: &Step, receiver: Node) -> Node {
        let polls =
            self.vocabulary.occurs_in(Word::Polling, step.name) && self.really_polls(helper);
        if let Some(block) = self.polled_block(step).filter(|_| polls) {
            return self.polled(step, block);
        }
        if helper.node.is(Kind::Lambda) {
            self.test.helpers.push(step.name.to_owned());
        }
        if !self.context.quiet {
            self.provisional.note_called(helper);
        }
        let is_statement = step.later.is_empty() && self.discarded == *step.node;
        let is_for_effect =
            is_statement || self.discarded.is(Kind::Await) && self.discarded.operand() == step.node;
        let mut arguments: Vec<Argument> =
            step.arguments().iter().map(|it| self.argument(it)).collect();
        if polls {
            self.without_waits(
                step.name,
                arguments.iter().map(|it| it.value.clone()).collect(),
                step.node,
            );
        }
        let parameters = helper.node.parameters();
        if parameters.first().is_some_and(|first| self.is(Word::Own, first.pattern().text()))
            || is_extension(&helper.node) && arguments.len() < parameters.len()
        {
            arguments.insert(0, receiver.clone().into());
        }
        if let Some(name) = self.language.receiver_name(&helper.node) {
            self.names.bind(name, receiver);
        }
        let checks = polls
            || self.vocabulary.occurs_in(Word::Checking, step.name)
            || self.library.horizon.assertions.iter().any(|it| it == step.name)
            || helper.node.is(Kind::Lambda);
        let follows = |it: &Step| {
            [Word::Then, Word::Catch, Word::Join].iter().any(|word| self.is(*word, it.name))
        };
        let is_dropped = step.is_dropped && !step.later.iter().any(follows);
        let net = (is_dropped && helper.node.is_async())
            .then(|| Net { rescue: Rescue::Unawaited, spot: self.spot(step.node) });
        let values: Vec<Node> = arguments.iter().map(|it| it.value.clone()).collect();
        // What the test writes in a closure is what it is for, though a helper calls it.
        let is_own = helper.node.is(Kind::Lambda)
            && !self.test.is_helper
            && helper.scope.source.path == self.test.spot.path()
            && self.test.spot.span.contains(&helper.node.span().start);
        let mark = self.mark();
        let expanded = self.with_context(
            |context| {
                if is_own {
                    (context.incidental, context.procedure) = (false, false);
                }
                context.incidental |= !checks && !is_for_effect;
                context.procedure |= !checks;
                context.polling |= polls;
            },
            |run| run.with_net(net, |run| run.expand(helper, arguments)),
        );
        self.in_scope(&helper.scope, |run| run.decorate(mark, helper.node.attributes()));
        if !self.context.quiet && self.path.is_live() {
            let arguments = step.arguments().iter().map(Node::unnamed);
            arguments.filter(|it| it.is(Kind::Lambda)).for_each(|it| self.walk_if_unseen(mark, it));
        }
        if is_dropped && step.later.is_empty() && is_generator(&helper.node) {
            self.enclose(
                mark,
                Passage::Unknown,
                &described("a generator that is not run"),
                step.node,
            );
        }
        // A function that is returned may be handed to other code, unless it is thrown away.
        let returned = expanded.as_ref().filter(|it| it.is(Kind::Other) && !is_for_effect);
        if let Some(returned) =
            returned.and_then(|it| self.known.function(it)).filter(|it| it.node.is(Kind::Lambda))
        {
            self.with_context(|context| context.incidental = true, |run| run.stored(&returned));
        }
        expanded
            .filter(|value| !value.is(Kind::Empty))
            .unwrap_or_else(|| Node::call(step.name, values))
    }

    /// The function that a waiting helper is given, directly or as an option such as `until`.
    fn polled_block<'n>(&self, step: &Step<'n>) -> Option<&'n Node> {
        let options = step.arguments().iter().filter(|it| it.is(Kind::Map)).flat_map(Node::kids);
        let goals = options
            .filter(|it| self.vocabulary.occurs_in(Word::Polling, it.text()))
            .map(Node::value);
        step.arguments().iter().chain(goals).find(|it| it.is(Kind::Lambda))
    }

    /// The value of a function that is returned, by which a later call finds it.
    pub(super) fn function_value(&mut self, node: &Node) -> Option<Node> {
        let function = match node.kind() {
            Kind::Name if self.names.get(node.text()).is_none() => {
                let found = self.library.find(&self.scope, Query::value(node.text()));
                found.filter(|it| {
                    it.node.is(Kind::Function) && !self.language.calls_without_parentheses()
                })?
            }
            Kind::Name | Kind::Lambda => self.closure_of(node)?,
            _ => return None,
        };
        let signature = function.node.as_function()?;
        let kids = vec![signature.parameters.clone(), Node::name(signature.name)];
        let value = Node::at(Kind::Other, "function", kids, function.node.span());
        self.known.remember_function(&value, &function);
        Some(value)
    }

    fn argument(&mut self, node: &Node) -> Argument {
        match self.closure_of(node.unnamed()) {
            Some(closure) => {
                if node.unnamed().is(Kind::Lambda) {
                    self.known.capture_in(&closure.node, self.names.closures());
                }
                Argument::closure(closure).named_as(node)
            }
            None => self.value(node).into(),
        }
    }

    /// A closure that a helper was given, and was not seen to call, still holds the test's checks.
    fn walk_if_unseen(&mut self, mark: Mark, lambda: &Node) {
        let is_inside = |spot: &Spot| {
            spot.path() == self.scope.source.path && lambda.span().contains(&spot.span.start)
        };
        let actions = self.test.actions.get(mark.actions..).unwrap_or_default();
        let checks = self.checks_since(mark).iter().map(|it| &it.spot);
        if !checks.chain(actions.iter().map(|it| &it.spot)).any(is_inside) {
            let steps = self.mark().actions;
            self.stored(&self.closure(lambda));
            self.test.actions.truncate(steps);
        }
    }

    /// Walks a function's body with its parameters bound. Nothing where that would not end.
    pub(super) fn expand(
        &mut self,
        function: &Definition,
        arguments: Vec<Argument>,
    ) -> Option<Node> {
        let node = &function.node;
        let helpers = self.calls.iter().filter(|call| call.is(Kind::Function)).count();
        let is_deep = helpers > MAX_CALL_DEPTH / 2 && node.is(Kind::Function);
        if node.is(Kind::Function) && self.context.within.cases.is_empty() {
            self.nested_calls =
                if helpers <= 1 { 0 } else { self.nested_calls + usize::from(is_deep) };
        }
        if helpers > MAX_CALL_DEPTH
            || is_deep && self.nested_calls > MAX_NESTED_CALLS
            || self.calls.len() > 8 * MAX_CALL_DEPTH
            || self.calls.iter().any(|call| call == node && call.span() == node.span())
                && !self.is_in_given_closure(node)
        {
            return None;
        }
        self.calls.push(node.clone());
        let outer = self.names.depth();
        self.names.restore(self.known.captured_by(node).iter().cloned());
        let value = self.in_scope(&function.scope, |run| {
            if node.is(Kind::Function) {
                run.test.helpers.push(node.text().to_owned());
                run.names.survey(node.body());
            }
            run.take_arguments(node, arguments);
            let parameters = run.names.depth();
            let value = run.leveled(Extent::Function, |run| run.value(node.body()));
            let inner = run.names.unwind(parameters);
            let given = run.names.unwind(outer);
            run.known.capture(&value, || [given.as_slice(), &inner].concat());
            // What a callback assigns, and what a method sets on the test, outlives the call.
            let outlives = |it: &Binding| {
                run.language.is_field_name(&it.name)
                    || is_own_field(&it.name)
                    || node.is(Kind::Lambda) && run.names.is_volatile(&it.name)
            };
            let kept: Vec<Binding> = inner.into_iter().filter(outlives).collect();
            run.names.restore(kept);
            value
        });
        self.calls.pop();
        Some(value)
    }

    /// In `withFile(a) { withFile(b) { … } }` the helper is entered twice, and does not call itself.
    fn is_in_given_closure(&self, helper: &Node) -> bool {
        let is_outside =
            |it: &Node| it.is(Kind::Lambda) && !helper.span().contains(&it.span().start);
        helper.is(Kind::Function) && self.calls.last().is_some_and(is_outside)
    }

    fn take_arguments(&mut self, function: &Node, arguments: Vec<Argument>) {
        let takes_fixtures = has_marker(function, Marker::Fixture, self.vocabulary);
        let (named, positional): (Vec<_>, Vec<_>) =
            arguments.into_iter().partition(|it| it.value.is(Kind::Pair));
        if let Some(Argument { value, closure: Some(block) }) = positional.last()
            && let Some((name, is_given)) = self.language.block_names()
        {
            self.names.bind_closure(name, value.clone(), block.clone());
            self.names.bind(is_given, Node::boolean(true));
        }
        let takes_closure = |it: &Node| {
            it.as_param().is_some_and(|it| matches!(it.default.kind(), Kind::Empty | Kind::Lambda))
        };
        let is_trailing = self.language.has_trailing_closures()
            && positional.last().is_some_and(|it| it.closure.is_some());
        let trailing_at =
            function.parameters().iter().rposition(takes_closure).filter(|_| is_trailing);
        let mut positional = positional.into_iter();
        for (position, parameter) in
            function.parameters().iter().filter_map(Node::as_param).enumerate()
        {
            let pattern = parameter.pattern;
            let label = parameter.attributes.iter().find(|it| it.is(Kind::Str)).unwrap_or(pattern);
            let argument = match named.iter().find(|it| it.value.text() == label.text()) {
                _ if pattern.is(Kind::Unary) => {
                    let rest: Vec<Node> = positional.by_ref().map(|it| it.value).collect();
                    let unknown = Node::name(pattern.operand().text());
                    Some(if rest.is_empty() { unknown } else { Node::list(rest) }.into())
                }
                Some(it) => Some(Argument {
                    value: it.value.unnamed().clone(),
                    closure: it.closure.clone(),
                }),
                None if positional.len() == 1
                    && !parameter.default.is(Kind::Empty)
                    && trailing_at > Some(position) =>
                {
                    None
                }
                None => positional.next(),
            };
            match argument {
                Some(Argument { value, closure: Some(closure) }) => {
                    self.names.bind_closure(pattern.text(), value, closure)
                }
                Some(argument) => self.destructure(pattern, &argument.value),
                None if !parameter.default.is(Kind::Empty) => {
                    let value = self.quietly(parameter.default);
                    self.destructure(pattern, &value);
                }
                None if takes_fixtures => self.take_fixture(pattern),
                None => pattern.names().for_each(|name| self.names.bind(name, Node::name(name))),
            }
        }
    }

    /// Binds a parameter to the fixture of its name, if there is one.
    pub(super) fn take_fixture(&mut self, parameter: &Node) {
        if !parameter.is(Kind::Name) || self.names.get(parameter.text()).is_some() {
            return;
        }
        let found = self.library.find(&self.scope, Query::value(parameter.text()));
        let fixture = found.filter(|it| {
            it.node.is(Kind::Function) && has_marker(&it.node, Marker::Fixture, self.vocabulary)
        });
        let value = fixture.and_then(|fixture| {
            self.with_context(
                |context| context.incidental = true,
                |run| run.expand(&fixture, Vec::new()),
            )
        });
        self.destructure(parameter, &value.unwrap_or_else(Node::empty));
    }
}
