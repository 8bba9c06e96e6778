//! Checks that a change itself brings in. Silencing one of those takes away nothing that the base had.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::edit::{Edit, Edits, bare_lines};
use super::pattern::Pattern;
use crate::snapshot::Side;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    tool: String,
    names: Vec<String>,
    #[serde(default)]
    built_in: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Marking {
    cues: Vec<String>,
    rules: Pattern,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    manifests: Vec<String>,
    runners: Vec<String>,
    on_by_default: Pattern,
    tools: Vec<Tool>,
    marking: Vec<Marking>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| crate::shell::built_in(include_str!("../../../policy/new-checks.toml")));

/// Whether the change installs the tool, turns the rule on, or marks an API so that the rule fires.
pub fn is_new_check(tool: &str, rule: &str, edits: &Edits) -> bool {
    is_marked(rule, &edits.files)
        || TABLE.tools.iter().any(|it| it.tool == tool && it.is_newly_configured(rule, edits))
}

fn is_marked(rule: &str, edits: &[Edit]) -> bool {
    let count = |text: &str, cue: &String| text.matches(cue.as_str()).count();
    let gains = |edit: &Edit, cue: &String| {
        count(&edit.after.text, cue) > count(&edit.before.text, cue)
            && count(&edit.after.listing().code, cue) > count(&edit.before.listing().code, cue)
    };
    let mut markings = TABLE.marking.iter().filter(|marking| marking.rules.is_match(rule));
    markings.any(|it| it.cues.iter().any(|cue| edits.iter().any(|edit| gains(edit, cue))))
}

impl Tool {
    fn is_newly_configured(&self, rule: &str, edits: &Edits) -> bool {
        let (base, head) = (&edits.change.base, &edits.change.head);
        let changed = edits.change.files.iter().flat_map(|file| file.entries());
        let changed: Vec<_> =
            changed.map(|it| it.path.clone()).filter(|it| self.is_config(it)).collect();
        if changed.is_empty() {
            return false;
        }
        let at_root = base.list("").into_iter().map(|it| it.0).filter(|it| self.is_config(it));
        let configs: Vec<_> = at_root.chain(changed.iter().cloned()).collect();
        let (old, new) = (read(base, &configs), read(head, &changed));

        let names_tool = |(path, text): &(&String, Arc<str>)| {
            self.is_own_file(path) || terms(text).any(|term| self.names.iter().any(|it| it == term))
        };
        let runners = TABLE.runners.iter().flat_map(|it| [vec![it.clone()], base.files_under(it)]);
        let runners: Vec<_> = runners.flatten().collect();
        let is_installed = !self.built_in
            && new.iter().any(names_tool)
            && !old.iter().chain(&read(base, &runners)).any(names_tool);

        let selects = |(_, text): &(&String, Arc<str>)| terms(text).any(|it| is_selector(it, rule));
        let had_all = old.iter().any(|(_, text)| terms(text).any(|term| term == "ALL"));
        is_installed
            || new.iter().any(selects)
                && !(old.iter().any(selects) || had_all || TABLE.on_by_default.is_match(rule))
    }

    fn is_own_file(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path).trim_start_matches('.');
        let stem = name.split('.').next().unwrap_or(name);
        self.names.iter().any(|it| [stem, stem.trim_end_matches("rc")].contains(&it.as_str()))
            && !name.ends_with(".md")
    }

    fn is_config(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.is_own_file(path) || TABLE.manifests.iter().any(|it| it == name)
    }
}

fn read<'p>(side: &Side, paths: &'p [String]) -> Vec<(&'p String, Arc<str>)> {
    paths.iter().filter_map(|path| Some((path, side.text(path)?))).collect()
}

/// The names in a configuration file, outside its comments.
fn terms(text: &str) -> impl Iterator<Item = &str> {
    let lines = bare_lines(text).into_iter().filter(|line| !line.starts_with(['#', '/']));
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
