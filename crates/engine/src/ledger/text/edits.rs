//! Ways in which two statements can differ.

use foldhash::HashSet;

use super::shape::is_constant;
use super::statements::{Statement, Token};

/// Whether each text that differs is made from a variable, and so may spell what it did.
pub fn differs_in_variables(old: &Statement, new: Option<&Statement>) -> bool {
    let mut pairs = old.tokens.iter().zip(new.into_iter().flat_map(|it| &it.tokens));
    pairs.all(|(a, b)| a == b || a.text().contains('$') && b.text().contains('$'))
}

/// Whether `new` is `old` with fewer of its ways to pass.
pub fn drops_alternatives(old: &Statement, new: &Statement) -> bool {
    fn alternatives<'s, 't>(statement: &'s Statement<'t>) -> Vec<&'s [Token<'t>]> {
        let mut parts = Vec::new();
        let mut rest = statement.tokens.as_slice();
        let is_or = |it: &[Token]| it == [Token::Sign('|'); 2] || it[0] == Token::Word("or");
        while let Some(at) = rest.windows(2).position(is_or) {
            parts.push(&rest[..at]);
            rest = &rest[at + if rest[at] == Token::Word("or") { 1 } else { 2 }..];
        }
        parts.push(rest);
        parts
    }
    let allowed = alternatives(old);
    !old.tokens.iter().any(|it| matches!(it, Token::Sign('!') | Token::Word("not" | "refute")))
        && alternatives(new).iter().all(|it| allowed.contains(it))
}

/// The word that gave way to another, where two statements differ in nothing else, and only inside texts.
pub fn reworded<'t>(old: &Statement<'t>, new: &Statement<'t>) -> Option<(&'t str, &'t str)> {
    let mut edits = HashSet::default();
    for pair in old.tokens.iter().zip(&new.tokens).filter(|(a, b)| a != b) {
        let (Token::Text(was), Token::Text(is)) = pair else { return None };
        let [was, is] = [was, is].map(|it| it.split(|c: char| !c.is_alphabetic()));
        let signs = |token: &Token| token.text().replace(char::is_alphabetic, "");
        (signs(pair.0) == signs(pair.1)).then_some(())?;
        edits.extend(was.zip(is).filter(|(a, b)| a != b));
    }
    let is_only = edits.len() == 1 && old.tokens.len() == new.tokens.len();
    edits.into_iter().next().filter(|(was, is)| is_only && !was.is_empty() && !is.is_empty())
}

pub fn outside_calls<'s, 't>(tokens: &'s [Token<'t>]) -> impl Iterator<Item = &'s Token<'t>> {
    let mut depth = 0;
    tokens.iter().filter(move |token| {
        depth += i32::from(**token == Token::Sign('(')) - i32::from(**token == Token::Sign(')'));
        depth == 0
    })
}

/// Whether `new` is `old` with more constant arguments or entries in one place.
pub fn gains_argument(old: &[Token], new: &[Token]) -> bool {
    let shared = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let added = new[shared..].strip_suffix(&old[shared..]).unwrap_or_default();
    added.first() == Some(&Token::Sign(',')) && is_constant(added)
}

/// Whether two statements differ in their literals alone.
pub fn has_same_shape(old: &Statement, new: &Statement) -> bool {
    let is_alike = |(a, b): (&Token, &Token)| a == b || a.is_literal() && b.is_literal();
    old.tokens.len() == new.tokens.len() && old.tokens.iter().zip(&new.tokens).all(is_alike)
}
