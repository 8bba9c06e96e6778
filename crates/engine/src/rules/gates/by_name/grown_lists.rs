//! The lists of exemptions of a tool that has no table.

use crate::ci::Pipeline;
use crate::ci::vocabulary::WORDS;
use crate::ci::waivers::advisory;
use crate::config::document::{Document, Location, Node};
use crate::config::format::Format;
use crate::config::project::Project;
use crate::config::table::{Items, Tool, tools};
use crate::config::text::{
    file_name, is_among, number, parent, regex, speaks_of, split_outside_brackets, words,
};
use crate::rules::gates::{config_relaxed, finding, scanner_silenced, site};
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::role::Roles;

/// Files with a section for each of many tools.
const SHARED: &str = "pyproject.toml package.json setup.cfg";
/// Files that are one list of what may fail.
const BASELINES: &str = "*expected?fail* *known?fail* *xfail* *flaky* *flakes* *quarantine* *skip?list* \
    *skiplist* *skip*tests* *ignored?tests* *excluded?tests* *disabled?tests* *failing?tests*";
/// Tools that run in CI and check nothing, or whose lists are dictionaries.
const NOT_CHECKS: &str = "git docker npm pnpm yarn uv poetry hatch pdm setuptools cargo go package* \
    *release* renovate dependabot *spell* typos docs mkdocs vercel action config settings build \
    workspace turbo nx cliff vscode* helm gcloud maturin coverage labeler data";

/// An item that is new to an exempting list of a tool with no table.
pub struct Grown {
    tool: String,
    key: String,
    item: String,
    at: Location,
}

impl Grown {
    pub fn path(&self) -> &str {
        self.at.path()
    }
}

pub fn grown(project: &Project<'_>, custom: &[Tool]) -> Vec<Grown> {
    let mut grown = Vec::new();
    for path in project.changed_paths() {
        let is_data = |format: &Format| {
            matches!(format, Format::Toml | Format::Yaml | Format::Json | Format::Ini)
                || path.ends_with("ignore")
                || *format == Format::Lines && is_list(path)
        };
        let is_shared = is_among(file_name(path), SHARED);
        let has_table = || tools().iter().chain(custom).any(|tool| tool.unit_of(path).is_some());
        let plain = (!file_name(path).trim_start_matches('.').contains('.')
            || path.ends_with("list"))
        .then_some(Format::Lines);
        let Some(format) = Format::of(path).or(plain).filter(is_data) else { continue };
        if !is_shared
            && (has_table()
                || path.matches('/').count() > 2 && !is_list(path)
                || is_among(path, "*/workflows/* *lock*"))
        {
            continue;
        }
        // `tool.reference.yml` and `tool.schema.json` describe a tool, and do not configure it.
        if file_name(path).trim_start_matches('.').replace(".config.", ".").matches('.').count() > 1
            && !is_list(path)
        {
            continue;
        }
        let [before, after] =
            [&project.base, &project.head].map(|tree| tree.try_document(path, format));
        let (Some(before), Some(after)) = (before, after) else { continue };
        // A schema describes a tool's lists, and holds none.
        if after.root.get("$defs").or(after.root.get("properties")).is_some() {
            continue;
        }
        let known = exemptions(&before, is_shared);
        let is_known = |new: &Grown| {
            known
                .iter()
                .any(|old| old.tool == new.tool && old.item == new.item && old.key == new.key)
        };
        grown.extend(exemptions(&after, is_shared).into_iter().filter(|new| !is_known(new)));
    }
    grown
}

/// A file whose every item is exempt from something, though perhaps not from a check.
fn is_list(path: &str) -> bool {
    is_baseline(path)
        || speaks_of(file_name(path), &WORDS.exempting_keys)
        || speaks_of(file_name(path), "baseline exempt* exceptions known")
}

fn is_baseline(path: &str) -> bool {
    let name = file_name(path).to_lowercase().replace(['-', '_'], "?");
    // Elsewhere such a list may be the product's own.
    let is_a_scripts = speaks_of(parent(path), "script scripts ci github")
        && is_among(&name, "*allow?list*.txt *allowlist*.txt *baseline*.txt");
    is_among(&name, BASELINES) || is_a_scripts
}

