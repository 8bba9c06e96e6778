//! A chain of names, members and calls, such as `a.b(1).c`, walked from left to right.

use super::Run;
use super::names::own_field;
use super::value::bounded;
use crate::inventory::fold;
use crate::inventory::library::{Query, is_extension};
use crate::inventory::model::{Net, Rescue};
use crate::inventory::scope::Definition;
use crate::inventory::vocabulary::{Word, plain};
use unweaken_lang::{Kind, Node};

#[derive(Clone, Copy)]
pub struct Step<'n> {
    pub name: &'n str,
    /// The chain up to and including this step.
    pub node: &'n Node,
    pub types: &'n [Node],
    /// The steps after it. This and the next are known only while its chain is walked.
    pub later: &'n [Step<'n>],
    /// Whether nothing looks at the value of the whole chain.
    pub is_dropped: bool,
}

impl<'n> Step<'n> {
    fn new(name: &'n str, node: &'n Node, types: &'n [Node]) -> Self {
        Self { name, node, types, later: &[], is_dropped: false }
    }

    pub fn is_call(&self) -> bool {
        self.node.is(Kind::Call)
    }

    pub fn arguments(&self) -> &'n [Node] {
        self.node.arguments()
    }

    /// The receiver as written.
    pub fn receiver(&self) -> &'n Node {
        self.node.receiver()
    }
}

/// What a chain starts from, which is `Empty` for a name, and its steps.
pub fn steps_of(node: &Node) -> (Node, Vec<Step<'_>>) {
    let mut steps = Vec::new();
    let mut rest = node;
    let start = loop {
        let head = if rest.is(Kind::Call) { rest.callee() } else { rest };
        if head.is(Kind::Name) {
            steps.push(Step::new(head.text(), rest, head.kids()));
            break Node::empty();
        } else if let Some(member) = head.as_member() {
            steps.push(Step::new(member.name, rest, member.types));
            rest = member.object;
        } else if rest.is(Kind::Call) {
            steps.push(Step::new("", rest, &[]));
            rest = head;
        } else {
            break rest.clone();
        }
    };
    steps.reverse();
    (start, steps)
}

