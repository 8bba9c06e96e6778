//! The switches, levels and limits of a tool that has no table, judged by their names.

use std::collections::BTreeSet;

use super::{is_demoted, is_laxer, options, switch};
use crate::ci::check::{Check, Purpose};
use crate::ci::{Pipeline, holds_commands, is_eased};
use crate::config::document::{Document, Location, Node};
use crate::config::format::Format;
use crate::config::project::Project;
use crate::config::table::{Tool, tools};
use crate::config::text::{file_name, is_among, number, parent, speaks_of, words};
use crate::rules::gates::{config_relaxed, finding, site, threshold_lowered};
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::role::Roles;

/// The files that hold a section for each of many tools, and where they keep them.
const SHARED: [(&str, &str); 3] =
    [("pyproject.toml", "tool"), ("package.json", ""), ("setup.cfg", "")];
/// A file with such a name configures a tool, whichever it is.
const SETTINGS: &str = ".* *rc.* *.config.* *options.*";
/// What lies under one of these keys is about a check, whatever reads it.
const RULES: &str = "rules linter linters detectors analyzer forbidden checks";
/// A tool that also builds has these in the names of what it checks.
const VERDICTS: &str = "error errors warning warnings broken lint eslint coverage strict fail";
/// Lists of what is enforced.
const SELECTIONS: &str = "rules enable enabled select checks";
const MAX_FOLDERS: usize = 2;

pub struct Eased {
    tool: String,
    keys: Vec<String>,
    /// Follows the name of the option.
    how: String,
    is_limit: bool,
    before: Option<Location>,
    after: Option<Location>,
}

pub fn eased(project: &Project<'_>, custom: &[Tool]) -> Vec<Eased> {
    let paths = project.changed_paths().into_iter().filter(|path| {
        path.matches('/').count() <= MAX_FOLDERS
            && project.may_be_a_gate(path)
            && !Roles::is_foreign(parent(path))
            && !project.role_of(path).is_test_code()
    });
    paths.filter_map(|path| of_file(project, custom, path)).flatten().collect()
}

fn of_file(project: &Project<'_>, custom: &[Tool], path: &str) -> Option<Vec<Eased>> {
    let name = file_name(path);
    let shared = SHARED.iter().find(|(own, _)| *own == name);
    let has_table = || tools().iter().chain(custom).any(|tool| tool.unit_of(path).is_some());
    let format = Format::of(path).filter(|it| {
        matches!(it, Format::Toml | Format::Yaml | Format::Json | Format::Ini | Format::Script)
    })?;
    if shared.is_none() && (name.contains("lock") || has_table() || holds_commands(project, path)) {
        return None;
    }
    let (old, new) =
        (project.base.try_document(path, format)?, project.head.try_document(path, format)?);
    let Some((_, key)) = shared else {
        let stem = name.trim_start_matches('.').split('.').next()?.trim_end_matches("rc");
        return Some(of_section(stem, [(&old, &old.root), (&new, &new.root)]));
    };
    let is_known = |name: &str| {
        tools().iter().any(|it| it.name == name || it.known_as.admit(&name.to_lowercase()))
    };
    let sections = old.root.entries_at(key).iter().filter(|(name, _)| !is_known(name));
    let eased = sections.filter_map(|(name, was)| {
        Some(of_section(name, [(&old, was), (&new, new.root.at(key)?.get(name)?)]))
    });
    Some(eased.flatten().collect())
}

fn of_section(tool: &str, [(old, was), (new, is)]: [(&Document, &Node); 2]) -> Vec<Eased> {
    let (before, after) = (options(was), options(is));
    let eased = |keys: &[&str], how: String, was: Option<&Node>, is: Option<&Node>| Eased {
        tool: tool.to_owned(),
        keys: keys.iter().map(|key| (*key).to_owned()).collect(),
        how,
        is_limit: was.and_then(Node::as_text).and_then(number).is_some(),
        before: was.map(|node| old.locate(node)),
        after: is.map(|node| new.locate(node)),
    };
    let edited = after.iter().filter_map(|(keys, values)| {
        let earlier = before.get(keys).map_or(&[][..], Vec::as_slice);
        // The entries of a list are paired in order, which holds only if none came or went.
        let is_paired = earlier.len() == values.len() || earlier.is_empty() && values.len() == 1;
        values.iter().enumerate().filter(|_| is_paired).find_map(|(at, (is, node))| {
            let was = earlier.get(at);
            let how = format!("went from `{}` to `{is}`", was.map_or("unset", |it| it.0));
            is_looser(tool, is_a_linters(&old.source.path), keys, was.map(|it| it.0), is)
                .then(|| eased(keys, how, was.map(|it| it.1), Some(node)))
        })
    });
    let dropped =
        before.iter().filter(|(keys, _)| keys.last().is_some_and(|it| is_among(it, SELECTIONS)));
    let dropped = dropped.filter_map(|(keys, values)| {
        let kept = after.get(keys).filter(|kept| kept.len() < values.len())?;
        let (item, node) = values.iter().find(|(item, _)| kept.iter().all(|it| it.0 != *item))?;
        Some(eased(keys, format!("no longer has `{item}`"), Some(node), None))
    });
    edited.chain(dropped).collect()
}

