//! Fills in the variables and functions of a recipe.

use std::collections::BTreeMap;

use super::Recipes;
use crate::ci::sieves::{self, Sieve};
use crate::config::effective::split_arguments;
use crate::config::text::regex;

/// Variables may refer to each other in a circle, so one line follows only so many references.
const MAX_REFERENCES: usize = 128;
/// Stands for a value that cannot be worked out.
pub(super) const COMPUTED: &str = "${computed}";

/// What the command line sets.
type Given = BTreeMap<String, String>;

impl Recipes {
    pub(super) fn expand(&self, text: &str, given: &Given) -> String {
        self.expand_within(text, given, &mut { MAX_REFERENCES })
    }

    fn expand_within(&self, text: &str, given: &Given, budget: &mut usize) -> String {
        let reference = match self.is_just {
            true => regex!(r"\{\{(.*?)\}\}"),
            false => regex!(r"\$(\$|[@<^*]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\{[^}]*\})"),
        };
        let expanded = reference.replace_all(text, |found: &regex::Captures<'_>| {
            let name = found[1].trim_matches(['(', ')', '{', '}', ' ']);
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '_');
            match given.get(name).or(self.variables.get(name)) {
                _ if name == "$" => "$".to_owned(),
                _ if name == "MAKE" => "make".to_owned(),
                None if is_plain && name != "CURDIR" => String::new(),
                _ if *budget == 0 => COMPUTED.to_owned(),
                value => {
                    *budget -= 1;
                    match value {
                        Some(value) => self.expand_within(value, given, budget),
                        None => self.call(&found[1], given, budget).unwrap_or(COMPUTED.to_owned()),
                    }
                }
            }
        });
        expanded.into_owned()
    }

    /// The value of `(name arguments)`, for those of Make's functions that only rearrange text.
    fn call(&self, text: &str, given: &Given, budget: &mut usize) -> Option<String> {
        let (name, arguments) = text.strip_prefix('(')?.strip_suffix(')')?.split_once(' ')?;
        let mut depth = 0;
        let separates = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth == 0
        };
        let arguments: Vec<_> = arguments.split(separates).collect();
        let mut value = |text: &str| self.expand_within(text, given, budget);
        let known = |text: String| Some(text).filter(|it| !it.contains("${"));
        Some(match (name, arguments.as_slice()) {
            ("strip" | "wildcard", [text]) => value(text),
            ("subst", [from, to, text]) => {
                let from =
                    known(value(from)).filter(|it| !it.is_empty() && to.len() <= it.len())?;
                value(text).replace(&from, to)
            }
            ("if", [condition, then, otherwise @ ..]) => match known(value(condition))?.trim() {
                "" => value(otherwise.first().unwrap_or(&"")),
                _ => value(then),
            },
            ("or", choices) => {
                choices.iter().map(|it| value(it)).find(|it| !it.trim().is_empty())?
            }
            ("addprefix", [prefix, list]) => {
                let list = known(value(list))?;
                let items = list.split_whitespace().take(MAX_REFERENCES);
                Vec::from_iter(items.map(|item| value(prefix) + item)).join(" ")
            }
            ("foreach", [variable, list, body]) => {
                let (list, reference) = (known(value(list))?, format!("$({})", variable.trim()));
                let items = list.split_whitespace().take(MAX_REFERENCES);
                Vec::from_iter(items.map(|item| value(&body.replace(&reference, item)))).join(" ")
            }
            _ => return None,
        })
    }

    /// What `$(filter-out ...)` and `$(shell ...)` leave out of the lists that a line is given.
    pub(super) fn left_out(&self, text: &str) -> Vec<Sieve> {
        self.left_out_within(text, &mut { MAX_REFERENCES })
    }

    fn left_out_within(&self, text: &str, budget: &mut usize) -> Vec<Sieve> {
        let mut patterns = Vec::new();
        for call in text.split("$(").skip(1) {
            let (name, rest) = call.split_once([' ', ')']).unwrap_or((call, ""));
            match (name, self.variables.get(name)) {
                ("filter-out", _) => {
                    let globs = rest.split(',').next().unwrap_or_default().split_whitespace();
                    patterns.extend(globs.map(sieves::of_glob));
                }
                ("shell", _) => {
                    let words = split_arguments(rest.rsplit_once(')').map_or(rest, |it| it.0));
                    patterns
                        .extend(sieves::left_out(&Vec::from_iter(words.iter().map(|it| &**it))));
                }
                (_, Some(value)) if *budget > 0 => {
                    *budget -= 1;
                    patterns.extend(self.left_out_within(value, budget));
                }
                _ => {}
            }
        }
        patterns
    }
}
