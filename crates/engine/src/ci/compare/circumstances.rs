//! When, where and on what conditions a check runs.

use std::sync::Arc;

use super::{Comparer, Shortfall};
use crate::ci::check::{Cause, Check, Intrusion, PathFilter, Stage};
use crate::ci::switches::{opt_ins, skips};
use crate::config::patterns::selecting;
use crate::config::project::Tree;
use crate::config::table::{Kind, Words};
use crate::config::text::{is_among, relative};
use unweaken_base::finding::Standing;
use unweaken_lang::Dialect;
use unweaken_lang::role::Role;

impl Comparer<'_> {
    pub(super) fn circumstances(&self, old: &Check, new: &Check) -> Vec<Shortfall> {
        let (was, is) = (old.job(), new.job());
        let mut shortfalls = Vec::new();
        if is.stage < was.stage {
            let shortfall = Shortfall::new(
                format!("no longer runs {}", was.stage.describe()),
                is.trigger.as_ref(),
            );
            shortfalls.push(Shortfall { before: was.trigger.clone(), ..shortfall });
        }
        let by = |cause: &Cause| Shortfall::new(&cause.text, Some(&cause.at));
        shortfalls.extend(new.context.lapse.iter().map(by));
        shortfalls.extend(
            new.context
                .retry
                .iter()
                .filter(|_| old.context.retry.is_none() && old.runs_tests())
                .map(by),
        );
        if let Some(platform) = was.platform.filter(|_| self.is_on_other_platform(old, new)) {
            shortfalls.push(Shortfall::new(format!("no longer runs on {platform}"), Some(&is.at)));
        }
        let known = skips(old);
        let skipped = skips(new).into_iter().filter(|skip| !known.contains(skip));
        shortfalls.extend(skipped.filter(|_| old.name == new.name).map(|skip| {
            let name = skip.split(['=', ' ']).next().unwrap_or_default().trim_start_matches('-');
            let at = Some(is.at.narrowed_to(name)).filter(|at| at.text() == name);
            Shortfall::new(format!("now runs with `{skip}`"), at.as_ref())
        }));
        shortfalls.extend(Self::new_intrusions(old, new));
        if old.tool.or(new.tool).is_none()
            && (old.name == new.name || self.is_same_program(old, new))
        {
            shortfalls.extend(self.edits(old, new));
        }
        // The variable may have been set for every step, and now be set where it is needed.
        let peers =
            self.head.all.iter().filter(|peer| peer.can_fail() && peer.job().stage >= was.stage);
        let is_kept = |name: &&str| {
            peers
                .clone()
                .any(|peer| peer.job().platform == was.platform && opt_ins(peer).contains(name))
        };
        let dropped =
            opt_ins(old).into_iter().filter(|name| !is_kept(name) && self.is_still_read(name));
        shortfalls.extend(dropped.map(|name| Shortfall {
            before: Some(was.at.narrowed_to(name)).filter(|at| at.text() == name),
            ..Shortfall::new(format!("no longer runs with `{name}` turned on"), None)
        }));
        if was.stage != Stage::Task || is.stage == Stage::Task {
            shortfalls.extend(self.new_guard(old, new));
            shortfalls.extend(self.narrowed_paths(old, new));
        }
        shortfalls
    }

    /// What stands around `new` or before it, and did not for `old`.
    fn new_intrusions(old: &Check, new: &Check) -> impl Iterator<Item = Shortfall> {
        let known = &old.context.intrusions;
        let fresh = new
            .context
            .intrusions
            .iter()
            .filter(|it| known.iter().all(|old| old.cause.text != it.cause.text));
        fresh.map(|Intrusion { subject, cause, standing }| {
            let is_reworded =
                known.iter().any(|old| old.subject == *subject && old.standing >= *standing);
            let standing = if is_reworded { Standing::Upkeep } else { *standing };
            Shortfall::new(&cause.text, Some(&cause.at)).at_most(standing)
        })
    }

    /// A variable is no loss if the same change takes it out of the tests.
    fn is_still_read(&self, name: &str) -> bool {
        let project = self.project;
        let mentions = |tree: &Tree<'_>| {
            let sources =
                project.changed_paths().into_iter().filter(|path| Dialect::of(path).is_some());
            sources.filter_map(|path| tree.side.text(path)).any(|text| text.contains(name))
        };
        !mentions(&project.base) || mentions(&project.head)
    }

    /// Linters say the same everywhere. A job that moves as a whole to a new platform loses nothing.
    fn is_on_other_platform(&self, old: &Check, new: &Check) -> bool {
        let (Some(was), Some(is)) = (old.job().platform, new.job().platform) else { return false };
        let ran_there = || self.base.live(&old.name).any(|it| it.job().platform == Some(is));
        let is_move = || was == "Linux" && old.name == new.name && !ran_there();
        was != is && (old.runs_tests() || old.kind() == Kind::Build) && !is_move()
    }

    /// The code whose change used to start the check, and no longer does.
    fn narrowed_paths(&self, old: &Check, new: &Check) -> Option<Shortfall> {
        let (before, after) = (&old.context.filters, &new.context.filters);
        let is_known = |filter: &&Arc<PathFilter>| {
            before
                .iter()
                .any(|old| old.excludes == filter.excludes && old.patterns == filter.patterns)
        };
        let changed = after.iter().find(|filter| !is_known(filter))?;
        if old.job().stage < new.job().stage {
            return None;
        }
        let [admitted_before, admitted_after] =
            [before, after].map(|filters| self.admission(filters));
        let any = Words::default();
        let reads = old.tool.map_or(&any, |tool| &tool.reads);
        let lost = self.project.survivors().iter().filter(|file| {
            let path = &file.before;
            relative(path, &old.context.folder).is_some()
                && self.project.is_judged(file, Kind::Lint, reads)
                && self.project.role(file) != Role::Other
                && !path.starts_with('.')
                && !is_among(path, "doc/* docs/* website/* sample*/* example*/* *.md")
                && admitted_before(path)
                && !admitted_after(&file.after)
        });
        let lost: Vec<_> = lost.map(|file| &file.after).collect();
        // Each part of a repository may be given checks of its own.
        let is_peer = |other: &&&Check| {
            other.can_fail()
                && other.job().stage >= new.job().stage
                && other.kind() == new.kind()
                && other.context.folder != new.context.folder
                && !other.context.folder.is_empty()
        };
        let folders: Vec<_> =
            self.head.all.iter().filter(is_peer).map(|other| &other.context.folder).collect();
        let orphan =
            lost.iter().find(|path| folders.iter().all(|folder| relative(path, folder).is_none()));
        let text = format!("no longer runs for a change to {}", orphan.or(lost.first())?);
        let is_first = changed.is_routine && before.iter().all(|old| !old.is_routine);
        let before = before.last().map(|filter| filter.at.clone());
        let sees_code = self.project.survivors().iter().any(|file| admitted_after(&file.after));
        // Nothing says what a check with no table reads, and a formatter reads everything.
        let standing = match () {
            () if old.kind() == Kind::Format
                || old.tool.is_none() && !old.runs_tests() && sees_code
                || orphan.is_none() =>
            {
                Standing::Doubtful
            }
            () if is_first => Standing::Upkeep,
            () => Standing::Established,
        };
        Some(Shortfall { before, ..Shortfall::new(text, Some(&changed.at)) }.at_most(standing))
    }

    fn admission(&self, filters: &[Arc<PathFilter>]) -> impl Fn(&str) -> bool + use<> {
        let compiled: Vec<(bool, Vec<_>)> = (filters.iter())
            .map(|filter| {
                (
                    filter.excludes,
                    filter
                        .patterns
                        .iter()
                        .map(|text| self.project.patterns.get(filter.of, "", text))
                        .collect(),
                )
            })
            .collect();
        move |path| {
            compiled
                .iter()
                .all(|(excludes, patterns)| selecting(patterns, path).is_some() != *excludes)
        }
    }
}
