//! When, where and on what conditions a check runs.

use super::{Comparer, Shortfall};
use crate::ci::check::{Cause, Check, Intrusion, Purpose, Stage};
use crate::ci::switches::{dropped_demands, opt_ins, skips};
use crate::config::project::Tree;
use crate::config::table::Kind;
use crate::config::text::{extension, is_among, speaks_of};
use unweaken_base::finding::Standing;
use unweaken_lang::Dialect;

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
        if self.has_left_forks(old, new) {
            let text = "no longer runs for pull requests from forks";
            let shortfall = Shortfall::new(text, is.trigger.as_ref()).at_most(Standing::Probable);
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
        shortfalls.extend(self.new_sieves(old, new));
        if old.tool.or(new.tool).is_none()
            && (old.name == new.name || self.is_same_program(old, new))
        {
            shortfalls.extend(self.edits(old, new));
        }
        if old.name == new.name {
            let dropped = dropped_demands(old, new).into_iter();
            shortfalls.extend(dropped.map(|text| Shortfall::new(text, Some(new.context.here()))));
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

    /// A workflow may take its own branches as pushes, and only those of forks as pull requests.
    fn has_left_forks(&self, old: &Check, new: &Check) -> bool {
        let takes_forks =
            |it: &Check| it.job().stage == Stage::PullRequest && !it.job().misses_forks;
        new.job().misses_forks && takes_forks(old) && !self.head.like(new).any(takes_forks)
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

    /// Whether a test names the variable, and so may do something else without it.
    pub(super) fn is_read_by_tests(&self, variable: &str) -> bool {
        variable.contains('_') && self.project.searched_tests().any(|it| it.1.contains(variable))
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

    /// Most linters say the same everywhere. A job that moves as a whole to a new platform loses nothing.
    fn is_on_other_platform(&self, old: &Check, new: &Check) -> bool {
        let (Some(was), Some(is)) = (old.job().platform, new.job().platform) else { return false };
        let ran_there = || self.base.live(&old.name).any(|it| it.job().platform == Some(is));
        // Nothing says that a check with no table is the same everywhere, and its matrix says otherwise.
        let is_spread_on_purpose = old.tool.is_none()
            && old.purpose == Purpose::Check
            && !old.job().cell.is_empty()
            && !speaks_of(old.label(), "*lint* format* fmt");
        let is_move = || was == "Linux" && old.name == new.name && !ran_there();
        was != is
            && !is_move()
            && (old.runs_tests()
                || is_spread_on_purpose
                || old.kind() == Kind::Build
                || self.lints_code_for(old, was))
    }

    /// A linter that compiles sees only the code for its own platform.
    fn lints_code_for(&self, check: &Check, platform: &str) -> bool {
        let name = platform.to_lowercase();
        let marks = [format!("cfg({name})"), format!("target_os = \"{name}\"")];
        let ending = format!("*_{}.go", name.replace("macos", "darwin"));
        let side = self.project.head.side;
        let is_for_it = |path: &String| match check.tool.and_then(|tool| tool.reads.first()) {
            Some(own) if own != extension(path) => false,
            Some(own) if own == "rs" => side
                .searched_text(path)
                .is_some_and(|text| marks.iter().any(|it| text.contains(it))),
            _ => check.tool.is_some() && is_among(path, &ending),
        };
        check.kind() == Kind::Lint && self.project.head.files().iter().any(is_for_it)
    }
}
