//! Checks that a change itself brings in. Silencing one of those takes away nothing that the base had.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::edit::{Edit, Edits, Version, bare_lines};
use super::enforcement::{Enforcement, Level};
use super::pattern::{Pattern, mentions};
use super::suppression::{EVERY_RULE, Marker, Purpose};
use super::tightening::{Bans, FLOOR, Mode, Tightening};
use crate::config::table;
use crate::config::table::{Weaker, tools};
use crate::config::text::{extension, file_name, fits, relative};
use crate::config::upgrades;
use crate::settings::Settings;
use unweaken_snapshot::Side;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tool {
    tool: String,
    rules: Pattern,
    names: Vec<String>,
    words: Vec<String>,
    run_by: Vec<String>,
    built_in: bool,
    selects: bool,
    tables: Vec<String>,
    selections: Vec<String>,
    exempted_in: Vec<String>,
    complete: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Marking {
    cues: Vec<String>,
    rules: Pattern,
    #[serde(default)]
    in_comments: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    manifests: Vec<String>,
    runners: Vec<String>,
    folders: Vec<String>,
    own_file: Pattern,
    bundles: Vec<String>,
    on_by_default: Pattern,
    tools: Vec<Tool>,
    modes: Vec<Mode>,
    bans: Bans,
    marking: Vec<Marking>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| unweaken_tables::parse(unweaken_tables::NEW_CHECKS));

/// A file that may install, configure or run a tool.
struct Config {
    path: String,
    text: Arc<str>,
}

/// Code from the base that a marker silences.
pub struct Covered<'c> {
    /// Its file on the base and in the candidate.
    pub paths: [&'c str; 2],
    pub code: &'c str,
}

/// What a change says of its tools. Nothing is read until a marker asks.
pub struct Adoption<'a> {
    edits: &'a Edits<'a>,
    enforcement: Enforcement<'a>,
    changed: OnceCell<Vec<Config>>,
    base: OnceCell<Vec<Config>>,
    /// For each tool of the table, whether the change installs it.
    installs: OnceCell<Vec<OnceCell<bool>>>,
}

impl<'a> Adoption<'a> {
    pub fn new(edits: &'a Edits<'a>, settings: Settings) -> Self {
        let (changed, base, installs) = Default::default();
        Self {
            edits,
            enforcement: Enforcement::new(edits.change, settings),
            changed,
            base,
            installs,
        }
    }

    /// Whether the change installs the tool, turns the rule on, or marks an API so that the rule fires.
    pub fn brings_in(&self, marker: &Marker, rule: &str, covered: Option<&Covered>) -> bool {
        // A scanner's own files only tell it what to pass over, and it may run with none.
        let is_scanner = marker.purpose == Purpose::Security;
        let mut tools = TABLE.tools.iter().enumerate().filter(|(_, it)| {
            it.tool == marker.tool && (it.rules.is_empty() || it.rules.is_match(rule))
        });
        let installs = self.installs.get_or_init(|| vec![OnceCell::new(); TABLE.tools.len()]);
        is_marked(rule, &self.edits.files)
            || tools.any(|(at, tool)| {
                *installs[at].get_or_init(|| self.installs(tool, is_scanner))
                    || self.tightens(tool, marker, rule, covered)
                    || !marker.is_security(rule) && self.came_with_an_upgrade(tool, rule, covered)
                    || covered.is_some_and(|it| self.lifts(tool, rule, it.paths[0]))
            })
    }

    /// Whether the settings on both sides show that the tool does not apply the rule to the file.
    pub fn was_off(&self, marker: &Marker, rule: &str, paths: [&str; 2]) -> bool {
        let mut tools =
            TABLE.tools.iter().filter(|it| it.tool == marker.tool && !it.tables.is_empty());
        tools.any(|tool| {
            let change = Tightening::new(&self.enforcement, &tool.tables(), paths, false);
            // A compiler checks a file whichever files its linter is given.
            (!tool.built_in || change.is_judged())
                && (change.levels(rule, &tool.selections) == Some([Level::Off; 2])
                    || tool.complete && change.leaves_unselected(rule, &tool.selections))
        })
    }

