//! Looks for the evidence that closes each obligation.

mod constants;
mod echo;
mod gone;
mod new_checks;
mod redefined;
mod restated;
mod revision;
mod scene;
mod spelling;
mod subject;
mod vanished;

use std::sync::OnceLock;

use foldhash::HashMap;

pub use self::new_checks::NewChecks;
use self::scene::{Scene, Survivor};
use super::Ledger;
use super::data::DataEdit;
use super::link::makes;
use super::logic::is_absence;
use super::obligation::{Entry, Justification, Lost, Obligation, Weakening};
use super::term::{leaves, source, spine};
use crate::collection::{FilePair, Touched};
use crate::inventory::claim::{Claim, Relation};
use crate::inventory::discover::{TestFile, Unit};
use crate::inventory::fold;
use crate::inventory::model::Test;
use crate::inventory::vocabulary::plain;
use crate::production::prose::{self, ProseEdit};
use crate::production::{Graph, Production, packages};
use unweaken_lang::{Kind, Node};

pub struct Evidence<'e> {
    ledger: &'e Ledger<'e>,
    touched: &'e Touched,
    graph: &'e Graph<'e>,
    production: &'e Production,
    new_checks: NewChecks,
    /// By the path on the base.
    survivors: HashMap<&'e str, Survivor<'e>>,
    no_survivor: Survivor<'e>,
    remains: OnceLock<vanished::Remains<'e>>,
    prose: OnceLock<Vec<ProseEdit>>,
    bumped: OnceLock<Vec<String>>,
}

/// Whether production code can have a bearing on an obligation.
pub fn needs_evidence(obligation: &Obligation) -> bool {
    use Lost::*;
    matches!(
        obligation.lost,
        Test | Case
            | Check
            | Strength(Weakening::Relation)
            | Form
            | Expectation
            | Input
            | SetUp
            | Subject(_)
            | StandIn(_)
    ) || matches!(obligation.lost, Run(_)) && obligation.claims().is_some()
}

impl<'e> Evidence<'e> {
    pub fn new(
        ledger: &'e Ledger<'e>,
        touched: &'e Touched,
        graph: &'e Graph<'e>,
        new_checks: NewChecks,
    ) -> Self {
        let (no_survivor, remains, prose, bumped) = Default::default();
        let pairs = touched.files.iter().filter_map(|it| it.base.as_ref().zip(it.head.as_ref()));
        let survivors =
            pairs.map(|(old, new)| (&*old.source.path, Survivor::of(&new.source.text))).collect();
        Self {
            ledger,
            touched,
            graph,
            production: graph.production,
            new_checks,
            survivors,
            no_survivor,
            remains,
            prose,
            bumped,
        }
    }

    /// Takes the obligations of one test.
    pub fn settle(&self, obligations: Vec<Obligation>) -> Vec<Entry> {
        let Some(first) = obligations.first() else { return Vec::new() };
        let (base, head) = (first.test.clone(), first.successor.clone());
        let tests: Vec<&Test> = std::iter::once(&*base).chain(head.as_deref()).collect();
        let scene = Scene::new(self.graph.reach(&tests), &tests);
        let settle = |mut obligation| {
            let justification = self.justify(&mut obligation, &scene);
            Entry { obligation, justification }
        };
        let mut entries: Vec<Entry> = obligations.into_iter().map(settle).collect();
        close_old_outcomes(&mut entries);
        close_absent_entries(&mut entries);
        close_rest_of_line(&mut entries);
        echo::close(&mut entries);
        entries
    }

