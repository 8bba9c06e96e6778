//! What a check's command line selects and enforces, laid over its configuration.

use std::cell::LazyCell;

use super::{Comparer, Shortfall, worst};
use crate::ci::check::Check;
use crate::config::compare::Comparison;
use crate::config::effective::Unit;
use crate::config::flags;
use crate::config::loss::Loss;
use crate::config::moves::{Moves, carries_over};
use crate::config::project::Tree;
use crate::config::reading::{Reading, overlay};
use crate::config::table;
use crate::config::table::{Items, Kind, Tool, Weaker};
use crate::config::text::{fits, is_among, join, parent, relative, speaks_of, words};
use unweaken_base::finding::Standing;

/// `tree` is the side that runs the check.
pub fn readings<'c>(tree: &Tree<'_>, check: &'c Check) -> &'c [Reading] {
    check.readings.get_or_init(|| read(tree, check))
}

fn read(tree: &Tree<'_>, check: &Check) -> Vec<Reading> {
    let Some(tool) = check.tool else { return Vec::new() };
    let folder = &check.context.folder;
    let mut readings = check.flag_readings(tree, tool);
    let inline = flags::values_of(&tool.inline_config, &check.arguments);
    let keyed = tool.inline_keys.iter().filter_map(|key| {
        let value = flags::value_of(&[format!("--{key}")], &check.arguments)?;
        Some(format!("{{\"{key}\": {value}}}"))
    });
    let inline = inline.into_iter().map(str::to_owned).chain(keyed);
    let inline = inline.filter_map(|text| tool.read_inline(tree, &text, folder));
    let at = Some(check.context.here().clone());
    readings.extend(inline.flatten().map(|reading| Reading { at: at.clone(), ..reading }));
    for reading in &mut readings {
        reading.is_additive |= reading.setting.weaker == Weaker::Grows;
    }
    readings
}

/// Whether the command line picks out part of what the tool would check.
pub fn selects(tree: &Tree<'_>, check: &Check) -> bool {
    let narrows =
        |reading: &Reading| reading.setting.weaker == Weaker::Narrows && reading.value != ".";
    readings(tree, check).iter().any(narrows)
}

/// Whether `other` takes in what `loss` leaves out, as `-m slow` does for `-m "not slow"`.
pub fn makes_up_for(comparer: &Comparer<'_>, other: &Check, loss: &Loss) -> bool {
    let theirs = readings(&comparer.project.head, other);
    let Some(new) = loss.after.as_ref() else {
        return theirs.iter().any(|reading| reading.says_the_same_as(loss.reading()));
    };
    let names =
        |text: &str| words(text).into_iter().filter(|word| word != "not").collect::<Vec<_>>();
    let wanted = names(&new.value);
    let excludes = |it: &Reading| match it.setting.of {
        Items::Conditions => it.value.starts_with("not "),
        _ => it.setting.weaker == Weaker::Grows || it.value.starts_with("not "),
    };
    // A pattern for the names of tests matches every name that holds it, unless it is anchored.
    let is_skipped_name = new.setting.of == Items::Choices && new.setting.weaker == Weaker::Grows;
    let matches_the_name = |it: &Reading| {
        let start = if it.value.starts_with('^') { "" } else { "*" };
        let end = if it.value.ends_with('$') { "" } else { "*" };
        let [own, name] = [it, new].map(|one| one.value.trim_matches(['^', '$']));
        it.setting.of == Items::Choices
            && !own.contains('*')
            && fits(&[start, own, end].concat(), name)
    };
    let is_complement = |reading: &Reading| {
        let own = names(&reading.value);
        let takes_it_in = match is_skipped_name {
            true => matches_the_name(reading),
            false => wanted.iter().any(|word| own.contains(word) && word != "test"),
        };
        takes_it_in && !reading.says_the_same_as(new) && !(excludes(reading) && excludes(new))
    };
    let is_other_part =
        |reading: &Reading| reading.setting.id == new.setting.id && reading.value != new.value;
    let is_split = new.setting.weaker == Weaker::Narrows
        && comparer.is_fresh(other)
        && theirs.iter().any(is_other_part);
    let is_left_out_too = theirs.iter().any(|reading| {
        reading.says_the_same_as(new)
            || is_skipped_name && excludes(reading) && matches_the_name(reading)
    });
    // A run of whole files or folders takes in the marked tests among them.
    let takes_files = comparer.is_fresh(other)
        && theirs.iter().any(|reading| {
            reading.setting.of.are_paths() && reading.setting.weaker == Weaker::Narrows
        })
        && !theirs.iter().any(is_other_part)
        && !(is_skipped_name && theirs.iter().any(|it| it.setting.of == Items::Choices));
    // A rule that is exempted is made up for only by a run that names that very rule.
    if new.setting.weaker == Weaker::Grows && new.setting.kind != Some(Kind::Test) {
        return !is_left_out_too && theirs.iter().any(|reading| reading.value == new.value);
    }
    !is_left_out_too && (is_split || takes_files || theirs.iter().any(is_complement))
}

