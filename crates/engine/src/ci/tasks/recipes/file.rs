//! Reads Makefiles and justfiles, which share a shape: variables, and recipes with prerequisites.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::expansion::COMPUTED;
use crate::ci::check::Guard;
use crate::config::document::Location;
use crate::config::format::lines::spanned;
use crate::config::project::Tree;
use crate::config::text::{file_name, fits, is_among, join, parent, regex};

#[derive(Default)]
pub struct Recipes {
    pub(super) is_just: bool,
    pub(super) variables: BTreeMap<String, String>,
    /// Where each variable was last set.
    pub(super) places: HashMap<String, Location>,
    pub(super) exported: Vec<String>,
    pub(super) recipes: Vec<Recipe>,
}

pub(super) struct Recipe {
    pub(super) names: String,
    /// For just: each parameter and its default.
    pub(super) parameters: Vec<(String, String)>,
    pub(super) prerequisites: String,
    pub(super) at: Location,
    pub(super) lines: Vec<Line>,
    /// A later rule for the same target replaces its lines: it is no `::` rule, and under no condition.
    pub(super) is_exclusive: bool,
}

pub(super) struct Line {
    pub(super) text: String,
    pub(super) at: Location,
    /// The `ifdef` and `ifeq` that it stands under.
    pub(super) guards: Vec<Guard>,
}

impl Recipes {
    pub fn names(&self) -> Vec<String> {
        let names = self.recipes.iter().flat_map(|recipe| recipe.names.split_whitespace());
        let mut seen = HashSet::new();
        names
            .filter(|name| !name.starts_with(['.', '%']) && seen.insert(*name))
            .map(str::to_owned)
            .collect()
    }

    /// Reads the files, and those that they include, from the `folder` in which the program runs.
    pub(super) fn of(tree: &Tree<'_>, folder: &str, paths: &[String], is_just: bool) -> Self {
        let mut recipes = Self { is_just, ..Self::default() };
        let mut pending = VecDeque::from_iter(paths.iter().cloned());
        let mut seen = HashSet::new();
        while let Some(next) = pending.pop_front() {
            let Some(file) = tree.locate(&next).filter(|_| seen.insert(next)) else { continue };
            for line in recipes.read(&file) {
                let names = recipes.expand(&line, &BTreeMap::new());
                pending.extend(names.split_whitespace().flat_map(|it| included(tree, folder, it)));
            }
        }
        recipes
    }

    /// Returns what it includes, as it is written.
    fn read(&mut self, file: &Location) -> Vec<String> {
        let assignment = regex!(
            r"^(?:export +|override +)?([A-Za-z_.][A-Za-z_0-9.-]*)[ \t]*(\+=|\?=|:{0,2}=)(.*)"
        );
        let mut included = Vec::new();
        let mut lines = spanned(&file.source.text);
        let mut in_else = false;
        let mut guards: Vec<Guard> = Vec::new();
        while let Some((first, mut span)) = lines.next() {
            let mut line = first.to_owned();
            while line.ends_with('\\')
                && let Some((next, more)) = lines.next()
            {
                line.pop();
                line.push_str(next);
                span.end = more.end;
            }
            let at = Location { span, ..file.clone() };
            if line.starts_with('\t') || self.is_just && line.starts_with(' ') {
                if let Some(recipe) = self.recipes.last_mut() {
                    recipe.lines.push(Line {
                        text: line.trim().to_owned(),
                        at,
                        guards: guards.clone(),
                    });
                }
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let line = line
                .strip_prefix("set shell")
                .map_or(line.to_owned(), |rest| format!("SHELL{rest}"));
            let line = line.as_str();
            if let Some((_, [name, operator, value])) =
                assignment.captures(line).map(|found| found.extract())
            {
                if line.starts_with("export") {
                    self.exported.push(name.to_owned());
                }
                self.places.insert(name.to_owned(), at);
                let value = if self.is_just && name != "SHELL" {
                    just_value(value.trim())
                } else {
                    value.trim()
                };
                let earlier = self.variables.get(name);
                let value = match (operator, earlier) {
                    ("+=", Some(earlier)) => format!("{earlier} {value}"),
                    (_, Some(earlier)) if operator == "?=" || in_else => earlier.clone(),
                    _ => value.to_owned(),
                };
                self.variables.insert(name.to_owned(), value);
            } else if let Some(("include" | "-include" | "sinclude" | "import", names)) =
                line.split_once(' ')
            {
                included.push(names.replace(['"', '\''], ""));
            } else if line.starts_with("else") || line == "endif" {
                in_else = line != "endif";
                let closed = guards.pop().filter(|_| in_else);
                guards.extend(
                    closed.map(|guard| Guard { text: format!("! {}", guard.text), ..guard }),
                );
            } else if is_among(
                line.split([' ', '(']).next().unwrap_or_default(),
                "ifdef ifndef ifeq ifneq",
            ) {
                guards.push(Guard { is_in_shell: true, ..Guard::new(line, &at) });
            } else if let Some((header, rest)) = line.split_once(':') {
                match assignment.captures(rest.trim()).map(|found| found.extract().1) {
                    // A variable of one target.
                    Some([name, _, value]) => {
                        let name = format!("{}:{name}", header.trim());
                        self.variables.insert(name.clone(), value.trim().to_owned());
                        self.places.insert(name, at);
                    }
                    None if rest.contains('=') && !rest.contains(';') => {}
                    None => {
                        let is_exclusive =
                            guards.is_empty() && !rest.starts_with(':') && !self.is_just;
                        self.recipes.push(Recipe {
                            is_exclusive,
                            ..Recipe::new(header, rest, self.is_just, at)
                        });
                    }
                }
            }
        }
        included
    }
}

/// The files that one name stands for. A folder that is worked out is most often `folder` itself.
fn included(tree: &Tree<'_>, folder: &str, name: &str) -> Vec<String> {
    let path = join(folder, name.rsplit('}').next().unwrap_or(name));
    if !path.contains('*') {
        return vec![path];
    }
    let names = tree.side.list(parent(&path)).into_iter().map(|(name, _)| name);
    names.filter(|it| fits(file_name(&path), it)).map(|it| join(parent(&path), &it)).collect()
}

/// A string, or the default in `env("NAME", "default")`. Other expressions are not evaluated.
fn just_value(expression: &str) -> &str {
    let literal = regex!(r#"^(?:env[a-z_]*\([^,]*, *)?["']([^"']*)["']\)?$"#);
    literal
        .captures(expression)
        .and_then(|found| found.get(1))
        .map_or(COMPUTED, |text| text.as_str())
}

impl Recipe {
    fn new(header: &str, prerequisites: &str, is_just: bool, at: Location) -> Self {
        let header = header.trim_start_matches('@');
        let (names, parameters) =
            header.split_once(' ').filter(|_| is_just).unwrap_or((header, ""));
        let parameters = parameters.split_whitespace().map(|parameter| {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, ""));
            (name.to_owned(), default.trim_matches(['"', '\'']).to_owned())
        });
        let (prerequisites, inline) = prerequisites.split_once(';').unwrap_or((prerequisites, ""));
        let line = Line { text: inline.trim().to_owned(), at: at.clone(), guards: Vec::new() };
        let lines = [line].into_iter().filter(|line| !line.text.is_empty());
        Self {
            names: names.to_owned(),
            parameters: parameters.collect(),
            prerequisites: prerequisites.replace([':', '|', '&'], " "),
            lines: lines.collect(),
            is_exclusive: false,
            at,
        }
    }
}