    /// What is learnt on the way can rename an obligation that stays open.
    fn justify(&self, obligation: &mut Obligation, scene: &Scene) -> Option<Justification> {
        match obligation.lost.clone() {
            Lost::Test | Lost::Case | Lost::Check => {
                let found = self.is_in_moved_helper(obligation).then_some(Justification::Same);
                found
                    .or_else(|| self.gone(obligation, scene))
                    .or_else(|| self.superseded(obligation, scene))
                    .or_else(|| self.observed_anew(obligation))
                    .or_else(|| self.needless_denial(obligation))
            }
            Lost::Strength(Weakening::Relation) if obligation.new.is_none() => {
                self.gone(obligation, scene)
            }
            // A check on something that is gone was removed, whatever stands where it stood.
            Lost::Strength(Weakening::Relation) => self
                .deleted_definition(obligation, scene)
                .or_else(|| self.traced_text(obligation, scene)),
            Lost::Expectation | Lost::Input => self
                .renamed(obligation)
                .or_else(|| spelling::is_respelled(obligation).then_some(Justification::Same))
                .or_else(|| self.named_constant(obligation))
                .or_else(|| self.redefined(obligation, scene))
                .or_else(|| self.gone(obligation, scene))
                .or_else(|| self.bumped(obligation.old_terms(), scene)),
            Lost::Form => self
                .traced_text(obligation, scene)
                .or_else(|| self.restated(obligation))
                .or_else(|| self.redefined(obligation, scene)),
            Lost::Subject(link) => self.other_subject(obligation, &link, scene),
            Lost::StandIn(name) if !self.is_in_project(&name, &obligation.test) => {
                Some(Justification::Same)
            }
            Lost::StandIn(_) => self.deleted_definition(obligation, scene),
            Lost::SetUp if self.production.edited().next().is_some() => Some(Justification::Same),
            Lost::SetUp | Lost::Wait => Some(Justification::Upkeep),
            Lost::Condition(_) => self.renamed(obligation).or(Some(Justification::Restated)),
            Lost::Run(_) => self.renamed(obligation),
            _ => None,
        }
    }

    pub fn for_data(&self, edit: &DataEdit) -> Option<Justification> {
        let readers: Vec<&Test> = edit.readers.iter().collect();
        let scene = Scene::new(self.graph.reach(&readers), &[]);
        let found =
            self.redefined_data(edit, &scene).or_else(|| self.bumped([].into_iter(), &scene));
        found.or((edit.follows_test || !edit.is_expected).then_some(Justification::Upkeep))
    }

    /// Two claims that differ only in the names that production code gave up for others.
    fn renamed(&self, obligation: &Obligation) -> Option<Justification> {
        let renames = &self.production.aliases.renames;
        if let (Relation::Opaque(was), Relation::Opaque(is)) =
            obligation.claims().map(|(old, new)| (&old.relation, &new.relation))?
            && renames.iter().any(|(old, new)| plain(old) == *was && plain(new) == *is)
        {
            return Some(Justification::Same);
        }
        let (old, new) = obligation.claims().filter(|(old, new)| {
            old.relation.is_like(&new.relation) && old.negated == new.negated
        })?;
        let (old, new) = (leaves(old.terms()), leaves(new.terms()));
        let is_renamed = |text: &&str| {
            renames.get(*text).is_some_and(|name| new.contains(name.as_str()))
                || renames
                    .iter()
                    .any(|(was, is)| text.contains(was) && new.contains(&*text.replace(was, is)))
        };
        let mut lost = old.difference(&new).peekable();
        (lost.peek().is_some() && lost.all(is_renamed)).then_some(Justification::Same)
    }

    /// A new version of a package that the subject comes from, or imports.
    fn bumped<'t>(
        &self,
        terms: impl Iterator<Item = &'t Node>,
        scene: &Scene,
    ) -> Option<Justification> {
        let bumped = self.bumped.get_or_init(|| packages::bumped(self.ledger.change));
        bumped.first()?;
        let own: Vec<String> = terms
            .take(1)
            .filter_map(|subject| scene.package_of(source(subject).last_name()))
            .collect();
        let is_used = |package: &&String| {
            let is_it = |imported: &str| packages::is_imported_as(package, imported);
            own.iter().any(|it| is_it(it)) || scene.imports(is_it)
        };
        bumped.iter().find(is_used).cloned().map(Justification::Bumped)
    }

    /// Whether a lost check is in a helper that the test still calls, and that only moved to another file.
    fn is_in_moved_helper(&self, obligation: &Obligation) -> bool {
        let Some((spot, head)) = obligation.before.as_ref().zip(obligation.successor.as_ref())
        else {
            return false;
        };
        let units = |side: fn(&FilePair) -> &Option<TestFile>| {
            self.touched.files.iter().flat_map(side).flat_map(|it| &it.units)
        };
        let mut helpers = units(|it| &it.base)
            .filter(|it| it.unit == Unit::Helper && it.spot.path() == spot.path());
        helpers.find(|it| it.spot.span.contains(&spot.span.start)).is_some_and(|helper| {
            makes(head, &helper.name)
                && units(|it| &it.head).any(|it| it.function == helper.function)
        })
    }

    /// What is left of the file that had the test.
    fn survivor(&self, obligation: &Obligation) -> &Survivor<'e> {
        self.survivors.get(obligation.test.spot.path()).unwrap_or(&self.no_survivor)
    }

    fn prose(&self) -> &[ProseEdit] {
        self.prose
            .get_or_init(|| prose::edits(self.ledger.change, self.ledger.roles, self.production))
    }
}

