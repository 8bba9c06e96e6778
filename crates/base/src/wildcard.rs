//! Every wildcard in the project, in the notations that tools use, all matched by git's `wildmatch`.

use std::borrow::Cow;

use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

/// Choices multiply. A pattern with more than this many is not expanded further.
const MAX_ALTERNATIVES: usize = 1024;

fn wildmatch(pattern: &str, text: &str, mode: Mode) -> bool {
    gix_glob::wildmatch(pattern.into(), text.into(), mode)
}

fn escaped<'a>(pattern: &'a str, literals: &[char]) -> Cow<'a, str> {
    let escape = |pattern: Cow<'a, str>, literal: &char| match pattern.contains(*literal) {
        true => pattern.replace(*literal, &format!("\\{literal}")).into(),
        false => pattern,
    };
    literals.iter().fold(pattern.into(), escape)
}

/// Whether `text` fits `pattern`, in which `*` stands for any run of characters.
pub fn fits(pattern: &str, text: &str) -> bool {
    // Lists of patterns are tried on every path, and one byte at an end rules out most.
    let (own, other) = (pattern.as_bytes(), text.as_bytes());
    let differ = |own: Option<&u8>, other| own != Some(&b'*') && own != other;
    if differ(own.first(), other.first()) || differ(own.last(), other.last()) {
        return false;
    }
    let mut pieces = own.split(|byte| *byte == b'*');
    let Some(rest) = other.strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    let Some(end) = pieces.next_back() else { return rest.is_empty() };
    rest.ends_with(end)
        && (pieces.next().is_none()
            || wildmatch(&escaped(pattern, &['\\', '[', '?']), text, Mode::empty()))
}

/// As [`fits`], with `?` for any one character, and ASCII case ignored.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    match pattern.contains(['*', '?']) {
        true => wildmatch(&escaped(pattern, &['\\', '[']), text, Mode::IGNORE_CASE),
        false => pattern.eq_ignore_ascii_case(text),
    }
}

/// Expands `a.{b,c}` into `a.b` and `a.c`.
pub fn alternatives(word: &str) -> Vec<String> {
    expand(word, |word| {
        let (start, rest) = word.split_once('{')?;
        let (choices, end) = rest.split_once('}')?;
        Some(choices.split(',').map(|choice| [start, choice, end].concat()).collect())
    })
}

/// Rewrites the text, and each result in turn, until `choices` finds nothing left to choose.
fn expand(text: &str, choices: impl Fn(&str) -> Option<Vec<String>>) -> Vec<String> {
    let (mut done, mut pending) = (Vec::new(), vec![text.to_owned()]);
    while let Some(text) = pending.pop() {
        match choices(&text).filter(|_| done.len() + pending.len() < MAX_ALTERNATIVES) {
            Some(choices) => pending.extend(choices.into_iter().rev()),
            None => done.push(text),
        }
    }
    done
}

/// A pattern for whole paths as test runners and linters write it: with braces, the `?(a|b)` family,
/// and a `**` that crosses folders wherever it stands.
#[derive(Debug, Clone)]
pub struct Glob(Vec<Alternative>);

#[derive(Debug, Clone)]
struct Alternative {
    pattern: String,
    /// The longest text that every match holds. Looking for it rules most paths out at once.
    needle: String,
}

impl Glob {
    /// None if it holds too many choices.
    pub fn new(pattern: &str) -> Option<Self> {
        let plain = expand(pattern, |text| innermost_group(text).or_else(|| loose_stars(text)));
        let alternative = |pattern: String| {
            let plain = pattern.split(['[', '\\']).next().unwrap_or_default();
            let needle = plain.split(['*', '?', '/']).max_by_key(|it| it.len()).unwrap_or_default();
            Alternative { needle: needle.to_owned(), pattern }
        };
        (plain.len() < MAX_ALTERNATIVES).then(|| Self(plain.into_iter().map(alternative).collect()))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.iter().any(|Alternative { pattern, needle }| {
            path.contains(needle.as_str()) && wildmatch(pattern, path, Mode::NO_MATCH_SLASH_LITERAL)
        })
    }
}

/// A repeated group is taken once, and a negated one as any name.
fn innermost_group(text: &str) -> Option<Vec<String>> {
    text.match_indices(['}', ')']).find_map(|(close, bracket)| {
        let open = text[..close].rfind(if bracket == "}" { '{' } else { '(' })?;
        let (start, inside, end) = (&text[..open], &text[open + 1..close], &text[close + 1..]);
        let choices: Vec<_> = match (bracket, start.chars().next_back()) {
            ("}", _) => inside.split(',').collect(),
            (_, Some('!')) => vec!["*"],
            (_, Some('@' | '+')) => inside.split('|').collect(),
            (_, Some('?' | '*')) => inside.split('|').chain([""]).collect(),
            _ => return None,
        };
        let start = &start[..start.len() - usize::from(bracket == ")")];
        Some(choices.into_iter().map(|choice| [start, choice, end].concat()).collect())
    })
}

/// `a**b` is `a*b` or `a*/**/*b`.
fn loose_stars(text: &str) -> Option<Vec<String>> {
    text.match_indices("**").find_map(|(at, _)| {
        let (start, end) = (&text[..at], text[at..].trim_start_matches('*'));
        let is_whole_name =
            (start.is_empty() || start.ends_with('/')) && (end.is_empty() || end.starts_with('/'));
        (!is_whole_name).then(|| ["*", "*/**/*"].map(|stars| [start, stars, end].concat()).into())
    })
}

/// Whether a pattern, taken from the repository's root, names `path` or a folder above it.
/// `*` stays within one name, and `**` crosses folders.
pub fn glob_matches(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let matches = |path: &str| wildmatch(pattern, path, Mode::NO_MATCH_SLASH_LITERAL);
    pattern == path
        || matches(path)
        || (!pattern.ends_with('*') && folders_above(path).any(matches))
}

pub fn folders_above(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// The patterns of a file in gitignore syntax.
pub fn parse_patterns(text: &str) -> Vec<Pattern> {
    gix_ignore::parse(text.as_bytes(), false).map(|line| line.0).collect()
}

pub fn pattern_matches(pattern: &Pattern, path: &str, is_folder: bool, case: Case) -> bool {
    let name = path.rfind('/').map(|at| at + 1);
    let mode = Mode::NO_MATCH_SLASH_LITERAL;
    pattern.matches_repo_relative_path(path.into(), name, Some(is_folder), case, mode)
}
