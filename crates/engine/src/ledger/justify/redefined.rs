//! Whether the subject now behaves differently, so that a test has to expect something else.

use foldhash::HashMap;

use super::revision::Revision;
use super::scene::options_in;
use super::{Evidence, Scene};
use crate::inventory::claim::{Claim, Relation};

use crate::inventory::vocabulary::plain;
use crate::ledger::checks::scenario::row_values;
use crate::ledger::data::DataEdit;
use crate::ledger::logic::{Answer, about, implies, is_exact};
use crate::ledger::obligation::{Justification, Lost, Obligation};
use crate::ledger::term::{descends, inputs, leaves, overlap, scalars, source, tail};
use crate::production::{
    Definition, Effect, NAMES, SUBSTANTIAL, Tally, Token, TokenRole, identifiers, words,
};
use unweaken_lang::{Kind, Node};

impl Evidence<'_> {
    pub(super) fn redefined(
        &self,
        obligation: &Obligation,
        scene: &Scene,
    ) -> Option<Justification> {
        let old = obligation.old.first()?;
        let revision =
            Revision::between(&obligation.old, obligation.new.as_ref()).without(scene.supplied());
        let is_exclusive = obligation.lost == Lost::Input
            || obligation.is_in_place
            || obligation.new.as_ref().is_none_or(|new| excludes(old, new));
        let traced = self.traced(&revision, scene, is_exclusive);
        let found =
            traced.or_else(|| self.in_prose(&revision, false)).or_else(|| self.retyped(obligation));
        found.map(Justification::Traced).or_else(|| {
            let has_new_checks = self.new_checks.are_on(&old.subject, obligation.latest_test());
            let scenario = options_in(obligation.old_terms());
            let is_in_scenario = |it: &str| scenario.contains(it) || scene.options().contains(it);
            is_exclusive.then(|| {
                self.borne_out(scene, has_new_checks, is_in_scenario)
                    .or_else(|| self.reworded(old, scene))
            })?
        })
    }

    /// The production edit that accounts for the very words by which a claim differs.
    pub(super) fn traced_text(
        &self,
        obligation: &Obligation,
        scene: &Scene,
    ) -> Option<Justification> {
        let (old, new) = obligation.claims()?;
        let are_texts =
            [old, new].iter().all(|it| matches!(it.expected.kind(), Kind::Str | Kind::Regex));
        let is_edit = are_texts && (&old.relation, old.negated) == (&new.relation, new.negated);
        let revision = Revision::between(&obligation.old, Some(&about(new, &old.subject)));
        let is_widened = new.relation == Relation::Matches && obligation.lost != Lost::Form;
        if is_edit && !is_widened {
            return self.traced(&revision, scene, false).map(Justification::Traced);
        }
        // A new message is quoted in full, though not as the whole of what is said.
        let quotes_new_text = are_texts
            && is_exact(old)
            && new.relation == Relation::Contains
            && !new.negated
            && !revision.gained.is_empty();
        let gained = Revision { gained: revision.gained, ..Revision::default() };
        quotes_new_text.then(|| self.traced(&gained, scene, true))?.map(Justification::BorneOut)
    }

    pub(super) fn redefined_data(&self, edit: &DataEdit, scene: &Scene) -> Option<Justification> {
        let revision = Revision::between_lines(&edit.lost, &edit.gained);
        let traced = self
            .traced(&revision, scene, true)
            .or_else(|| self.in_prose(&revision, edit.is_snapshot));
        traced.map(Justification::Traced).or_else(|| {
            let has_new_checks = match edit.readers.as_slice() {
                [] => self.new_checks.exist(),
                readers => readers.iter().any(|test| self.new_checks.are_in(test)),
            };
            self.borne_out(scene, has_new_checks, |_| false)
        })
    }

    /// A lost check or row whose scenario the change has given another meaning.
    pub(super) fn superseded(
        &self,
        obligation: &Obligation,
        scene: &Scene,
    ) -> Option<Justification> {
        match (&obligation.lost, obligation.claims()) {
            (Lost::Check, Some((old, _))) => {
                let call = source(&old.subject);
                let head = obligation.latest_test();
                let is_still_made = head.times_made(call) > 0
                    || head.calls_to(call.last_name()).any(|it| inputs(&it.term) == inputs(call));
                let own =
                    [old.expected.text(), tail(&old.subject)].map(|it| plain(it).into_string());
                let drops_it = |it: &Definition| {
                    it.edit.steps.iter().any(|(token, gain)| {
                        *gain < 0
                            && own.iter().any(|own| !own.is_empty() && *own == plain(&token.text))
                    })
                };
                let is_renamed = self.production.aliases.renames.contains_key(tail(&old.subject));
                let is_aimed_at = obligation.is_in_place
                    || is_renamed
                    || self.reached(scene, drops_it).next().is_some();
                let is_moot = is_aimed_at || call.is(Kind::Call) && !is_still_made;
                // A call that is written in the check goes with it, whatever the reason.
                let is_reworked = is_aimed_at || !obligation.is_only_cut;
                let revision = Revision::between(&obligation.old, obligation.new.as_ref());
                let traced = self.traced(&revision, scene, true).map(Justification::BorneOut);
                traced
                    .or_else(|| is_reworked.then(|| self.borne_out(scene, false, |_| false))?)
                    .or_else(|| self.reworded(old, scene))
                    .filter(|_| is_moot)
            }
            (Lost::Case, _) => {
                let kept = obligation.latest_test().cases.iter().map(|case| &case.term);
                let kept = leaves(kept.filter(|_| obligation.successor.is_some()));
                let own = row_values(obligation.row.as_ref()?)
                    .filter(|it| !it.is(Kind::Num) && !kept.contains(it.text()));
                let own: Vec<&str> = own.map(Node::text).collect();
                let handles_it = |it: &Definition| {
                    it.edit.appeared.iter().any(|token| own.contains(&&*token.text))
                };
                let found = self
                    .reached(scene, handles_it)
                    .next()
                    .filter(|_| self.new_checks.are_in(obligation.latest_test()));
                found.map(|it| Justification::BorneOut(it.title()))
            }
            _ => None,
        }
    }

    /// The edited definitions within reach that `is_suspect` picks, the nearest first.
    pub(super) fn reached<'r>(
        &'r self,
        scene: &'r Scene,
        is_suspect: impl Fn(&Definition) -> bool + Copy + 'r,
    ) -> impl Iterator<Item = &'r Definition> + 'r {
        // A template or a data file is loaded by its path, which no import shows.
        let texts =
            self.production.edited().map(|it| it.1).filter(move |it| it.is_text && is_suspect(it));
        scene.near().filter(move |it| is_suspect(it)).chain(texts).chain(scene.far(is_suspect))
    }

    /// The code that adds most of what the value gained, or removes most of what it lost.
    ///
    /// Unless `is_exclusive`, the old claim could hold beside the new one, so only its removal counts.
    fn traced(&self, revision: &Revision, scene: &Scene, is_exclusive: bool) -> Option<String> {
        let Revision { lost, gained, flipped, shapes } = revision;
        let most_of = |pieces: &[String], shows: &dyn Fn(&Definition, &str) -> bool| {
            let (mut missing, mut first): (Vec<&String>, _) = (pieces.iter().collect(), None);
            for definition in self.reached(scene, |it| pieces.iter().any(|piece| shows(it, piece)))
            {
                missing.retain(|piece| !shows(definition, piece));
                let title = first.get_or_insert_with(|| definition.title());
                if missing.len() * 2 <= pieces.len() {
                    return Some(title.clone());
                }
            }
            None
        };
        // Anyone can add a log line, so it accounts only for text that is added to, and replaces none.
        let added = |it: &Definition, piece: &str| {
            let words = if lost.is_empty() { &it.edit.all_words } else { &it.edit.words };
            words.of(piece) > 0
        };
        most_of(lost, &|it, piece| it.edit.all_words.of(piece) < 0)
            .or_else(|| (is_exclusive || lost.is_empty()).then(|| most_of(gained, &added))?)
            .or_else(|| most_of(flipped, &|it, piece| it.edit.all_words.of(piece) != 0))
            .or_else(|| {
                let has_shape = |it: &Definition| {
                    shapes.iter().any(|(shape, sign)| it.edit.words.of(shape).signum() == *sign)
                };
                self.reached(scene, has_shape).next().map(Definition::title)
            })
    }

    /// Documentation that lost the words that an expected text lost, and gained those that it gained.
    ///
    /// The old words must have been there on the base, so that writing a comment accounts for nothing.
    fn in_prose(&self, revision: &Revision, is_stored: bool) -> Option<String> {
        let mostly = |pieces: &[String], words: &Tally, sign: i32| {
            pieces.iter().filter(|it| words.of(it).signum() == sign).count() * 3 >= pieces.len() * 2
        };
        let Revision { lost, gained, .. } = revision;
        let is_prose = lost.iter().chain(gained).any(|it| it.contains(char::is_alphabetic));
        let mut edits =
            self.prose().iter().filter(|it| is_stored || !it.is_page && !lost.is_empty());
        let edit = edits
            .find(|it| is_prose && mostly(lost, &it.words, -1) && mostly(gained, &it.words, 1))?;
        Some(format!("documentation in {}", edit.path))
    }

    /// The tree leaves types out, so for a check on one, any edit to a definition that it names will do.
    fn retyped(&self, obligation: &Obligation) -> Option<String> {
        let test = &obligation.test;
        let is_on_type = || {
            test.checks.iter().any(|it| {
                it.written.last_name().contains("Type") && obligation.old.contains(&it.claim)
            })
        };
        let is_retyped = |it: &&Definition| it.texts[0] != it.texts[1];
        let named = |name| self.graph.named(name).map(|it| it.1).filter(is_retyped);
        let of_check = obligation
            .old_terms()
            .flat_map(Node::names)
            .flat_map(named)
            .next()
            .filter(|_| is_on_type());
        // What is fed to a field of another type has to take another shape.
        let is_field = |it: &&Definition| {
            !it.owner.is_empty()
                && !it.is_new()
                && !it.is_deleted()
                && it.after.iter().all(|it| it.as_function().is_none())
        };
        let of_input = || {
            let inputs = obligation
                .old_terms()
                .take(1)
                .flat_map(scalars)
                .filter(|_| obligation.lost == Lost::Input);
            let spelled: Vec<String> = inputs
                .flat_map(|it| identifiers(it.text()))
                .map(|it| plain(it).into_string())
                .collect();
            let mut fields = self.production.definitions.iter().filter(is_retyped).filter(is_field);
            fields.find(|it| {
                spelled.iter().any(|name| *name == plain(&it.name))
                    && !it.texts[0].split_whitespace().eq(it.texts[1].split_whitespace())
            })
        };
        of_check.or_else(of_input).map(Definition::title)
    }

    /// New behaviour within reach, which comes with new checks, touches the scenario, or is too much to be a ruse.
    fn borne_out(
        &self,
        scene: &Scene,
        has_new_checks: bool,
        is_in_scenario: impl Fn(&str) -> bool,
    ) -> Option<Justification> {
        let mut balance: HashMap<&Token, i32> = HashMap::default();
        let mut first = None;
        let behaves = |it: &Definition| it.edit.effect == Effect::Behaviour;
        // What one definition loses and another gains has only moved, so each group is weighed whole.
        for is_near in [true, false] {
            let group: Vec<&Definition> = if is_near {
                scene.near().filter(|it| behaves(it)).collect()
            } else {
                scene.far(behaves).collect()
            };
            for definition in group {
                first = first.or(Some(definition));
                for (token, gain) in definition.edit.steps.iter().filter(|it| self.has_weight(it.0))
                {
                    *balance.entry(token).or_default() += gain;
                }
            }
            let weight: usize = balance.values().map(|gain| gain.unsigned_abs() as usize).sum();
            let is_touched = balance
                .iter()
                .any(|(token, gain)| *gain != 0 && is_in_scenario(&plain(&token.text)));
            // A test that starts a program reaches everything, so a number changed somewhere says nothing.
            let drops_text =
                balance.iter().any(|(token, gain)| *gain < 0 && token.role == TokenRole::Text);
            let is_change =
                || !may_be_respelling(&balance) && (is_near || drops_text || !scene.is_boundless());
            if weight >= SUBSTANTIAL || weight > 0 && (has_new_checks || is_touched || is_change())
            {
                return first.map(|it| Justification::BorneOut(it.title()));
            }
        }
        None
    }

    /// For a check on text: code within reach that has stopped printing or raising something.
    fn reworded(&self, old: &Claim, scene: &Scene) -> Option<Justification> {
        old.expected.walk().find(|it| it.is(Kind::Str))?;
        let drops_output =
            |it: &Definition| it.edit.effect < Effect::Behaviour && !it.edit.vanished.is_empty();
        self.reached(scene, drops_output).next().map(|it| Justification::BorneOut(it.title()))
    }

    /// Conversions, parameters and the names of extracted functions change no result by themselves.
    fn has_weight(&self, token: &Token) -> bool {
        match token.role {
            TokenRole::Parameter => false,
            TokenRole::Use => {
                !NAMES.conversions.has(&token.text)
                    && !self.graph.named(&token.text).any(|(_, it)| it.is_new() || it.is_deleted())
            }
            _ => true,
        }
    }
}

