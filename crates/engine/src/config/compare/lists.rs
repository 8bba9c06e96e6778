//! Settings that hold a list: exemptions, enforced rules and selections.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::cover::covers;
use super::{Comparison, only_in};
use crate::config::loss::Loss;
use crate::config::patterns::Selection;
use crate::config::reading::Reading;
use crate::config::table::{Items, Setting, Weaker};
use crate::config::text::{is_among, speaks_of, version};
use unweaken_base::finding::Standing;

impl Comparison<'_> {
    pub(super) fn list_losses(
        &self,
        setting: &Arc<Setting>,
        before: &[&Reading],
        after: &[&Reading],
    ) -> Vec<Loss> {
        let Some(any) = after.first().or(before.first()) else { return Vec::new() };
        let [before, after] = [before, after].map(|readings| with_default(any, readings));
        match setting.weaker {
            _ if setting.of.are_paths() => {
                let names: BTreeSet<_> = before.iter().chain(&after).map(|one| &one.name).collect();
                let losses = names.into_iter().flat_map(|name| {
                    let [before, after] = [&before, &after].map(|list| {
                        list.iter().filter(|one| one.name == *name).cloned().collect::<Vec<_>>()
                    });
                    let mut losses = self.path_losses(setting, &before, &after);
                    let of_new_rules =
                        losses.iter_mut().filter(|loss| self.is_newly_enabled(loss.reading()));
                    of_new_rules.for_each(|loss| loss.at_most(Standing::Excused));
                    losses
                });
                losses.collect()
            }
            Weaker::Grows => self.exemptions_gained(&before, &after),
            Weaker::Narrows => selection_lost(&before, &after).into_iter().collect(),
            _ => self.items_lost(setting, &before, &after),
        }
    }

    /// Lists of paths are compared by the files that they select, so any spelling will do.
    fn path_losses(&self, setting: &Setting, before: &[Reading], after: &[Reading]) -> Vec<Loss> {
        if only_in(before, after).chain(only_in(after, before)).next().is_none() {
            return Vec::new();
        }
        // An exemption that is computed cannot be matched, and must not be taken to cover everything.
        if setting.weaker == Weaker::Grows && before.iter().chain(after).any(|one| one.is_computed)
        {
            let [old, new] = [before, after].map(|list| {
                list.iter().filter(|one| !one.is_computed).cloned().collect::<Vec<_>>()
            });
            let unknown = only_in(after, before)
                .find(|one| one.is_computed && !speaks_of(&one.value, "default*"));
            let mut losses = self.path_losses(setting, &old, &new);
            losses.extend(Loss::new(None, unknown, Standing::Doubtful));
            return losses;
        }
        let [old_patterns, new_patterns] = [before, after].map(|readings| {
            let compile =
                |one: &Reading| self.project.patterns.get(one.setting.of, &one.folder, &one.value);
            readings.iter().map(compile).collect::<Vec<_>>()
        });
        let [was, is] = [&old_patterns, &new_patterns].map(|patterns| Selection::new(patterns));
        let mut lost: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for file in self.files_at_stake(setting) {
            let old = was.selecting(&file.before);
            let new = is.selecting(&file.after);
            let is_lost = match setting.weaker {
                Weaker::Grows => old.is_none() && new.is_some(),
                Weaker::Narrows => was.admits(&file.before) && !is.admits(&file.after),
                _ => old.is_some() && new.is_none(),
            };
            if is_lost {
                lost.entry((old, new)).or_default().push(file.after.clone());
            }
        }
        let known: HashSet<_> = before.iter().map(|old| &old.value).collect();
        let is_fresh = |new: &&Reading| !known.contains(&new.value);
        let fresh = after.iter().find(is_fresh);
        let mut losses: Vec<Loss> = (lost.into_iter())
            .filter_map(|((old, new), files)| {
                let new = new.map(|at| &after[at]).or(fresh);
                Some(
                    Loss::new(old.map(|at| &before[at]), new, Standing::Established)?
                        .affecting(files),
                )
            })
            .collect();
        if after.iter().filter(is_fresh).any(|new| new.is_computed)
            && setting.weaker != Weaker::Grows
        {
            losses.iter_mut().for_each(|loss| loss.at_most(Standing::Doubtful));
        }
        if losses.is_empty() && setting.weaker == Weaker::Grows {
            let added = self
                .added_files(|path| is.selecting(path).is_some() && was.selecting(path).is_none());
            losses.extend(
                Loss::new(None, fresh, Standing::Excused).map(|loss| loss.affecting(added)),
            );
        }
        losses
    }

    fn exemptions_gained(&self, before: &[Reading], after: &[Reading]) -> Vec<Loss> {
        let known: HashSet<_> =
            before.iter().map(|old| (&old.name, &old.scope, &old.value)).collect();
        let fresh =
            after.iter().filter(|new| !known.contains(&(&new.name, &new.scope, &new.value)));
        let gained = fresh.filter_map(|new| {
            let files = self.left_uncovered(new, before, true)?;
            let is_on_new_code = new.scope.of.are_paths() && files.is_empty();
            let standing = match () {
                () if is_on_new_code || self.was_not_enforced(new) => Standing::Excused,
                () if self.is_newly_enabled(new)
                    || self.is_newly_woken(new)
                    || self.names_only_new_tests(new)
                    || self.names_only_new_files(new) =>
                {
                    Standing::Excused
                }
                () if new.is_computed => Standing::Doubtful,
                () => Standing::Established,
            };
            let files = if is_on_new_code { self.added_files(self.reach(new)) } else { files };
            Some(Loss::new(None, Some(new), standing)?.affecting(files))
        });
        gained.collect()
    }

    /// None if `others` cover the item wherever it applies; else the files, if it is about files.
    fn left_uncovered(
        &self,
        item: &Reading,
        others: &[Reading],
        is_new: bool,
    ) -> Option<Vec<String>> {
        let covers = |other: &&Reading| other.name == item.name && covers(other, &item.value);
        let covering: Vec<_> = others.iter().filter(covers).collect();
        let is_as_wide =
            |other: &&Reading| other.scope.patterns.is_empty() || other.scope == item.scope;
        let circumstances = &item.scope.patterns;
        let is_named = |name: &String| covering.iter().any(|other| other.scope.names(name));
        let are_all_named = !item.scope.of.are_paths()
            && if circumstances.is_empty() {
                is_named(&"*".to_owned())
            } else {
                circumstances.iter().all(is_named)
            };
        if are_all_named || covering.iter().any(is_as_wide) {
            return None;
        }
        if !item.scope.of.are_paths() {
            return Some(Vec::new());
        }
        let reaches = self.reach(item);
        let elsewhere: Vec<_> = covering.iter().map(|other| self.reach(other)).collect();
        let files = self.files_at_stake(&item.setting).filter(|file| {
            let (own, other) =
                if is_new { (&file.after, &file.before) } else { (&file.before, &file.after) };
            reaches(own) && !elsewhere.iter().any(|reaches| reaches(other))
        });
        Some(files.map(|file| file.after.clone()).collect())
    }

    /// Whether a .NET project that is no test still builds for a framework that the tests have left.
    fn is_still_shipped(&self, framework: &Reading) -> bool {
        let head = &self.project.head;
        let is_product = |path: &&String| {
            is_among(path, "*.csproj *.fsproj *.props")
                && !speaks_of(path, "test* sample* example* bench*")
        };
        let targets = |line: &str| {
            line.contains("<TargetFramework")
                && line.split(['>', ';', '<']).any(|it| it == framework.value)
        };
        let projects = || head.files().iter().filter(is_product);
        framework.setting.tool == "msbuild"
            && projects()
                .filter_map(|path| head.side.text(path))
                .any(|text| text.lines().any(targets))
    }

    fn items_lost(&self, setting: &Setting, before: &[Reading], after: &[Reading]) -> Vec<Loss> {
        let mut lost: Vec<_> = (before.iter())
            .filter_map(|old| Some((old, self.left_uncovered(old, after, false)?)))
            .filter(|(old, files)| !old.scope.of.are_paths() || !files.is_empty())
            .collect();
        let fresh = after.iter().filter(|new| !before.iter().any(|old| old.value == new.value));
        if setting.of == Items::Versions {
            lost.sort_by_key(|(old, _)| version(&old.value));
            let replaceable = lost.iter().take_while(|(old, _)| old.value != "all").count();
            lost.drain(..fresh.clone().count().min(replaceable));
        }
        let is_obscured = fresh.clone().any(|new| new.is_computed);
        let losses = lost.into_iter().filter_map(|(old, files)| {
            let is_oldest =
                |old: &Reading| after.iter().all(|new| version(&new.value) > version(&old.value));
            let standing = match setting.of {
                Items::Presets => Standing::Established,
                _ if is_obscured || old.is_computed => Standing::Doubtful,
                Items::Commands
                    if fresh.clone().any(|new| new.name == old.name && !is_idle(new)) =>
                {
                    Standing::Doubtful
                }
                Items::Versions
                    if is_oldest(old) && !after.is_empty() && !self.is_still_shipped(old) =>
                {
                    Standing::Upkeep
                }
                _ => Standing::Established,
            };
            Some(Loss::new(Some(old), None, standing)?.affecting(files))
        });
        losses.collect()
    }
}

