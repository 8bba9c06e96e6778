//! Calls to code that the test does not own.

use super::Run;
use super::chain::Step;
use super::value::bounded;
use crate::inventory::condition::is_qualifier;
use crate::inventory::fold;
use crate::inventory::vocabulary::{Word, plain};
use unweaken_lang::{Kind, Node};

impl Run<'_> {
    pub(super) fn foreign_call(&mut self, step: &Step, receiver: Node) -> Node {
        if self.is(Word::Fallback, step.name) && self.always_fails(step.node.argument(0).body()) {
            return receiver;
        }
        let is_statement = self.discarded == *step.node;
        let earlier_mocks = self.test.mocks.len();
        let mut arguments = self.handed(step, &receiver);
        self.note_owner(earlier_mocks, step);
        arguments.extend_from_slice(step.types);
        self.note_mock(step, &receiver, &arguments);
        if let Some(first) = arguments.first() {
            self.note_budget(step.name, first, step.node);
        }
        if let Some(template) = self.vocabulary.values.get(plain(step.name).as_str()) {
            let operand = Some(&receiver).filter(|it| !is_qualifier(it, self.vocabulary));
            let operands: Vec<Node> = operand.into_iter().chain(&arguments).cloned().collect();
            if operands.len() == 1 + usize::from(template.uses(2))
                || self.is(Word::Variadic, step.name)
            {
                return fold::simplify(template.apply(&operands));
            }
        }
        if let Some(row) =
            self.record_of(step.name, &arguments).filter(|_| receiver.is(Kind::Empty))
        {
            return Node::at(Kind::Map, "", row, step.node.span());
        }
        let arguments = self.without_waits(step.name, arguments, step.node);
        if is_statement && step.receiver().is(Kind::Name) {
            self.note_mutation(step, &receiver, &arguments);
        }
        let callee = match self.names.get(step.name).filter(|_| receiver.is(Kind::Empty)) {
            Some(alias) => alias.value.clone(),
            None if receiver.is(Kind::Empty) => self.unaliased(step.name),
            None if step.name.is_empty() => receiver,
            None if self.is_module(&receiver) => Node::name(step.name),
            None => Node::new(Kind::Member, step.name, vec![receiver]),
        };
        let term =
            bounded(Node::at(Kind::Call, "", [vec![callee], arguments].concat(), step.node.span()));
        if !self.vocabulary.placeholders.contains_key(plain(step.name).as_str()) {
            self.act(term.clone(), step.node);
        }
        if fold::is_error_view(term.receiver(), step.name) { term.receiver().clone() } else { term }
    }

    /// Whether a receiver only says which module a function comes from.
    fn is_module(&self, receiver: &Node) -> bool {
        let is_whole = |import: &Node| {
            import.first().value().text() == "*" || self.language.imports_modules_by_name()
        };
        let mut definitions = self.scope.outwards().flat_map(|scope| scope.own(receiver.text()));
        receiver.is(Kind::Name)
            && !self.language.is_constant_name(receiver.text())
            && !is_qualifier(receiver, self.vocabulary)
            && definitions.any(|it| it.is(Kind::Import) && is_whole(it))
    }

    /// The fields of a test-side named tuple, data class or record.
    fn record_of(&self, name: &str, arguments: &[Node]) -> Option<Vec<Node>> {
        let definition = self.scope.outwards().find_map(|scope| scope.own(name).last())?;
        let members = definition.body().kids().iter().filter(|it| !it.is(Kind::Str));
        let fields: Vec<&str> = match definition.kind() {
            Kind::Assign if self.is(Word::Record, definition.value().last_name()) => {
                let names = definition
                    .value()
                    .argument(1)
                    .walk()
                    .flat_map(|it| it.text().split([' ', ',']));
                names.filter(|it| !it.is_empty()).collect()
            }
            Kind::Class
                if definition
                    .bases()
                    .iter()
                    .all(|base| self.is(Word::Record, base.last_name())) =>
            {
                members
                    .map(|it| match it.kind() {
                        Kind::Pair => Some(it.text()),
                        Kind::Assign => Some(it.target().text()),
                        _ => None,
                    })
                    .collect::<Option<_>>()?
            }
            _ => return None,
        };
        let named = |(field, value): (&&str, &Node)| match value.kind() {
            Kind::Pair => value.clone(),
            _ => Node::new(Kind::Pair, field, vec![value.clone()]),
        };
        (!arguments.is_empty() && arguments.len() <= fields.len())
            .then(|| fields.iter().zip(arguments).map(named).collect())
    }

    /// What a name stands for, where it is only another name for a function or class.
    pub(super) fn unaliased(&mut self, name: &str) -> Node {
        let found = self.scope.outwards().find_map(|scope| scope.pick(name, None));
        let alias = found.filter(|it| matches!(it.node.value().kind(), Kind::Name | Kind::Member));
        let value = alias.and_then(|alias| self.defined(&alias));
        value.unwrap_or_else(|| Node::name(&self.library.original_name(&self.scope, name)))
    }

    /// A statement such as `rows.pop()` leaves a list as something else.
    fn note_mutation(&mut self, step: &Step, before: &Node, arguments: &[Node]) {
        let name = step.receiver();
        if before == name && self.names.get(name.text()).is_some() {
            if !self.is(Word::Append, step.name) {
                self.provisional.forget_complaints(name);
            } else if self.path.is_in_arm() {
                self.complain(name, step.node);
            }
        } else if matches!(before.kind(), Kind::List | Kind::Map) && before.text().is_empty() {
            let after = self.mutated(before, step.name, arguments).unwrap_or_else(|| name.clone());
            self.names.bind(name.text(), after);
        }
    }
}
