//! Follows a call of `make` or `just` through its recipes.

mod expansion;
mod file;

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

pub use file::Recipes;

use self::expansion::COMPUTED;
use self::file::{Line, Recipe};
use super::operands;
use crate::ci::check::{Check, Context};
use crate::ci::script::Options;
use crate::ci::vocabulary::WORDS;
use crate::ci::walker::Walker;
use crate::config::document::Location;
use crate::config::flags::{value_of, values_of};
use crate::config::text::{ancestors, join, parent, regex};

/// One call of `make` or `just`.
struct Invocation {
    file: Rc<Recipes>,
    given: BTreeMap<String, String>,
    done: HashSet<String>,
}

impl Walker<'_> {
    pub(super) fn read_recipes(
        &mut self,
        folder: &str,
        paths: &[String],
        is_just: bool,
    ) -> Rc<Recipes> {
        let read = || Rc::new(Recipes::of(self.tree, folder, paths, is_just));
        self.recipes.entry(paths.to_vec()).or_insert_with(read).clone()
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
        let exists = |path: &String| self.tree.side.exists(path);
        let named = values_of(&["-f", "--file", "--justfile"], arguments).into_iter();
        let mut paths: Vec<_> = named.map(|it| join(&context.folder, it)).filter(exists).collect();
        if paths.is_empty() {
            let folders = ancestors(&context.folder).take(if is_just { usize::MAX } else { 1 });
            paths.extend(folders.flat_map(|folder| usual.map(|it| join(folder, it))).find(exists));
        }
        let Some(first) = paths.first() else { return false };
        if is_just {
            context.folder = parent(first).to_owned();
        }
        let file = self.read_recipes(&context.folder, &paths, is_just);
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
        let operands = operands(arguments, "-C --directory -f --file --justfile -I -o")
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
            self.named(goal, |walker| {
                walker.recipe(&mut invocation, goal, Some(&passed), &context)
            });
        }
        true
    }

    /// `passed` is what follows a goal on the command line. A prerequisite has none.
    fn recipe(
        &mut self,
        invocation: &mut Invocation,
        name: &str,
        passed: Option<&[String]>,
        context: &Context,
    ) {
        if !invocation.done.insert(name.to_owned()) || !self.may_go_on(context) {
            return;
        }
        let file = invocation.file.clone();
        let has = |special: &str| file.recipes.iter().find(|recipe| recipe.names == special);
        let own = |recipe: &&Recipe| {
            file.expand(&recipe.names, &BTreeMap::new()).split_whitespace().any(|own| own == name)
        };
        let rules: Vec<_> = file.recipes.iter().filter(own).collect();
        // A pattern, a macro or a file that is not there may have the rule for it.
        if rules.is_empty() && !file.is_just && !name.contains(['/', '.', '$', '%']) {
            let words = ["make", name].map(str::to_owned);
            let is_goal = passed.is_some() && name.starts_with(char::is_alphabetic);
            let is_named = is_goal || WORDS.names_a_check(name);
            if is_named && !self.tree.side.exists(&join(&context.folder, name)) {
                self.opaque(Check::opaque(&words.join(" "), &words, context));
            }
        }
        for (index, recipe) in rules.iter().enumerate() {
            let mut context = context.through(recipe.at.clone());
            for prerequisite in
                file.expand(&recipe.prerequisites, &invocation.given).split_whitespace()
            {
                let prerequisite = prerequisite.trim_matches(['(', ')']);
                self.named(prerequisite, |walker| {
                    walker.recipe(invocation, prerequisite, None, &context)
                });
            }
            let mut given = invocation.given.clone();
            for (index, (parameter, default)) in recipe.parameters.iter().enumerate() {
                let count = if parameter.starts_with(['*', '+']) { usize::MAX } else { 1 };
                let values: Vec<_> = passed
                    .into_iter()
                    .flatten()
                    .skip(index)
                    .take(count)
                    .map(String::as_str)
                    .collect();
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
            if text.contains(COMPUTED) {
                context.sift(file.left_out(written), at);
            }
            if text[..text.len() - command.len()].contains('-') {
                context.lapse("has its failure ignored by a leading `-`", at);
            }
            self.in_shell(&shell, &shell_at, command, Options::default(), &context);
        }
    }
}
