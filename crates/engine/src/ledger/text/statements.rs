//! Splits text into statements of tokens, without its comments and layout.

use std::ops::Range;

use super::language::{Ending, Language};
use super::spelling;

/// The tokens up to a test's title.
const MAX_HEADING: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Token<'t> {
    Word(&'t str),
    /// What stands between quotes.
    Text(&'t str),
    Sign(char),
}

impl<'t> Token<'t> {
    /// Empty for a sign.
    pub fn text(self) -> &'t str {
        match self {
            Self::Word(text) | Self::Text(text) => text,
            Self::Sign(_) => "",
        }
    }

    pub fn is_literal(self) -> bool {
        match self {
            Self::Word(word) => word.starts_with(|it: char| it.is_ascii_digit()),
            other => matches!(other, Self::Text(_)),
        }
    }
}

#[derive(Clone, Default)]
pub struct Statement<'t> {
    pub tokens: Vec<Token<'t>>,
    pub span: Range<usize>,
    /// How far it is indented. What follows a `{` on the same line counts as indented further.
    pub depth: usize,
}

impl Statement<'_> {
    /// The spelling that the table's patterns are for.
    pub fn code(&self) -> String {
        let spelled = self.tokens.iter().map(|token| match token {
            Token::Word(word) => (*word).to_owned(),
            Token::Text(_) => "\"\"".to_owned(),
            Token::Sign(sign) => sign.to_string(),
        });
        spelled.collect::<Vec<_>>().join(" ")
    }
}

pub fn statements<'t>(text: &'t str, language: &'static Language) -> Vec<Statement<'t>> {
    let mut splitter = Splitter::default();
    let mut at = 0;
    let mut indentation = indentation_of(text);
    while let Some(first) = text[at..].chars().next() {
        let (token, length) = next(&text[..at], &text[at..], language);
        match token {
            Some(token) => {
                let is_label = text[at + length..].starts_with(':');
                if !is_label {
                    splitter.note_closure(token, language);
                }
                splitter.push(token, at..at + length, &mut indentation, language);
                splitter.note_heading(language);
            }
            None if first == '\n' => {
                splitter.end_line(&text[at + 1..], language);
                indentation = indentation_of(&text[at + 1..]);
            }
            None => {}
        }
        at = text.ceil_char_boundary(at + length);
    }
    splitter.finish();
    splitter.done.iter_mut().for_each(|it| it.tokens = spelling::plain(&it.tokens, language));
    splitter.done
}

fn indentation_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

#[derive(Default)]
struct Splitter<'t> {
    done: Vec<Statement<'t>>,
    current: Statement<'t>,
    /// For each open bracket, whether it holds statements.
    open: Vec<bool>,
    /// For each open closure or block, how many brackets were open around it, if its lines are statements.
    closures: Vec<Option<usize>>,
    /// For each open call that declares a test, how many brackets are open inside it.
    headings: Vec<usize>,
}

impl<'t> Splitter<'t> {
    /// The lines of a closure are statements, unless a check is about what it gives.
    fn note_closure(&mut self, token: Token, language: &Language) {
        let (Some((opening, block, closing)), Token::Word(word)) = (&language.closure, token)
        else {
            return;
        };
        let first = self.current.tokens.first().map_or("", |it| it.text());
        let is_checked =
            || language.checks.is_match(first) && !language.stubs.iter().any(|it| it == first);
        if word == opening && self.open.last() == Some(&false) && !is_checked() {
            self.closures.push(Some(self.open.len()));
            self.open.push(true);
        } else if word == opening || word == block {
            self.closures.push(None);
        } else if word == closing
            && let Some(around) = self.closures.pop().flatten()
        {
            self.open.truncate(around);
        }
    }

    /// The named arguments of a test's own call are statements, as the `expect:` of `blocTest` is.
    fn note_heading(&mut self, language: &Language) {
        self.headings.pop_if(|inside| *inside > self.open.len());
        let tokens = &self.current.tokens;
        if tokens.len() <= MAX_HEADING
            && matches!(tokens[..], [.., Token::Sign('('), Token::Text(_)])
            && self.headings.last() != Some(&self.open.len())
            && language.tests.is_match(&self.current.code())
        {
            self.headings.push(self.open.len());
        }
    }

    fn is_in_heading(&self) -> bool {
        self.headings.last() == Some(&self.open.len())
    }

    fn push(
        &mut self,
        token: Token<'t>,
        span: Range<usize>,
        indentation: &mut usize,
        language: &Language,
    ) {
        let is_among_statements = self.open.last().is_none_or(|is_block| *is_block);
        let previous = self.current.tokens.last().copied();
        match token {
            Token::Sign(';') if is_among_statements => return self.finish(),
            Token::Sign('{') => {
                let is_value =
                    matches!(previous, Some(Token::Sign('(' | ',' | '[' | ':' | '%' | '$' | '{')))
                        || language.closure.is_some()
                        || previous == Some(Token::Word("assert"))
                        || !is_among_statements
                            && matches!(
                                self.current.tokens[..],
                                [.., Token::Word(_) | Token::Sign('?' | '>'), Token::Sign('>')]
                            );
                self.open.push(!is_value);
                if !is_value {
                    *indentation = self.current.depth.max(*indentation) + 1;
                    return self.finish();
                }
            }
            Token::Sign('(' | '[') => self.open.push(false),
            Token::Sign(')' | ']' | '}') => {
                self.current.tokens.pop_if(|last| *last == Token::Sign(','));
                let ends_argument =
                    self.is_in_heading() && self.current.tokens.get(1) == Some(&Token::Sign(':'));
                if self.open.pop() == Some(true) || ends_argument {
                    self.finish();
                }
            }
            _ => {}
        }
        if self.current.tokens.is_empty() {
            (self.current.span.start, self.current.depth) = (span.start, *indentation);
        }
        self.current.span.end = span.end;
        self.current.tokens.push(token);
    }

