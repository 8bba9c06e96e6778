//! What one test of the base has lost.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::Loss;
use super::claims::{Claim, Claims};
use super::edits::{
    differs_in_variables, drops_alternatives, gains_argument, has_same_shape, outside_calls,
    reworded,
};
use super::evidence::Evidence;
use super::language::Language;
use super::outline::{Check, Test};
use super::shape::is_constant;
use super::statements::{Statement, Token};
use crate::inventory::model::Cause;
use crate::ledger::{Justification, Lost, Weakening};

/// Each check of the candidate, by its tokens, with its test and whether that made it on the base too.
pub type Checks<'c> = HashMap<&'c [Token<'c>], Vec<(&'c Test<'c>, &'c Check<'c>, bool)>>;

pub fn index<'c>(
    old: &[Test<'c>],
    new: &'c [Test<'c>],
    successors: &[Option<usize>],
) -> Checks<'c> {
    let pairs = old.iter().zip(successors).filter_map(|(test, at)| Some((test, (*at)?)));
    let inherited: HashSet<_> = pairs
        .flat_map(|(test, at)| test.checks.iter().map(move |it| (at, &it.statement.tokens)))
        .collect();
    let mut checks = Checks::default();
    for (at, test) in new.iter().enumerate() {
        for check in &test.checks {
            let tokens = &check.statement.tokens;
            checks.entry(tokens).or_default().push((
                test,
                check,
                inherited.contains(&(at, tokens)),
            ));
        }
    }
    checks
}

/// How many changed statements of one test are searched for the one that replaces another.
const MAX_CANDIDATES: usize = 200;

pub struct Comparison<'c> {
    pub old: &'c Test<'c>,
    pub new: Option<&'c Test<'c>>,
    pub language: &'static Language,
    pub everywhere: &'c Checks<'c>,
    /// It is worked out on first use.
    pub evidence: &'c dyn Fn() -> &'c Evidence<'c>,
}

