//! The options of a linter's rules are too many for its table, so the rest are judged by their names.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Options, is_laxer, options};
use crate::config::changes::Changed;
use crate::config::document::{Document, Node};
use crate::config::key::Found;
use crate::config::project::Project;
use crate::config::reading::Reading;
use crate::config::table::{Items, Kind, Tool};
use crate::config::text::speaks_of;
use crate::rules::gates::{config_relaxed, finding, site};
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::role::Roles;

/// These are about the run, how the code is read, or the layout of the report.
const NO_RULES: &str = "unknown issues output formatter* format vcs parser language resolver";

pub fn find(project: &Project<'_>, changed: &Changed<'_>) -> Vec<Finding> {
    let tool = changed.tool;
    if tool.kind != Kind::Lint || tool.commands.is_empty() {
        return Vec::new();
    }
    let edited = changed.after.files.iter().filter(|path| {
        changed.before.files.contains(path) && project.is_changed(path) && !Roles::is_sample(path)
    });
    edited.filter_map(|path| of_file(project, changed, path)).flatten().collect()
}

fn of_file(project: &Project<'_>, changed: &Changed<'_>, path: &str) -> Option<Vec<Finding>> {
    let tool = changed.tool;
    let (old, new) = (tool.document(&project.base, path)?, tool.document(&project.head, path)?);
    let (before, mut after) = (unlisted(tool, &old), unlisted(tool, &new));
    // In an INI file one section may lie inside another, and the table reads only the inner.
    after.retain(|keys, _| {
        !changed.after.readings.iter().any(|it| keys.len() == 2 && keys.last() == Some(&&*it.label))
    });
    let known: BTreeSet<_> = before.values().flatten().map(|(text, _)| *text).collect();
    // A rule that is brought in with its options was not in force before.
    let names = |side: &[Reading], rule: &str| {
        side.iter().any(|it| it.value == rule || it.name.split(' ').any(|name| name == rule))
    };
    let has_preset = changed.before.readings.iter().any(|it| it.setting.of == Items::Presets);
    let is_presumed =
        |rule: &&str| has_preset && tool.settings.iter().any(|it| it.presumed.admit(rule));
    let is_brought_in = |rule: &&str| {
        names(&changed.after.readings, rule)
            && !names(&changed.before.readings, rule)
            && !is_presumed(rule)
    };
    let findings = after.iter().filter_map(|(keys, values)| {
        let (_, rules) = keys.split_last()?;
        if rules.iter().any(is_brought_in) || keys.iter().any(|it| speaks_of(it, NO_RULES)) {
            return None;
        }
        let earlier = before.get(keys).and_then(|values| values.first()).map(|(text, _)| *text);
        let (text, node) = values.iter().find(|(text, _)| is_laxer(keys, earlier, text, &known))?;
        // An option that is new, beside other new settings, may only be a part of those.
        let is_alone = changed.after.readings.len()
            <= changed.before.readings.len() + usize::from(rules.iter().any(is_presumed));
        let standing =
            if earlier.is_some() || is_alone { Standing::Probable } else { Standing::Doubtful };
        let name = keys[keys.len().saturating_sub(2)..].join(".");
        let message = format!("{} enforces less: `{name}` now has `{text}`.", tool.name);
        let site = site(&format!("{} {name}", tool.name), None, Some(&new.locate(node)));
        Some(finding(&config_relaxed::RULE, standing, message, site).with_fact("tool", &tool.name))
    });
    Some(findings.collect())
}

/// What the tool's sections of a file say below their first level, and its table does not read.
fn unlisted<'a>(tool: &Tool, document: &'a Document) -> Options<'a> {
    let mut found = Options::new();
    for section in tool.sections(document) {
        let listed = listed_spans(tool, &section);
        for (keys, mut values) in options(section.node).into_iter().filter(|it| it.0.len() > 1) {
            values.retain(|(_, Node { span, .. })| {
                !listed.iter().any(|own| own.contains(&span.start) || own == span)
            });
            found.entry(keys).or_default().extend(values);
        }
    }
    found
}

/// A setting with one value reads no further than a rule's level.
fn listed_spans(tool: &Tool, section: &Found<'_>) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for setting in &tool.settings {
        let parents = match setting.under.is_empty() {
            true => vec![section.clone()],
            false => setting.under.iter().flat_map(|path| section.follow(path)).collect(),
        };
        let reads_all = setting.weaker.is_list() && setting.only.is_empty();
        for key in setting.key.iter().filter_map(|key| key.split("=>").next()) {
            let found = parents.iter().flat_map(|it| it.follow(key.trim_start_matches(['+', '!'])));
            let nodes = found.flat_map(|it| it.node.items());
            spans.extend(
                nodes.filter(|it| reads_all || it.as_text().is_some()).map(|it| it.span.clone()),
            );
        }
    }
    spans
}
