//! Whether a field, option, variant, message or branch of a lost scenario has left a definition that lives on.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::{Evidence, Scene};
use crate::inventory::claim::{Claim, Relation};
use crate::inventory::vocabulary::plain;

use crate::ledger::link::path;
use crate::ledger::obligation::{Justification, Lost, Obligation};
use crate::ledger::term::{calls, leaves, tail};
use crate::production::{Definition, NAMES, Production, Token, TokenRole, identifiers, words};
use unweaken_lang::{Kind, Node};

/// A shorter text is found inside others by chance.
const MIN_TELLING: usize = 4;
const MAX_TEXTS: usize = 200;

/// What the changed production files still have.
pub struct Remains<'p> {
    /// The [plain] tokens that some definition gained. What one loses and another gains has moved.
    gained: HashSet<String>,
    gained_texts: String,
    /// The [plain] names of the fields that each file declares or sets.
    fields: HashMap<&'p str, HashSet<String>>,
}

impl<'p> Remains<'p> {
    fn of(production: &'p Production) -> Self {
        let gained = || production.edited().flat_map(|(_, it)| &it.edit.appeared);
        let texts =
            gained().filter(|it| it.role == TokenRole::Text).flat_map(|it| [&it.text, "\0"]);
        let mut fields: HashMap<&str, HashSet<String>> = HashMap::default();
        for definition in &production.definitions {
            let nodes = definition.after.iter().flat_map(Node::walk);
            let set = nodes.map(|it| if it.is(Kind::Pair) { it } else { it.target() });
            let names = set.filter(|it| matches!(it.kind(), Kind::Pair | Kind::Member));
            fields
                .entry(&definition.path)
                .or_default()
                .extend(names.map(|it| plain(it.text()).into_string()));
        }
        Self {
            gained: gained().map(|it| plain(&it.text).into_string()).collect(),
            gained_texts: texts.collect(),
            fields,
        }
    }
}

/// What a lost scenario mentions, and the surviving ones do not.
struct Mentions<'m> {
    kept: &'m HashSet<&'m str>,
    /// Fields that it reads or sets, options that it passes, and variants. All [plain].
    names: HashSet<String>,
    texts: Vec<&'m str>,
    /// The field that a lost check reads. It can be gone, though the test still reads another of its name.
    read: Option<String>,
}

impl<'m> Mentions<'m> {
    fn of(obligation: &'m Obligation, kept: &'m HashSet<&'m str>) -> Self {
        let mut mentions = Self { kept, names: HashSet::default(), texts: Vec::new(), read: None };
        let claims = || obligation.old.iter().flat_map(Claim::options);
        // That something has left the code is the very thing that a check on its absence guards.
        let required = || {
            claims().filter(|it| {
                !it.negated && !matches!(it.relation, Relation::Type | Relation::ExactType)
            })
        };
        let terms = claims().map(|it| &it.subject).chain(required().map(|it| &it.expected));
        terms.chain(&obligation.row).for_each(|term| mentions.add(term));
        mentions.texts.extend(
            required()
                .filter(|it| it.relation == Relation::Contains && it.expected.is(Kind::Str))
                .map(|it| it.expected.text()),
        );
        // A mock has no name in a term, and is written as `mockSend` or `send_spy`.
        let written = obligation.before.as_ref().and_then(|it| it.source.text.get(it.span.clone()));
        let mocks = identifiers(written.unwrap_or_default())
            .filter(|it| obligation.lost != Lost::Test || !mentions.kept.contains(it));
        let mocks: Vec<&str> = mocks.collect();
        mentions.names.extend(mocks.into_iter().filter_map(|it| NAMES.mocks.without(it)));
        let check = obligation.old.first().filter(|_| obligation.lost != Lost::Test);
        mentions.read = check.and_then(|it| {
            path(&it.subject).into_iter().find(|step| step.contains(char::is_alphabetic))
        });
        mentions
    }

    fn add(&mut self, term: &'m Node) {
        let is_text = matches!(term.kind(), Kind::Str | Kind::Regex);
        let is_name = matches!(term.kind(), Kind::Name | Kind::Member | Kind::Pair | Kind::Map);
        if (is_text || is_name) && !term.text().is_empty() && !self.kept.contains(term.text()) {
            self.names.insert(plain(term.text()).into_string());
            self.texts.extend(
                Some(term.text().trim()).filter(|_| is_text && self.texts.len() < MAX_TEXTS),
            );
        }
        match term.as_call() {
            // That the test and the code both call `sorted` ties neither to the other.
            Some(call) => {
                call.arguments.iter().chain([term.receiver()]).for_each(|it| self.add(it))
            }
            None => term.kids().iter().for_each(|it| self.add(it)),
        }
    }

