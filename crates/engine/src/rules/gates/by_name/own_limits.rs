//! Floors and budgets in a project's own data files, such as `coverage-floor.toml`.

use std::collections::BTreeMap;

use crate::ci::vocabulary::WORDS;
use crate::ci::{Pipeline, holds_commands};
use crate::config::document::{Location, Node, Value};
use crate::config::format::Format;
use crate::config::project::{Project, Tree};
use crate::config::table::{Tool, tools};
use crate::config::text::{file_name, is_among, number, speaks_of};
use crate::rules::gates::{finding, site, threshold_lowered};
use unweaken_base::finding::{Finding, Standing};

/// With one of these in its name, all of a file's numbers are limits.
const LIMIT_FILES: &str = "floor* threshold* budget* ratchet* limits minimum* min baseline*";
/// Numbers that such a file keeps for the record.
const RECORDS: &str = "id issue pr schema year date line column observed measured actual current";
/// Files with sections for many tools, or with many numbers and no limits.
const OTHERS: &str = "*lock* package.json Cargo.toml *schema*";

pub struct Lowered {
    name: String,
    is_floor: bool,
    before: (String, Location),
    /// None for a floor that is gone.
    after: Option<(String, Location)>,
}

type Numbers = BTreeMap<Vec<String>, (String, Location)>;

/// Each number of a file by its keys. An item of a list goes by its first text.
fn numbers(tree: &Tree<'_>, path: &str) -> Numbers {
    fn collect(node: &Node, keys: &[String], file: &Location, found: &mut Numbers) {
        let below = |key: &str| [keys, &[key.to_owned()]].concat();
        match &node.value {
            Value::Text(text) if number(text).is_some() => {
                found.insert(
                    keys.to_vec(),
                    (text.clone(), Location { span: node.span.clone(), ..file.clone() }),
                );
            }
            Value::Map(entries) => {
                entries.iter().for_each(|(key, node)| collect(node, &below(key), file, found))
            }
            Value::List(items) => {
                for item in items {
                    let mut texts = item.entries().iter().filter_map(|(_, field)| field.as_text());
                    let name = texts.find(|text| number(text).is_none());
                    collect(item, &name.map_or(keys.to_vec(), below), file, found);
                }
            }
            _ => {}
        }
    }
    let mut found = Numbers::new();
    let format = Format::of(path).filter(|it| *it != Format::Lines).unwrap_or(Format::Ini);
    match (tree.locate(path), tree.try_document(path, format)) {
        (Some(file), _) if number(file.text()).is_some() => {
            found.insert(Vec::new(), (file.text().trim().to_owned(), file));
        }
        (Some(file), Some(document)) => collect(&document.root, &[], &file, &mut found),
        _ => {}
    }
    found
}

pub fn lowered(project: &Project<'_>, custom: &[Tool]) -> Vec<Lowered> {
    let mut lowered = Vec::new();
    for path in project.changed_paths() {
        let file = file_name(path);
        let is_of_limits = speaks_of(file, LIMIT_FILES);
        let is_data = match Format::of(path) {
            Some(Format::Toml | Format::Yaml | Format::Json | Format::Ini) => true,
            Some(Format::Lines) => is_of_limits,
            _ => is_of_limits && !file.trim_start_matches('.').contains('.'),
        };
        let has_table = || tools().iter().chain(custom).any(|tool| tool.unit_of(path).is_some());
        if !is_data
            || is_among(file, OTHERS)
            || !is_of_limits && (path.matches('/').count() > 2 || holds_commands(project, path))
            || !project.head.side.exists(path)
            || has_table()
        {
            continue;
        }
        let after = numbers(&project.head, path);
        for (keys, before) in numbers(&project.base, path) {
            let last = keys.last().map_or("", |key| key);
            let within = format!("{file} {}", keys.join(" "));
            // The innermost name that tells decides. A baseline counts what is allowed.
            let mut names =
                keys.iter().rev().map(String::as_str).chain(is_of_limits.then_some(file));
            let told = names
                .find_map(|name| WORDS.is_floor(name, &within).filter(|_| !name.contains('/')));
            let Some(is_floor) = told.or((speaks_of(&within, &WORDS.costs)
                || speaks_of(file, "baseline*")
                    && project.base.side.exists(last)
                    && !last.is_empty())
            .then_some(false)
            .filter(|_| is_of_limits)) else {
                continue;
            };
            let after = after.get(&keys).cloned();
            let is_lowered = match &after {
                Some((is, _)) if is_floor => number(is) < number(&before.0),
                Some((is, _)) => number(is) > number(&before.0),
                // The floor of a file or a package goes with it.
                None => {
                    is_floor
                        && is_of_limits
                        && keys.iter().all(|key| {
                            !project.base.side.exists(key) || project.head.side.exists(key)
                        })
                }
            };
            if is_lowered && !speaks_of(last, RECORDS) && !speaks_of(last, &WORDS.plumbing) {
                let name = if keys.is_empty() { file.to_owned() } else { keys.join(".") };
                lowered.push(Lowered { name, is_floor, before, after });
            }
        }
    }
    lowered
}

/// Keeps those that a gate reads, and those whose names leave no doubt that something does.
pub fn of_gates(lowered: Vec<Lowered>, base: &Pipeline) -> Vec<Finding> {
    let findings =
        lowered.into_iter().filter_map(|Lowered { name, is_floor, before: (was, at), after }| {
            let file = file_name(at.path());
            let is_plain = speaks_of(file, LIMIT_FILES)
                && speaks_of(file, "cov coverage mutation lint quality");
            let kind = if is_floor { "floor" } else { "ceiling" };
            let (message, standing) = match &after {
                Some((is, _)) => {
                    (format!("The {kind} `{name}` went from {was} to {is}."), Standing::Established)
                }
                None => (format!("The {kind} `{name}` of {was} is gone."), Standing::Probable),
            };
            let site = site(&name, Some(&at), after.as_ref().map(|(_, at)| at));
            (is_plain || base.reads(at.path()))
                .then(|| finding(&threshold_lowered::RULE, standing, message, site))
        });
    findings.collect()
}
