//! Makefiles and justfiles, which share a shape: variables, and recipes with prerequisites.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::operands;
use crate::ci::check::{Check, Context, Guard};
use crate::ci::script::Options;
use crate::ci::sieves::{self, Sieve};
use crate::ci::walker::Walker;
use crate::config::document::Location;
use crate::config::effective::split_arguments;
use crate::config::flags::value_of;
use crate::config::format::lines::spanned;
use crate::config::text::{ancestors, is_among, join, parent, regex};

/// Variables may refer to each other in a circle, so one line follows only so many references.
const MAX_REFERENCES: usize = 128;

#[derive(Default)]
pub struct Recipes {
    is_just: bool,
    variables: BTreeMap<String, String>,
    /// Where each variable was last set.
    places: HashMap<String, Location>,
    exported: Vec<String>,
    recipes: Vec<Recipe>,
}

struct Recipe {
    names: String,
    /// For just: each parameter and its default.
    parameters: Vec<(String, String)>,
    prerequisites: String,
    at: Location,
    lines: Vec<Line>,
    /// A later rule for the same target replaces its lines: it is no `::` rule, and under no condition.
    is_exclusive: bool,
}

struct Line {
    text: String,
    at: Location,
    /// The `ifdef` and `ifeq` that it stands under.
    guards: Vec<Guard>,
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

    /// Returns the files that it includes.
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
            } else if let Some(("include" | "-include" | "import", names)) = line.split_once(' ') {
                included.extend(
                    names.split_whitespace().map(|name| name.trim_matches(['"', '\'']).to_owned()),
                );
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

    /// `given` holds what the command line sets.
    fn expand(&self, text: &str, given: &BTreeMap<String, String>) -> String {
        self.expand_within(text, given, &mut { MAX_REFERENCES })
    }

    fn expand_within(
        &self,
        text: &str,
        given: &BTreeMap<String, String>,
        budget: &mut usize,
    ) -> String {
        let reference = match self.is_just {
            true => regex!(r"\{\{(.*?)\}\}"),
            false => regex!(r"\$(\$|[@<^*]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\{[^}]*\})"),
        };
        let expanded = reference.replace_all(text, |found: &regex::Captures<'_>| {
            let name = found[1].trim_matches(['(', ')', '{', '}', ' ']);
            match given.get(name).or(self.variables.get(name)) {
                _ if name == "$" => "$".to_owned(),
                _ if name == "MAKE" => "make".to_owned(),
                Some(value) if *budget > 0 => {
                    *budget -= 1;
                    self.expand_within(value, given, budget)
                }
                None if name.chars().all(|c| c.is_alphanumeric() || c == '_')
                    && name != "CURDIR" =>
                {
                    String::new()
                }
                _ => "${computed}".to_owned(),
            }
        });
        expanded.into_owned()
    }

    /// What `$(filter-out ...)` and `$(shell ...)` leave out of the lists that a line is given.
    fn left_out(&self, text: &str, budget: &mut usize) -> Vec<Sieve> {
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
                    patterns.extend(self.left_out(value, budget));
                }
                _ => {}
            }
        }
        patterns
    }
}

