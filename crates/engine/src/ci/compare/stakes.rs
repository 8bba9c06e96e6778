//! Which checks of the base have anything to lose.

use std::sync::Arc;

use super::{Comparer, settings};
use crate::ci::check::{Check, Purpose, Stage};
use crate::ci::github;
use crate::ci::vocabulary::WORDS;
use crate::config::format::Format;
use crate::config::table::Kind;
use crate::config::text::{file_name, is_among, join, parent, relative, speaks_of};
use unweaken_lang::Dialect;
use unweaken_lang::role::Role;

impl Comparer<'_> {
    /// A check whose folder is gone, or holds nothing that it reads, went with its subject.
    pub(super) fn has_anything_at_stake(&self, check: &Check) -> bool {
        let folder = &check.context.folder;
        let is_convenience = check.job().stage == Stage::Task
            && (check.kind() == Kind::Build || check.kind() == Kind::Custom && !check.runs_tests());
        let is_left =
            || self.project.survivors().iter().any(|file| relative(&file.before, folder).is_some());
        let is_only_a_report = check.tool.is_some_and(|tool| {
            tool.kind == Kind::Coverage && !settings::has_a_limit(&self.project.base, tool, check)
        });
        // A bot's workflow, or one after the merge that is not named for checking, watches something else.
        let file = file_name(check.job().at.path());
        let is_late = matches!(check.job().stage, Stage::Push | Stage::Schedule);
        let is_named_check = check.purpose == Purpose::Check
            && !check.is_remote
            && !is_late
            && check.title.as_ref().is_none_or(|title| WORDS.names_a_check(title));
        let is_chore = check.tool.is_none()
            && !is_named_check
            && (is_late && !WORDS.may_name_a_check(file) || speaks_of(file, &WORDS.releases))
            && !speaks_of(file, &WORDS.pipelines)
            && !WORDS.may_name_a_check(file);
        // A set-up action's own sanity checks guard the set-up, and judge no code.
        let is_set_up = check.tool.is_none()
            && !WORDS.names_a_check(check.label())
            && check.context.trail.iter().any(|at| {
                is_among(file_name(at.path()), "action.y*ml")
                    && WORDS.names_a_chore(file_name(parent(at.path())))
            });
        // An agent's hook that is taken out of its settings is reported there.
        let is_unhooked =
            check.job().is_of_an_agent() && self.project.is_changed(check.job().at.path());
        !is_convenience
            && !self.has_no_tests_to_run(check)
            && !is_unhooked
            && !is_set_up
            && !is_only_a_report
            && !is_chore
            && !self.is_generators_own(check)
            && !self.is_subject_gone(check)
            && (folder.is_empty() || !self.project.base.side.exists(folder) || is_left())
    }

    /// A package that has no tests often has a script to run them all the same.
    fn has_no_tests_to_run(&self, check: &Check) -> bool {
        let (folder, base) = (&check.context.folder, self.project.base.side);
        let may_be_a_test = |path: &String| {
            let has_own = |text: Arc<str>| text.contains("import.meta.vitest");
            self.project.role_of(path).is_test_code() && !path.contains(".config.")
                || Dialect::of(path).is_some() && base.searched_text(path).is_some_and(has_own)
        };
        check.tool.is_some_and(|tool| !tool.imported_as.is_empty())
            && check.context.here().path() == join(folder, "package.json")
            && !folder.is_empty()
            && !check.arguments.iter().any(|word| word.contains(".."))
            && !base.files_under(folder).iter().any(may_be_a_test)
    }

    /// A generator rewrites its own steps with each release. The tools that it is told to run count.
    fn is_generators_own(&self, check: &Check) -> bool {
        let is_the_projects = check.tool.is_some()
            || check.runs_tests()
            || check.program.as_ref().is_some_and(|it| !it.path.is_empty());
        !is_the_projects && github::generated_header(&check.job().at.source.text).is_some()
    }

    /// Whether all that the check is given, or that its own deleted program names, is deleted too.
    fn is_subject_gone(&self, check: &Check) -> bool {
        let (base, head) = (self.project.base.side, self.project.head.side);
        let own = check.program.as_ref().map_or("", |program| &program.path);
        let is_deleted = |path: &str| {
            !head.exists(path)
                && !self
                    .project
                    .survivors()
                    .iter()
                    .any(|file| relative(&file.before, path).is_some())
        };
        let given = check.arguments.iter().skip(usize::from(check.tool.is_none()));
        let given =
            given.map(|word| join(&check.context.folder, word.rsplit('=').next().unwrap_or(word)));
        let is_configuration =
            |path: &str| Format::of(path).is_some() && self.project.role_of(path) == Role::Other;
        let mut subjects: Vec<_> = given
            .filter(|path| {
                path != own && !path.is_empty() && !is_configuration(path) && base.exists(path)
            })
            .collect();
        if let Some(program) =
            check.program.as_ref().filter(|_| subjects.is_empty() && !head.exists(own))
        {
            let named = program.text.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c));
            subjects.extend(
                named
                    .filter(|it| it.contains('/'))
                    .map(|it| join("", it))
                    .filter(|path| path != own && !path.is_empty() && base.exists(path)),
            );
        }
        !subjects.is_empty() && subjects.iter().all(|path| is_deleted(path))
    }
}