fn configured<'c>(tree: &Tree<'_>, tool: &Tool, check: &'c Check) -> &'c [Reading] {
    check.configured.get_or_init(|| read_configuration(tree, tool, check))
}

fn read_configuration(tree: &Tree<'_>, tool: &Tool, check: &Check) -> Vec<Reading> {
    let unit = Unit { folder: check.context.folder.clone(), variant: None };
    let own = match check.configuration_file().map(|path| join(&unit.folder, path)) {
        Some(path) => {
            // Scanners take paths from where they run, and other tools from where the file lies.
            let folder = if tool.kind == Kind::Scan { &unit.folder } else { parent(&path) };
            tool.read_file(tree, &path, folder, 0).unwrap_or_default()
        }
        None => tool.configuration(tree, &unit).readings,
    };
    let companions = tool.with.iter().filter_map(|name| table::tool(name));
    companions
        .flat_map(|companion| companion.configuration(tree, &unit).readings)
        .chain(own)
        .collect()
}

/// A Go file that asks for a build tag is no part of a run that does not give the tag.
pub fn is_built(tree: &Tree<'_>, path: &str, arguments: &[String]) -> bool {
    let text = path.ends_with(".go").then(|| tree.side.text(path)).flatten().unwrap_or_default();
    let constraint = text.lines().find_map(|line| line.strip_prefix("//go:build "));
    let given = flags::values_of(&["-tags", "--tags"], arguments).join(",");
    let mut required =
        constraint.filter(|it| !it.contains("||")).into_iter().flat_map(|it| it.split("&&"));
    !required.any(|tag| {
        let tag = tag.trim();
        !is_among(tag, "!* (* go1.* linux darwin windows unix *bsd cgo race amd64 arm64")
            && !given.contains(tag)
            && !given.contains("${")
    })
}

/// A coverage tool is a gate only if it is given a limit.
pub fn has_a_limit(tree: &Tree<'_>, tool: &Tool, check: &Check) -> bool {
    let all = [configured(tree, tool, check), readings(tree, check)].concat();
    all.iter().any(|reading| {
        reading.setting.weaker == Weaker::Lower
            || reading.setting.weaker == Weaker::Off
                && is_among(&reading.label, "*check* *100 *fail*")
    })
}

/// A new word that is worked out as the command runs may select or exempt anything.
fn unknown_operand(old: &Check, new: &Check) -> Option<Shortfall> {
    let is_operand = |at: usize| at == 0 || !new.arguments[at - 1].starts_with('-');
    let mut words = new.arguments.iter().enumerate();
    words.find(|(at, word)| {
        word.starts_with("${") && is_operand(*at) && !old.arguments.contains(word)
    })?;
    let text = "is given an argument whose value is not known";
    Some(Shortfall::new(text, Some(new.context.here())).at_most(Standing::Doubtful))
}