/// Whether the two cannot both be what the subject does, or one is an edit of the other.
fn excludes(old: &Claim, new: &Claim) -> bool {
    let has_most_words = || {
        let texts = [old, new]
            .map(|it| scalars(&it.expected).flat_map(|it| words(it.text())).collect::<Vec<_>>());
        let [old, new] = texts.each_ref().map(|it| it.iter().map(String::as_str).collect());
        overlap(&old, &new) > 0.5
    };

    is_exact(old) && is_exact(new)
        || !matches!(old.relation, Relation::Contains | Relation::Matches | Relation::Opaque(_))
        || implies(&about(new, &old.subject), old) == Answer::No
        || new.relation == Relation::Raises
        // A result that was text is now a record.
        || old.expected.is(Kind::Str) && new.subject.is(Kind::Member) && descends(&new.subject, &old.subject)
        || has_most_words()
}

/// Code is respelled by wrapping it, or by trading several of its parts for others. It does something else if it loses
/// parts or a literal, trades one part for another, or asks a new question of its data.
fn may_be_respelling(balance: &HashMap<&Token, i32>) -> bool {
    let with_sign =
        |sign: i32| balance.iter().filter(move |(_, gain)| gain.signum() == sign).map(|it| *it.0);
    let roles = |sign| with_sign(sign).map(|it| it.role).collect::<Vec<_>>();
    let (removed, added) = (roles(-1), roles(1));
    if removed.is_empty() {
        let decides = with_sign(1).any(|it| matches!(&*it.text, "&&" | "||" | Token::BRANCH));
        return !(decides && added.contains(&TokenRole::Use));
    }
    let are_literals =
        removed.iter().chain(&added).all(|it| matches!(it, TokenRole::Operand | TokenRole::Value));
    !(added.is_empty()
        || are_literals
        || removed.len() == 1 && removed == added
        || removed.iter().any(|it| matches!(it, TokenRole::Text | TokenRole::Field)))
}
