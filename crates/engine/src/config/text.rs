//! Small operations on names, paths and lists, as configuration files write them.

use super::names::Names;
pub use unweaken_base::wildcard::{alternatives, fits};

/// A regular expression that is compiled on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        #[allow(clippy::expect_used, reason = "the pattern is a literal that tests reach")]
        static COMPILED: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| ::regex::Regex::new($pattern).expect("a valid pattern"));
        &*COMPILED
    }};
}
pub(crate) use regex;

pub fn file_name(path: &str) -> &str {
    last_slash(path).map_or(path, |at| &path[at + 1..])
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The root is "".
pub fn parent(path: &str) -> &str {
    last_slash(path).map_or("", |at| &path[..at])
}

/// In a text this short, a plain loop beats the library's search.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// The folder itself, then each one above it up to the root.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// `path` seen from `folder`, with `.` and `..` resolved.
pub fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// The rest of `path`, if it is `folder` or lies inside it.
pub fn relative<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Splits at each separator that is outside all brackets, and drops what is blank.
pub fn split_outside_brackets<'a>(text: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0usize, 0);
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 && at >= start => {
                if let Some(found) = separators.iter().find(|one| text[at..].starts_with(**one)) {
                    parts.push(&text[start..at]);
                    start = at + found.len();
                }
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// Replaces each reference between `open` and `close` whose value is known.
pub fn substitute(
    text: &str,
    open: &str,
    close: &str,
    mut value: impl FnMut(&str) -> Option<String>,
) -> String {
    /// Values that refer to each other can double with every line.
    const MAX_BYTES: usize = 1 << 16;
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(open) {
        let Some((name, after)) = after.split_once(close) else { break };
        result.push_str(before);
        match value(name).filter(|value| result.len() + value.len() < MAX_BYTES) {
            Some(value) => result.push_str(&value),
            None => result.extend([open, name, close]),
        }
        rest = after;
    }
    result + rest
}

pub fn truth(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" | "" => Some(false),
        _ => None,
    }
}

/// Reads `80`, `80.5%` and `12 kB`.
pub fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let scale = match text[digits.len()..].to_lowercase().as_str() {
        "" | "%" | "b" | "ms" => 1.0,
        "k" | "kb" | "s" => 1e3,
        "kib" => 1024.0,
        "m" | "mb" => 1e6,
        "mib" => 1024.0 * 1024.0,
        _ => return None,
    };
    digits.trim().parse::<f64>().ok().map(|number| number * scale)
}

/// The numbers of a version such as `3.12`, `20.x`, `net8.0` or `py311`.
pub fn version(text: &str) -> Option<Vec<u32>> {
    let numbers = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "^~>=-".contains(c));
    let numbers: Vec<u32> = numbers
        .split('.')
        .map_while(|part| part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
        .collect();
    (!numbers.is_empty()).then_some(numbers)
}

/// The runs of letters and digits in `text`, in lower case, with camel case taken apart.
pub fn words(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    let mut after_lower = false;
    for character in text.chars() {
        if after_lower && character.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether a word of `text` is among the space-separated patterns of `vocabulary`.
pub fn speaks_of(text: &str, vocabulary: &(impl Names + ?Sized)) -> bool {
    words(text).iter().any(|word| is_among(word, vocabulary))
}

/// Whether `text` fits one of the space-separated patterns.
pub fn is_among(text: &str, patterns: &(impl Names + ?Sized)) -> bool {
    patterns.admit(text)
}
