//! The words that values and code are compared by.

use foldhash::HashMap;

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 1)
}

/// Whether [`identifiers`] would give the name.
pub fn has_identifier(text: &str, name: &str) -> bool {
    identifiers(name).eq([name]) && whole_matches(text, name).next().is_some()
}

/// Where `part` stands in the text, and is no part of a longer name.
pub fn whole_matches<'t>(text: &'t str, part: &'t str) -> impl Iterator<Item = usize> {
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(part).map(|(at, _)| at).filter(move |at| {
        !text[..*at].ends_with(is_inner) && !text[at + part.len()..].starts_with(is_inner)
    })
}

/// The lower-case words and numbers of a name or a text. `userId` and `"user_id"` have the same ones.
pub fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for character in text.chars() {
        let starts_word = !previous.is_alphanumeric()
            || previous.is_lowercase() && character.is_uppercase()
            || previous.is_numeric() != character.is_numeric();
        match words.last_mut().filter(|_| !starts_word) {
            _ if !character.is_alphanumeric() => {}
            Some(word) => word.extend(character.to_lowercase()),
            None => words.push(character.to_lowercase().collect()),
        }
        previous = character;
    }
    words
}

/// How many more of each word or sign the candidate has than the base.
#[derive(Debug, Default, Clone)]
pub struct Tally(HashMap<String, i32>);

impl Tally {
    pub fn add(&mut self, piece: &str, times: i32) {
        *self.0.entry(piece.to_owned()).or_default() += times;
    }

    /// Adds a text's words, and each of its other characters.
    pub fn add_text(&mut self, text: &str, times: i32) {
        for word in words(text) {
            *self.0.entry(word).or_default() += times;
        }
        for sign in text.matches(|c: char| !c.is_alphanumeric()) {
            self.add(sign, times);
        }
    }

    pub fn of(&self, piece: &str) -> i32 {
        self.0.get(piece).copied().unwrap_or_default()
    }

    /// The pieces that were gained where `sign` is 1, or lost where it is -1. In no particular order.
    pub fn with_sign(&self, sign: i32) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(_, times)| times.signum() == sign).map(|it| it.0.as_str())
    }
}