/// Where a call now fails that succeeded, or the other way round, the checks on its old outcome go too.
fn close_old_outcomes(entries: &mut [Entry]) {
    let flip = |entry: &Entry| {
        let (Some(Justification::Traced(code) | Justification::BorneOut(code)), Lost::Expectation) =
            (&entry.justification, &entry.obligation.lost)
        else {
            return None;
        };
        let old = entry.obligation.old.first()?;
        let is_flipped = old.relation == Relation::Raises
            || entry.obligation.new.as_ref().is_some_and(|new| {
                new.relation == Relation::Raises
                    || is_absence(old) != is_absence(new) && old.relation != Relation::Contains
            });
        is_flipped.then(|| (source(&old.subject).clone(), code.clone()))
    };
    let flips: Vec<(Node, String)> = entries.iter().filter_map(flip).collect();
    for entry in entries
        .iter_mut()
        .filter(|it| it.justification.is_none() && it.obligation.lost == Lost::Check)
    {
        let call = entry.obligation.old.first().map(|claim| source(&claim.subject));
        let found = flips.iter().find(|(flipped, _)| Some(flipped) == call);
        entry.justification = found.map(|(_, code)| Justification::BorneOut(code.clone()));
    }
}

/// Where a collection now lacks a key that it had, the checks on that key's value go too.
fn close_absent_entries(entries: &mut [Entry]) {
    let absent = |entry: &Entry| {
        let Some(Justification::Traced(code) | Justification::BorneOut(code)) =
            &entry.justification
        else {
            return None;
        };
        let (old, new) = entry.obligation.claims()?;
        (old.relation == Relation::Contains
            && !old.negated
            && old.expected.is(Kind::Str)
            && *new == old.opposite())
        .then(|| (old.clone(), code.clone()))
    };
    let absent: Vec<(Claim, String)> = entries.iter().filter_map(absent).collect();
    for entry in entries
        .iter_mut()
        .filter(|it| it.justification.is_none() && it.obligation.lost == Lost::Check)
    {
        let reads = |(had, _): &&(Claim, String)| {
            let value = fold::index(had.subject.clone(), had.expected.clone());
            entry.obligation.old.iter().any(|it| spine(&it.subject).any(|step| *step == value))
        };
        entry.justification =
            absent.iter().find(reads).map(|it| Justification::BorneOut(it.1.clone()));
    }
}

/// An assertion that made several claims goes whole, once a part of what it checked is gone.
fn close_rest_of_line(entries: &mut [Entry]) {
    let line = |entry: &Entry| {
        let check =
            entry.obligation.before.as_ref().filter(|_| entry.obligation.lost == Lost::Check)?;
        Some((check.path().to_owned(), check.span.start, entry.obligation.row.clone()))
    };
    let is_gone = |it: &&Entry| matches!(it.justification, Some(Justification::Gone(_)));
    let gone: foldhash::HashMap<_, _> = entries
        .iter()
        .filter(is_gone)
        .filter_map(|it| Some((line(it)?, it.justification.clone())))
        .collect();
    for entry in entries.iter_mut().filter(|it| it.justification.is_none()) {
        entry.justification = line(entry).and_then(|it| gone.get(&it)?.clone());
    }
}