    fn end_line(&mut self, rest: &str, language: &Language) {
        use Token::Sign;
        let next = rest.trim_start_matches([' ', '\t']);
        let after_word = next.trim_start_matches(char::is_alphanumeric);
        if self.is_in_heading() && after_word.len() < next.len() && after_word.starts_with(':') {
            self.current.tokens.pop_if(|last| *last == Sign(','));
            return self.finish();
        }
        let goes_on = match (language.ends, self.current.tokens.as_slice()) {
            (Ending::Semicolon, _) => true,
            (Ending::Line, [.., Sign('|' | '&')]) => language.shell,
            (Ending::Line, _) => false,
            (Ending::Brackets, [.., Sign(',' | '=' | '|' | '&' | '+')]) => true,
            (Ending::Brackets, [.., Sign('='), Sign('~' | '>')] | [.., Sign('<'), Sign('>')])
                if language.closure.is_some() =>
            {
                true
            }
            (Ending::Brackets, _) => {
                self.open.last() == Some(&false) || next.starts_with('.') || next.starts_with("|>")
            }
        };
        if !goes_on {
            self.open.truncate(self.open.iter().rposition(|it| *it).map_or(0, |at| at + 1));
            self.finish();
        }
    }

    fn finish(&mut self) {
        let statement = std::mem::take(&mut self.current);
        if statement.tokens.iter().any(|it| !matches!(it, Token::Sign(_))) {
            self.done.push(statement);
        }
    }
}

fn next<'t>(before: &str, rest: &'t str, language: &Language) -> (Option<Token<'t>>, usize) {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let first = rest.chars().next().unwrap_or(' ');
    if is_word(first) {
        let length = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
        return (Some(Token::Word(&rest[..length])), length);
    }
    if first.is_whitespace() {
        return (None, first.len_utf8());
    }
    if rest.starts_with("\\\n") {
        return (None, 2);
    }
    let is_inside_word = language.shell && before.ends_with(|it: char| !it.is_whitespace());
    if let Some(opening) = language.comments.iter().find(|it| rest.starts_with(*it))
        && !is_inside_word
    {
        let end = match opening.as_str() {
            "/*" => rest.find("*/").map(|at| at + 2),
            _ => rest.find('\n'),
        };
        return (None, end.unwrap_or(rest.len()));
    }
    let is_escaped = before.ends_with('\\');
    let quote = language.quotes.iter().find(|it| rest.starts_with(*it) && !is_escaped);
    let string = quote.and_then(|quote| quoted(rest, quote, language));
    let string = string.or_else(|| sigil(rest, language).filter(|_| language.sigils));
    match string.or_else(|| here_document(rest).filter(|_| language.shell)) {
        Some((content, length)) => (Some(Token::Text(content)), length),
        None => (Some(Token::Sign(first)), first.len_utf8()),
    }
}

/// The content of the string that `rest` starts with, and its whole length.
fn quoted<'t>(rest: &'t str, quote: &str, language: &Language) -> Option<(&'t str, usize)> {
    let body = &rest[quote.len()..];
    let mut characters = body.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' if !(language.shell && quote == "'") => _ = characters.next(),
            '\n' if quote.len() == 1 && !language.shell && !(language.sigils && quote != "'") => {
                return None;
            }
            _ if body[at..].starts_with(quote) => return Some((&body[..at], at + 2 * quote.len())),
            _ => {}
        }
    }
    None
}

/// Elixir's `~r/text/` and `~w(a b)`.
fn sigil<'t>(rest: &'t str, language: &Language) -> Option<(&'t str, usize)> {
    let body = rest.strip_prefix('~')?.strip_prefix(|it: char| it.is_ascii_alphabetic())?;
    let closing = match body.as_bytes() {
        [b'"', b'"', b'"', ..] => &body[..3],
        [b'/' | b'|' | b'"' | b'\'', ..] => &body[..1],
        [b'(', ..] => ")",
        [b'[', ..] => "]",
        [b'{', ..] => "}",
        _ => return None,
    };
    quoted(body, closing, language).map(|(content, length)| (content, length + 2))
}

/// One that never ends takes the rest of the file, as it does in a shell.
fn here_document(rest: &str) -> Option<(&str, usize)> {
    let named = rest.strip_prefix("<<")?.trim_start_matches(['-', ' ', '\'', '"']);
    let name = named.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next()?;
    name.starts_with(char::is_uppercase).then_some(())?;
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim() == name {
            return Some((&rest[..length], length + line.trim_end().len()));
        }
        length += line.len();
    }
    Some((rest, rest.len()))
}
