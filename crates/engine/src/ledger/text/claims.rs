//! What a test's checks claim, in one spelling and with its variables filled in.

use foldhash::HashMap;

use super::language::Language;
use super::outline::Test;
use super::shape::is_constant;
use super::statements::{Statement, Token};

/// A statement that takes more rewrites than this is compared as it is written.
const MAX_REWRITES: usize = 256;
/// A longer statement is not rewritten, and a longer value is not filled in.
const MAX_TOKENS: usize = 600;
const MAX_STATEMENTS: usize = 400;

type Tokens<'t> = Vec<Token<'t>>;

pub struct Claim<'t> {
    pub written: Tokens<'t>,
    /// With each variable's value in its place.
    resolved: Tokens<'t>,
}

/// By where each statement starts.
pub struct Claims<'t>(HashMap<usize, Vec<Claim<'t>>>);

impl<'t> Claims<'t> {
    pub fn of(test: &Test<'t>, language: &'static Language) -> Self {
        let mut statements: Vec<&Statement> = test.statements().collect();
        statements.sort_by_key(|it| it.span.start);
        statements.truncate(MAX_STATEMENTS);
        let parts: Vec<_> = statements.iter().map(|it| rewritten(&it.tokens, language)).collect();
        let mut assigned: HashMap<Token, usize> = HashMap::default();
        for (name, _) in parts.iter().flatten().filter_map(|it| binding(it)) {
            *assigned.entry(name).or_default() += 1;
        }
        let (mut values, mut all) = (HashMap::default(), HashMap::default());
        for (statement, parts) in statements.into_iter().zip(parts) {
            let claims: &mut Vec<Claim> = all.entry(statement.span.start).or_default();
            for written in parts {
                match binding(&written) {
                    Some((name, value)) if assigned[&name] == 1 && is_settled(value) => {
                        values.insert(name, resolved(value, &values));
                    }
                    Some(_) => {}
                    None => claims.push(Claim { resolved: resolved(&written, &values), written }),
                }
            }
        }
        Self(all)
    }

    pub fn made_by(&self, statement: &Statement) -> &[Claim<'t>] {
        self.0.get(&statement.span.start).map_or(&[], Vec::as_slice)
    }
}

impl<'t> Claim<'t> {
    pub fn is_same(&self, other: &Self) -> bool {
        self.written == other.written || self.resolved == other.resolved
    }

    pub fn implies(&self, weak: &Self, language: &Language) -> bool {
        let by_rule = |strong: &[Token<'t>], weak: &[Token<'t>]| {
            language.implications.iter().any(|(premise, conclusion)| {
                conclusion.fit(weak).is_some_and(|filling| premise.fits_with(strong, &filling))
            })
        };
        by_rule(&self.written, &weak.written) || by_rule(&self.resolved, &weak.resolved)
    }
}

fn rewritten<'t>(tokens: &[Token<'t>], language: &'static Language) -> Vec<Tokens<'t>> {
    let (mut pending, mut done) = (vec![tokens.to_vec()], Vec::new());
    for _ in 0..MAX_REWRITES {
        let Some(next) = pending.pop() else { return done };
        let mut rules = language.rewrites.iter().filter(|_| next.len() <= MAX_TOKENS);
        let parts = rules.find_map(|rule| {
            let (from, to) = rule.split_first()?;
            let filling = from.fit(&next)?;
            Some(to.iter().rev().map(|it| it.filled(&filling)).collect::<Vec<_>>())
        });
        match parts {
            Some(parts) if parts != std::slice::from_ref(&next) => pending.extend(parts),
            _ => done.push(next),
        }
    }
    vec![tokens.to_vec()]
}

fn binding<'s, 't>(tokens: &'s [Token<'t>]) -> Option<(Token<'t>, &'s [Token<'t>])> {
    match tokens {
        [_, Token::Sign('='), Token::Sign('=' | '>' | '~'), ..] => None,
        [name @ Token::Word(_), Token::Sign('='), value @ ..] => Some((*name, value)),
        _ => None,
    }
}

/// A flag, a counter or an empty list is only a starting point, which a callback goes on to change.
fn is_settled(value: &[Token]) -> bool {
    let has_text = value.iter().any(|it| matches!(it, Token::Text(text) if !text.is_empty()));
    let is_empty = matches!(value, [.., Token::Sign('[' | '{'), Token::Sign(_)]);
    (has_text || !is_constant(value)) && !is_empty
}

fn resolved<'t>(tokens: &[Token<'t>], values: &HashMap<Token<'t>, Tokens<'t>>) -> Tokens<'t> {
    let mut all = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let is_label = tokens[..at].last() == Some(&Token::Sign('.'))
            || tokens.get(at + 1) == Some(&Token::Sign(':'));
        match values.get(token).filter(|it| !is_label && all.len() + it.len() <= MAX_TOKENS) {
            Some(value) => all.extend(value),
            None => all.push(*token),
        }
    }
    all
}
