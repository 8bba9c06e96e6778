//! Expands shell words and decides shell conditions, as far as the variables are known.

use crate::config::text::fits;
use unweaken_shell::tree::{Connector, Kind, Part, Pipeline, Script, Word};

/// Each command inherits them and may set one, so a copy shares all the rest.
pub type Variables = rpds::RedBlackTreeMapSync<String, String>;

/// Keeps apart the words of `"$@"` and of an array.
pub const WORD_BREAK: char = '\u{1f}';
/// Variables that refer to each other can double with every line.
const MAX_BYTES: usize = 1 << 14;

/// The word as one value. What is not known is left as `${name}`.
pub fn value(word: &Word, variables: &Variables) -> String {
    let value: String = word.parts.iter().map(|part| expand_part(part, variables, false)).collect();
    if value.len() > MAX_BYTES { "${…}".to_owned() } else { value }
}

pub fn expand(words: &[Word], variables: &Variables) -> Vec<String> {
    let mut expanded = Vec::new();
    for word in words {
        let text: String =
            word.parts.iter().map(|part| expand_part(part, variables, true)).collect();
        let is_quoted = word.parts.iter().any(|part| {
            matches!(part, Part::Literal { quoted: true, .. })
                || matches!(part, Part::Variable { quoted: true, name, .. } if name != "@")
        });
        let fields = text.split(WORD_BREAK).filter(|field| is_quoted || !field.is_empty());
        expanded.extend(fields.take(1024).map(str::to_owned));
    }
    expanded
}

fn expand_part(part: &Part, variables: &Variables, splits: bool) -> String {
    let (name, operator, operand, quoted) = match part {
        Part::Literal { text, .. } => return text.clone(),
        // The shell leaves `--tag ~slow` as it is, since no user has that name.
        Part::Home { user } if !user.is_empty() => return format!("~{user}"),
        Part::Variable { name, operator, operand, quoted } => (name, operator, operand, *quoted),
        _ => return "${…}".to_owned(),
    };
    let known = variables.get(name).cloned();
    let operand = || operand.as_ref().map(|word| value(word, variables));
    let value = match operator.trim_start_matches(':') {
        "" | "?" => known,
        "-" | "=" => known.filter(|value| !value.is_empty()).or_else(operand),
        "+" => known.and_then(|value| if value.is_empty() { Some(value) } else { operand() }),
        _ => None,
    };
    match value {
        Some(value) if splits && !quoted => {
            value.replace([' ', '\n', '\t'], &WORD_BREAK.to_string())
        }
        Some(value) => value,
        None => format!("${{{name}}}"),
    }
}

pub fn is_known(word: &str) -> bool {
    !word.contains("${")
}

/// The truth of an `if`'s condition, where it compares known text.
pub fn decide(condition: &Script, variables: &Variables) -> Option<bool> {
    let [statement] = condition.statements.as_slice() else { return None };
    let first = decide_pipeline(&statement.first, variables);
    statement.rest.iter().fold(first, |left, (connector, pipeline)| {
        combine(left, *connector == Connector::Or, decide_pipeline(pipeline, variables))
    })
}

/// `decisive` is the value of either side that settles the whole: true for `||`, false for `&&`.
pub fn combine(left: Option<bool>, decisive: bool, right: Option<bool>) -> Option<bool> {
    if [left, right].contains(&Some(decisive)) { Some(decisive) } else { left.and(right) }
}

pub fn decide_pipeline(pipeline: &Pipeline, variables: &Variables) -> Option<bool> {
    let [command] = pipeline.commands.as_slice() else { return None };
    let Kind::Simple(simple) = &command.kind else { return None };
    let words: Vec<_> = simple.words.iter().map(|word| value(word, variables)).collect();
    let words: Vec<_> =
        words.iter().map(String::as_str).filter(|word| !matches!(*word, "]" | "]]")).collect();
    let truth = match words.as_slice() {
        ["true" | ":"] => true,
        ["false"] => false,
        ["[" | "[[" | "test", test @ ..] => decide_test(test)?,
        _ => return None,
    };
    Some(truth != pipeline.negated)
}

pub fn compares_constants(test: &[String]) -> bool {
    let words = test.iter().skip(1).map(String::as_str).filter(|word| !matches!(*word, "]" | "]]"));
    let words: Vec<_> = words.collect();
    matches!(words[..], [_, "=" | "==" | "!=", _]) && decide_test(&words).is_some()
}

fn decide_test(test: &[&str]) -> Option<bool> {
    for (operator, decisive) in [("||", true), ("&&", false)] {
        if test.contains(&operator) {
            let parts = test.split(|word| *word == operator).map(decide_test);
            return parts.reduce(|left, right| combine(left, decisive, right))?;
        }
    }
    match test {
        _ if !test.iter().all(|word| is_known(word)) => None,
        ["-z", text] => Some(text.is_empty()),
        ["-n", text] | [text] => Some(!text.is_empty()),
        [left, "=" | "==" | "-eq", right] => Some(fits(right, left)),
        [left, "!=" | "-ne", right] => Some(!fits(right, left)),
        _ => None,
    }
}
