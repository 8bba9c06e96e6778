//! Calls: to the test's own helpers, and to the framework's ways of failing, skipping and looping.

use super::chain::Step;
use super::{Binding, Extent, MAX_CALL_DEPTH, Run};
use crate::inventory::claim::{Claim, Relation};
use crate::inventory::discover::pattern_of;
use crate::inventory::library::{Query, folder_of, is_extension, stem_of};
use crate::inventory::model::{Case, Cause, Net, Rescue};
use crate::inventory::scope::{Definition, has_marker};
use crate::inventory::vocabulary::{Marker, Word, plain};
use crate::syntax::{Kind, Node};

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

impl Run<'_> {
    pub(super) fn call(&mut self, step: &Step, receiver: Node) -> Node {
        let words = self.vocabulary;
        let key = plain(step.name);
        let is_on_handle =
            receiver.is(Kind::Empty) || words.names(Word::Handle, step.receiver().last_name());
        let block = step.arguments().iter().rfind(|argument| argument.is(Kind::Lambda));
        let is_subtest = words.has(Word::Subtest, &key)
            && (is_on_handle || words.names(Word::Asserter, step.receiver().text()));
        match block {
            Some(block) if is_subtest => return self.subtest(step, block),
            Some(block) if let Some(value) = self.iteration(&key, step, &receiver, block) => {
                return value;
            }
            Some(block) if words.occurs_in(Word::Polling, step.name) => {
                return self.polled(step, block);
            }
            _ if self.context.quiet => return self.foreign_call(step, receiver),
            _ => {}
        }
        if is_on_handle && self.is_failure(step.node) {
            self.fail(step.node);
        } else if is_on_handle && words.has(Word::Skip, &key) {
            let arguments = if words.typed { Vec::new() } else { self.values(step.arguments()) };
            self.mark(Marker::Skip, step.name, &arguments, step.node);
        } else if words.has(Word::Assume, &key) && is_on_handle {
            let is_skip_condition = ["false", "when", "if"].iter().any(|end| key.ends_with(end));
            let arguments = self.values(step.arguments());
            self.mark(
                if is_skip_condition { Marker::SkipIf } else { Marker::RunIf },
                step.name,
                &arguments,
                step.node,
            );
        } else if let Some(value) = self.assertion(step, &receiver) {
            return value;
        } else if let Some(marker) =
            words.marker(step.name).filter(|it| matches!(it, Marker::Needs | Marker::Retry))
            && (is_on_handle || key == "retrytimes")
            && block.is_none()
        {
            let arguments = self.values(step.arguments());
            self.mark(marker, step.name, &arguments, step.node);
        } else if key == "configure" && step.receiver().last_name() == "describe" {
            self.markers(step.arguments());
        } else if matches!(key.as_ref(), "any" | "all") && step.node.kid(1).is(Kind::Loop) {
            let (comprehension, quantifier) =
                (step.node.kid(1), if key == "any" { "some" } else { "each" });
            let items = self.value(comprehension.kid(1));
            let tests = self
                .each_of(comprehension, &items, quantifier, |run| run.value(comprehension.kid(2)));
            return if tests.is(Kind::List) { Node::call(&key, vec![tests]) } else { tests };
        } else {
            return self.foreign_call(step, receiver);
        }
        Node::empty()
    }

    /// In Go, `Error` fails a test on its handle, and means other things elsewhere.
    pub(super) fn is_failure(&self, call: &Node) -> bool {
        let (words, name) = (self.vocabulary, call.last_name());
        let is_elsewhere = call.receiver().is(Kind::Empty)
            || words.names(Word::Asserter, call.receiver().last_name());
        words.names(Word::Fail, name)
            && !(words.error_values
                && is_elsewhere
                && (name.starts_with("Error") || name == "error"))
    }

    /// `items.forEach(…)`, `items.all(…)` and their like are loops.
    fn iteration(&mut self, key: &str, step: &Step, receiver: &Node, block: &Node) -> Option<Node> {
        let words = self.vocabulary;
        let is_static = key == "all" && words.names(Word::Asserter, step.receiver().text());
        let items = if is_static { self.value(step.node.kid(1)) } else { receiver.clone() };
        let word = [Word::Iterate, Word::Every, Word::Some, Word::Collect]
            .into_iter()
            .find(|word| words.has(*word, key))?;
        let is_statement = word == Word::Iterate || is_static;
        let head = Node::new(
            Kind::Loop,
            if is_statement { "" } else { "collect" },
            vec![pattern_of(block), step.receiver().clone()],
        );
        let body = |run: &mut Self| run.leveled(Extent::Function, |run| run.value(block.kid(2)));
        let results =
            self.each_of(&head, &items, if word == Word::Some { "some" } else { "each" }, body);
        Some(match word {
            _ if is_statement => Node::empty(),
            Word::Collect
                if matches!(key, "map" | "collect" | "select")
                    && results.is(Kind::List)
                    && !self.vocabulary.bare_calls =>
            {
                results
            }
            Word::Collect => {
                Node::new(Kind::Call, "", vec![Node::new(Kind::Member, key, vec![items]), results])
            }
            _ if results.is(Kind::List) => Node::call(key, vec![results]),
            _ => results,
        })
    }

    fn subtest(&mut self, step: &Step, block: &Node) -> Node {
        let title = self.quietly(step.node.kid(1));
        let own = self.context.within.cases.is_empty().then(|| {
            self.test.subtests.push(Case { term: title, spot: self.spot(step.node) });
            self.test.subtests.len() - 1
        });
        let options: Vec<Node> =
            step.arguments().iter().filter(|it| it.is(Kind::Map)).cloned().collect();
        let run_it = |run: &mut Self| {
            run.markers(&options);
            run.value(block.kid(2));
            Node::empty()
        };
        self.with_context(
            |context| context.within.subtest = own.or(context.within.subtest),
            |run| run.leveled(Extent::Test, run_it),
        )
    }

    /// Waiting until something holds is a check that it does.
    fn polled(&mut self, step: &Step, block: &Node) -> Node {
        let others: Vec<Node> = step
            .arguments()
            .iter()
            .filter(|it| !it.is(Kind::Lambda))
            .map(|it| self.quietly(it))
            .collect();
        self.without_waits(step.name, others, step.node);
        let checks = self.test.checks.len();
        let outcome = self.leveled(Extent::Function, |run| run.value(block.kid(2)));
        if self.test.checks.len() == checks && !outcome.is_scalar() {
            self.require(&outcome, step.node);
        }
        outcome
    }

    /// A function handed to other code, which is taken to call it once.
    pub(super) fn callback(&mut self, closure: &Definition, arguments: &[Argument]) -> Node {
        let value = self.with_context(
            |context| (context.callback, context.expecting) = (true, None),
            |run| run.expand(closure, arguments.to_vec()),
        );
        Node::new(Kind::Lambda, "", vec![value.unwrap_or_else(Node::empty)])
    }

    pub(super) fn call_helper(
        &mut self,
        helper: &Definition,
        step: &Step,
        receiver: Node,
        is_statement: bool,
    ) -> Node {
        let words = self.vocabulary;
        let polls = words.occurs_in(Word::Polling, step.name);
        if let Some(block) = step.arguments().iter().find(|it| polls && it.is(Kind::Lambda)) {
            return self.polled(step, block);
        }
        if helper.node.is(Kind::Lambda) {
            self.test.helpers.push(step.name.to_owned());
        }
        let mut arguments: Vec<Argument> =
            step.arguments().iter().map(|argument| self.argument(argument)).collect();
        if polls {
            self.without_waits(
                step.name,
                arguments.iter().map(|it| it.value.clone()).collect(),
                step.node,
            );
        }
        if words.names(Word::Own, helper.node.kid(1).kid(0).kid(0).text())
            || is_extension(&helper.node) && arguments.len() < helper.node.kid(1).kids().len()
        {
            arguments.insert(0, receiver.clone().into());
        }
        let method_receiver = helper.node.kid(0).kid(0);
        if method_receiver.last_name() == "receiver" {
            self.bind(method_receiver.kid(1).text(), receiver.clone());
        }
        let checks = polls
            || words.occurs_in(Word::Checking, step.name)
            || self.library.horizon.assertions.iter().any(|it| it == step.name)
            || helper.node.is(Kind::Lambda);
        let is_async =
            helper.node.kid(0).kids().iter().any(|attribute| attribute.text() == "async");
        let net = (is_statement && is_async)
            .then(|| Net { rescue: Rescue::Unawaited, spot: self.spot(step.node) });
        let net =
            net.or_else(|| self.in_scope(&helper.scope, |run| run.decorator_net(&helper.node)));
        let is_for_effect =
            is_statement || self.discarded.is(Kind::Await) && self.discarded.kid(0) == step.node;
        let values: Vec<Node> = arguments.iter().map(|it| it.value.clone()).collect();
        let expanded = self.with_context(
            |context| {
                context.incidental |= !checks && !is_for_effect;
                context.procedure |= !checks;
                context.polling |= polls;
                context.net = net.or(context.net.take());
            },
            |run| run.expand(helper, arguments),
        );
        // A function that is returned may be handed to other code, unless it is thrown away.
        if let Some(returned) = expanded
            .as_ref()
            .and_then(|value| self.functions.get(value))
            .filter(|it| !is_for_effect && it.node.is(Kind::Lambda))
            .cloned()
        {
            self.with_context(
                |context| context.incidental = true,
                |run| run.callback(&returned, &[]),
            );
        }
        expanded
            .filter(|value| !value.is(Kind::Empty))
            .unwrap_or_else(|| Node::call(step.name, values))
    }

    /// The value of a function that is returned, by which a later call finds it.
    pub(super) fn function_value(&mut self, node: &Node) -> Option<Node> {
        let function = match node.kind() {
            Kind::Lambda => self.closure(node),
            Kind::Name => match self.bound(node.text()) {
                Some(binding) => binding.closure.clone()?,
                None => self
                    .library
                    .find(&self.scope, Query::value(node.text()))
                    .filter(|it| it.node.is(Kind::Function) && !self.vocabulary.bare_calls)?,
            },
            _ => return None,
        };
        let value = Node::new(
            Kind::Other,
            "function",
            vec![function.node.kid(1).clone(), Node::name(function.node.text())],
        );
        self.functions.insert(value.clone(), function);
        Some(value)
    }

    fn argument(&mut self, node: &Node) -> Argument {
        let closure = match node.kind() {
            Kind::Lambda => Some(self.closure(node)),
            Kind::Name => self.bound(node.text()).and_then(|binding| binding.closure.clone()),
            _ => None,
        };
        Argument {
            value: if closure.is_some() { Node::name("callback") } else { self.value(node) },
            closure,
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
        if helpers > MAX_CALL_DEPTH
            || self.calls.len() > 8 * MAX_CALL_DEPTH
            || self.calls.iter().any(|call| call == node && call.span() == node.span())
        {
            return None;
        }
        self.calls.push(node.clone());
        let outer = self.bindings.len();
        let value = self.in_scope(&function.scope, |run| {
            if node.is(Kind::Function) {
                run.test.helpers.push(node.text().to_owned());
                run.note_volatile(node.kid(2), false);
            }
            run.take_arguments(
                node.kid(1),
                arguments,
                has_marker(node, Marker::Fixture, run.vocabulary),
            );
            let parameters = run.bindings.len();
            let value = run.leveled(Extent::Function, |run| run.value(node.kid(2)));
            // What a callback assigns, and what a method sets on the test, outlives the call.
            let inner = run.bindings.split_off(parameters.min(run.bindings.len()));
            run.bindings.truncate(outer);
            let outlives = |it: &Binding| {
                it.name.starts_with(['@'])
                    || it.name.starts_with("self.")
                    || node.is(Kind::Lambda) && run.volatile.contains(&it.name)
            };
            let kept: Vec<Binding> = inner.into_iter().filter(outlives).collect();
            run.bindings.extend(kept);
            value
        });
        self.calls.pop();
        Some(value)
    }

    fn take_arguments(
        &mut self,
        parameters: &Node,
        arguments: Vec<Argument>,
        takes_fixtures: bool,
    ) {
        let (named, positional): (Vec<_>, Vec<_>) =
            arguments.into_iter().partition(|it| it.value.is(Kind::Pair));
        if let Some(block) =
            positional.last().filter(|last| last.closure.is_some() && self.vocabulary.bare_calls)
        {
            self.bindings.push(Binding {
                name: "yield".into(),
                value: block.value.clone(),
                closure: block.closure.clone(),
            });
        }
        let mut positional = positional.into_iter();
        for parameter in parameters.kids() {
            let (pattern, default) = (parameter.kid(0), parameter.kid(1));
            let by_name = named
                .iter()
                .find(|it| it.value.text() == pattern.text())
                .map(|it| it.value.kid(0).clone().into());
            let argument = match by_name {
                _ if pattern.is(Kind::Unary) => {
                    let rest: Vec<Node> = positional.by_ref().map(|it| it.value).collect();
                    Some(
                        if rest.is_empty() {
                            Node::name(pattern.kid(0).text())
                        } else {
                            Node::list(rest)
                        }
                        .into(),
                    )
                }
                Some(argument) => Some(argument),
                None => positional.next(),
            };
            match argument {
                Some(Argument { value, closure: Some(closure) }) => {
                    self.bindings.push(Binding {
                        name: pattern.text().to_owned(),
                        value,
                        closure: Some(closure),
                    });
                }
                Some(argument) => self.destructure(pattern, &argument.value),
                None if !default.is(Kind::Empty) => {
                    let value = self.quietly(default);
                    self.destructure(pattern, &value);
                }
                None if takes_fixtures => self.take_fixture(pattern),
                None => pattern.names().for_each(|name| self.bind(name, Node::name(name))),
            }
        }
    }

    /// Binds a parameter to the fixture of its name, if there is one.
    pub(super) fn take_fixture(&mut self, parameter: &Node) {
        if !parameter.is(Kind::Name) || self.bound(parameter.text()).is_some() {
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

    /// A statement that makes tests defined elsewhere run is a check of its own.
    pub(super) fn stands_for_tests(&mut self, call: &Node) -> Option<Node> {
        let subject = match call.text() {
            _ if !call.is(Kind::Call) => return None,
            "module" => {
                let (path, name) = (&self.scope.source.path, call.kid(1).text());
                let folders =
                    [folder_of(path).to_owned(), format!("{}/{}", folder_of(path), stem_of(path))];
                let mut files = folders.iter().flat_map(|folder| {
                    [format!("{folder}/{name}.rs"), format!("{folder}/{name}/mod.rs")]
                });
                let has_tests = |file: &String| {
                    self.library
                        .side
                        .text(file)
                        .is_some_and(|text| text.contains("test]") || text.contains("mod "))
                };
                files.find(has_tests).map_or_else(Node::empty, |file| Node::leaf(Kind::Str, &file))
            }
            "inherited" => call.with_kids(call.arguments().to_vec()),
            _ if self.vocabulary.names(Word::Shared, call.last_name()) => self.quietly(call.kid(1)),
            _ => return None,
        };
        if !subject.is(Kind::Empty) {
            self.record(
                Claim::of(&subject, Relation::Opaque(format!("runs {}", call.text()))),
                call,
            );
        }
        Some(Node::empty())
    }

    /// Skips the rest of the test where `condition` holds.
    pub(super) fn skip_if(&mut self, condition: Node, at: &Node) {
        let condition = self.condition(condition, Cause::Skip, at);
        if !condition.guards.iter().any(|guard| guard.claim == Claim::never()) {
            let is_certain = condition.guards.is_empty();
            if is_certain {
                self.exit(Extent::Test, Cause::Skip, at)
            } else {
                self.under(condition, |run| run.exit(Extent::Test, Cause::Skip, at))
            }
        }
    }
}
