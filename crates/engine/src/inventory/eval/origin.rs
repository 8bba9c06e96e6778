//! What a name stands for where its spelling says otherwise: an assertion counts by its definition.

use super::Run;
use super::chain::{Step, steps_of};
use super::enclosure::{Passage, described};
use super::probe::can_fail;
use super::record::Mark;
use crate::inventory::library::Query;
use crate::inventory::scope::Definition;
use crate::inventory::vocabulary::Word;
use crate::symbols::{Origin, spelling};
use unweaken_lang::{Kind, Node};

impl Run<'_> {
    /// The project's definition of a wrapper, on either side of the line between tests and production.
    pub(super) fn definition_of(&self, callee: &Node, receiver: &Node) -> Option<Definition> {
        let query = Query::value(callee.text());
        let own = match callee.kind() {
            Kind::Name => {
                let local =
                    self.closure_of(callee).or_else(|| self.known.classes.get(query.name).cloned());
                local.or_else(|| self.library.find(&self.scope, query))
            }
            Kind::Member => self.member_of(steps_of(callee).1.last()?, receiver, query),
            _ => return None,
        };
        // A method of what `Queue()` made is `Queue`'s.
        let member = || Node::new(Kind::Member, query.name, vec![receiver.callee().clone()]);
        let named = if receiver.is(Kind::Call) { member() } else { callee.clone() };
        own.filter(|it| !it.node.is(Kind::Import))
            .or_else(|| self.library.in_production(&self.scope, &named, None))
    }

    /// The type behind an annotation, which C# names without its suffix.
    pub(super) fn annotation_type(&self, name: &str) -> Option<Definition> {
        let is_in_play = self.library.may_be_elsewhere(name);
        let mut names = is_in_play.then(|| self.language.annotation_types(name))?.into_iter();
        names.find_map(|name| {
            self.library.definition(&self.library.symbols.resolve(&self.scope.source, &name), None)
        })
    }

    /// A call with its callee spelled out, where that is another name for one of the framework's functions.
    pub(super) fn unaliased_call(&mut self, call: &Node) -> Option<Node> {
        let alias = Some(call.callee()).filter(|it| it.is(Kind::Name) && !self.context.quiet)?;
        let target = match self.names.get(alias.text()) {
            Some(binding) => binding.value.clone(),
            None => self.unaliased(alias.text()),
        };
        if target.is(Kind::Name) && target.text() == alias.text()
            || !matches!(target.kind(), Kind::Name | Kind::Member)
        {
            return None;
        }
        let spelled = call.with_kids([std::slice::from_ref(&target), call.arguments()].concat());
        let step = *steps_of(&spelled).1.last()?;
        let is_framework =
            self.stops_test(&target) || self.spelled_assertion(&step, target.receiver()).is_some();
        is_framework.then(|| spelled.clone())
    }

    /// Where a name leads, unless it starts from a variable of the test's.
    fn origin_of(&self, name: &Node) -> Origin {
        let root = name.names().last().unwrap_or_default();
        let is_local = self.names.get(root).is_some() || self.is(Word::Own, root);
        spelling(name).filter(|_| !is_local).map_or(Origin::Unknown, |spelled| {
            self.library.symbols.resolve_at(&self.scope.source, name.span().start, &spelled)
        })
    }

    /// A definition in a file that the change touches.
    fn changed_definition(&self, name: &Node, arity: Option<usize>) -> Option<Definition> {
        let origin = self.origin_of(name);
        let is_changed = matches!(&origin, Origin::Project { path, .. } if self.library.horizon.changed.contains(path));
        is_changed.then(|| self.library.definition(&origin, arity))?
    }

    /// An assertion function that has to be read, because the change touches it or because it does nothing.
    pub(super) fn project_assertion(&mut self, step: &Step, receiver: &Node) -> Option<Definition> {
        let is_assertion =
            self.is(Word::Expect, step.name) || self.spelled_assertion(step, receiver).is_some();
        if !is_assertion || self.context.quiet {
            return None;
        }
        let (callee, arity) = (step.node.callee(), Some(step.arguments().len()));
        if let Some(changed) = self.changed_definition(callee, arity) {
            return changed.callable();
        }
        let is_new_here = self.library.may_be_elsewhere(step.name);
        let function = is_new_here
            .then(|| self.library.in_production(&self.scope, callee, arity))??
            .callable()?;
        let is_idle = self.apart(|run| {
            run.expand(&function, Vec::new());
            let only_prints =
                run.test.actions.iter().all(|it| run.is(Word::Printing, it.term.last_name()));
            only_prints
                && !can_fail(&run.test.checks)
                && !function.node.walk().any(|it| it.is(Kind::Throw))
        });
        is_idle?.then_some(function)
    }

    /// Puts an assertion's checks in doubt where its function is one that the project made, and that cannot be read.
    pub(super) fn doubt_origin(&mut self, mark: Mark, step: &Step) {
        let (callee, owner) = (step.node.callee(), step.receiver());
        let is_replaced =
            self.test.mocks.iter().any(|it| it.name == step.name && it.owner == owner.last_name());
        let is_by_owner =
            self.is(Word::Asserter, owner.text()) && !self.is(Word::Ambiguous, owner.text());
        let definition = match owner.kind() {
            Kind::Empty => self.changed_definition(callee, None),
            _ => is_by_owner.then(|| self.changed_definition(owner, None)).flatten(),
        };
        let local = self.names.get(owner.text()).filter(|_| is_by_owner);
        let is_local_fake =
            local.is_some_and(|it| it.value.walk().any(|part| part.is(Kind::Lambda)));
        if is_replaced || is_local_fake || definition.is_some_and(|it| self.is_home_made(&it)) {
            self.enclose(
                mark,
                Passage::Unknown,
                &described(&format!("a stand-in for `{callee}`")),
                step.node,
            );
        }
    }

    fn is_home_made(&mut self, definition: &Definition) -> bool {
        let node = &definition.node;
        let Some(assign) = node.as_assign() else {
            // A macro's body is only text, which has to name some way to fail.
            let text = definition.scope.source.text.get(node.span()).unwrap_or_default();
            let body = text.split_once("=>").filter(|_| node.is(Kind::Other)).map(|it| it.1);
            let fails = |body| {
                [Word::AssertionPrefix, Word::Fail]
                    .iter()
                    .any(|it| self.vocabulary.occurs_in(*it, body))
            };
            return body.is_some_and(|body| !fails(body));
        };
        // `expect = base.extend({ … })` is still the package's.
        let steps = steps_of(assign.value).1;
        let root = steps.first().map(|it| if it.is_call() { it.node.callee() } else { it.node });
        let origin = root.map(|root| self.in_scope(&definition.scope, |run| run.origin_of(root)));
        !matches!(origin, Some(Origin::Package { .. }))
            && assign
                .value
                .walk()
                .any(|it| matches!(it.kind(), Kind::Lambda | Kind::Function | Kind::Map))
    }

    /// Production code can skip a test too, through its handle or through the framework.
    pub(super) fn note_skips_in_callee(&mut self, step: &Step) {
        let has_handle = step.arguments().iter().any(|it| self.is_handle(it));
        let is_new_here =
            self.library.horizon.wanted.contains(step.name) || self.probes.is_probing();
        if !is_new_here || !has_handle && self.discarded != *step.node {
            return;
        }
        let found = self.library.in_production(
            &self.scope,
            step.node.callee(),
            Some(step.arguments().len()),
        );
        let Some(function) = found.and_then(|it| it.callable()) else { return };
        let is_imported = |name: &str| {
            function.scope.outwards().flat_map(|it| it.own(name)).any(|it| it.is(Kind::Import))
        };
        let skips = |it: &Node| {
            let owner = it.receiver().text();
            self.is(Word::Skip, it.last_name())
                && self.is(Word::Handle, owner)
                && is_imported(owner)
        };
        if !has_handle && !function.node.walk().any(skips) {
            return;
        }
        let arguments = step.arguments().iter().map(|it| self.quietly(it).into()).collect();
        let stays = self.apart(|run| {
            run.expand(&function, arguments);
            run.path.exits().map(|exit| exit.term.clone()).collect::<Vec<_>>()
        });
        for stays in stays.unwrap_or_default() {
            self.skip_if(Node::negation(stays), step.node);
        }
    }
}