    /// Whether a token that a definition no longer has is one of these.
    fn has(&self, token: &Token, definition: &Definition, remains: &Remains) -> bool {
        let key = plain(&token.text);
        let is_named = self.names.contains(&*key) && !remains.gained.contains(&*key);
        match token.role {
            TokenRole::Field if self.read.as_deref() == Some(&*key) && !is_named => {
                !remains.gained.contains(&*key)
                    && !remains.fields.get(&*definition.path).is_some_and(|it| it.contains(&*key))
            }
            // A parameter that gives way to another may live on in it.
            TokenRole::Parameter => {
                is_named && definition.edit.appeared.iter().all(|it| it.role != token.role)
            }
            TokenRole::Field | TokenRole::Use => is_named,
            TokenRole::Text => {
                let is_gone = |text: &str| {
                    let mut strings =
                        definition.after.iter().flat_map(Node::walk).filter(|it| it.is(Kind::Str));
                    !remains.gained_texts.contains(text)
                        && !strings.any(|it| it.text().contains(text))
                };
                is_named && is_gone(&token.text)
                    || shared_texts(&token.text, &self.texts).any(is_gone)
            }
            _ => false,
        }
    }
}

impl Evidence<'_> {
    pub(super) fn vanished_part(
        &self,
        obligation: &Obligation,
        scene: &Scene,
    ) -> Option<Justification> {
        let kept =
            if lives_on(obligation) { scene.required() } else { self.survivor(obligation).names() };
        let (mentions, remains) = (
            Mentions::of(obligation, kept),
            self.remains.get_or_init(|| Remains::of(self.production)),
        );
        let has_lost_one =
            |it: &Definition| it.edit.vanished.iter().any(|token| mentions.has(token, it, remains));
        self.reached(scene, has_lost_one).next().map(|it| Justification::Gone(it.title()))
    }

    /// A check that ruled out a name which the product used, and which this change takes out of it.
    pub(super) fn needless_denial(&self, obligation: &Obligation) -> Option<Justification> {
        let [claim] = obligation.old.as_slice() else { return None };
        let name = claim.expected.text();
        let had_it = |it: &Definition| {
            it.edit
                .vanished
                .iter()
                .any(|token| token.role != TokenRole::Use && *token.text == *name)
        };
        let keeps_it = |it: &Definition| {
            it.after.iter().flat_map(Node::walk).any(|it| it.text().contains(name))
        };
        let is_moot = obligation.lost == Lost::Check
            && claim.negated
            && claim.relation == Relation::Contains
            && claim.expected.is(Kind::Str)
            && self.production.edited().any(|(_, it)| had_it(it))
            && !self.production.definitions.iter().any(keeps_it);
        is_moot.then_some(Justification::Upkeep)
    }

    /// The code that a test calls has shrunk, and it lost a whole branch or a value that only this scenario had.
    pub(super) fn removed_branch(
        &self,
        obligation: &Obligation,
        scene: &Scene,
    ) -> Option<Justification> {
        let kept = if lives_on(obligation) {
            scene.kept_words()
        } else {
            self.survivor(obligation).words()
        };
        let required = || obligation.old.iter().filter(|it| !it.negated);
        // Where the rest of the test stands, the way to the value is not what went.
        let own = match obligation.is_only_cut {
            true => {
                let parts = obligation.old.iter().map(|it| tail(&it.subject));
                leaves(required().map(|it| &it.expected)).into_iter().chain(parts).collect()
            }
            false => leaves(required().flat_map(Claim::terms)),
        };
        let own = own.into_iter().flat_map(words);
        let own: HashSet<String> =
            own.filter(|it| it.len() >= MIN_TELLING && !kept.contains(it)).collect();
        let called: HashSet<&str> =
            obligation.old_terms().flat_map(calls).map(Node::last_name).collect();
        let speaks_of_it = |it: &Definition| {
            let only_loses_branch =
                it.edit.words.of(Token::BRANCH) < 0 && it.edit.appeared.is_empty();
            let left = LazyCell::new(|| words(&it.texts[1]));
            let is_dropped = |word: &String| it.edit.words.of(word) < 0 && !left.contains(word);
            let is_code = it.before.iter().any(|it| it.as_function().is_some()) || !it.is_deleted();
            is_code && own.iter().any(is_dropped)
                || obligation.lost == Lost::Test
                    && only_loses_branch
                    && called.contains(it.name.as_str())
        };
        let found = scene.near().find(|it| speaks_of_it(it))?;
        let others = scene.near().filter(|it| !std::ptr::eq(*it, found));
        let growth: i32 = others.chain([found]).flat_map(|it| it.edit.steps.values()).sum();
        (growth < 0).then(|| Justification::BorneOut(found.title()))
    }
}

fn lives_on(obligation: &Obligation) -> bool {
    obligation.successor.is_some() && obligation.lost != Lost::Test
}

/// The texts that a production string and some of a test's have in common, where one holds the other.
fn shared_texts<'t>(string: &'t str, texts: &'t [&str]) -> impl Iterator<Item = &'t str> {
    let pieces =
        string.split(['{', '}', '%', '\n']).map(str::trim).filter(|it| it.len() >= MIN_TELLING);
    pieces.flat_map(move |piece| {
        let is_phrase = identifiers(piece).nth(1).is_some();
        texts.iter().filter(|it| it.len() >= MIN_TELLING).filter_map(move |text| {
            match piece.contains(text) {
                true => Some(*text),
                false => (is_phrase && text.contains(piece)).then_some(piece),
            }
        })
    })
}
