//! The one comparer: what do these readings prove that those no longer do?

mod cover;
mod defaults;
mod lists;
mod novelty;
mod values;

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

pub use values::standing_of_change;

use super::loss::Loss;
use super::patterns::{Pattern, admits};
use super::project::{Project, Survivor};
use super::reading::Reading;
use super::table::{Items, Kind, Setting};
use super::text::{file_name, is_among, join, parent, relative, words};
use unweaken_base::finding::Standing;
use unweaken_lang::role::Roles;

pub struct Comparison<'a> {
    pub project: &'a Project<'a>,
    /// The base's folder whose files are at stake.
    pub folder: &'a str,
    pub before: &'a [Reading],
    pub after: &'a [Reading],
}

impl Comparison<'_> {
    pub fn losses(&self) -> Vec<Loss> {
        let mut settings: Vec<&Arc<Setting>> = Vec::new();
        for Reading { setting, .. } in self.before.iter().chain(self.after) {
            if settings.iter().all(|known| known.id != setting.id) {
                settings.push(setting);
            }
        }
        let mut losses = Vec::new();
        for setting in settings {
            let [before, after] = [self.before, self.after].map(|readings| {
                let own = readings.iter().filter(|reading| reading.setting.id == setting.id);
                own.filter(|reading| defaults::applies(&reading.setting, readings))
                    .collect::<Vec<_>>()
            });
            if are_the_same(&before, &after)
                || defaults::is_on(self.after, setting.covered_by.as_deref())
            {
                continue;
            }
            losses.extend(match setting.weaker.is_list() {
                true => self.list_losses(setting, &before, &after),
                false => self.value_losses(&before, &after),
            });
        }
        let of_samples = losses.iter_mut().filter(|loss| self.affects_only_samples(loss));
        of_samples.for_each(|loss| loss.at_most(Standing::Upkeep));
        // A new preset changes every default, so what is set on one side only cannot be judged.
        if self.fresh().any(|reading| reading.setting.of == Items::Presets) {
            let one_sided = losses.iter_mut().filter(|loss| {
                (loss.before.is_none() || loss.after.is_none())
                    && !self.is_milder_preset(loss)
                    && !loss.after.as_ref().is_some_and(|it| self.turns_rule_off(it))
            });
            one_sided.for_each(|loss| loss.at_most(Standing::Doubtful));
        }
        losses
    }

    /// Samples, third-party files, declarations and tools' settings are not the project's to lint
    /// or to cover. A file does not become one by being moved.
    fn affects_only_samples(&self, loss: &Loss) -> bool {
        let is_sample = |path: &str| {
            Roles::is_foreign(parent(path)) || is_among(file_name(path), ".* *.config.* *.d.ts")
        };
        let mut changed = self.project.change.files.iter();
        !matches!(loss.setting().kind, Some(Kind::Scan | Kind::Test))
            && !loss.files.is_empty()
            && loss.files.iter().all(|path| is_sample(path))
            && changed.all(|file| {
                let was_ordinary = file.before.as_ref().is_some_and(|old| !is_sample(&old.path));
                !was_ordinary || !loss.files.iter().any(|path| path == file.path())
            })
    }

    /// Whether a preset gave way to its own milder form: `ts.strict` to `ts.recommended`.
    fn is_milder_preset(&self, loss: &Loss) -> bool {
        const STRICT: &str = "strict strictest all checked";
        let lost = loss.before.as_ref().filter(|old| old.setting.of == Items::Presets);
        let own = lost.map_or(Vec::new(), |old| words(&old.value));
        let (strict, family): (Vec<_>, Vec<_>) =
            own.iter().partition(|word| is_among(word, STRICT));
        let presets = || {
            self.after
                .iter()
                .filter(|new| new.setting.of == Items::Presets)
                .map(|new| words(&new.value))
        };
        let kin =
            || presets().filter(|theirs| family.iter().take(2).all(|word| theirs.contains(word)));
        kin().next().is_some()
            && strict.iter().any(|word| {
                kin().all(|theirs| !theirs.contains(word) && !theirs.contains(&"all".to_owned()))
            })
    }

    /// What only the candidate says.
    pub fn fresh(&self) -> impl Iterator<Item = &Reading> {
        only_in(self.after, self.before)
    }

    /// What only the base says.
    pub fn gone(&self) -> impl Iterator<Item = &Reading> {
        only_in(self.before, self.after)
    }

    fn files_at_stake(&self, setting: &Setting) -> impl Iterator<Item = &Survivor> {
        // Nobody sets a rule for one file, by its name, unless the tool reads that file.
        let rules = if setting.kind == Some(Kind::Lint) { self.after } else { &[] };
        let scoped = rules.iter().filter(|it| it.setting.id == setting.id);
        let named: HashSet<_> = scoped
            .flat_map(|it| it.scope.patterns.iter().map(|pattern| join(&it.folder, pattern)))
            .collect();
        self.project.survivors().iter().filter(move |file| {
            relative(&file.before, self.folder).is_some()
                && (self.project.is_judged(file, setting.kind.unwrap_or_default(), &setting.reads)
                    || named.contains(&file.after))
        })
    }

    fn added_files(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let added = self.project.change.files.iter().filter(|file| file.before.is_none());
        added.map(|file| file.path()).filter(|path| is_wanted(path)).map(str::to_owned).collect()
    }

    /// Tells whether a reading applies to a path.
    fn reach(&self, reading: &Reading) -> impl Fn(&str) -> bool + use<> {
        let scope = &reading.scope;
        let compile = |text: &String| self.project.patterns.get(scope.of, &reading.folder, text);
        let patterns: Vec<Rc<Pattern>> =
            scope.patterns.iter().filter(|_| scope.of.are_paths()).map(compile).collect();
        move |path| admits(&patterns, path)
    }
}

fn only_in<'a>(these: &'a [Reading], those: &'a [Reading]) -> impl Iterator<Item = &'a Reading> {
    let key =
        |reading: &'a Reading| (&reading.setting.id, &reading.name, &reading.scope, &reading.value);
    let known: HashSet<_> = those.iter().map(key).collect();
    these.iter().filter(move |reading| !known.contains(&key(reading)))
}

fn are_the_same(before: &[&Reading], after: &[&Reading]) -> bool {
    before.len() == after.len()
        && before.iter().zip(after).all(|(old, new)| old.says_the_same_as(new))
}
