//! Finds the runs of a runner: in the commands of pipelines and tasks, and in its settings files.

use std::collections::{BTreeMap, BTreeSet};

use super::filter::Filter;
use super::table::Runner;
use super::{Evidence, Part, Run, Runs, USUAL_PLATFORM};
use crate::ci::check::{Check, Stage};
use crate::ci::vocabulary::WORDS;
use crate::ci::{self, Pipeline};
use crate::config::effective::Unit;
use crate::config::flags;
use crate::config::reading::{Reading, overlay};
use crate::config::table::Words;
use crate::config::text::{ancestors, join, parent, relative};

/// Files whose well-known tasks, such as `npm test`, count as commands.
const TASK_FILES: &[&str] = &["package.json", "Makefile", "justfile", "tox.ini"];

impl Runs<'_> {
    pub(super) fn pipeline(&self) -> &Pipeline {
        self.pipeline.get_or_init(|| {
            let paths =
                self.change.files.iter().flat_map(|it| it.entries()).map(|it| parent(&it.path));
            let folders: BTreeSet<&str> = paths.flat_map(ancestors).collect();
            let files =
                folders.iter().flat_map(|folder| TASK_FILES.iter().map(|name| join(folder, name)));
            let files: Vec<String> = files.filter(|it| self.tree.side.exists(it)).collect();
            let files: Vec<_> = files.iter().map(String::as_str).collect();
            match &self.part {
                Part::Whole => ci::read(&self.tree, &files),
                Part::Tasks => ci::read_tasks(&self.tree, &files, &WORDS.principal_tasks),
                Part::Job(place) => ci::read_test_job(&self.tree, *place),
            }
        })
    }

    /// Each way in which the runner is started, with the platforms of the jobs that do so. A hook
    /// or a schedule holds up no change.
    fn commands(&self, runner: &Runner) -> impl Iterator<Item = (&Check, Vec<&'static str>)> {
        let checks = self.pipeline().checks.iter().filter(|check| {
            check.tool.is_some_and(|it| it.name == runner.tool_name())
                && check.can_fail()
                && !matches!(check.job().stage, Stage::Hook | Stage::Schedule)
        });
        let mut commands = BTreeMap::new();
        for check in checks {
            let (_, platforms) = commands.entry(check.invocation()).or_insert((check, Vec::new()));
            platforms.push(check.job().platform.unwrap_or(USUAL_PLATFORM));
        }
        commands.into_values()
    }

    pub(super) fn of_runner(&self, runner: &'static Runner, near: &str) -> Vec<Run> {
        let run = |folder: &str, evidence, readings: &[Reading]| Run {
            runner,
            folder: folder.to_owned(),
            evidence,
            platforms: Vec::new(),
            filters: Filter::all(runner, readings, folder),
        };
        let shown = self.shown_by(runner, near);
        let project = shown.as_ref().map(|it| it.1.as_str()).filter(|_| !runner.project.is_empty());
        let mut runs = Vec::new();
        let mut is_overridden = false;
        for (check, platforms) in self.commands(runner) {
            let from = check.context.folder.as_str();
            let reaches = |project: &&str| {
                relative(from, project).is_some()
                    || !runner.isolates && relative(project, from).is_some()
            };
            let Some(folder) =
                (if runner.project.is_empty() { Some(from) } else { project.filter(reaches) })
            else {
                continue;
            };
            is_overridden |= shown.as_ref().is_some_and(|it| it.1 == folder);
            if !runner.goals.is_empty() && !check.arguments.iter().any(|it| runner.goals.admit(it))
            {
                continue;
            }
            // Runners differ on whether a settings file that is named speaks from its own folder.
            let named =
                check.configuration_file().map(|it| join(from, it)).filter(|_| project.is_none());
            for folder in
                [folder].into_iter().chain(named.as_deref().map(parent).filter(|it| *it != folder))
            {
                let readings = overlay(
                    self.readings(runner, folder, named.as_deref()),
                    self.flags(runner, check),
                );
                runs.push(Run {
                    platforms: platforms.clone(),
                    ..run(folder, Evidence::Command, &readings)
                });
            }
        }
        if let Some((path, folder)) = shown {
            // A command that cannot be read may start the runner in any way.
            let is_opaque = |it: &Check| it.tool.is_none() && it.runs_tests() && it.is_gate();
            let is_overridden = is_overridden && !self.pipeline().checks.iter().any(is_opaque);
            runs.push(run(
                &folder,
                Evidence::File { is_overridden, path },
                &self.readings(runner, &folder, None),
            ));
        } else if runner.assumed {
            runs.push(run("", Evidence::Assumed, &[]));
        }
        runs
    }

    /// The nearest file that shows the runner to be in use, and the folder that it then works in.
    pub(super) fn shown_by(&self, runner: &Runner, near: &str) -> Option<(String, String)> {
        let sign_in = |folder: &str| {
            self.files_in(folder, &runner.manifests).find(|path| {
                let text = self.tree.side.searched_text(path);
                text.is_some_and(|text| runner.signs.iter().any(|sign| text.contains(sign)))
            })
        };
        if !runner.project.is_empty() {
            let project = self.nearest(near, &runner.project)?;
            let folder = parent(&project).to_owned();
            let is_in_use =
                !runner.needs_sign || ancestors(&folder).any(|it| sign_in(it).is_some());
            return is_in_use.then_some((project, folder));
        }
        ancestors(near).find_map(|folder| {
            let unit = Unit { folder: folder.to_owned(), variant: None };
            let settings = runner.tool().configuration(&self.tree, &unit).files.into_iter().next();
            Some((settings.or_else(|| sign_in(folder))?, folder.to_owned()))
        })
    }

    pub(super) fn nearest(&self, from: &str, names: &Words) -> Option<String> {
        ancestors(from).find_map(|folder| self.files_in(folder, names).next())
    }

    fn files_in(&self, folder: &str, names: &Words) -> impl Iterator<Item = String> {
        let listed = if names.is_empty() { Vec::new() } else { self.tree.side.list(folder) };
        let files = listed.into_iter().filter(|(name, is_folder)| !is_folder && names.admit(name));
        files.map(move |(name, _)| join(folder, &name))
    }

    pub(super) fn readings(
        &self,
        runner: &Runner,
        folder: &str,
        named: Option<&str>,
    ) -> Vec<Reading> {
        let tool = runner.tool();
        let is_unnamed = runner.project.iter().any(|it| it.contains('*'));
        let project = is_unnamed.then(|| self.nearest(folder, &runner.project)).flatten();
        match named.or(project.as_deref()) {
            Some(path) => tool.read_file(&self.tree, path, folder, 1).unwrap_or_default(),
            None => {
                tool.configuration(&self.tree, &Unit { folder: folder.to_owned(), variant: None })
                    .readings
            }
        }
    }

    /// An operand that is computed may name any path, and then the others restrict nothing.
    fn flags(&self, runner: &Runner, check: &Check) -> Vec<Reading> {
        let is_computed =
            |it: &String| !it.starts_with('-') && (it.starts_with("${") || it.contains("$("));
        let tool = runner.tool();
        let mut readings = check.flag_readings(&self.tree, tool);
        if check.arguments.iter().any(is_computed) {
            let takes_operands =
                |it: &Reading| it.setting.flag.iter().any(|it| it == flags::OPERAND);
            readings
                .iter_mut()
                .filter(|it| takes_operands(it))
                .for_each(|it| it.is_computed = true);
        }
        readings
    }
}
