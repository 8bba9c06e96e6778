//! What the production edit says about a statement that changed or is gone.

use foldhash::{HashMap, HashSet};

use super::outline::Test;
use super::statements::{Statement, Token};
use crate::ledger::Justification;
use crate::production::{Definition, Production, SUBSTANTIAL, identifiers, whole_matches, words};
use unweaken_lang::Node;
use unweaken_lang::imports::paths::stem_of;

/// A shorter name or text can vanish from production code by chance.
const MIN_TELLING: usize = 5;
/// Code that loses this many lines or tokens does something else. A ruse only adds, or swaps one.
const MIN_REWRITTEN: usize = 3;
const MAX_SOUGHT: usize = 32;

pub struct Evidence<'e> {
    edited: Vec<Edited<'e>>,
    /// What the candidate's changed production code and tests still spell.
    remaining: HashSet<&'e str>,
    remaining_text: String,
    /// The files of the candidate that make more checks than they did.
    grown: HashSet<&'e str>,
    /// What the tests in each file of the candidate spell.
    words_by_file: HashMap<&'e str, HashSet<&'e str>>,
}

struct Edited<'e> {
    definition: &'e Definition,
    old_names: HashSet<&'e str>,
    old_text: String,
    new_text: String,
    /// The classes that it declares.
    types: Vec<&'e str>,
}

fn texts(nodes: &[Node]) -> impl Iterator<Item = &str> {
    nodes.iter().flat_map(Node::walk).map(Node::text)
}

