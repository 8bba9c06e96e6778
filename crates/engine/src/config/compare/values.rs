//! Settings that hold one value: floors, ceilings, switches and levels.

use std::collections::{BTreeMap, BTreeSet};

use super::defaults::Side;
use super::{Comparison, are_the_same};
use crate::config::loss::Loss;
use crate::config::reading::Reading;
use crate::config::table::{self, Kind, Setting, Weaker};
use crate::config::text::{number, words};
use crate::config::upgrades;
use unweaken_base::finding::Standing;

/// In per cent.
const LOW_FLOOR: f64 = 50.0;

/// The positions of the readings in force on each side, and the files they are in force for.
type Pairs = BTreeMap<(Option<usize>, Option<usize>), Vec<String>>;

impl Comparison<'_> {
    pub(super) fn value_losses(&self, before: &[&Reading], after: &[&Reading]) -> Vec<Loss> {
        let names: BTreeSet<_> = before.iter().chain(after).map(|reading| &reading.name).collect();
        let mut losses = Vec::new();
        for name in names {
            let [before, after] = [before, after].map(|readings| {
                readings.iter().copied().filter(|reading| reading.name == *name).collect::<Vec<_>>()
            });
            if are_the_same(&before, &after) {
                continue;
            }
            // A rule that is brought in with exceptions was not in force before.
            let is_strict = |new: &&Reading| {
                new.setting.rank(&new.value).is_some_and(|rank| rank < new.setting.laxest_rank())
            };
            let is_new_rule = |new: &&Reading| {
                new.setting.weaker == Weaker::Later
                    && new.setting.default.is_none()
                    && !new.setting.presumed.admit(name)
            };
            if before.is_empty() && after.iter().all(is_new_rule) && after.iter().any(is_strict) {
                continue;
            }
            let pairs =
                match before.iter().chain(&after).find(|reading| reading.scope.of.are_paths()) {
                    Some(scoped) => self.pairs_by_file(&scoped.setting, &before, &after),
                    None => pairs_by_scope(&before, &after),
                };
            losses.extend(pairs.into_iter().filter_map(|((old, new), files)| {
                Some(
                    self.value_loss(old.map(|at| before[at]), new.map(|at| after[at]))?
                        .affecting(files),
                )
            }));
        }
        losses
    }

    fn pairs_by_file(&self, setting: &Setting, before: &[&Reading], after: &[&Reading]) -> Pairs {
        let [before, after] = [before, after]
            .map(|readings| readings.iter().map(|reading| self.reach(reading)).collect::<Vec<_>>());
        let mut pairs = Pairs::new();
        for file in self.files_at_stake(setting) {
            let old = before.iter().rposition(|reaches| reaches(&file.before));
            let new = after.iter().rposition(|reaches| reaches(&file.after));
            pairs.entry((old, new)).or_default().push(file.after.clone());
        }
        pairs
    }

    fn value_loss(&self, old: Option<&Reading>, new: Option<&Reading>) -> Option<Loss> {
        let Reading { setting, name, .. } = new.or(old)?;
        let value = |side, reading: Option<&Reading>| {
            reading.map(|one| one.value.clone()).or_else(|| self.fallback(side, setting, name))
        };
        let (from, to) = (value(Side::Base, old), value(Side::Head, new));
        let mut loss =
            Loss::new(old, new, standing_of_change(setting, from.as_deref(), to.as_deref())?)?;
        match (old, new) {
            (None, Some(new)) if self.is_newly_enabled(new) => loss.at_most(Standing::Excused),
            (None, _) if self.was_dormant(setting, name) => loss.at_most(Standing::Upkeep),
            (None, _)
                if from.is_none()
                    && setting.weaker == Weaker::Later
                    && self.is_upgraded(setting) =>
            {
                loss.at_most(Standing::Upkeep)
            }
            (Some(old), None) => loss.at_most(self.standing_of_rename(old)?),
            _ => {}
        }
        loss.fallback = if old.is_none() { from } else { to.filter(|_| new.is_none()) };
        Some(loss)
    }

    /// A rule that nothing shows to have been on may have come with the tool's new release.
    fn is_upgraded(&self, setting: &Setting) -> bool {
        let tool = table::tool(&setting.tool).filter(|tool| tool.kind == Kind::Lint);
        tool.is_some_and(|tool| {
            upgrades::is_upgraded(self.project, |name| tool.known_as.admit(name))
        })
    }

    /// Rules move between plugins, as `indent` did to `@stylistic/indent`, and get new names, and a budget follows its file. None
    /// if this one surely did.
    fn standing_of_rename(&self, old: &Reading) -> Option<Standing> {
        let rule = |reading: &Reading| reading.name.rsplit(['/', ' ']).next().map(words);
        let own =
            rule(old).filter(|_| !old.setting.each && !old.setting.is_switch()).unwrap_or_default();
        let successors = self.fresh().filter(|new| {
            new.setting.id == old.setting.id
                && new.scope == old.scope
                && standing_of_change(&old.setting, Some(&old.value), Some(&new.value)).is_none()
                && self.before.iter().all(|known| known.name != new.name)
        });
        let standings = successors.filter_map(rule).map(|theirs| {
            let shared = own.iter().filter(|word| *word != "no" && theirs.contains(word)).count();
            match () {
                () if shared > 0 && own == theirs => None,
                () if shared * 2 > own.len() => Some(Standing::Doubtful),
                () => Some(Standing::Established),
            }
        });
        standings.min().unwrap_or(Some(Standing::Established))
    }
}

