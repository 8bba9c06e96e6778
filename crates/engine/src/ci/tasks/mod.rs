//! Follows a command into the task runner that it calls.

mod composer;
mod containers;
mod hooks;
mod nox;
mod package;
mod recipes;
mod tables;
mod tox;

pub use hooks::{AGENT_HOOK_FILES, HOOK_FOLDERS};
pub use package::redirected_packages;
pub use recipes::Recipes;

use super::check::{Context, Job, Stage};
use super::vocabulary::WORDS;
use super::walker::Walker;
use crate::config::effective::split_arguments;
use crate::config::format::Format;
use crate::config::text::{ancestors, file_name, is_among, join, parent};

const PACKAGE_MANAGERS: &str =
    "npm pnpm yarn bun turbo nx lerna run-s run-p npm-run-all* concurrently";
const OTHER_RUNNERS: &str =
    "make gmake just task tox nox poe mise pre-commit prek lint-staged composer";

pub fn is_runner(program: &str) -> bool {
    is_among(program, PACKAGE_MANAGERS) || is_among(program, OTHER_RUNNERS)
}

impl Walker<'_> {
    /// False if the program runs no tasks, or not with these arguments.
    pub(super) fn task(&mut self, program: &str, arguments: &[String], context: &Context) -> bool {
        match program {
            "make" | "gmake" | "just" => self.recipes(program == "just", arguments, context),
            "cargo" => self.cargo_alias(arguments, context),
            "composer" => self.composer(arguments, context),
            "nox" => self.nox(arguments, context),
            "tox" => self.tox(arguments, context),
            "task" | "poe" | "mise" | "pdm" | "hatch" => {
                self.task_table(program, arguments, context)
            }
            "pre-commit" | "prek" => self.pre_commit(arguments, context),
            "lint-staged" => self.lint_staged(context),
            "node" if arguments.first().is_some_and(|flag| flag == "--run") => self
                .package_manager("npm", &[&["run".to_owned()], &arguments[1..]].concat(), context),
            _ => {
                is_among(program, PACKAGE_MANAGERS)
                    && self.package_manager(program, arguments, context)
            }
        }
    }

    /// An alias cannot take the name of one of Cargo's own commands.
    fn cargo_alias(&mut self, arguments: &[String], context: &Context) -> bool {
        let Some((name, rest)) = arguments.split_first() else { return false };
        let files = ancestors(&context.folder).map(|folder| join(folder, ".cargo/config.toml"));
        let mut documents = files.filter_map(|path| self.tree.try_document(&path, Format::Toml));
        let alias = documents.find_map(|document| {
            let node = document.root.get("alias")?.get(name)?;
            let words = node.texts_at("").flat_map(split_arguments);
            Some((words.collect::<Vec<_>>(), document.locate(node)))
        });
        let is_own = is_among(name, "test build check doc bench run");
        let Some((words, at)) = alias.filter(|(words, _)| {
            !is_own && words.first().is_some_and(|first| first != "run" && first != name)
        }) else {
            return false;
        };
        self.command(&[&["cargo".to_owned()], &words[..], rest].concat(), &context.through(at));
        true
    }

    /// Runs the well-known tasks of one file, as a CI that cannot be seen would.
    pub(super) fn principal_tasks(&mut self, path: &str) {
        self.tasks_among(path, &WORDS.principal_tasks);
    }

    pub(super) fn tasks_among(&mut self, path: &str, wanted: &str) {
        let Some(at) = self.tree.locate(path) else { return };
        let tree = self.tree;
        let keys = |format, table: &str| {
            let file = tree.try_document(path, format);
            let tasks = file.iter().flat_map(|file| file.root.entries_at(table));
            tasks.map(|(name, _)| name.clone()).collect()
        };
        let (runner, names): (&[&str], _) = match file_name(path) {
            "package.json" => (&["npm", "run"], self.script_names(parent(path))),
            composer::MANIFEST => (&["composer", "run"], self.scripts_of(path)),
            "Makefile" | "makefile" | "GNUmakefile" => {
                (&["make"], self.read_recipes(parent(path), &[path.to_owned()], false).names())
            }
            "justfile" | "Justfile" | ".justfile" => {
                (&["just"], self.read_recipes(parent(path), &[path.to_owned()], true).names())
            }
            "pyproject.toml" => (&["poe"], keys(Format::Toml, "tool/poe/tasks")),
            "Taskfile.yml" | "Taskfile.yaml" => (&["task"], keys(Format::Yaml, "tasks")),
            "tox.ini" | "tox.toml" => (&["tox", "-e"], vec!["test".to_owned()]),
            _ => return,
        };
        for name in names.into_iter().filter(|name| is_among(name, wanted)) {
            let mut context = Context::new(Job::new(&name, at.clone(), Stage::Task));
            context.folder = parent(path).to_owned();
            let words: Vec<_> =
                runner.iter().map(|word| (*word).to_owned()).chain([name]).collect();
            self.command(&words, &context);
        }
    }
}

/// The words that are neither flags nor the values of the `valued` ones.
fn operands<'a>(arguments: &'a [String], valued: &str) -> Vec<(usize, &'a str)> {
    let is_value =
        |at: usize| at.checked_sub(1).is_some_and(|flag| is_among(&arguments[flag], valued));
    let words = arguments.iter().map(String::as_str).enumerate();
    words.filter(|(at, word)| !word.starts_with('-') && !is_value(*at)).collect()
}

/// The words as shell text that expands to them again.
fn quoted(words: &[String]) -> String {
    words.iter().map(|word| format!(" '{}'", word.replace('\'', r"'\''"))).collect()
}
