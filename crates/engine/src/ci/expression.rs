//! The conditions of GitHub Actions, GitLab CI and Azure Pipelines, evaluated as far as they can be.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::switches::is_lax;
use crate::config::text::{regex, split_outside_brackets, substitute};

const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Known(String),
    /// What is left of the expression, in one spelling.
    Open(String),
}

impl Value {
    pub fn of(truth: bool) -> Self {
        Self::Known(truth.to_string())
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Known(text) => Some(!matches!(text.as_str(), "" | "false" | "0")),
            Self::Open(_) => None,
        }
    }

    /// The parts that must all hold, of a value that is not known.
    pub fn conditions(&self) -> Vec<&str> {
        match self {
            Self::Known(_) => Vec::new(),
            Self::Open(text) => split_outside_brackets(text, &["&&"]),
        }
    }

    pub fn or(self, right: Self) -> Self {
        match (self.truth(), right.truth()) {
            (Some(true), _) | (None, Some(false)) => self,
            (Some(false), _) => right,
            (None, _) if right == Self::of(true) => right,
            (None, _) => Self::Open(format!("({} || {})", self.spelt(), right.spelt())),
        }
    }

    pub fn and(self, right: Self) -> Self {
        match (self.truth(), right.truth()) {
            (Some(false), _) => self,
            (Some(true), _) | (None, Some(false)) => right,
            (None, _) if right == Self::of(true) => self,
            (None, _) => Self::Open(format!("{} && {}", self.spelt(), right.spelt())),
        }
    }

    pub fn negated(&self) -> Self {
        self.truth().map_or(Self::Open(format!("!({})", self.spelt())), |truth| Self::of(!truth))
    }

    pub fn compared(&self, operator: &str, right: &Self) -> Self {
        match (self, operator, right) {
            (Self::Known(a), "==" | "!=", Self::Known(b)) => {
                Self::of((comparable(a) == comparable(b)) == (operator == "=="))
            }
            _ => Self::Open(format!("{} {operator} {}", self.spelt(), right.spelt())),
        }
    }

    /// What `fromJSON(..).a.b` picks.
    fn property(&self, path: &str) -> Self {
        let json = match self {
            Self::Known(text) => serde_json::from_str::<serde_json::Value>(text).ok(),
            Self::Open(_) => None,
        };
        match json.as_ref().and_then(|it| it.pointer(&path.replace('.', "/"))) {
            Some(it) => Self::Known(it.as_str().map_or_else(|| it.to_string(), str::to_owned)),
            None => Self::Open(format!("{}{path}", self.spelt())),
        }
    }

    fn spelt(&self) -> String {
        match self {
            Self::Known(text) => format!("'{text}'"),
            Self::Open(text) => text.clone(),
        }
    }
}

pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// `outputs['a-b']` as `outputs.a-b`.
pub fn dotted(text: &str) -> String {
    if !text.contains("['") {
        return text.to_owned();
    }
    regex!(r"([A-Za-z0-9_])\['([A-Za-z0-9_.-]+)'\]").replace_all(text, "$1.$2").into_owned()
}

/// Evaluates an `if:`, with or without its `${{ }}`.
pub fn evaluate(text: &str, lookup: Lookup<'_>) -> Value {
    let token = regex!(
        r#"'(?:[^']|'')*'|"[^"]*"|/(?:\\.|[^/])*/|[=!][=~]|[<>]=?|&&|\|\||[!(),]|\$?[A-Za-z_0-9.*\[\]-]+"#
    );
    let bare = dotted(&text.replace("${{", " ").replace("}}", " "));
    let tokens: Vec<_> = token.find_iter(&bare).map(|token| token.as_str()).collect();
    let mut evaluator = Evaluator { tokens: tokens.into_iter().peekable(), lookup };
    let value = evaluator.either(0);
    if evaluator.tokens.next().is_some() { Value::Open(text.trim().to_owned()) } else { value }
}

/// Fills in each `${{ }}`. One that is not known becomes an unset shell variable, followed by any
/// flag that it may come to and that lets more through.
pub fn interpolate(text: &str, lookup: Lookup<'_>) -> String {
    substitute(text, "${{", "}}", |expression| {
        Some(match evaluate(expression, lookup) {
            Value::Known(value) => value,
            Value::Open(text) => {
                let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let literals = text.split('\'').skip(1).step_by(2);
                let lax = literals.filter(|it| {
                    it.starts_with('-') && it.split([' ', '=']).next().is_some_and(is_lax)
                });
                lax.fold(format!("${{_{name}}}"), |all, flags| format!("{all} {flags}"))
            }
        })
    })
}

