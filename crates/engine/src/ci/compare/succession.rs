//! What stands in for a check that is gone: another tool, a script, or CI in place of a hook.

use super::{Comparer, Shortfall, settings, worst};
use crate::ci::check::{Check, Purpose, Stage};
use crate::ci::switches::lost_variant;
use crate::ci::vocabulary::WORDS;
use crate::config::table::{Kind, Tool};
use crate::config::text::{is_among, speaks_of};
use unweaken_base::finding::Standing;

impl Comparer<'_> {
    /// The most that the loss of `old` can weigh, given what else the candidate runs. None if a
    /// successor takes its place.
    pub(super) fn ceiling(&self, old: &Check, edited: Option<&Check>) -> Option<Standing> {
        let stage = old.job().stage;
        // Nobody lets a step fail whose work another does too.
        if stage == Stage::PullRequest && edited.is_some_and(|it| it.is_disarmed_copy_of(old)) {
            return Some(Standing::Established);
        }
        let near = self.near(old);
        let live = near.into_iter().filter(|new| new.can_fail());
        let mut ceiling = Standing::Established;
        for new in live.filter(|new| {
            new.name != old.name
                && (!new.is_whole_step || old.is_whole_step)
                && (new.purpose > Purpose::Chore || old.purpose == Purpose::Unknown)
        }) {
            let is_as_early = new.job().stage >= stage
                && (stage == Stage::Hook) == (new.job().stage == Stage::Hook);
            if is_as_early && let Some(standing) = self.succession(old, new, edited) {
                ceiling = ceiling.min(standing?);
            }
        }
        let is_in_ci = |new: &Check| new.job().stage == Stage::PullRequest;
        let job_remains = || {
            self.project
                .head
                .side
                .text(old.job().at.path())
                .is_some_and(|text| text.contains(&old.job().id))
        };
        let is_upkeep = match stage {
            // A hook only gives early word of what CI will say.
            Stage::Hook => {
                let is_disarmed =
                    edited.is_some_and(|new| !new.can_fail()) && old.kind() != Kind::Format;
                job_remains()
                    && !is_disarmed
                    && (old.kind() == Kind::Format || self.head.live(&old.name).any(is_in_ci))
            }
            Stage::Task => {
                !job_remains() && self.head.all.iter().any(|new| new.can_fail() && is_in_ci(new))
            }
            // A build that can still fail, on some condition, is rarely what stands in the way of a merge.
            _ => {
                old.kind() == Kind::Build
                    && edited
                        .is_some_and(|new| new.can_fail() && new.invocation() == old.invocation())
            }
        };
        Some(if is_upkeep { ceiling.min(Standing::Upkeep) } else { ceiling })
    }

    /// Whether a check of another name does the work of `old`: surely, or with some doubt.
    fn succession(
        &self,
        old: &Check,
        new: &Check,
        edited: Option<&Check>,
    ) -> Option<Option<Standing>> {
        let old_remains = edited.is_some();
        let is_clear = || worst(&self.circumstances(old, new)) < Some(Standing::Probable);
        let is_fresh =
            self.is_fresh(new) || self.is_in_fresh_job(new) && old.job().key() == new.job().key();
        // A tool that ran all along takes nothing over, unless it is now told to check other things.
        let mut earlier = self.base.live(&new.name);
        let is_fresh = is_fresh
            && (new.tool.is_none()
                || old.tool.is_none()
                || !earlier
                    .any(|known| old.kind() == Kind::Scan || self.checks_the_same(known, new)));
        let doubt = match (old.tool, new.tool) {
            (Some(_), Some(_)) if [old, new].iter().all(|check| check.kind() == Kind::Scan) => {
                // Scanners look for different things. Where two share settings, those must carry over.
                let shared = |one: &Shortfall| {
                    let id = one.loss.as_ref().map(|loss| &loss.setting().id);
                    let has = |check: &&Check| {
                        check.tool.zip(id).is_some_and(|(tool, id)| tool.setting(id).is_some())
                    };
                    one.standing >= Standing::Probable && [old, new].iter().all(has)
                };
                // A scan may come to wait for the verdict that a step of its own used to fetch.
                let is_fresh =
                    is_fresh || old.name.starts_with(&new.name) && self.turns_on_more(new);
                (is_fresh && !old_remains && !self.settings(old, new).iter().any(shared))
                    .then_some(Some(Standing::Doubtful))?
            }
            // `rake rubocop` is `rubocop`, and `rake spec` is `rspec`.
            _ if is_fresh && !old_remains && (is_task_for(old, new) || is_task_for(new, old)) => {
                settings::selects(&self.project.head, new)
                    .then_some(Standing::Doubtful)
                    .filter(|_| is_task_for(old, new))
            }
            (None, Some(_)) if !old_remains && may_be_hung_on_check(old, new) => {
                Some(Standing::Doubtful)
            }
            (Some(tool), Some(_)) if !old_remains && is_part_of(tool, new) => None,
            (Some(old_tool), Some(new_tool)) if old_tool.shares_language_with(new_tool) => {
                let is_narrower = || {
                    settings::selects(&self.project.head, new)
                        && !settings::selects(&self.project.base, old)
                };
                let is_relaxed_build =
                    || edited.is_some_and(|edited| !self.settings(old, edited).is_empty());
                match (old_tool.kind, new_tool.kind) {
                    // What is tested or linted has been compiled.
                    (Kind::Build, Kind::Build | Kind::Test | Kind::Lint | Kind::Types)
                        if !is_relaxed_build()
                            && (new_tool.kind == Kind::Lint
                                && !old_remains
                                && lost_variant(old, new).is_none()
                                || !self.is_stricter_build(old, new)) =>
                    {
                        None
                    }
                    (a, b) if is_fresh && a == b => {
                        (old_remains || is_narrower()).then_some(Standing::Doubtful)
                    }
                    kinds if is_fresh && !old_remains && WORDS.successors.contains(&kinds) => None,
                    (Kind::Format, Kind::Format) if !old_remains => Some(Standing::Upkeep),
                    (Kind::Format, Kind::Lint) if !old_remains && self.may_take_in(new, old) => {
                        Some(Standing::Upkeep)
                    }
                    _ => return None,
                }
            }
            (None, _) | (_, None) if !old_remains && self.takes_over(old, new) => {
                Some(Standing::Doubtful)
            }
            _ => return None,
        };
        is_clear().then_some(doubt)
    }
}

/// Whether `whole` is a build that has the tool's task hung on one of its own goals.
fn is_part_of(tool: &Tool, whole: &Check) -> bool {
    whole.arguments.iter().any(|goal| tool.part_of.admit(&format!("{}/{goal}", whole.name)))
}

/// Whether `runner` is given one task, which is named for the tool of `check`.
fn is_task_for(runner: &Check, check: &Check) -> bool {
    let mut tasks = runner.arguments.iter().filter(|word| !word.starts_with('-'));
    let is_named = |task: &String| task.len() > 3 && check.name.ends_with(task.as_str());
    runner.tool.is_some_and(|tool| tool.operands_are_tasks)
        && check.tool.is_some()
        && tasks.next().is_some_and(is_named)
        && tasks.next().is_none()
}

/// Gradle's plugins most often hang a task such as `spotlessCheck` on `check`, and so on `build`.
fn may_be_hung_on_check(task: &Check, whole: &Check) -> bool {
    is_among(&task.name, "gradle*Check gradle*lint*")
        && !speaks_of(&task.name, "connected dependency")
        && whole.name == "gradle"
        && whole.arguments.iter().any(|goal| is_among(goal, "check build"))
}