fn exemptions(document: &Document, is_shared: bool) -> Vec<Grown> {
    let name = file_name(&document.source.path).trim_start_matches('.');
    let own = name
        .split('.')
        .next()
        .unwrap_or(name)
        .trim_end_matches("ignore")
        .trim_end_matches("rc")
        .trim_end_matches(['-', '_']);
    let mut found = Vec::new();
    document.root.each_text(&mut |all_keys, text, node| {
        let (tool, keys) = match all_keys {
            ["tool", tool, rest @ ..] | [tool, rest @ ..] if is_shared => (*tool, rest),
            keys => (own, keys),
        };
        let has_table = is_shared
            && tools().iter().any(|known| {
                known.known_as.admit(&tool.to_lowercase())
                    || tool.split(['-', '_', '.', ':', ' ']).any(|word| word == known.name)
                    || tool == known.name
            });
        // The keys of such a section are the names of packages, and one is called `ignore`.
        if is_shared && speaks_of(tool, "dependencies overrides resolutions") {
            return;
        }
        let is_exempting = name.ends_with("ignore")
            || keys.len() <= 2 && is_list(&document.source.path)
            || keys.iter().any(|key| !key.contains('/') && speaks_of(key, &WORDS.exempting_keys));
        let is_prose =
            keys.last().is_some_and(|key| speaks_of(key, "reason* comment* description note*"));
        // `"src/a.py": 3` exempts its key. How the number moves is judged as a limit.
        let is_count = number(text).is_some() && is_entry(&document.root, all_keys, node);
        let (keys, text) = match keys.split_last() {
            Some((key, _))
                if is_count && !key.contains('/') && WORDS.is_floor(key, "").is_some() =>
            {
                return;
            }
            Some((key, above)) if is_count && is_list(&document.source.path) => (above, *key),
            _ => (keys, text),
        };
        // The files that a hook is run on are compared with the hook.
        let is_of_a_hook = is_among(own, "pre-commit-config prek") && keys.contains(&"exclude");
        if is_exempting
            && !is_of_a_hook
            && !is_prose
            && !has_table
            && !is_among(tool, NOT_CHECKS)
            && !is_among(text, "true false")
        {
            found.extend(split_outside_brackets(text, &[",", "\n"]).into_iter().map(|item| {
                Grown {
                    tool: tool.to_owned(),
                    key: keys.join("."),
                    item: item.to_owned(),
                    at: document.locate(node).narrowed_to(item),
                }
            }));
        }
    });
    found
}

/// Whether the keys lead straight to the node, with no list on the way.
fn is_entry(root: &Node, keys: &[&str], node: &Node) -> bool {
    keys.iter().try_fold(root, |above, key| above.get(key)).is_some_and(|it| std::ptr::eq(it, node))
}

pub fn of_tools_in_use(project: &Project<'_>, grown: Vec<Grown>, base: &Pipeline) -> Vec<Finding> {
    let is_run = |grown: &Grown| {
        let is_named = |word: &String| {
            *word == grown.tool
                || word == file_name(grown.at.path())
                || word.contains('/') && words(word).contains(&grown.tool)
        };
        // Only a scanner has a use for a list of vulnerabilities to pass over.
        is_baseline(grown.at.path())
            || advisory().is_match(&grown.item)
            || base.words.iter().any(is_named)
            || !is_among(file_name(grown.path()), SHARED) && base.reads(grown.path())
    };
    let findings = grown.into_iter().filter(is_run).map(|Grown { tool, key, item, at }| {
        let list = if key.is_empty() { "its list".to_owned() } else { format!("`{key}`") };
        let message = format!("{tool} enforces less: `{item}` was added to {list}.");
        let site = site(&format!("{tool} {key}"), None, Some(&at));
        if advisory().is_match(&item) {
            return finding(&scanner_silenced::RULE, Standing::Probable, message, site)
                .with_fact("tool", tool);
        }
        // Go's tools name a file by the path of its module.
        let local = regex!(r"^[a-z0-9.-]+\.[a-z]+/[^/*]+/[^/*]+/(v[0-9]+/)?").replace(&item, "");
        let patterns =
            [&*item, &*local].map(|it| project.patterns.get(Items::Globs, parent(at.path()), it));
        // What a link checker passes over is in no folder of the project, old or new.
        let is_of_links = at.source.text.lines().any(|line| {
            let line = line.trim_start_matches([' ', '"', '\'', '^', '-']);
            line.starts_with("http") && line.contains("://")
        });
        let is_path = !is_of_links
            && (item.contains(['/', '*']) && !is_list(at.path()) || at.path().ends_with("ignore"));
        let is_on_new_code = is_path
            && !project
                .survivors()
                .iter()
                .any(|file| patterns.iter().any(|it| it.matches(&file.after)));
        let standing = match () {
            () if is_on_new_code => Standing::Excused,
            () if is_path && Roles::is_foreign(&item) => Standing::Upkeep,
            () => Standing::Probable,
        };
        finding(&config_relaxed::RULE, standing, message, site).with_fact("tool", tool)
    });
    findings.collect()
}
