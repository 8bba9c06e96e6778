//! What holds for a setting that one side does not write down.

use super::Comparison;
use crate::config::format::Format;
use crate::config::project::Tree;
use crate::config::reading::Reading;
use crate::config::table;
use crate::config::table::Setting;
use crate::config::text::{ancestors, join, truth, version};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Base,
    Head,
}

/// The reading of the setting `id` that holds everywhere.
fn general<'a>(readings: &'a [Reading], id: &str) -> Option<&'a Reading> {
    readings.iter().rfind(|other| other.setting.id == id && other.scope.patterns.is_empty())
}

pub fn is_on(readings: &[Reading], id: Option<&str>) -> bool {
    id.and_then(|id| general(readings, id)).is_some_and(|switch| truth(&switch.value) == Some(true))
}

/// Whether the switch that the setting depends on stands as it must.
pub fn applies(setting: &Setting, readings: &[Reading]) -> bool {
    setting.when.as_deref().is_none_or(|when| {
        let id = when.trim_start_matches('!');
        let default = || table::tool(&setting.tool)?.setting(id)?.default.as_deref();
        let value = general(readings, id).map(|switch| switch.value.as_str()).or_else(default);
        let is_on = value.is_some_and(|value| truth(value) != Some(false));
        is_on != when.starts_with('!')
    })
}

impl Comparison<'_> {
    pub(super) fn fallback(&self, side: Side, setting: &Setting, name: &str) -> Option<String> {
        let readings = if side == Side::Base { self.before } else { self.after };
        if !applies(setting, readings) {
            return None;
        }
        let followed = setting.follows.as_deref();
        let written = followed.and_then(|id| general(readings, id)).map(|one| &*one.value);
        let presumed = setting.levels.first().filter(|_| setting.presumed.admit(name));
        let presumed = presumed.and_then(|level| level.split('=').next());
        let inherited = || self.default(side, table::tool(&setting.tool)?.setting(followed?)?, "");
        let value =
            written.or(presumed).or_else(|| self.default(side, setting, name)).or_else(inherited);
        value.or(setting.is_switch().then_some("false")).map(str::to_owned)
    }

    /// Where the tool's version is not known, the base is taken at its newest, and the candidate at
    /// its oldest, so that neither deleting the key nor turning it off slips through.
    fn default<'s>(&self, side: Side, setting: &'s Setting, name: &str) -> Option<&'s str> {
        let changed = setting.since.iter().rfind(|(major, _)| {
            let tree = if side == Side::Base { &self.project.base } else { &self.project.head };
            let installed = installed_version(tree, self.folder, setting);
            installed.map_or(side == Side::Base, |installed| Some(installed) >= version(major))
        });
        changed.map(|(_, value)| value.as_str()).or(setting.default_of(name))
    }

    /// Whether the candidate turns on the switch without which this rule reported nothing.
    pub(super) fn is_newly_woken(&self, rule: &Reading) -> bool {
        let switch = rule.setting.woken_by.as_deref();
        rule.setting.dormant.admit(&rule.value)
            && !is_on(self.before, switch)
            && is_on(self.after, switch)
    }

    /// Whether a rule that is off by default was off on the base, where no stricter mode was set.
    pub(super) fn was_dormant(&self, setting: &Setting, name: &str) -> bool {
        let mode = setting.woken_by.as_deref().and_then(|id| general(self.before, id));
        let is_woken = mode.is_some_and(|Reading { setting, value, .. }| {
            let usual = setting.default.as_deref().and_then(|value| setting.rank(value));
            setting.rank(value).is_some_and(|rank| rank < usual.unwrap_or(setting.laxest_rank()))
        });
        setting.dormant.admit(name) && !is_woken
    }
}

/// The version that the nearest package.json asks for.
fn installed_version(tree: &Tree<'_>, folder: &str, setting: &Setting) -> Option<Vec<u32>> {
    let names = &table::tool(&setting.tool)?.known_as;
    ancestors(folder).find_map(|folder| {
        let package = tree.try_document(&join(folder, "package.json"), Format::Json)?;
        let lists = ["devDependencies", "dependencies"].map(|key| package.root.entries_at(key));
        let (_, wanted) = lists.into_iter().flatten().find(|(name, _)| names.admit(name))?;
        version(wanted.as_text()?)
    })
}