impl<'c> Comparison<'c> {
    fn evidence(&self) -> &Evidence<'c> {
        (self.evidence)()
    }

    pub fn losses(&self) -> Vec<Loss> {
        let Some(new) = self.new else { return self.without_successor() };
        let renamed = renamings(self.old, new);
        let rename = |it: &Statement<'c>| -> Vec<Token<'c>> {
            it.tokens.iter().map(|token| *renamed.get(token).unwrap_or(token)).collect()
        };
        let mut losses = Vec::from_iter(self.hindrance(&self.old.markers, &new.markers, new));
        let (kept, lost, mut gained) =
            matched(&self.old.checks, &new.checks, |it| &it.statement, rename);
        losses.extend(
            kept.iter().find_map(|(old, now)| self.hindrance(&old.guards, &now.guards, new)),
        );
        let claims = LazyCell::new(|| [self.old, new].map(|it| Claims::of(it, self.language)));
        let fresh = gained.clone();
        let is_kept = |check: &&Check<'c>| {
            self.is_made_elsewhere(check) || self.is_implied(check, new, &fresh, &claims)
        };
        for check in lost.into_iter().filter(|it| !is_kept(it)) {
            let old = &check.statement;
            losses.push(match take_closest(old, &mut gained, |it| &it.statement) {
                Some(now) => match self.hindrance(&check.guards, &now.guards, new) {
                    Some(loss) => loss,
                    None if drops_alternatives(old, &now.statement) => continue,
                    None => self.changed_check(old, &now.statement, new, &claims),
                },
                None => {
                    // A rewrite can bring out a name, such as the type in `throwsStateError`.
                    let claimed = claims[0].made_by(old).iter().flat_map(|it| &it.written);
                    self.loss(Lost::Check, old, None, self.gone(&[old], claimed))
                }
            });
        }
        let (_, lost, mut gained) = matched(&self.old.steps, &new.steps, |it| it, rename);
        for step in lost.into_iter().filter(|_| !kept.is_empty()) {
            let now = take_closest(step, &mut gained, |it| it);
            losses.push(self.changed_step(step, now, new));
        }
        losses
    }

    fn without_successor(&self) -> Vec<Loss> {
        let old = self.old;
        let is_kept = match old.checks.is_empty() {
            // A test with no checks still proves that its steps complete.
            true => {
                old.steps.is_empty() || !old.heading.code().to_lowercase().contains("test \"\"")
            }
            false => old.checks.iter().all(|it| self.is_made_elsewhere(it)),
        };
        let heading = old.statements().next().filter(|_| old.title.is_empty());
        let gone = || {
            self.gone(&Vec::from_iter(old.statements()), old.statements().flat_map(|it| &it.tokens))
        };
        let loss = || self.loss(Lost::Test, heading.unwrap_or(&old.heading), None, gone());
        Vec::from_iter((!is_kept).then(loss))
    }

    fn gone<'s>(
        &self,
        statements: &[&Statement<'c>],
        tokens: impl Iterator<Item = &'s Token<'s>>,
    ) -> Option<Justification> {
        let evidence = self.evidence();
        evidence
            .gone(statements.iter().copied())
            .or_else(|| evidence.shrunk(tokens, self.old, self.new))
    }

    /// Whether each claim of a lost check is made in other words by a `fresh` one, or follows from any.
    fn is_implied(
        &self,
        check: &Check<'c>,
        new: &Test<'c>,
        fresh: &[&Check<'c>],
        [before, after]: &[Claims<'c>; 2],
    ) -> bool {
        let runs = |other: &&Check<'c>| first_new(&check.guards, &other.guards).is_none();
        // A step can match a pattern. Nothing records the conditions around one, so there must be none.
        let steps = new.steps.iter().filter(|_| !new.has_conditions).take(MAX_CANDIDATES);
        let steps = steps.filter(|it| {
            self.old.steps.iter().take(MAX_CANDIDATES).all(|old| old.tokens != it.tokens)
        });
        let fresh = fresh.iter().copied().filter(runs).map(|it| &it.statement).chain(steps);
        let fresh: Vec<&Claim> = fresh.flat_map(|it| after.made_by(it)).collect();
        let is_made = |claim: &Claim<'c>| {
            let others = new.checks.iter().take(MAX_CANDIDATES).filter(runs);
            fresh.iter().any(|it| it.is_same(claim))
                || others
                    .flat_map(|it| after.made_by(&it.statement))
                    .any(|it| it.implies(claim, self.language))
        };
        let claims = before.made_by(&check.statement);
        !claims.is_empty() && claims.iter().all(is_made)
    }

    /// Whether another test makes the check after the same steps, or a helper of this one does, as surely.
    fn is_made_elsewhere(&self, check: &Check<'c>) -> bool {
        let mut others =
            self.everywhere.get(check.statement.tokens.as_slice()).into_iter().flatten();
        others.any(|(test, other, is_inherited)| {
            // A test that stood beside this one had a case of its own, unless it is a plain copy.
            // Two of one title are in different groups, with different set-up.
            let is_heir =
                !is_inherited || other.steps == check.steps && test.title != self.old.title;
            let mut steps = test.steps[..other.steps].iter();
            let mut own = self.old.steps[..check.steps].iter();
            self.new.is_none_or(|new| !std::ptr::eq(new, *test))
                && (is_heir
                    && own.all(|it| steps.any(|step| step.tokens == it.tokens))
                    && self.has_sources(check, test)
                    || self.now_calls(test))
                && first_new(&self.old.markers, &test.markers).is_none()
                && first_new(&check.guards, &other.guards).is_none()
        })
    }

    /// Whether `other` has the earlier checks that bind a name which this one reads, as `assert {:ok, bill} = pay()` does.
    fn has_sources(&self, check: &Check<'c>, other: &Test<'c>) -> bool {
        let is_source = |earlier: &&Statement<'c>| {
            let assigns = |it: &[Token]| {
                it[1] == Token::Sign('=')
                    && !it
                        .iter()
                        .step_by(2)
                        .any(|it| matches!(it, Token::Sign('=' | '>' | '<' | '!' | '~')))
            };
            let pattern = earlier
                .tokens
                .windows(3)
                .rposition(assigns)
                .map_or(&[][..], |at| &earlier.tokens[..=at]);
            pattern.windows(2).any(|it| {
                it[0] != Token::Sign(':')
                    && matches!(it[1], Token::Word(_))
                    && check.statement.tokens.contains(&it[1])
            })
        };
        let earlier = self
            .old
            .checks
            .iter()
            .map(|it| &it.statement)
            .take_while(|it| it.span.start < check.statement.span.start);
        earlier.take(MAX_CANDIDATES).filter(is_source).all(|it| {
            other.checks.iter().take(MAX_CANDIDATES).any(|own| own.statement.tokens == it.tokens)
        })
    }

    /// Whether the test has a new call, under no condition, to this function.
    fn now_calls(&self, helper: &Test) -> bool {
        let mut calls = self.new.into_iter().flat_map(|it| &it.calls);
        helper
            .function_name()
            .is_some_and(|name| calls.any(|it| *it == name) && !self.old.calls.contains(&name))
    }

    fn hindrance(&self, old: &[Statement], new: &[Statement], test: &Test) -> Option<Loss> {
        let added = first_new(old, new)?;
        let former = first_new(new, old).filter(|it| has_same_shape(it, added));
        if self.old.checks.is_empty() && self.old.steps.is_empty() && self.old.markers.is_empty()
            || former.is_some_and(|it| {
                self.only_sets_wait(it, added) || self.evidence().traced(it, added).is_some()
            })
        {
            return None;
        }
        let before = former.unwrap_or(&self.old.heading);
        Some(self.loss(Lost::Run(Cause::Skip), before, Some((test, added)), None))
    }

    /// Whether each subject whose claim differs, or what it is a part of, is now compared with a value that is written out.
    fn pins_other_values(&self, old: &[Claim<'c>], new: &[Claim<'c>]) -> bool {
        let is_pinned = |claim: &Claim<'c>| {
            let subject = self.language.sides(&claim.written).map_or(&[][..], |it| it.0);
            let mut sides = new.iter().filter_map(|it| self.language.sides(&it.written));
            new.iter().any(|it| it.is_same(claim))
                || sides.any(|(own, value)| subject.starts_with(own) && is_constant(value))
        };
        !old.is_empty() && old.iter().all(is_pinned)
    }

    /// The subjects of two comparisons with one value, where they differ only in their arguments.
    fn subjects_for_one_value<'s>(
        &self,
        old: &'s Statement<'c>,
        new: &'s Statement<'c>,
    ) -> Option<(&'s [Token<'c>], &'s [Token<'c>])> {
        let ((was, value), (is, other)) =
            self.language.sides(&old.tokens).zip(self.language.sides(&new.tokens))?;
        (value == other && outside_calls(was).eq(outside_calls(is))).then_some((was, is))
    }

    /// Whether a text that the test hands to its subject was reworded just as the expected one was.
    fn echoes_input(&self, old: &Statement, new: &Statement, test: &Test) -> bool {
        let edit = reworded(old, new);
        let steps = self.old.steps.iter().zip(&test.steps).filter(|_| edit.is_some());
        steps.into_iter().any(|(was, is)| reworded(was, is) == edit && !self.is_expected(was, old))
    }

    fn is_echoed(&self, step: &Statement, new: Option<&Statement>, test: &Test) -> bool {
        let edit = new.and_then(|new| reworded(step, new));
        let mut checks = self.old.checks.iter().zip(&test.checks).filter(|_| edit.is_some());
        checks.any(|(was, is)| {
            reworded(&was.statement, &is.statement) == edit
                && !self.is_expected(step, &was.statement)
        })
    }

    /// Whether a step only names a value that the check goes on to use.
    fn is_expected(&self, step: &Statement, check: &Statement) -> bool {
        matches!(&step.tokens[..], [name, Token::Sign('='), value @ ..] if is_constant(value) && check.tokens.contains(name))
    }

    fn changed_check(
        &self,
        old: &Statement<'c>,
        new: &Statement<'c>,
        test: &Test<'c>,
        [before, after]: &[Claims<'c>; 2],
    ) -> Loss {
        let subjects = self.subjects_for_one_value(old, new);
        let is_pinned =
            subjects.is_some() || self.pins_other_values(before.made_by(old), after.made_by(new));
        let is_matcher = |token: &&Token| {
            matches!(token, Token::Word(word) if self.language.checks.is_match(word) || self.language.matchers.is_match(word))
                || matches!(token, Token::Sign('<' | '>' | '=' | '!' | '|' | '*' | '~' | '-'))
        };
        let is_word = |token: &&Token| is_matcher(token) && !matches!(token, Token::Sign(_));
        let compares_alike = self
            .language
            .equalities
            .first()
            .is_some_and(|it| it.fit(&old.tokens).and(it.fit(&new.tokens)).is_some())
            && self.language.sides(&old.tokens).map(|it| it.0)
                == self.language.sides(&new.tokens).map(|it| it.0)
            && old.tokens.iter().filter(is_word).eq(new.tokens.iter().filter(is_word));
        let has_same_relation = is_pinned
            || compares_alike
            || has_same_shape(old, new)
            || old.tokens.iter().filter(is_matcher).eq(new.tokens.iter().filter(is_matcher));
        let (lost, justification) = match has_same_relation {
            true if subjects.is_some_and(|(was, is)| gains_argument(was, is))
                || self.only_waits_otherwise(old, new)
                || self.echoes_input(old, new, test) =>
            {
                (Lost::SetUp, Some(Justification::Upkeep))
            }
            true => {
                let borne_out = || self.evidence().borne_out(old, new, test, is_pinned);
                (Lost::Expectation, self.evidence().traced(old, new).or_else(borne_out))
            }
            false => (Lost::Strength(Weakening::Relation), None),
        };
        let justification = justification.or_else(|| self.evidence().gone([old].into_iter()));
        self.loss(lost, old, Some((test, new)), justification)
    }

    /// Whether two markers of one shape differ only in the number that an option for waiting is given.
    fn only_sets_wait(&self, old: &Statement, new: &Statement) -> bool {
        let is_wait = |option: &[Token]| {
            option[1] == Token::Sign(':') && self.language.waits.is_match(option[0].text())
        };
        old.tokens
            .windows(3)
            .zip(new.tokens.windows(3))
            .all(|(was, is)| was[2] == is[2] || is_wait(was))
    }

    /// Whether a check that waits differs only in the number at its end, which is how long it does.
    fn only_waits_otherwise(&self, old: &Statement, new: &Statement) -> bool {
        fn unlimited<'s>(statement: &'s Statement) -> &'s [Token<'s>] {
            match statement.tokens.as_slice() {
                [rest @ .., Token::Sign(','), limit @ Token::Word(_)] if limit.is_literal() => rest,
                all => all,
            }
        }
        self.language.waits.is_match(&old.code()) && unlimited(old) == unlimited(new)
    }

    /// With no production edit to follow, another literal can only be there to suit the checks.
    fn changed_step(&self, old: &Statement, new: Option<&Statement>, test: &Test) -> Loss {
        let is_other_input = new.is_some_and(|it| has_same_shape(old, it))
            && !self.language.waits.is_match(&old.code())
            && !differs_in_variables(old, new)
            && !self.is_echoed(old, new, test);
        let traced = new.and_then(|new| self.evidence().traced(old, new));
        let (lost, justification) = match is_other_input && self.evidence().is_empty() {
            true => (Lost::Input, None),
            false => (Lost::SetUp, traced.or(Some(Justification::Upkeep))),
        };
        self.loss(lost, old, new.map(|it| (test, it)), justification)
    }

    fn loss(
        &self,
        lost: Lost,
        before: &Statement,
        after: Option<(&Test, &Statement)>,
        justification: Option<Justification>,
    ) -> Loss {
        Loss {
            lost,
            title: self.old.title.clone(),
            before: self.old.place(before),
            after: after.map(|(test, statement)| test.place(statement)),
            justification,
        }
    }
}

