//! Checks that no table knows: what their arguments say, and what may take their place.

use super::{Comparer, Shortfall};
use crate::ci::check::{Check, Purpose};
use crate::ci::vocabulary::WORDS;
use crate::ci::{program, switches};
use crate::config::table::{Items, Kind, Words};
use crate::config::text::{file_name, is_among, join, relative, speaks_of};
use unweaken_base::finding::Standing;

/// The name by which another program would call the check.
fn stem(check: &Check) -> &str {
    let name = file_name(check.name.split(' ').next().unwrap_or_default());
    name.split('.').next().unwrap_or(name)
}

impl Comparer<'_> {
    /// How an opaque check that is still run has changed.
    pub(super) fn edits(&self, old: &Check, new: &Check) -> Vec<Shortfall> {
        let at = Some(new.context.here());
        let switches::Difference { eased, unexplained } = switches::difference(old, new);
        let mut shortfalls: Vec<_> =
            eased.into_iter().map(|text| Shortfall::new(text, at)).collect();
        shortfalls.extend(self.narrowed_operands(old, new));
        if let (Some(was), Some(is)) = (&old.program, &new.program)
            && was.text != is.text
            && program::can_fail(&was.text)
            && !program::can_fail(&is.text)
        {
            let file = self.project.head.locate(&is.path);
            shortfalls.push(Shortfall::new("no longer has a way to fail", file.as_ref().or(at)));
        }
        if shortfalls.is_empty()
            && !unexplained.is_empty()
            && switches::skips(old) == switches::skips(new)
        {
            let text =
                format!("is now given `{}`, whose effect is not known", unexplained.join(" "));
            shortfalls.push(Shortfall::new(text, at).at_most(Standing::Upkeep));
        }
        shortfalls
    }

    /// A file that the check was given, by name or as a part of everything, and is not given now.
    fn narrowed_operands(&self, old: &Check, new: &Check) -> Option<Shortfall> {
        let operands = |check: &Check| {
            let is_own = |path: &str| check.program.as_ref().is_some_and(|it| it.path == path);
            let pairs = check.arguments.windows(2).filter(|pair| {
                let start = join(
                    &check.context.folder,
                    pair[1].split('*').next().unwrap_or_default().trim_end_matches("..."),
                );
                let is_value_of_option = pair[0].starts_with('-')
                    && speaks_of(&pair[0], "c f o config* out* report* file baseline bootstrap");
                !pair[1].starts_with('-')
                    && !pair[1].is_empty()
                    && !is_value_of_option
                    && !is_own(&start)
                    && self.project.base.side.exists(&start)
            });
            let pattern =
                |text: &str| self.project.patterns.get(Items::Globs, &check.context.folder, text);
            pairs.map(|pair| pattern(&pair[1])).collect::<Vec<_>>()
        };
        let (before, mut after) = (operands(old), operands(new));
        if after.is_empty() && relative(&old.context.folder, &new.context.folder).is_none() {
            after.push(self.project.patterns.get(Items::Globs, &new.context.folder, "."));
        }
        let is_computed =
            new.arguments.iter().any(|word| word.contains("${") && !old.arguments.contains(word));
        // A runner that is given no path takes every test, and any other program may take anything.
        if old.purpose != Purpose::Check
            || is_computed
            || after.is_empty()
            || before.is_empty() && !old.runs_tests()
        {
            return None;
        }
        let lost = self.project.survivors().iter().filter(|file| {
            let role = self.project.role(file);
            let was_given = match before.is_empty() {
                true => {
                    relative(&file.before, &old.context.folder).is_some()
                        && self.project.is_judged(file, Kind::Test, &Words::default())
                }
                false => {
                    before.iter().any(|it| it.matches(&file.before))
                        && (role.is_test_code()
                            || self.project.is_judged(file, Kind::Coverage, &Words::default()))
                }
            };
            was_given && !after.iter().any(|it| it.matches(&file.after))
        });
        let files: Vec<_> = lost.map(|file| file.after.clone()).collect();
        let shortfall = Shortfall::new(
            format!("is no longer given {}", files.first()?),
            Some(new.context.here()),
        );
        Some(Shortfall { files, ..shortfall }.at_most(Standing::Probable))
    }

    pub(super) fn is_same_program(&self, old: &Check, new: &Check) -> bool {
        let (Some(was), Some(is)) = (&old.program, &new.program) else {
            // A name runs as far as the first flag, so it grows when a flag goes.
            let extends = new.name.strip_prefix(&old.name).is_some_and(|it| it.starts_with(' '));
            return extends
                && old.job().key() == new.job().key()
                && new.arguments.iter().all(|word| old.arguments.contains(word));
        };
        self.project.change.files.iter().any(|file| {
            file.before.as_ref().is_some_and(|it| it.path == was.path)
                && file.path() == is.path
                && file.after.is_some()
        })
    }

    /// A job stays the same job when its file is renamed.
    fn job_after_renames<'s>(&'s self, check: &'s Check) -> (&'s str, &'s str) {
        let (path, id) = check.job().key();
        let mut files = self.project.change.files.iter();
        let file = files.find(|file| file.before.as_ref().is_some_and(|it| it.path == path));
        (file.map_or(path, |file| file.path()), id)
    }

    /// A title can be put on any command. Its own words say that it checks, or the change brings its tool in.
    fn is_seen_to_check(&self, new: &Check) -> bool {
        let mut others = self.project.changed_paths().into_iter().filter(|path| {
            self.project.may_be_a_gate(path)
                && new.context.trail.iter().all(|at| at.path() != *path)
        });
        let brings_it_in = |path: &str| {
            let [before, after] =
                [&self.project.base, &self.project.head].map(|tree| tree.holds(path, stem(new)));
            after && !before
        };
        new.title.is_none()
            || new.arguments.iter().any(|word| WORDS.may_name_a_check(word))
            || others.any(brings_it_in)
    }

    /// Whether something shows that `new` does the work of `old`, where either is opaque.
    pub(super) fn takes_over(&self, old: &Check, new: &Check) -> bool {
        let commands =
            old.tool.iter().flat_map(|tool| &tool.commands).filter_map(|it| it.split(' ').next());
        let names: Vec<_> = commands.chain([stem(old)]).filter(|name| name.len() > 1).collect();
        let mentions = |text: &str| names.iter().any(|name| text.contains(name));
        if let Some(program) = &new.program {
            // PowerShell has many ways to spell a call, and few of them are followed.
            if program.path.ends_with(".ps1") && program.path == old.context.here().path() {
                let code =
                    || program.text.lines().filter(|line| !line.trim_start().starts_with('#'));
                let is_spelt =
                    |word: &str| code().any(|line| line.contains(word) && !line.contains("Write-"));
                return old.name.split(' ').all(is_spelt);
            }
            let called_before = self
                .base
                .live(&new.name)
                .any(|known| known.program.as_ref().is_some_and(|it| mentions(&it.text)));
            if mentions(&program.text) && !called_before {
                return program::passes_status(&program.text);
            }
        }
        let job = self.job_after_renames(old);
        let is_in_its_place = self.is_in_fresh_job(new)
            && (job == new.job().key() && self.is_fresh(new)
                || old.job().key() == new.job().key()
                || !self.head.has_job(job));
        let is_rewritten = old
            .program
            .as_ref()
            .is_none_or(|it| !self.project.head.side.exists(&it.path) || it.path.is_empty());
        if is_in_its_place && new.is_remote && mentions(&new.name) {
            return true;
        }
        is_in_its_place
            && new.purpose >= old.purpose
            && (new.runs_tests()
                || !old.runs_tests()
                || old.arguments.first().is_some_and(|it| it == "exit"))
            && match (old.tool, &new.program) {
                _ if old.purpose == Purpose::Unknown => true,
                _ if new.is_remote => {
                    old.is_remote && !old.runs_tests() && !is_among(&old.name, "*ml")
                }
                // Another goal of the same build is known to be no run of its tests.
                (Some(tool), program) => {
                    program.is_none()
                        && self.is_seen_to_check(new)
                        && !(tool.goals_anywhere
                            && mentions(&new.name)
                            && !speaks_of(&new.name, &WORDS.suites))
                }
                (None, Some(program)) => {
                    program::can_fail(&program.text)
                        && (is_rewritten || old.title.is_some() && old.title == new.title)
                }
                (None, None) => true,
            }
    }
}