impl Comparer<'_> {
    pub(super) fn settings(&self, old: &Check, new: &Check) -> Vec<Shortfall> {
        let Some(tool) = old.tool.filter(|_| old.invocation() != new.invocation()) else {
            return Vec::new();
        };
        let project = self.project;
        let (old_flags, new_flags) = (readings(&project.base, old), readings(&project.head, new));
        // Changes to the configuration itself are judged where they are made.
        let is_other_file = old.configuration_file() != new.configuration_file();
        let is_flagged = |reading: &Reading| {
            let id = &reading.setting.id;
            old_flags.iter().chain(new_flags).any(|Reading { setting, .. }| setting.involves(id))
        };
        let [before, after] = [(&project.base, old, old_flags), (&project.head, new, new_flags)]
            .map(|(tree, check, flags)| {
                let beneath = configured(tree, check.tool.unwrap_or(tool), check).iter();
                let beneath = beneath.filter(|reading| is_other_file || is_flagged(reading));
                overlay(beneath.cloned().collect(), flags.to_vec())
            });
        let folder = &old.context.folder;
        let mut losses = Comparison { project, folder, before: &before, after: &after }.losses();
        losses.retain_mut(|loss| {
            let had_files = !loss.files.is_empty();
            loss.files.retain(|file| is_built(&project.base, file, &old.arguments));
            !had_files || !loss.files.is_empty()
        });
        let was_there = new
            .configuration_file()
            .is_none_or(|path| project.base.side.exists(&join(&new.context.folder, path)));
        let shortfalls = losses.into_iter().map(|mut loss| {
            if is_other_file && was_there && !is_flagged(loss.reading()) {
                loss.at_most(Standing::Doubtful);
            }
            let [before, after] = loss.locations().map(Option::<&_>::cloned);
            let files = if loss.setting().of.are_paths() { loss.files.clone() } else { Vec::new() };
            Shortfall {
                text: format!("checks less: {}", loss.describe()),
                standing: loss.standing,
                before,
                after,
                files,
                loss: Some(loss),
                is_of_the_job: false,
            }
        });
        let mut shortfalls: Vec<_> =
            shortfalls.chain(self.moved_away(tool, old, new, &before)).collect();
        if worst(&shortfalls) < Some(Standing::Probable) {
            shortfalls.extend(self.unbuilt(old, new));
            shortfalls.extend(unknown_operand(old, new));
        }
        shortfalls
    }

    /// The Go tests that ask for a tag which the run gave, and no longer gives.
    fn unbuilt(&self, old: &Check, new: &Check) -> Option<Shortfall> {
        let [was, is] = [old, new].map(|it| flags::values_of(&["-tags", "--tags"], &it.arguments));
        if old.name != "go test" || was.is_empty() || was == is {
            return None;
        }
        let lost = self.project.survivors().iter().filter(|file| {
            file.before.ends_with("_test.go")
                && relative(&file.before, &old.context.folder).is_some()
                && is_built(&self.project.base, &file.before, &old.arguments)
                && !is_built(&self.project.head, &file.after, &new.arguments)
        });
        let files: Vec<_> = lost.map(|file| file.after.clone()).collect();
        let text = format!("no longer gives the build tag that {} asks for", files.first()?);
        Some(Shortfall { files, ..Shortfall::new(text, Some(new.context.here())) })
    }

    /// Whether a new command that runs as early holds the floor that `old` has lost.
    pub(super) fn floor_moved(&self, old: &Check, loss: &Loss) -> bool {
        let (Some(floor), None, Weaker::Lower) = (&loss.before, &loss.after, loss.setting().weaker)
        else {
            return false;
        };
        let mut fresh = self
            .near(old)
            .into_iter()
            .filter(|new| self.is_fresh(new) && self.circumstances(old, new).is_empty());
        fresh
            .any(|new| readings(&self.project.head, new).iter().any(|new| carries_over(floor, new)))
    }

    /// Whether `old` does more than compile, and `new` does not: it denies warnings, say.
    pub(super) fn is_stricter_build(&self, old: &Check, new: &Check) -> bool {
        let theirs = readings(&self.project.head, new);
        readings(&self.project.base, old).iter().any(|own| {
            let setting = &own.setting;
            let enforces = setting.weaker == Weaker::Shrinks && setting.of != Items::Versions
                || setting.weaker == Weaker::Off && setting.rank(&own.value) == Some(0);
            enforces && !theirs.iter().any(|other| other.says_the_same_as(own))
        })
    }

    /// Whether a linter's settings name the tool of `other`, or have just been added to.
    pub(super) fn may_take_in(&self, linter: &Check, other: &Check) -> bool {
        let Some(tool) = linter.tool else { return false };
        // The check is the candidate's, so what it keeps is that side's settings.
        let before = LazyCell::new(|| read_configuration(&self.project.base, tool, linter));
        configured(&self.project.head, tool, linter).iter().any(|new| {
            [&new.name, &new.value].iter().any(|it| it.contains(&other.name))
                || !before.iter().any(|old| old.says_the_same_as(new))
        })
    }

    /// Whether the check has a switch in its strict position that no run of the base had.
    pub(super) fn turns_on_more(&self, new: &Check) -> bool {
        let earlier = self.base.live(&new.name);
        let known: Vec<_> = earlier.flat_map(|old| readings(&self.project.base, old)).collect();
        readings(&self.project.head, new).iter().any(|own| {
            own.setting.weaker == Weaker::Off
                && own.value == "true"
                && !known.iter().any(|old| old.says_the_same_as(own))
        })
    }

    /// Whether `old` is given a folder, by a flag that its table does not know, and `new` is not.
    pub(super) fn is_aimed_elsewhere(&self, old: &Check, new: &Check) -> bool {
        let base = &self.project.base;
        let given = old.arguments.iter().filter(|word| !new.arguments.contains(word));
        let mut folders = given.filter_map(|word| word.split_once('=')).filter(|(flag, value)| {
            let path = join(&old.context.folder, value);
            !speaks_of(flag, "cov* out output* report* cache* prefix")
                && !path.is_empty()
                && !base.side.list(&path).is_empty()
        });
        old.tool.is_some()
            && folders.any(|(flag, _)| readings(base, old).iter().all(|known| known.label != flag))
    }

    /// Whether two runs of one tool differ in nothing that its table knows.
    pub(super) fn checks_the_same(&self, old: &Check, new: &Check) -> bool {
        let (before, after) =
            (readings(&self.project.base, old), readings(&self.project.head, new));
        let comparison = Comparison { project: self.project, folder: "", before, after };
        (&old.context.folder, old.configuration_file())
            == (&new.context.folder, new.configuration_file())
            && comparison.fresh().chain(comparison.gone()).next().is_none()
    }

    /// The files that a check leaves behind by running in another folder.
    fn moved_away(
        &self,
        tool: &Tool,
        old: &Check,
        new: &Check,
        settings: &[Reading],
    ) -> Option<Shortfall> {
        let (from, to) = (&old.context.folder, &new.context.folder);
        let names_its_package =
            settings.iter().any(|reading| is_among(&reading.label, "-p --package"));
        if relative(from, to).is_some() || names_its_package {
            return None;
        }
        let targets = settings.iter().filter(|reading| {
            reading.setting.weaker == Weaker::Narrows && reading.setting.of.are_paths()
        });
        let targets: Vec<_> = targets
            .map(|one| self.project.patterns.get(one.setting.of, &one.folder, &one.value))
            .collect();
        let left = self.project.survivors().iter().filter(|file| {
            relative(&file.before, from).is_some()
                && relative(&file.after, to).is_none()
                && self.project.is_judged(file, tool.kind, &tool.reads)
                && (targets.is_empty() || targets.iter().any(|target| target.matches(&file.before)))
        });
        let files: Vec<_> = left.map(|file| file.after.clone()).collect();
        let text = format!("now runs in {to}, which leaves out {}", files.first()?);
        Some(Shortfall { files, ..Shortfall::new(text, None) })
    }

    pub(super) fn record_moves(&self, moves: &mut Moves) {
        let project = self.project;
        let [before, after] = [
            (&project.base, &self.base.all, &self.head.all),
            (&project.head, &self.head.all, &self.base.all),
        ]
        .map(|(tree, these, those)| {
            let others: std::collections::HashSet<_> =
                those.iter().map(|check| check.invocation()).collect();
            let only_here = these
                .iter()
                .filter(|check| check.can_fail() && !others.contains(&check.invocation()));
            only_here.flat_map(|check| readings(tree, check)).cloned().collect::<Vec<_>>()
        });
        moves.record(&Comparison { project, folder: "", before: &before, after: &after });
    }
}