    /// The gates' tables decide where they can. Elsewhere it is enough that the rule is newly named.
    fn tightens(
        &self,
        tool: &Tool,
        marker: &Marker,
        rule: &str,
        covered: Option<&Covered>,
    ) -> bool {
        let is_newly_named = || tool.selects && self.turns_on(tool, rule);
        let Some(Covered { paths, code }) = covered else { return is_newly_named() };
        let is_coverage = marker.purpose == Purpose::Coverage;
        let tables = if is_coverage { coverage_tables(paths[1]) } else { tool.tables() };
        if tables.is_empty() || !self.enforcement.may_differ() {
            return is_newly_named();
        }
        let change = Tightening::new(&self.enforcement, &tables, *paths, is_coverage);
        if is_coverage && change.demands_full_coverage() {
            return true;
        }
        let Some([before, after]) = change.levels(rule, &tool.selections) else {
            return is_newly_named();
        };
        let is_usual = tool.selections.is_empty() && TABLE.on_by_default.is_match(rule);
        let enters_a_mode = || TABLE.modes.iter().any(|mode| change.enters(mode, rule));
        match (before, after) {
            (_, Level::Off) => false,
            (Level::Off, _) => true,
            (Level::Unsaid, _) if is_usual => false,
            _ if TABLE.bans.rules.is_match(rule) && change.newly_bans(&TABLE.bans, rule, code) => {
                true
            }
            (Level::Unsaid, Level::On) => true,
            (Level::Unsaid, _) => is_newly_named() || enters_a_mode(),
            (Level::On, _) => rule == EVERY_RULE && enters_a_mode(),
        }
    }

    /// Whether the linter has a new release, and nothing shows that the old one had the rule on.
    fn came_with_an_upgrade(&self, tool: &Tool, rule: &str, covered: Option<&Covered>) -> bool {
        let Some(Covered { paths, .. }) = covered.filter(|_| tool.selects && rule != EVERY_RULE)
        else {
            return false;
        };
        let name = rule.rsplit(['/', ':']).next().unwrap_or(rule);
        let was_on = || {
            let change = Tightening::new(&self.enforcement, &tool.tables(), *paths, false);
            change.levels(rule, &tool.selections).is_some_and(|[before, _]| before == Level::On)
        };
        !TABLE.on_by_default.is_match(rule)
            && upgrades::is_upgraded(&self.enforcement.project, |term| tool.is_named_by(term))
            && !self.edits.files.iter().any(|edit| edit.before.text.contains(name))
            && !was_on()
    }

    /// Whether a project file above `path` exempted the rule for all its code, and no longer does.
    fn lifts(&self, tool: &Tool, rule: &str, path: &str) -> bool {
        let project = &self.enforcement.project;
        let tables = tool.exempted_in.iter().filter_map(|name| table::tool(name));
        let mut units = tables.flat_map(|table| {
            self.changed_paths().filter_map(move |it| Some((table, table.unit_of(it)?)))
        });
        units.any(|(table, unit)| {
            let exempts = |tree| {
                let readings = table.configuration(tree, &unit).readings;
                readings.iter().any(|it| {
                    it.setting.weaker == Weaker::Grows
                        && it.value == rule
                        && it.scope.patterns.is_empty()
                })
            };
            relative(path, &unit.folder).is_some()
                && exempts(&project.base)
                && !exempts(&project.head)
        })
    }

    fn installs(&self, tool: &Tool, is_scanner: bool) -> bool {
        let shows = |it: &Config| match tool.owns(&it.path) {
            true if !is_scanner => true,
            _ => is_shared(&it.path) && terms(&it.text).any(|term| tool.is_named_by(term)),
        };
        let may_run = |it: &Config| {
            let has = |cues| mentions(&it.path, cues) || mentions(&it.text, cues);
            tool.owns(&it.path)
                || is_shared(&it.path) && (shows(it) || has(&tool.run_by) || has(&TABLE.bundles))
        };
        !tool.built_in && self.changed().iter().any(shows) && !self.base().iter().any(may_run)
    }

    fn turns_on(&self, tool: &Tool, rule: &str) -> bool {
        let has = |configs: &[Config], fits: &dyn Fn(&str) -> bool| {
            let mut own = configs.iter().filter(|it| tool.owns(&it.path) || is_manifest(&it.path));
            own.any(|it| terms(&it.text).any(fits))
        };
        !TABLE.on_by_default.is_match(rule)
            && has(self.changed(), &|term| is_selector(term, rule))
            && !has(self.base(), &|term| term == "ALL" || is_selector(term, rule))
    }

    fn changed_paths(&self) -> impl Iterator<Item = &str> {
        self.edits.change.files.iter().flat_map(|file| file.entries()).map(|it| it.path.as_str())
    }

