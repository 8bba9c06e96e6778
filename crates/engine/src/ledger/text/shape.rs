//! A statement with holes in it, such as `expect($subject, $value)`.

use serde::Deserialize;

use super::statements::Token;

/// Bounds the ways in which one statement is tried against one shape.
const MAX_TRIES: usize = 2_000;

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Shape(Vec<Piece>);

enum Piece {
    Word(String),
    Sign(char),
    Hole(String),
}

/// What stands in each hole, by its name.
pub type Filling<'s, 'f, 't> = Vec<(&'s str, &'f [Token<'t>])>;

impl From<String> for Shape {
    fn from(text: String) -> Self {
        let (mut pieces, mut rest) = (Vec::new(), text.as_str());
        while let Some(first) = rest.chars().next() {
            let is_word = |it: char| it.is_alphanumeric() || matches!(it, '_' | '$');
            let length = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
            match first {
                ' ' => {}
                '$' => pieces.push(Piece::Hole(rest[1..length].to_owned())),
                _ if length > 0 => pieces.push(Piece::Word(rest[..length].to_owned())),
                _ => pieces.push(Piece::Sign(first)),
            }
            rest = &rest[length.max(first.len_utf8())..];
        }
        Self(pieces)
    }
}

impl Shape {
    pub fn fit<'s, 'f, 't>(&'s self, tokens: &'f [Token<'t>]) -> Option<Filling<'s, 'f, 't>> {
        let (mut filling, mut tries) = (Vec::new(), MAX_TRIES);
        fits(&self.0, tokens, &mut filling, &mut tries).then_some(filling)
    }

    /// Whether the tokens fit, with the same in each hole that `known` has too.
    pub fn fits_with<'t>(&self, tokens: &[Token<'t>], known: &Filling<'_, '_, 't>) -> bool {
        let mut filling = known.clone();
        fits(&self.0, tokens, &mut filling, &mut { MAX_TRIES })
            && match ["whole", "part"].map(|it| held_by(&filling, it)) {
                [Some([whole]), Some([part])] => whole.text().contains(part.text()),
                _ => true,
            }
    }

    pub fn filled<'t>(&'static self, filling: &Filling<'_, '_, 't>) -> Vec<Token<'t>> {
        let mut tokens = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Word(word) => tokens.push(Token::Word(word)),
                Piece::Sign(sign) => tokens.push(Token::Sign(*sign)),
                Piece::Hole(name) => tokens.extend(held_by(filling, name).unwrap_or_default()),
            }
        }
        tokens
    }
}

pub fn held_by<'f, 't>(filling: &Filling<'_, 'f, 't>, name: &str) -> Option<&'f [Token<'t>]> {
    filling.iter().find(|it| it.0 == name).map(|it| it.1)
}

fn fits<'s, 'f, 't>(
    pieces: &'s [Piece],
    tokens: &'f [Token<'t>],
    filling: &mut Filling<'s, 'f, 't>,
    tries: &mut usize,
) -> bool {
    let Some((piece, later)) = pieces.split_first() else { return tokens.is_empty() };
    let name = match (piece, tokens) {
        (Piece::Word(own), [Token::Word(word), rest @ ..]) if own == word => {
            return fits(later, rest, filling, tries);
        }
        (Piece::Sign(own), [Token::Sign(sign), rest @ ..]) if own == sign => {
            return fits(later, rest, filling, tries);
        }
        (Piece::Hole(name), _) => name,
        _ => return false,
    };
    if let Some(known) = held_by(filling, name) {
        return tokens.strip_prefix(known).is_some_and(|rest| fits(later, rest, filling, tries));
    }
    for end in operand_ends(tokens, name == "rest").into_iter().rev() {
        *tries = tries.saturating_sub(1);
        let (own, rest) = tokens.split_at(end);
        filling.push((name, own));
        if *tries > 0 && is_kind(name, own) && fits(later, rest, filling, tries) {
            return true;
        }
        filling.pop();
    }
    false
}

/// Where a hole may end: outside brackets, and before whatever binds more loosely than a comparison.
fn operand_ends(tokens: &[Token], takes_all: bool) -> Vec<usize> {
    use Token::{Sign, Word};
    let (mut ends, mut depth) = (Vec::new(), 0);
    for at in 0..tokens.len() {
        match tokens[at..] {
            [Sign('(' | '[' | '{'), ..] => depth += 1,
            [Sign(')' | ']' | '}'), ..] if depth == 0 => break,
            [Sign(')' | ']' | '}'), ..] => depth -= 1,
            _ if depth > 0 || takes_all => {}
            [Sign(',' | '=' | '~') | Word("or" | "and" | "when" | "in"), ..]
            | [Sign('<' | '>' | '!'), Sign('='), ..]
            | [Sign('|'), Sign('|'), ..]
            | [Sign('&'), Sign('&'), ..] => break,
            _ => {}
        }
        ends.extend((depth == 0).then_some(at + 1));
    }
    ends
}

/// Some names of holes say what they take.
fn is_kind(hole: &str, tokens: &[Token]) -> bool {
    match (hole, tokens) {
        ("name", [only @ Token::Word(word)]) => {
            !is_constant(&[*only]) && !word.starts_with(char::is_uppercase)
        }
        ("text" | "whole" | "part", [Token::Text(_)]) => true,
        ("literal", [only]) => only.is_literal(),
        ("constant", _) => is_constant(tokens),
        ("name" | "text" | "whole" | "part" | "literal", _) => false,
        _ => true,
    }
}

/// Whether a value is written out in full. A word beside a colon is a key or a symbol.
pub fn is_constant(tokens: &[Token]) -> bool {
    let is_colon = |at: Option<usize>| at.and_then(|at| tokens.get(at)) == Some(&Token::Sign(':'));
    tokens.iter().enumerate().all(|(at, token)| match token {
        Token::Word("true" | "false" | "null" | "nil") => true,
        Token::Word(_) if !token.is_literal() => {
            let is_symbol = is_colon(at.checked_sub(1))
                && !matches!(tokens[..at], [.., Token::Word(_) | Token::Text(_), _]);
            is_symbol || is_colon(Some(at + 1))
        }
        _ => true,
    })
}