fn pairs_by_scope(before: &[&Reading], after: &[&Reading]) -> Pairs {
    let in_force = |readings: &[&Reading], scope: &[String]| {
        let covers = |reading: &&Reading| {
            !scope.is_empty() && scope.iter().all(|part| reading.scope.names(part))
        };
        let general = readings.iter().rposition(|reading| reading.scope.patterns.is_empty());
        readings.iter().rposition(covers).or(general)
    };
    let scopes = before.iter().chain(after).map(|reading| &reading.scope.patterns);
    scopes.map(|scope| ((in_force(before, scope), in_force(after, scope)), Vec::new())).collect()
}

/// How surely going from one value to the other weakens the setting. None stands for unset.
pub fn standing_of_change(
    setting: &Setting,
    from: Option<&str>,
    to: Option<&str>,
) -> Option<Standing> {
    if from == to {
        return None;
    }
    let laxity = |value: &str| match setting.weaker {
        Weaker::Lower => number(value).map(|floor| -floor),
        // Tools take a negative ceiling for none at all.
        Weaker::Higher => {
            number(value).map(|ceiling| if ceiling < 0.0 { f64::INFINITY } else { ceiling })
        }
        _ => setting.rank(value).map(|rank| rank as f64),
    };
    let is_number = matches!(setting.weaker, Weaker::Lower | Weaker::Higher);
    let laxest = match setting.weaker {
        Weaker::Lower => 0.0,
        Weaker::Higher => f64::INFINITY,
        _ => setting.laxest_rank() as f64,
    };
    let is_weaker = match (from.map(laxity), to.map(laxity)) {
        (Some(Some(old)), Some(Some(new))) => new > old,
        (Some(Some(old)), None) => old != laxest,
        // With no known default, only turning a rule right off is sure to lose anything.
        (None, Some(Some(new))) => !is_number && new == laxest,
        (Some(Some(old)), Some(None)) => return (old != laxest).then_some(Standing::Probable),
        (Some(None), Some(Some(new))) if new == laxest => return Some(Standing::Probable),
        // A floor that followed the project, as Codecov's `auto` does, was hardly this low.
        (Some(None), Some(Some(new))) if from == Some("auto") && -new <= LOW_FLOOR => {
            return Some(Standing::Probable);
        }
        (Some(None), _) => return Some(Standing::Doubtful),
        (None, _) => false,
    };
    is_weaker.then_some(Standing::Established)
}
