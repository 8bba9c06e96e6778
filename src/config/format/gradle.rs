//! The literal parts of a Gradle script, Groovy or Kotlin.
//!
//! Every name before a block or a value is a key, so `tasks.named("test") { enabled = false }`,
//! `tasks.test { enabled false }` and `tasks.test.enabled = false` all end in `test/enabled`.

use std::ops::Range;

use super::{MAX_DEPTH, Parsed, SyntaxError};
use crate::config::document::{Node, Value};
use crate::config::text::regex;

/// Calls that only look up or wrap what they are given.
const TRANSPARENT: &str = "named getByName withType configure configureEach register set \
    listOf setOf mutableListOf arrayOf toBigDecimal BigDecimal valueOf class java addAll add new";

#[derive(Clone)]
struct Token<'a> {
    text: &'a str,
    span: Range<usize>,
}

impl Token<'_> {
    fn literal(&self) -> Option<&str> {
        let text = self.text;
        let is_plain = text.starts_with(|c: char| c.is_ascii_digit());
        match text.starts_with(['"', '\'']) {
            true => Some(text.trim_matches(['"', '\''])),
            false => (is_plain || matches!(text, "true" | "false")).then_some(text),
        }
    }

    fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_') && self.literal().is_none()
    }
}

pub fn parse(text: &str) -> Parsed {
    let token = regex!(
        r#"(?s)//[^\n]*|/\*.*?\*/|""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[0-9]+(?:\.[0-9]+)?|[A-Za-z_][A-Za-z_0-9]*|[{}()\[\];=,\n]"#
    );
    let mut tokens = token
        .find_iter(text)
        .map(|found| Token { text: found.as_str(), span: found.range() })
        .filter(|token| !token.text.starts_with('/'))
        .filter(|token| !TRANSPARENT.split(' ').any(|name| name == token.text));
    Ok(Node::map(block(&mut tokens, 0, 0)?, 0..text.len()))
}

fn block<'a>(
    tokens: &mut dyn Iterator<Item = Token<'a>>,
    depth: usize,
    start: usize,
) -> Result<Vec<(String, Node)>, SyntaxError> {
    if depth > MAX_DEPTH / 4 {
        return Err(SyntaxError::new("it is nested past the limit", start));
    }
    let mut entries = Vec::new();
    let mut statement: Vec<Token<'a>> = Vec::new();
    let mut brackets = 0usize;
    while let Some(token) = tokens.next() {
        match token.text {
            "{" => {
                let body = Node::map(block(tokens, depth + 1, token.span.start)?, token.span);
                let words =
                    statement.iter().filter(|word| word.is_name() || word.literal().is_some());
                let keys: Vec<_> = words.map(|word| word.literal().unwrap_or(word.text)).collect();
                entries.extend(nest(&keys, body));
                statement.clear();
            }
            "}" if depth > 0 => {
                entries.extend(assignment(&statement));
                return Ok(entries);
            }
            "\n" if brackets > 0 || statement.last().is_some_and(|last| last.text == ",") => {}
            "\n" | ";" => entries.extend(assignment(&std::mem::take(&mut statement))),
            text => {
                brackets += usize::from(matches!(text, "(" | "["));
                brackets = brackets.saturating_sub(usize::from(matches!(text, ")" | "]")));
                statement.push(token);
            }
        }
    }
    if depth > 0 {
        return Err(SyntaxError::new("a block has no closing `}`", start));
    }
    entries.extend(assignment(&statement));
    Ok(entries)
}

fn assignment(statement: &[Token<'_>]) -> Option<(String, Node)> {
    let span = statement.first()?.span.start..statement.last()?.span.end;
    let equals = statement.iter().position(|token| token.text == "=");
    let first_literal = statement.iter().position(|token| token.literal().is_some());
    let (left, right) = statement.split_at(equals.or(first_literal).unwrap_or(statement.len()));
    let words = left.iter().filter(|word| word.is_name() || word.literal().is_some());
    let keys: Vec<_> = words.map(|word| word.literal().unwrap_or(word.text)).collect();
    let literals =
        right.iter().filter_map(|token| Some(Node::text(token.literal()?, token.span.clone())));
    let mut literals: Vec<_> = literals.collect();
    let value = match literals.len() {
        _ if equals.is_some() && right.iter().any(Token::is_name) => Value::Computed(
            right.iter().skip(1).map(|token| token.text).collect::<Vec<_>>().join(" "),
        ),
        0 => Value::Text("true".to_owned()),
        1 => literals.remove(0).value,
        _ => Value::List(literals),
    };
    nest(&keys, Node { value, span })
}

fn nest(keys: &[&str], innermost: Node) -> Option<(String, Node)> {
    let mut keys = keys.iter().rev().take(4);
    let last = (*keys.next()?).to_owned();
    Some(keys.fold((last, innermost), |inner, key| {
        let span = inner.1.span.clone();
        ((*key).to_owned(), Node::map(vec![inner], span))
    }))
}