/// A string, or the default in `env("NAME", "default")`. Other expressions are not evaluated.
fn just_value(expression: &str) -> &str {
    let literal = regex!(r#"^(?:env[a-z_]*\([^,]*, *)?["']([^"']*)["']\)?$"#);
    literal
        .captures(expression)
        .and_then(|found| found.get(1))
        .map_or("${computed}", |text| text.as_str())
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

/// One call of `make` or `just`.
struct Invocation {
    file: Rc<Recipes>,
    given: BTreeMap<String, String>,
    done: HashSet<String>,
}

impl Walker<'_> {
    pub(super) fn read_recipes(&mut self, path: &str, is_just: bool) -> Rc<Recipes> {
        let tree = self.tree;
        let read = || {
            let mut recipes = Recipes { is_just, ..Recipes::default() };
            let mut pending = vec![path.to_owned()];
            let mut seen = HashSet::new();
            while let Some(next) = pending.pop() {
                if let Some(file) = tree.locate(&next).filter(|_| seen.insert(next)) {
                    pending.extend(recipes.read(&file).iter().map(|name| join(parent(path), name)));
                }
            }
            Rc::new(recipes)
        };
        self.recipes.entry(path.to_owned()).or_insert_with(read).clone()
    }

    pub(super) fn recipes(
        &mut self,
        is_just: bool,
        arguments: &[String],
        context: &Context,
    ) -> bool {
        let mut context = context.clone();
        if let Some(folder) = value_of(&["-C", "--directory"], arguments) {
            context.folder = self.folder(&context.folder, folder);
        }
        let usual = if is_just {
            ["justfile", "Justfile", ".justfile"]
        } else {
            ["GNUmakefile", "makefile", "Makefile"]
        };
        let names: Vec<_> =
            value_of(&["-f", "--file", "--justfile"], arguments).into_iter().chain(usual).collect();
        let folders = ancestors(&context.folder).take(if is_just { usize::MAX } else { 1 });
        let paths: Vec<_> =
            folders.flat_map(|folder| names.iter().map(move |name| join(folder, name))).collect();
        let Some(path) = paths.into_iter().find(|path| self.tree.side.exists(path)) else {
            return false;
        };
        if is_just {
            context.folder = parent(&path).to_owned();
        }
        let file = self.read_recipes(&path, is_just);
        let at = context.here().clone();
        let inherited = context
            .variables
            .get("MAKEFLAGS")
            .map(|flags| (flags.clone(), context.job.at.narrowed_to("MAKEFLAGS")));
        let written =
            file.variables.get("MAKEFLAGS").cloned().zip(file.places.get("MAKEFLAGS").cloned());
        for (flags, at) in [(arguments.join(" "), at)].into_iter().chain(inherited).chain(written) {
            let idle = regex!(
                r"(^| )(-[ksSwrRB]*[intq][ksSwrRB]*|--(ignore-errors|dry-run|just-print|recon|touch|question))( |$)|^[int]$"
            );
            if idle.is_match(&flags) && !(is_just && flags.contains("-q")) {
                context.lapse("runs under a flag that keeps `make` from failing", &at);
            }
        }
        let operands = operands(arguments, "-C --directory -f --file --justfile")
            .into_iter()
            .map(|(_, word)| word);
        let (given, mut goals): (Vec<_>, Vec<_>) = operands.partition(|word| word.contains('='));
        let inherited =
            context.variables.iter().filter(|(name, _)| !file.variables.contains_key(*name));
        let inherited = inherited.map(|(name, value)| (&**name, &**value));
        let given = inherited.chain(given.into_iter().filter_map(|word| word.split_once('=')));
        let given = given.map(|(name, value)| {
            (name.to_owned(), value.replace('$', if is_just { "$" } else { "$$" }))
        });
        let names = file.names();
        if goals.is_empty() {
            goals.extend(file.variables.get(".DEFAULT_GOAL").or(names.first()).map(String::as_str));
        }
        let mut invocation =
            Invocation { file: file.clone(), given: given.collect(), done: HashSet::new() };
        for goal in goals {
            let passed = arguments
                .iter()
                .skip_while(|word| *word != goal)
                .skip(1)
                .cloned()
                .collect::<Vec<_>>();
            self.named(goal, |walker| walker.recipe(&mut invocation, goal, &passed, &context));
        }
        true
    }

    fn recipe(
        &mut self,
        invocation: &mut Invocation,
        name: &str,
        passed: &[String],
        context: &Context,
    ) {
        if !invocation.done.insert(name.to_owned()) || !self.may_go_on(context) {
            return;
        }
        let file = invocation.file.clone();
        let has = |special: &str| file.recipes.iter().find(|recipe| recipe.names == special);
        if has("%").or(has(".DEFAULT")).is_some() && !file.names().iter().any(|known| known == name)
        {
            // A rule that takes any goal hands it to some other program.
            self.opaque(Check::opaque(
                &format!("make {name}"),
                &["make".to_owned(), name.to_owned()],
                context,
            ));
        }
        let own = |recipe: &&Recipe| {
            file.expand(&recipe.names, &BTreeMap::new()).split_whitespace().any(|own| own == name)
        };
        let rules: Vec<_> = file.recipes.iter().filter(own).collect();
        for (index, recipe) in rules.iter().enumerate() {
            let mut context = context.through(recipe.at.clone());
            for prerequisite in
                file.expand(&recipe.prerequisites, &invocation.given).split_whitespace()
            {
                let prerequisite = prerequisite.trim_matches(['(', ')']);
                self.named(prerequisite, |walker| {
                    walker.recipe(invocation, prerequisite, &[], &context)
                });
            }
            let mut given = invocation.given.clone();
            for (index, (parameter, default)) in recipe.parameters.iter().enumerate() {
                let count = if parameter.starts_with(['*', '+']) { usize::MAX } else { 1 };
                let values: Vec<_> =
                    passed.iter().skip(index).take(count).map(String::as_str).collect();
                let value = if values.is_empty() { default.clone() } else { values.join(" ") };
                given.insert(parameter.trim_start_matches(['*', '+', '$']).to_owned(), value);
            }
            let ignores = |ignore: &&Recipe| {
                let names = &ignore.prerequisites;
                names.trim().is_empty() || names.split_whitespace().any(|ignored| ignored == name)
            };
            if let Some(ignore) = has(".IGNORE").filter(ignores) {
                context.lapse("has its failure ignored by `.IGNORE`", &ignore.at);
            }
            if let Some(later) =
                rules[index + 1..].iter().find(|it| it.is_exclusive && !it.lines.is_empty())
            {
                context.skip(format!("is replaced by a later rule for `{name}`"), &later.at);
            }
            if let Some(at) = self.up_to_date(&file, name, &rules, &context) {
                context
                    .skip(format!("is not run, because `{name}` exists and is not `.PHONY`"), &at);
            }
            self.recipe_lines(&file, name, recipe, &given, context);
        }
    }

    /// Make does nothing for a target that names a file, unless a prerequisite is remade.
    fn up_to_date(
        &mut self,
        file: &Recipes,
        name: &str,
        rules: &[&Recipe],
        context: &Context,
    ) -> Option<Location> {
        let path = join(&context.folder, name);
        let prerequisites = |recipe: &Recipe| file.expand(&recipe.prerequisites, &BTreeMap::new());
        let mut phony =
            file.recipes.iter().filter(|recipe| recipe.names.trim() == ".PHONY").map(prerequisites);
        let side = self.tree.side;
        let are_files = |names: String| {
            names.split_whitespace().all(|it| side.exists(&join(&context.folder, it)))
        };
        if file.is_just
            || phony.any(|names| {
                names.contains("${") || names.split_whitespace().any(|own| own == name)
            })
            || !rules.iter().map(|recipe| prerequisites(recipe)).all(are_files)
        {
            return None;
        }
        let written =
            self.forged(name, context).filter(|(own, _)| *own == path).map(|(_, cause)| cause.at);
        written.or_else(|| {
            side.exists(&path).then(|| self.tree.locate(&path).unwrap_or(context.here().clone()))
        })
    }

    fn recipe_lines(
        &mut self,
        file: &Recipes,
        name: &str,
        recipe: &Recipe,
        given: &BTreeMap<String, String>,
        mut context: Context,
    ) {
        let setting = |variable: &str| {
            let key = [format!("{name}:{variable}"), variable.to_owned()]
                .into_iter()
                .find(|key| file.variables.contains_key(key));
            let value = given
                .get(variable)
                .filter(|_| !context.variables.contains_key(variable))
                .or(key.as_ref().and_then(|key| file.variables.get(key)))?;
            Some((
                file.expand(value, given),
                key.and_then(|key| file.places.get(&key)).unwrap_or(context.here()).clone(),
            ))
        };
        let (shell, flags) = (setting("SHELL"), setting(".SHELLFLAGS"));
        let shell_at =
            flags.iter().chain(&shell).map(|(_, at)| at).next().unwrap_or(context.here()).clone();
        let shell = format!(
            "{} {}",
            shell.map_or("sh".to_owned(), |it| it.0),
            flags.map_or(String::new(), |it| it.0)
        );
        let shell = shell.replace(['[', ']', ','], " ").trim().to_owned();
        let exported: Vec<_> =
            file.exported.iter().filter_map(|it| Some((it, setting(it)?.0))).collect();
        exported.into_iter().for_each(|(name, value)| context.set(name, value));

        let lines = recipe.lines.iter().map(|line| (file.expand(&line.text, given), line));
        let is_script = recipe.lines.first().is_some_and(|line| line.text.starts_with("#!"));
        if is_script || file.recipes.iter().any(|recipe| recipe.names == ".ONESHELL") {
            let lines: Vec<_> =
                lines.map(|(text, _)| text.trim_start_matches('@').to_owned()).collect();
            let end = recipe.lines.last().map_or(recipe.at.span.end, |line| line.at.span.end);
            let whole = Location { span: recipe.at.span.start..end, ..recipe.at.clone() };
            return self.in_shell(
                &shell,
                &shell_at,
                &lines.join("\n"),
                Options::default(),
                &context.through(whole),
            );
        }
        for (text, Line { at, guards, text: written }) in lines {
            let command = text.trim_start_matches(['@', '-', '+', ' ']);
            let mut context = context.through(at.clone());
            context.guards.extend(guards.iter().cloned());
            if text.contains("${computed}") {
                context.sift(file.left_out(written, &mut { MAX_REFERENCES }), at);
            }
            if text[..text.len() - command.len()].contains('-') {
                context.lapse("has its failure ignored by a leading `-`", at);
            }
            self.in_shell(&shell, &shell_at, command, Options::default(), &context);
        }
    }
}