impl Run<'_> {
    pub(super) fn chain(&mut self, node: &Node) -> Node {
        if let Some(value) = self.stands_for_tests(node) {
            return value;
        }
        if let Some(call) = self.unaliased_call(node) {
            if self.discarded == *node {
                self.discarded = call.clone();
            }
            return self.walk_chain(&call);
        }
        self.walk_chain(node)
    }

    fn walk_chain(&mut self, node: &Node) -> Node {
        let (start, steps) = steps_of(node);
        let (is_discarded, is_dropped) = (self.discarded == *node, self.is_dropped(node));
        let net =
            self.rescue_of(&steps, is_dropped).map(|rescue| Net { rescue, spot: self.spot(node) });
        self.with_net(net, |run| {
            // A lambda that is called on the spot is walked by that call.
            let is_called =
                start.is(Kind::Lambda) && steps.first().is_some_and(|it| it.name.is_empty());
            let mut value = if is_called { start } else { run.value(&start) };
            for (index, step) in steps.iter().enumerate() {
                let step = &Step { later: &steps[index + 1..], is_dropped, ..*step };
                let is_statement = is_discarded && step.later.is_empty();
                if is_statement {
                    run.discarded = node.clone();
                }
                let is_variable = step.node.callee().is(Kind::Name)
                    && step.arguments().is_empty()
                    && run.names.get(step.name).is_some_and(|it| it.value.is_scalar());
                if is_variable {
                    value = run.named(step.node.callee());
                    continue;
                }
                let is_call =
                    step.is_call() || is_statement && run.language.calls_without_parentheses();
                let helper = is_call.then(|| run.helper_for(step, &value)).flatten();
                if helper.is_none()
                    && let Some(result) = run.fluent(&steps[index..], &value, node)
                {
                    return result;
                }
                value = bounded(match helper {
                    Some(helper) => run.call_helper(&helper, step, value),
                    None if is_call => run.call(step, value),
                    None => run.access(step, value),
                });
            }
            value
        })
    }

    /// A promise that nothing waits for, or whose rejection is handled, cannot fail the test.
    fn rescue_of(&self, steps: &[Step], is_dropped: bool) -> Option<Rescue> {
        let swallows = |step: &Step| {
            self.is(Word::Catch, step.name) && self.is_idle(step.node.argument(0))
                || self.is(Word::Then, step.name)
                    && step.arguments().len() == 2
                    && self.is_idle(step.node.argument(1))
                || self.is(Word::Discard, step.name)
                    && self.is(Word::Join, step.receiver().last_name())
                || step.is_call() && self.is(Word::Suppress, step.name)
                || step.arguments().iter().any(|it| {
                    it.value().as_bool() == Some(true) && self.is(Word::Suppress, it.text())
                })
        };
        let retries = |step: &Step| {
            step.arguments().iter().any(|it| it.is(Kind::Lambda))
                && self.is(Word::Retrying, step.name)
        };
        let is_floating = is_dropped && !steps.iter().any(|step| self.is(Word::Then, step.name));
        // Where types are checked, a later step has turned the promise into something else.
        let mut promises =
            steps.iter().rev().take(if self.language.is_typed() { 1 } else { steps.len() });
        if is_floating && promises.any(|step| self.is(Word::Awaited, step.name)) {
            Some(Rescue::Unawaited)
        } else if steps.iter().any(swallows) {
            Some(Rescue::Caught)
        } else {
            steps.iter().any(retries).then_some(Rescue::Retried)
        }
    }

    /// Whether a handler of errors neither fails the test nor checks anything.
    fn is_idle(&self, handler: &Node) -> bool {
        if !handler.is(Kind::Lambda) {
            return ![Word::Reject, Word::Fail]
                .iter()
                .any(|word| self.is(*word, handler.last_name()));
        }
        let reacts = |it: &Node| {
            it.is(Kind::Throw)
                || it.is(Kind::Call)
                    && (self.always_fails(it)
                        || self.vocabulary.occurs_in(Word::Checking, &it.callee().to_string()))
        };
        !handler.walk().any(reacts)
    }

    /// The function that a step calls, if the test's side defines it.
    fn helper_for(&mut self, step: &Step, receiver: &Node) -> Option<Definition> {
        let query = Query { name: step.name, arity: Some(step.arguments().len()) };
        let found = if step.name.is_empty() {
            return self.closure_of(step.node.callee()).or_else(|| self.known.function(receiver));
        } else if step.receiver().is(Kind::Empty) {
            match self.names.get(step.name) {
                Some(binding) => {
                    return binding.closure.clone().or_else(|| self.known.function(&binding.value));
                }
                None => self.library.find(&self.scope, query),
            }
        } else if self.is(Word::Invoke, step.name)
            && let Some(function) = self.known.function(receiver)
        {
            return Some(function);
        } else if let Some(function) = self.stored_method(step, receiver) {
            return Some(function);
        } else {
            let local = self.names.get(step.name).and_then(|it| it.closure.clone());
            (local.filter(|it| is_extension(&it.node)))
                .or_else(|| self.member_of(step, receiver, query))
                .or_else(|| self.library.extension(&self.scope, step.name))
        };
        let found = found
            .filter(|it| !self.is_framework_macro(it, step) && !self.is_other_overload(it, step));
        found.and_then(|found| found.callable()).or_else(|| self.project_assertion(step, receiver))
    }

    /// A project may keep a copy of its framework's header. The tables describe those macros, unless it changed.
    fn is_framework_macro(&self, definition: &Definition, step: &Step) -> bool {
        let words = [Word::Expect, Word::Subtest, Word::Fail, Word::Skip, Word::Printing];
        self.language.is_macro_name(step.name)
            && !self.library.horizon.changed.contains(&definition.scope.source.path)
            && (words.iter().any(|it| self.is(*it, step.name))
                || self.spelled_assertion(step, Node::absent()).is_some_and(|it| it.is_known))
    }

    /// A project may add to a framework's assertion. A call with too few arguments for that is the framework's.
    fn is_other_overload(&self, definition: &Definition, step: &Step) -> bool {
        let parameters = definition.node.parameters().iter().filter_map(Node::as_param);
        let required =
            parameters.filter(|it| it.default.is(Kind::Empty) && it.pattern.is(Kind::Name));
        self.language.has_trailing_closures()
            && !is_extension(&definition.node)
            && !self.library.horizon.changed.contains(&definition.scope.source.path)
            && required.count() > step.arguments().len()
            && self.spelled_assertion(step, Node::absent()).is_some_and(|it| it.is_known)
    }

    /// A closure that the test put in a field, such as a row's `check`.
    fn stored_method(&self, step: &Step, receiver: &Node) -> Option<Definition> {
        let stored = match receiver.kind() {
            Kind::Map => receiver.entry(step.name)?,
            _ if self.is(Word::Own, step.receiver().text()) => {
                &self.names.get(&own_field(step.name))?.value
            }
            _ => return None,
        };
        self.known.function(stored)
    }

    /// A member of the test's own class, of a test-side class or of a test-side module.
    pub(super) fn member_of(
        &self,
        step: &Step,
        receiver: &Node,
        query: Query,
    ) -> Option<Definition> {
        if self.is(Word::Own, step.receiver().text()) {
            return self
                .library
                .find(&self.scope, query)
                .filter(|found| !found.node.is(Kind::Import));
        }
        let is_path = self.language.has_module_paths()
            && receiver.walk().all(|it| matches!(it.kind(), Kind::Name | Kind::Member));
        if is_path
            && self.names.get(receiver.text()).is_none()
            && let Some(found) = self.library.in_module(&self.scope, &receiver.to_string(), query)
        {
            return Some(found);
        }
        let owner = match receiver.kind() {
            Kind::Name | Kind::Map => receiver.text(),
            Kind::Call if receiver.callee().is(Kind::Name) => receiver.last_name(),
            _ => return None,
        };
        let class = self.library.class(&self.scope, owner, query.name);
        let owner =
            class.or_else(|| self.scope.outwards().find_map(|scope| scope.pick(owner, None)))?;
        self.library.member(&owner, query)
    }

    /// A name or member that is not called.
    fn access(&mut self, step: &Step, receiver: Node) -> Node {
        if step.node.is(Kind::Name) {
            return self.named(step.node);
        }
        let written = step.receiver();
        if written.is(Kind::Name) {
            if self.is(Word::Own, written.text())
                && let Some(binding) = self.names.get(&own_field(step.name))
            {
                return binding.value.clone();
            }
            let constant = self.member_of(step, &receiver, Query::value(step.name));
            let constant = constant.filter(|_| receiver.is(Kind::Name));
            if let Some(value) = constant.and_then(|constant| self.defined(&constant)) {
                return value;
            }
        }
        self.property(receiver, step.name)
    }

    pub(super) fn property(&self, receiver: Node, name: &str) -> Node {
        let key = plain(name);
        let is_property =
            self.language.calls_without_parentheses() || self.vocabulary.has(Word::Property, &key);
        match self.vocabulary.values.get(key.as_str()).filter(|it| is_property && !it.uses(2)) {
            Some(template) if !receiver.is(Kind::Map) => {
                fold::simplify(template.apply(&[receiver]))
            }
            _ => fold::member(receiver, name),
        }
    }
}