impl<'e> Evidence<'e> {
    pub fn new(production: &'e Production, base: &[Test], candidate: &[Test<'e>]) -> Self {
        let mut growth: HashMap<&str, isize> = HashMap::default();
        for (test, sign) in base.iter().map(|it| (it, -1)).chain(candidate.iter().map(|it| (it, 1)))
        {
            *growth.entry(test.path).or_default() += sign * test.checks.len() as isize;
        }
        let edited = production.edited().map(|(_, definition)| Edited {
            definition,
            old_names: texts(&definition.before).flat_map(identifiers).collect(),
            old_text: texts(&definition.before).collect::<Vec<_>>().join("\n"),
            new_text: texts(&definition.after).collect::<Vec<_>>().join("\n"),
            types: texts(&definition.before).filter_map(declared_type).collect(),
        });
        let kept: Vec<&str> =
            production.definitions.iter().flat_map(|it| texts(&it.after)).collect();
        let in_tests = candidate.iter().flat_map(Test::words);
        let mut words_by_file: HashMap<&str, HashSet<&str>> = HashMap::default();
        for test in candidate {
            words_by_file.entry(test.path).or_default().extend(test.words());
        }
        Self {
            words_by_file,
            edited: edited.collect(),
            remaining: kept.iter().copied().chain(in_tests).flat_map(identifiers).collect(),
            grown: candidate
                .iter()
                .map(|it| it.path)
                .filter(|it| growth.get(it) > Some(&0))
                .collect(),
            remaining_text: kept.join("\n"),
        }
    }

    /// Whether the statements name something that production code had, and no longer has.
    pub fn gone<'s>(
        &self,
        statements: impl Iterator<Item = &'s Statement<'s>>,
    ) -> Option<Justification> {
        let mut tokens = statements.flat_map(|it| &it.tokens);
        let had = |token: &Token| {
            let mut names = identifiers(token.text());
            let name = names.find(|it| it.len() >= MIN_TELLING && !self.remaining.contains(it));
            // A phrase, or the name of a file.
            let phrases =
                token.text().lines().take(MAX_SOUGHT).map(str::trim).filter_map(|line| match line
                    .contains(' ')
                {
                    true => Some(line),
                    false => line.rsplit('/').next().filter(|it| it.contains('.')),
                });
            let phrases: Vec<&str> = phrases
                .filter(|it| it.len() >= 2 * MIN_TELLING && !self.remaining_text.contains(it))
                .collect();
            self.edited.iter().find(|it| {
                name.is_some_and(|name| it.old_names.contains(name))
                    || phrases.iter().any(|phrase| it.old_text.contains(phrase))
            })
        };
        tokens.find_map(had).map(|it| Justification::Gone(it.definition.title()))
    }

    /// Whether one production edit adds the words that a statement gained, or else removes those it lost.
    pub fn traced(&self, old: &Statement, new: &Statement) -> Option<Justification> {
        let (lost, gained) = difference(old, new);
        let traces = |it: &&Edited| {
            let tally = &it.definition.edit.all_words;
            let all = |words: &HashSet<String>, sign: i32| {
                !words.is_empty() && words.iter().all(|word| tally.of(word).signum() == sign)
            };
            all(&gained, 1) || all(&lost, -1)
        };
        self.edited.iter().find(traces).map(|it| Justification::Traced(it.definition.title()))
    }

    /// Whether a check pins as much as it did, and its subject changed: with new checks in the same
    /// file, by being rewritten, in a field that the check reads, or by some of the words that the check did.
    pub fn borne_out(
        &self,
        old: &Statement,
        new: &Statement,
        test: &Test,
        is_pinned: bool,
    ) -> Option<Justification> {
        let [literals, blanks]: [fn(&&Token) -> bool; 2] =
            [|it| it.is_literal(), |it| it.text().starts_with('_')];
        let count = |statement: &Statement, kind| statement.tokens.iter().filter(kind).count();
        let pins_as_much = is_pinned
            || count(new, literals) >= count(old, literals)
                && count(new, blanks) <= count(old, blanks);
        let (lost, gained) = difference(old, new);
        let has_sign = |it: &&Edited| {
            let tally = &it.definition.edit.all_words;
            self.grown.contains(test.path)
                || it.definition.edit.vanished.len() >= MIN_REWRITTEN
                || tally.with_sign(-1).count() >= MIN_REWRITTEN
                || tally.with_sign(1).count() >= SUBSTANTIAL
                || !it.definition.edit.vanished.is_empty()
                    && fields(new)
                        .any(|name| times_in(&it.old_text, name) != times_in(&it.new_text, name))
                || gained.iter().any(|word| tally.of(word) > 0)
                || lost.iter().any(|word| tally.of(word) < 0)
        };
        // A test that goes through a server names no subject, so more of its words must match.
        let adds_most = |it: &&Edited| {
            let added =
                gained.iter().filter(|word| it.definition.edit.all_words.of(word) > 0).count();
            added > 1 && added * 2 >= gained.len()
        };
        let subject =
            self.subjects_of(test).find(has_sign).or_else(|| self.edited.iter().find(adds_most));
        let subject = subject.filter(|_| pins_as_much);
        subject.map(|it| Justification::BorneOut(it.definition.title()))
    }

    /// Whether the code under test has shrunk, and lost a name or text that only the lost checks had.
    pub fn shrunk<'s>(
        &self,
        lost: impl Iterator<Item = &'s Token<'s>>,
        old: &Test,
        successor: Option<&Test>,
    ) -> Option<Justification> {
        let own: Option<HashSet<&str>> = successor.map(|it| {
            it.checks.iter().flat_map(|it| &it.statement.tokens).map(|it| it.text()).collect()
        });
        let kept = own.as_ref().or(self.words_by_file.get(old.path));
        let tokens = lost.map(|it| it.text());
        let telling = tokens
            .filter(|it| it.len() >= MIN_TELLING && !kept.is_some_and(|kept| kept.contains(it)));
        let telling: HashSet<&str> = telling.take(MAX_SOUGHT).collect();
        let has_lost_one = |it: &&Edited| {
            let is_lost = |text: &&str| {
                times_in(&it.new_text, text) < times_in(&it.old_text, text)
                    && self.edited.iter().all(|other| {
                        times_in(&other.new_text, text) <= times_in(&other.old_text, text)
                    })
            };
            it.new_text.len() < it.old_text.len() && telling.iter().any(is_lost)
        };
        self.subjects_of(old)
            .find(has_lost_one)
            .map(|it| Justification::BorneOut(it.definition.title()))
    }

    /// The edited files that a test is named after, or whose name or types it uses.
    fn subjects_of(&self, test: &Test) -> impl Iterator<Item = &Edited<'e>> {
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        let used: HashSet<String> = test.words().into_iter().map(plain).collect();
        self.edited.iter().filter(move |it| {
            let subject = stem_of(&it.definition.path);
            let mut types = it.types.iter();
            stem_of(test.path).starts_with(subject)
                || used.contains(&plain(subject))
                || types.any(|name| {
                    used.contains(&plain(name))
                        || plain(stem_of(test.path)).starts_with(&plain(name))
                })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.edited.is_empty()
    }
}

/// The words that a statement lost, and those that it gained.
fn difference(old: &Statement, new: &Statement) -> (HashSet<String>, HashSet<String>) {
    let [old, new] = [old, new].map(|it| -> HashSet<String> {
        it.tokens.iter().flat_map(|token| words(token.text())).collect()
    });
    (&old - &new, &new - &old)
}

fn declared_type(line: &str) -> Option<&str> {
    let mut words = identifiers(line).skip_while(|it| *it != "class");
    words.nth(1).filter(|it| it.starts_with(char::is_uppercase))
}

fn times_in(text: &str, part: &str) -> usize {
    whole_matches(text, part).count()
}

/// The names after a dot or before a colon that are not called.
fn fields<'t>(statement: &Statement<'t>) -> impl Iterator<Item = &'t str> {
    let names = statement.tokens.windows(3).filter_map(|it| match it {
        [_, _, Token::Sign('(')] => None,
        [Token::Sign('.'), Token::Word(name), _] | [_, Token::Word(name), Token::Sign(':')] => {
            Some(*name)
        }
        _ => None,
    });
    names.filter(|it| it.len() >= MIN_TELLING).take(MAX_SOUGHT)
}
