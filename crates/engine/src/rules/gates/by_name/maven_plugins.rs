//! The options of a Maven plugin that checks, and has no table, are judged by their names.

use std::collections::BTreeSet;

use super::{Options, is_laxer};
use crate::ci::vocabulary::WORDS;
use crate::config::document::Document;
use crate::config::format::Format;
use crate::config::key::Found;
use crate::config::project::Project;
use crate::config::text::{ancestors, file_name, is_among, join, parent, speaks_of};
use crate::rules::gates::{config_relaxed, finding, site};
use unweaken_base::finding::{Finding, Standing};

pub fn find(project: &Project<'_>) -> Vec<Finding> {
    let poms = project.changed_paths().into_iter().filter(|path| file_name(path) == "pom.xml");
    poms.filter_map(|path| of_pom(project, path)).flatten().collect()
}

fn of_pom(project: &Project<'_>, path: &str) -> Option<Vec<Finding>> {
    let old = project.base.try_document(path, Format::Maven)?;
    let new = project.head.try_document(path, Format::Maven)?;
    let (before, after) = (options(&old), options(&new));
    let known: BTreeSet<_> = before.values().flatten().map(|(text, _)| *text).collect();
    let findings = after.iter().filter_map(|(keys, values)| {
        let (plugin, own) = keys.split_first()?;
        let earlier = before.get(keys).map_or(&[][..], Vec::as_slice);
        let was = earlier.first().map(|(text, _)| *text);
        let mut fresh = values.iter().filter(|(text, _)| earlier.iter().all(|it| it.0 != *text));
        // An item of a list goes by the list's name: `<ignores><item>`.
        let (key, (text, node)) = fresh.find_map(|value| {
            let names = own.iter().rev().take(if matches!(value.0, "true" | "false") {
                1
            } else {
                usize::MAX
            });
            Some((names.copied().find(|key| is_laxer(&[key], was, value.0, &known))?, value))
        })?;
        let message = format!("{plugin} enforces less: `{key}` now has `{text}`.");
        let site = site(&format!("{plugin} {key}"), None, Some(&new.locate(node)));
        was_in_use(project, path, plugin)
            .then(|| finding(&config_relaxed::RULE, Standing::Probable, message, site))
    });
    Some(findings.collect())
}

/// Each key starts with the name of its plugin.
fn options(pom: &Document) -> Options<'_> {
    let mut options = Options::new();
    for plugin in Found::root(&pom.root).follow("**/plugin") {
        let name =
            plugin.node.text_at("artifactId").filter(|it| is_among(it, &WORDS.checking_plugins));
        let Some(name) = name else { continue };
        for configuration in plugin.follow("**/configuration") {
            configuration.node.each_text(&mut |keys, text, node| {
                if !keys.iter().any(|key| speaks_of(key, "justification reason comment")) {
                    options.entry([&[name], keys].concat()).or_default().push((text, node));
                }
            });
        }
    }
    options
}

/// Whether this POM named the plugin on the base, or one that it may inherit from did.
fn was_in_use(project: &Project<'_>, path: &str, plugin: &str) -> bool {
    let side = project.base.side;
    let folders = ancestors(parent(path)).flat_map(|folder| {
        let parents = side.list(folder).into_iter().filter(|(name, _)| name.ends_with("-parent"));
        parents.map(move |(name, _)| join(folder, &name)).chain([folder.to_owned()])
    });
    folders
        .filter_map(|folder| side.text(&join(&folder, "pom.xml")))
        .any(|text| text.contains(plugin))
}
