//! Whether a check on another subject still tests the code that it did.

use super::{Evidence, Scene};
use crate::inventory::model::Test;
use crate::inventory::vocabulary::plain;
use crate::ledger::link::{Link, makes, path};
use crate::ledger::obligation::{Justification, Lost, Obligation};
use crate::ledger::redirects::origin;
use crate::ledger::term::{calls, contains, source};
use crate::production::{Definition, has_identifier};
use crate::symbols::Origin;
use unweaken_lang::role::Role;
use unweaken_lang::{Kind, Node};

/// How many of the files that a test imports are searched for a method.
const MAX_SEARCHED: usize = 60;

impl Evidence<'_> {
    pub(super) fn other_subject(
        &self,
        obligation: &mut Obligation,
        link: &Link,
        scene: &Scene,
    ) -> Option<Justification> {
        let (old, new) = obligation.claims()?;
        let (before, after) = (old.subject.clone(), new.subject.clone());
        if let Some(option) = self.idle_option(&before, &after) {
            obligation.lost = Lost::Default(option);
            return None;
        }
        match link {
            Link::Import(name) if self.is_redirected(name, obligation) => {
                obligation.lost = Lost::StandIn(name.clone())
            }
            Link::Layer if let Some(wrapper) = self.new_wrapper(&before, &after) => {
                obligation.lost = Lost::StandIn(wrapper)
            }
            Link::Callee(name) if self.is_abandoned(name, obligation, scene) => {
                obligation.lost = Lost::Call(name.clone())
            }
            Link::Field | Link::Replaced => return self.other_part(obligation, link, scene),
            _ => return Some(Justification::Same),
        }
        None
    }

    /// An argument that only the test passes, and that takes the call off the path that it had.
    fn idle_option(&self, before: &Node, after: &Node) -> Option<String> {
        let (old, new) = (source(before), source(after));
        let added = new
            .arguments()
            .get(old.arguments().len()..)
            .filter(|_| old.last_name() == new.last_name())?;
        let added = added.iter().find(|it| it.unnamed().is_scalar())?;
        let (_, function) =
            self.graph.named(new.last_name()).find(|(_, it)| !it.edit.idle_options.is_empty())?;
        let option = function
            .edit
            .idle_options
            .iter()
            .find(|it| !added.is(Kind::Pair) || *it == added.text())?;
        let parameter = function
            .after
            .iter()
            .flat_map(Node::parameters)
            .find(|it| it.pattern().text() == option)?;
        let is_passed_elsewhere = self.production.edited().any(|(_, it)| {
            let passes = |call: &Node| {
                call.last_name() == function.name && call.arguments().len() > old.arguments().len()
            };
            it.after.iter().flat_map(calls).any(passes)
        });
        (parameter.as_param()?.default != added.unnamed() && !is_passed_elsewhere)
            .then(|| option.clone())
    }

    /// Whether a definition is new, and only tests use it.
    fn is_for_tests_only(&self, definition: &Definition) -> bool {
        let is_used_by = |other: &Definition| {
            let is_part_of_it =
                std::ptr::eq(other, definition) || other.is_new() && other.owner == definition.name;
            !is_part_of_it
                && other.after.iter().flat_map(Node::names).any(|name| name == definition.name)
        };
        definition.is_new()
            && !definition.is_implicit
            && !self.production.edited().any(|(_, it)| is_used_by(it))
    }

    /// A new function that the old subject is now handed to, and that nothing else uses.
    fn new_wrapper(&self, before: &Node, after: &Node) -> Option<String> {
        let mut wrappers =
            calls(after).filter(|call| call.arguments().iter().any(|it| contains(it, before)));
        let is_made_for_it = |call: &&Node| {
            self.graph.named(call.last_name()).any(|(_, it)| self.is_for_tests_only(it))
        };
        wrappers.find(is_made_for_it).map(|_| source(before).last_name().to_owned())
    }

    /// Whether the code that a name meant is still there, and the name now means something that the product does not use.
    fn is_redirected(&self, name: &str, obligation: &Obligation) -> bool {
        let [base, head] = self.graph.symbols;
        let was = origin(base, &obligation.test, name);
        let is_production = |origin: &Origin| matches!(origin, Origin::Project { path, .. } if self.ledger.roles.of(path) == Role::Production);
        let is = origin(head, obligation.latest_test(), name);
        let is_stand_in = match &is {
            // A namesake that the change does not touch, of a function that it does not touch either.
            Origin::Project { .. }
                if is_production(&is) && self.graph.named(name).next().is_none() =>
            {
                base.definition(&is).is_some()
            }
            Origin::Project { path, .. } if is_production(&is) => self
                .graph
                .named(is.last_name())
                .any(|(_, it)| it.path == *path && self.is_for_tests_only(it)),
            Origin::Unknown => false,
            _ => true,
        };
        is_stand_in && is_production(&was) && head.definition(&was).is_some()
    }

    /// Whether the project's function of this name lives on, and the check has left it for a stand-in.
    fn is_abandoned(&self, name: &str, obligation: &Obligation, scene: &Scene) -> bool {
        let (base, head) = (&*obligation.test, obligation.latest_test());
        let Some((old, new)) = obligation.claims() else { return false };
        if self.production.aliases.renames.contains_key(name)
            || self.deleted_definition(obligation, scene).is_some()
            || !self.is_in_project(name, base)
        {
            return false;
        }
        let (was, is) = (source(&old.subject), source(&new.subject));
        let is_swapped = was.arguments() == is.arguments()
            && was.receiver() == is.receiver()
            && !was.arguments().is_empty();
        let heirs: Vec<&Definition> = self.graph.named(is.last_name()).map(|it| it.1).collect();
        let is_copy = heirs.iter().any(|it| {
            self.is_for_tests_only(it)
                && !it.after.iter().flat_map(Node::names).any(|it| it == name)
        });
        let in_project = |call: &Node| self.is_in_project(call.last_name(), head);
        let leaves_project = !calls(&new.subject).any(in_project)
            && (is_swapped
                || !makes(head, name)
                    && !head.actions.iter().take(MAX_SEARCHED).any(|it| in_project(&it.term)));
        is_swapped && is_copy || leaves_project
    }

    /// The same claim on another field, or on the result of other steps.
    fn other_part(
        &self,
        obligation: &mut Obligation,
        link: &Link,
        scene: &Scene,
    ) -> Option<Justification> {
        let (old, new) = obligation.claims()?;
        let (was, is) = (path(&old.subject), path(&new.subject));
        let is_dropped = |it: &Definition| {
            let mut fewer = it
                .edit
                .steps
                .iter()
                .filter(|(_, gain)| **gain < 0)
                .map(|(token, _)| plain(&token.text));
            fewer.any(|name| was.iter().any(|it| *it == name) && !is.iter().any(|it| *it == name))
        };
        let moved =
            self.reached(scene, is_dropped).next().map(|it| Justification::Traced(it.title()));
        // A text or a computed value is expected by no chance, as `true` or `0` can be.
        let is_telling =
            !matches!(old.expected.kind(), Kind::Empty | Kind::Bool | Kind::Null | Kind::Num);
        let is_restated = is_telling || *link == Link::Replaced || was.first() == is.first();
        let found =
            self.renamed(obligation).or(moved).or(is_restated.then_some(Justification::Restated));
        found.or_else(|| {
            obligation.lost = Lost::Check;
            self.gone(obligation, scene).or_else(|| self.superseded(obligation, scene))
        })
    }

    /// Whether production code defines a name that a test calls.
    pub(super) fn is_in_project(&self, name: &str, test: &Test) -> bool {
        if name.is_empty() || test.vocabulary.values.contains_key(&*plain(name)) {
            return false;
        }
        let (change, from) = (self.ledger.change, &test.spot.source);
        let is_base = change.base.text(&from.path).is_some_and(|text| text == from.text);
        let (side, symbols) = (
            [&change.head, &change.base][usize::from(is_base)],
            &self.graph.symbols[usize::from(!is_base)],
        );
        let is_production = |path: &str| self.ledger.roles.of(path) == Role::Production;
        match symbols.resolve(from, name) {
            Origin::Package { .. } => false,
            // The definitions of a changed file are known, and its inline test helpers are not among them.
            Origin::Project { path, .. } if path == from.path => {
                self.graph.named(name).next().is_some()
            }
            Origin::Project { path, .. } => is_production(&path),
            Origin::Unknown => {
                let defines = |path: &&String| {
                    side.searched_text(path).is_some_and(|text| has_identifier(&text, name))
                        && self
                            .ledger
                            .sources
                            .get(side, path)
                            .is_some_and(|it| it.has_function(name))
                };
                let imported = symbols.dependencies(&from.path);
                self.graph.named(name).next().is_some()
                    || imported
                        .files
                        .iter()
                        .filter(|it| is_production(it))
                        .take(MAX_SEARCHED)
                        .any(|it| defines(&it))
            }
        }
    }
}