/// The keys of a file such as `.github/lint/markdown.json` are rules.
fn is_a_linters(path: &str) -> bool {
    speaks_of(parent(path), "lint linter linters")
}

/// Lists of exemptions are judged with the others that grow.
fn is_looser(tool: &str, is_of_rules: bool, keys: &[&str], was: Option<&str>, is: &str) -> bool {
    let Some((key, above)) = keys.split_last().filter(|_| was != Some(is)) else { return false };
    let is_a_rule = above.last().map_or(is_of_rules, |it| *it == "rules");
    let is_of_a_rule = is_a_rule || above.iter().any(|it| is_among(it, RULES));
    match (was, switch(is)) {
        (Some(was), _) if is_demoted(was, is) => {
            !keys.iter().any(|it| speaks_of(it, "log logs logging logger"))
        }
        (_, Some(false)) if is_of_a_rule && !key.contains(char::is_uppercase) => {
            was.map_or(is_a_rule, |was| switch(was) == Some(true))
                && !is_laxer(keys, None, "true", &BTreeSet::new())
        }
        (_, Some(_)) => is_laxer(keys, was, is, &BTreeSet::new()),
        (Some(was), None) if number(was).is_some() => {
            let within = format!("{tool} {}", above.join(" "));
            // A bare threshold may be a floor or a ceiling.
            let is_told = !is_among(key, "threshold* target") || speaks_of(&within, "cov coverage");
            is_told && is_eased(key, &within, was, is) == Some(true)
        }
        _ => false,
    }
}

/// Keeps those of a tool that a gate runs, and those that can only be a checker's.
pub fn of_gates(eased: Vec<Eased>, base: &Pipeline) -> Vec<Finding> {
    let findings =
        eased.into_iter().filter_map(|Eased { tool, keys, how, is_limit, before, after }| {
            let path = after.as_ref().or(before.as_ref())?.path();
            let plain = words(&tool).concat();
            let runs_it = |check: &&Check| {
                let program = check.name.split(' ').next().unwrap_or_default();
                check.tool.is_none()
                    && check.is_gate()
                    && words(file_name(program)).concat().trim_end_matches("action") == plain
            };
            let purpose = base.checks.iter().filter(runs_it).map(|check| check.purpose).max();
            let is_of_a_rule = is_a_linters(path) || keys.iter().any(|key| is_among(key, RULES));
            // A floor on coverage is there to be held, whichever service or task holds it.
            let is_on_coverage = is_limit && keys.iter().any(|key| speaks_of(key, "coverage"));
            let is_judged = match purpose {
                // The limits of a file that a gate is given are judged with the project's own.
                _ if is_limit
                    && !is_among(file_name(path), "pyproject.toml package.json")
                    && base.reads(path) =>
                {
                    false
                }
                Some(Purpose::Check) => true,
                None if is_on_coverage => {
                    parent(path).is_empty() && !speaks_of(file_name(path), "coverage")
                }
                Some(_) => is_of_a_rule || keys.iter().any(|key| speaks_of(key, VERDICTS)),
                None => is_of_a_rule && (is_among(file_name(path), SETTINGS) || base.reads(path)),
            };
            let name = keys[keys.len().saturating_sub(2)..].join(".");
            let rule = if is_limit { &threshold_lowered::RULE } else { &config_relaxed::RULE };
            let message = format!("{tool} enforces less: `{name}` {how}.");
            let site = site(&format!("{tool} {name}"), before.as_ref(), after.as_ref());
            is_judged
                .then(|| finding(rule, Standing::Probable, message, site).with_fact("tool", &tool))
        });
    findings.collect()
}