struct Evaluator<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    lookup: Lookup<'a>,
}

impl Evaluator<'_> {
    fn takes(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn either(&mut self, depth: usize) -> Value {
        let mut left = self.both(depth);
        while self.takes("||") {
            left = left.or(self.both(depth));
        }
        left
    }

    fn both(&mut self, depth: usize) -> Value {
        let mut left = self.comparison(depth);
        while self.takes("&&") {
            left = left.and(self.comparison(depth));
        }
        left
    }

    fn comparison(&mut self, depth: usize) -> Value {
        let left = self.operand(depth);
        let is_operator =
            |token: &&str| token.starts_with(['=', '<', '>']) || matches!(*token, "!=" | "!~");
        let Some(operator) = self.tokens.next_if(is_operator) else { return left };
        left.compared(operator, &self.operand(depth))
    }

    fn operand(&mut self, depth: usize) -> Value {
        let Some(token) = self.tokens.next().filter(|_| depth < MAX_DEPTH) else {
            return Value::Open("…".to_owned());
        };
        match token {
            "!" => self.operand(depth + 1).negated(),
            "(" => {
                let value = self.either(depth + 1);
                self.takes(")");
                value
            }
            "null" => Value::Known(String::new()),
            "true" | "false" | "True" | "False" => Value::Known(token.to_lowercase()),
            _ if token.starts_with(['\'', '"']) => {
                Value::Known(token[1..token.len() - 1].replace("''", "'"))
            }
            _ if token.parse::<f64>().is_ok() => Value::Known(token.to_owned()),
            _ if self.takes("(") => {
                let mut arguments = Vec::new();
                while self.tokens.peek().is_some() && !self.takes(")") {
                    arguments.push(self.either(depth + 1));
                    self.takes(",");
                }
                let value = call(&token.to_lowercase(), &arguments);
                match self.tokens.next_if(|token| token.starts_with('.')) {
                    Some(path) => value.property(path),
                    None => value,
                }
            }
            _ => (self.lookup)(token).map_or(Value::Open(token.to_owned()), Value::Known),
        }
    }
}

/// Comparisons ignore case, and the main branch goes by two names.
fn comparable(text: &str) -> String {
    text.to_lowercase().replace("master", "main")
}

fn call(function: &str, arguments: &[Value]) -> Value {
    match (function, arguments) {
        ("always" | "success" | "succeeded" | "succeededorfailed", _) => Value::of(true),
        ("cancelled" | "canceled" | "failure" | "failed", _) => Value::of(false),
        ("and", _) => arguments.iter().cloned().fold(Value::of(true), Value::and),
        ("or", _) => arguments.iter().cloned().fold(Value::of(false), Value::or),
        ("not", [value]) => value.negated(),
        ("ne", [left, right]) => left.compared("!=", right),
        ("eq" | "in", [left, choices @ ..]) => {
            choices.iter().map(|it| left.compared("==", it)).fold(Value::of(false), Value::or)
        }
        ("notin", _) => call("in", arguments).negated(),
        ("contains" | "startswith" | "endswith", [Value::Known(whole), _]) if whole.is_empty() => {
            Value::of(false)
        }
        ("fromjson" | "tojson", [known @ Value::Known(_)]) => known.clone(),
        ("contains" | "startswith" | "endswith", [Value::Known(whole), Value::Known(part)]) => {
            let (whole, part) = (comparable(whole), comparable(part));
            Value::of(match function {
                "contains" => whole.contains(&part),
                "startswith" => whole.starts_with(&part),
                _ => whole.ends_with(&part),
            })
        }
        ("format", [Value::Known(template), rest @ ..])
            if rest.iter().all(|one| one.truth().is_some()) =>
        {
            Value::Known(substitute(template, "{", "}", |index| {
                match rest.get(index.parse::<usize>().ok()?)? {
                    Value::Known(text) => Some(text.clone()),
                    Value::Open(_) => None,
                }
            }))
        }
        _ => {
            let arguments: Vec<_> = arguments.iter().map(Value::spelt).collect();
            Value::Open(format!("{function}({})", arguments.join(", ")))
        }
    }
}