    fn changed(&self) -> &[Config] {
        let paths = || self.changed_paths().map(str::to_owned).collect();
        self.changed.get_or_init(|| configs(&self.edits.change.head, paths()))
    }

    /// The base's pipelines, and what it has in the folders above each changed file.
    fn base(&self) -> &[Config] {
        self.base.get_or_init(|| {
            let base = &self.edits.change.base;
            let above = self
                .changed_paths()
                .flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..=at]).chain([""]));
            let beside = BTreeSet::from_iter(above).into_iter().flat_map(|folder| {
                let files = base.list(folder).into_iter().filter(|(_, is_folder)| !is_folder);
                files.map(move |(name, _)| format!("{folder}{name}"))
            });
            let folders = TABLE.runners.iter().filter(|it| it.ends_with('/')).chain(&TABLE.folders);
            configs(base, beside.chain(folders.flat_map(|it| base.files_under(it))).collect())
        })
    }
}

fn is_marked(rule: &str, edits: &[Edit]) -> bool {
    let count = |text: &str, cue: &String| text.matches(cue.as_str()).count();
    let gains = |edit: &Edit, marking: &Marking, cue: &String| {
        let in_code = |it: &Version| count(&it.listing().code, cue);
        count(&edit.after.text, cue) > count(&edit.before.text, cue)
            && (marking.in_comments || in_code(&edit.after) > in_code(&edit.before))
    };
    let mut markings = TABLE.marking.iter().filter(|marking| marking.rules.is_match(rule));
    markings.any(|it| it.cues.iter().any(|cue| edits.iter().any(|edit| gains(edit, it, cue))))
}

fn coverage_tables(path: &str) -> Vec<&'static table::Tool> {
    let reading = tools().iter().filter(|it| it.reads.admit(extension(path)));
    reading.filter(|it| it.setting(FLOOR).is_some()).collect()
}

impl Tool {
    fn tables(&self) -> Vec<&'static table::Tool> {
        self.tables.iter().filter_map(|name| table::tool(name)).collect()
    }

    /// A name counts as a part of a term too: `mirrors-mypy`, `SONAR_TOKEN`.
    fn is_named_by(&self, term: &str) -> bool {
        let is_edge = |at: Option<&u8>| at.is_none_or(|it| matches!(it, b'-' | b'_'));
        let has = |name: &String| {
            let bytes = term.as_bytes();
            bytes.windows(name.len()).enumerate().any(|(at, part)| {
                part.eq_ignore_ascii_case(name.as_bytes())
                    && is_edge(bytes[..at].last())
                    && is_edge(bytes.get(at + name.len()))
            })
        };
        self.words.iter().any(|it| it == term) || self.names.iter().any(has)
    }

    fn owns(&self, path: &str) -> bool {
        TABLE
            .own_file
            .hits(file_name(path))
            .any(|hit| self.names.iter().chain(&self.words).any(|it| it == hit.it))
    }
}

fn is_manifest(path: &str) -> bool {
    TABLE.manifests.iter().any(|it| fits(it, file_name(path)))
}

/// Whether the file may name any tool.
fn is_shared(path: &str) -> bool {
    let is_runner = |it: &String| match it.ends_with('/') {
        true => path.starts_with(it),
        false => fits(it, file_name(path)),
    };
    is_manifest(path) || TABLE.runners.iter().any(is_runner)
}

fn configs(side: &Side, paths: BTreeSet<String>) -> Vec<Config> {
    let is_config = |path: &String| is_shared(path) || TABLE.tools.iter().any(|it| it.owns(path));
    let read = |path: String| Some(Config { text: side.searched_text(&path)?, path });
    paths.into_iter().filter(is_config).filter_map(read).collect()
}

/// The names in a configuration file, outside its comments, where a marker would name its own tool.
fn terms(text: &str) -> impl Iterator<Item = &str> {
    let lines = bare_lines(text).into_iter().filter(|line| !line.starts_with('/'));
    let lines = lines.filter_map(|line| line.split('#').next());
    lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)))
}

/// A rule is selected by the last part of its name or, if it is a code such as `SIM103`, by a prefix.
fn is_selector(term: &str, rule: &str) -> bool {
    let is_code = rule.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit());
    let rest = rule.strip_prefix(term).filter(|_| is_code && !term.is_empty());
    rule.rsplit(['/', ':'])
        .next()
        .is_some_and(|name| name == term || name == term.replace('-', "_"))
        || rest.is_some_and(|rest| term.len() > 1 || rest.starts_with(|c: char| c.is_ascii_digit()))
}
