//! A table entry that rewrites a framework's call as a neutral term.

use std::sync::OnceLock;

use serde::Deserialize;

use super::fold;
use unweaken_lang::{Dialect, Kind, Node};

#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub struct Template {
    text: String,
    parsed: OnceLock<Node>,
}

impl From<String> for Template {
    fn from(text: String) -> Self {
        Self { text, parsed: OnceLock::new() }
    }
}

impl Template {
    /// The term for these arguments. One that was not given is left `Empty`.
    pub fn apply(&self, arguments: &[Node]) -> Node {
        let parsed =
            self.parsed.get_or_init(|| Dialect::JavaScript.parse(&self.text).root.first().clone());
        fill(parsed, arguments)
    }

    /// The arguments, where those that are passed by a name which it does not know fill its first two places.
    pub fn placed(&self, arguments: &[Node], is_remark: impl Fn(&str) -> bool) -> Vec<Node> {
        let given = arguments.iter().filter(|it| !it.is(Kind::Pair)).count();
        let mut free = (1..=2).filter(|at| self.text.contains(&format!("${at}"))).skip(given);
        let place = |argument: &Node| {
            let is_operand = argument.is(Kind::Pair)
                && !is_remark(argument.text())
                && !self.text.contains(&format!("${}", argument.text()));
            if is_operand && free.next().is_some() { argument.value() } else { argument }.clone()
        };
        arguments.iter().map(place).collect()
    }

    /// Whether it uses the argument at this position, counted from 1.
    pub fn uses(&self, position: usize) -> bool {
        self.text.contains(&format!("${position}")) || self.takes_all()
    }

    /// Whether it takes any number of arguments.
    pub fn takes_all(&self) -> bool {
        self.text.contains("$rest") || self.text.contains("$all")
    }
}

fn fill(template: &Node, arguments: &[Node]) -> Node {
    let filled = |part| fill(part, arguments);
    match (template.kind(), template.text()) {
        (Kind::Name, "$all") => Node::list(arguments.to_vec()),
        (Kind::Name, "$rest") => Node::list(arguments.iter().skip(1).cloned().collect()),
        (Kind::Name, name) if name.starts_with('$') => {
            let (named, mut positional) = (arguments.iter(), arguments.iter());
            let found = match name[1..].parse::<usize>() {
                Ok(position) => positional
                    .by_ref()
                    .filter(|it| !it.is(Kind::Pair))
                    .nth(position.saturating_sub(1)),
                Err(_) => named
                    .filter(|it| it.is(Kind::Pair) && it.text() == &name[1..])
                    .map(Node::value)
                    .next(),
            };
            found.cloned().unwrap_or_else(Node::empty)
        }
        (Kind::Binary, "??") => {
            let given = filled(template.left());
            if given.is(Kind::Empty) { filled(template.right()) } else { given }
        }
        (Kind::Binary, "**" | "/" | "+" | "*") | (Kind::Unary, "-") => {
            let kids: Vec<Node> = template.kids().iter().map(|kid| fill(kid, arguments)).collect();
            let is_given = kids
                .iter()
                .all(|kid| !matches!(kid.kind(), Kind::Empty | Kind::Str | Kind::Template));
            if is_given { fold::simplify(template.with_kids(kids)) } else { Node::empty() }
        }
        // A whole number counts decimal places, and any other is the tolerance itself.
        (Kind::Call, _) if template.last_name() == "digits" => {
            let given = filled(template.argument(0));
            match given.as_number().filter(|it| it.fract() == 0.0) {
                Some(places) => Node::number(10_f64.powf(-places)),
                None => given,
            }
        }
        _ if let Some(index) = template.as_index() => {
            fold::index(filled(index.object), filled(index.key))
        }
        _ if template.kids().is_empty() => template.clone(),
        _ => {
            let kids = template.kids().iter().map(|kid| fill(kid, arguments));
            template.with_kids(fold::spread(kids.collect()))
        }
    }
}