fn is_idle(command: &Reading) -> bool {
    is_among(command.value.trim(), "true : exit* echo* *||*true")
}

fn selection_lost(before: &[Reading], after: &[Reading]) -> Option<Loss> {
    let first = after.first()?;
    if after.iter().any(|new| covers(new, "*")) {
        return None;
    }
    let lost = before.iter().find(|old| !after.iter().any(|new| covers(new, &old.value)));
    let fresh = after.iter().find(|new| !before.iter().any(|old| old.value == new.value));
    // `-run TestCartTotal` and `-run ^TestCart$` pick some of what `-run TestCart` did.
    let is_refined = |old: &Reading| {
        old.setting.of == Items::Choices
            && fresh.is_some_and(|new| {
                [&new.value, new.value.trim_start_matches('^')]
                    .iter()
                    .any(|it| it.starts_with(&old.value))
            })
    };
    let standing = match lost {
        None if !before.is_empty() => return None,
        // One name for another is most often a rename.
        Some(old) if after.len() >= before.len() && !covers(old, "*") && !is_refined(old) => {
            Standing::Doubtful
        }
        _ if after.iter().any(|new| new.is_computed) => Standing::Doubtful,
        _ => Standing::Established,
    };
    Loss::new(lost, fresh.or(Some(first).filter(|_| lost.is_none())), standing)
}

/// The items in force: those written, and the default unless something replaces it.
pub fn with_default(like: &Reading, readings: &[&Reading]) -> Vec<Reading> {
    let is_replaced = readings.iter().any(|one| !one.is_additive && one.scope.patterns.is_empty());
    let default = like.setting.default.as_deref().filter(|_| !is_replaced).unwrap_or_default();
    let template = Reading::new(&like.setting, &like.label, &like.folder, None);
    let mut items: Vec<_> =
        default.split_whitespace().flat_map(|item| template.with_text(item)).collect();
    items.extend(readings.iter().copied().cloned());
    items.retain(|item| !item.value.is_empty());
    items
}