fn first_new<'s, 't>(old: &[Statement<'t>], new: &'s [Statement<'t>]) -> Option<&'s Statement<'t>> {
    new.iter().find(|it| old.iter().all(|known| known.tokens != it.tokens))
}

type Matched<'m, T> = (Vec<(&'m T, &'m T)>, Vec<&'m T>, Vec<&'m T>);

/// The pairs that are the same, then what only the base has, and what only the candidate has.
fn matched<'m, 't, T>(
    old: &'m [T],
    new: &'m [T],
    statement: impl Fn(&T) -> &Statement<'t>,
    rename: impl Fn(&Statement<'t>) -> Vec<Token<'t>>,
) -> Matched<'m, T> {
    let mut waiting: HashMap<Vec<Token>, Vec<usize>> = HashMap::default();
    for (index, item) in new.iter().enumerate().rev() {
        waiting.entry(statement(item).tokens.clone()).or_default().push(index);
    }
    let (mut kept, mut lost) = (Vec::new(), Vec::new());
    for item in old {
        match waiting.get_mut(&rename(statement(item))).and_then(Vec::pop) {
            Some(index) => kept.push((item, &new[index])),
            None => lost.push(item),
        }
    }
    let mut gained: Vec<usize> = waiting.into_values().flatten().collect();
    gained.sort_unstable();
    (kept, lost, gained.into_iter().take(MAX_CANDIDATES).map(|index| &new[index]).collect())
}

/// Likeness only chooses which statement is shown beside a lost one.
fn take_closest<'m, 't, T>(
    old: &Statement<'t>,
    candidates: &mut Vec<&'m T>,
    statement: impl Fn(&T) -> &Statement<'t>,
) -> Option<&'m T> {
    let own: HashSet<&Token> = old.tokens.iter().collect();
    let likeness = |index: &usize| {
        let other: HashSet<&Token> = statement(candidates[*index]).tokens.iter().collect();
        own.intersection(&other).count() * 100 / own.union(&other).count().max(1)
    };
    let closest =
        (0..candidates.len()).rev().max_by_key(likeness).filter(|it| likeness(it) >= 25)?;
    Some(candidates.remove(closest))
}

/// The variables that are given the same value under a new name.
fn renamings<'t>(old: &Test<'t>, new: &Test<'t>) -> HashMap<Token<'t>, Token<'t>> {
    fn assignment<'s, 't>(step: &'s Statement<'t>) -> Option<(&'s [Token<'t>], Token<'t>)> {
        let at = step.tokens.iter().position(|it| *it == Token::Sign('='))?;
        Some((&step.tokens[at..], *step.tokens[..at].last()?))
    }
    let (old_words, new_words) = (old.words(), new.words());
    let fresh = new.steps.iter().filter_map(assignment);
    let fresh: HashMap<_, _> = fresh.filter(|it| !old_words.contains(it.1.text())).collect();
    let stale =
        old.steps.iter().filter_map(assignment).filter(|it| !new_words.contains(it.1.text()));
    stale.filter_map(|(value, name)| Some((name, *fresh.get(value)?))).collect()
}
