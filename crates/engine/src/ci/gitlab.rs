//! GitLab CI, with local includes, `extends` and `!reference`.

use std::sync::Arc;

use super::check::{Context, Guard, Job, Stage};
use super::expression::{Value, evaluate};
use super::matrix::{self, Cell};
use super::script::Options;
use super::walker::Walker;
use crate::config::document::{Document, Location, Node};
use crate::config::format::Format;
use crate::config::project::Tree;
use crate::config::table::Items;
use crate::config::text::{fits, is_among, join};

pub const FILE: &str = ".gitlab-ci.yml";
const NOT_JOBS: &str = ".* default include stages variables workflow image services cache before_script after_script spec";
/// GitLab's own limit on `extends`.
const MAX_ANCESTORS: usize = 11;
const MAX_FILES: usize = 150;

/// A kind of pipeline: its stage, its source, its branch, and its name in `only` and `except`.
type Occasion = (Stage, &'static str, &'static str, &'static str);
const OCCASIONS: [Occasion; 4] = [
    (Stage::PullRequest, "merge_request_event", "", "merge_requests"),
    (Stage::PullRequest, "push", "topic", "branches pushes"),
    (Stage::Push, "push", "main", "branches pushes main master"),
    (Stage::Schedule, "schedule", "main", "schedules"),
];

/// The pipeline's file, then those of the repository that it includes.
pub fn files(tree: &Tree<'_>) -> Vec<Arc<Document>> {
    let mut files: Vec<_> = tree.document(FILE, Format::Yaml).into_iter().collect();
    let mut next = 0;
    while let Some(file) = files.get(next).cloned().filter(|_| next < MAX_FILES) {
        let includes = file
            .root
            .items_at("include")
            .iter()
            .filter_map(|item| item.as_text().or(item.text_at("local")));
        for pattern in includes.map(|pattern| join("", pattern)) {
            for path in tree.files().iter().filter(|path| fits(&pattern, path)) {
                if files.iter().all(|known| known.source.path != *path) {
                    files.extend(tree.document(path, Format::Yaml));
                }
            }
        }
        next += 1;
    }
    files
}

/// A job and all that it extends, nearest first.
struct Layers<'a>(Vec<(&'a Document, &'a Node)>);

impl<'a> Layers<'a> {
    fn of(files: &'a [Arc<Document>], id: &str) -> Self {
        let named = |name: &str| -> Vec<_> {
            files.iter().filter_map(|file| Some((&**file, file.root.get(name)?))).collect()
        };
        let mut layers = named(id);
        let mut next = 0;
        while let Some((_, layer)) = layers.get(next).copied().filter(|_| next < MAX_ANCESTORS) {
            let parents: Vec<_> = layer.texts_at("extends").collect();
            layers.extend(parents.into_iter().rev().flat_map(named));
            next += 1;
        }
        layers.extend(named("default"));
        layers.extend(files.iter().map(|file| (&**file, &file.root)));
        Self(layers)
    }

    fn get(&self, key: &str) -> Option<(&'a Node, Location)> {
        self.0.iter().find_map(|(file, layer)| layer.at(key).map(|node| (node, file.locate(node))))
    }
}

/// The items of a list, with nested lists and `!reference [job, key]` spliced in.
fn flatten<'a>(
    files: &'a [Arc<Document>],
    node: &'a Node,
    at: &Location,
    depth: usize,
) -> Vec<(&'a Node, Location)> {
    let here = Location { span: node.span.clone(), ..at.clone() };
    let path: Vec<_> = node.texts_at("").collect();
    let referred = files.iter().filter(|_| path.len() > 1 && depth < 3).find_map(|file| {
        path.iter()
            .try_fold(&file.root, |node, key| node.get(key))
            .map(|node| (node, file.locate(node)))
    });
    match (referred, node.items()) {
        (Some((node, at)), _) => flatten(files, node, &at, depth + 1),
        (None, [only]) if std::ptr::eq(only, node) => vec![(node, here)],
        (None, items) => items.iter().flat_map(|item| flatten(files, item, at, depth)).collect(),
    }
}

impl Walker<'_> {
    pub fn gitlab(&mut self) {
        let files = files(self.tree);
        for file in &files {
            for template in
                file.root.items_at("include").iter().filter_map(|item| item.get("template"))
            {
                let name = template.as_text().unwrap_or_default();
                let context =
                    Context::new(Job::new("include", file.locate(template), Stage::PullRequest));
                if is_among(name, "*SAST* *Scanning* *Secret-Detection* *Code-Quality*") {
                    self.named(&format!("{name} scan"), |walker| {
                        walker.assertion("", &[name.to_owned()], &context)
                    });
                }
            }
            for (id, node) in file.root.entries().iter().filter(|(id, _)| !is_among(id, NOT_JOBS)) {
                let layers = Layers::of(&files, id);
                let matrices =
                    layers.get("parallel/matrix").map_or(&[][..], |(list, _)| list.items());
                let mut cells: Vec<_> = matrices.iter().flat_map(matrix::cells).collect();
                if cells.is_empty() {
                    cells.push(Cell::new());
                }
                for (cell, occasion) in cells
                    .iter()
                    .flat_map(|cell| OCCASIONS.iter().map(move |occasion| (cell, occasion)))
                {
                    let job =
                        Job { cell: cell.clone(), ..Job::new(id, file.locate(node), occasion.0) };
                    self.named(id, |walker| {
                        walker.gitlab_job(&files, &layers, occasion, Context::new(job))
                    });
                }
            }
        }
    }

    fn gitlab_job(
        &mut self,
        files: &[Arc<Document>],
        layers: &Layers<'_>,
        occasion: &Occasion,
        mut context: Context,
    ) {
        for (name, value) in
            layers.0.iter().rev().flat_map(|(_, layer)| layer.entries_at("variables"))
        {
            context.set(name, value.as_text().or(value.text_at("value")).unwrap_or_default());
        }
        for (name, value) in context.job.cell.clone() {
            context.set(&name, value);
        }
        let absent = format!("no longer runs {}", occasion.0.describe());
        for (key, must_match) in [("only", true), ("except", false)] {
            let Some((node, at)) = layers.get(key) else { continue };
            let mut names = node.get("refs").unwrap_or(node).texts_at("").peekable();
            if names.peek().is_some() && names.any(|name| is_among(name, occasion.3)) != must_match
            {
                context.lapse(&absent, &at);
            }
        }
        for (rules, at) in ["workflow/rules", "rules"].iter().filter_map(|key| layers.get(key)) {
            if !apply_rules(&flatten(files, rules, &at, 0), occasion, &mut context) {
                context.lapse(&absent, &at);
            }
        }
        apply_outcome(|key| layers.get(key), &mut context);
        if let Some((_, at)) = layers
            .get("retry")
            .filter(|(node, _)| node.get("when").is_none() && node.as_text() != Some("0"))
        {
            context.retried(&at);
        }
        let scripts = ["before_script", "script"].iter().filter_map(|key| layers.get(key));
        let lines: Vec<_> = scripts.flat_map(|(node, at)| flatten(files, node, &at, 0)).collect();
        // The runner checks the status of each item, so each is a group that must succeed.
        let script: Vec<_> = (lines.iter())
            .filter_map(|(line, _)| line.as_text())
            .map(|line| {
                if line.contains("&&") && !line.contains('\n') {
                    format!("{line} || exit 1")
                } else {
                    line.to_owned()
                }
            })
            .collect();
        if let Some((_, at)) = layers.get("script") {
            self.script(
                &script.join("\n"),
                Options { pipefail: true, ..Options::ERREXIT },
                &context.through(at),
            );
        }
    }
}

fn apply_outcome<'a>(get: impl Fn(&str) -> Option<(&'a Node, Location)>, context: &mut Context) {
    if let Some((_, at)) = get("allow_failure").filter(|(node, _)| node.as_text() != Some("false"))
    {
        context.lapse("is allowed to fail by `allow_failure`", &at);
    }
    if let Some((when, at)) = get("when").and_then(|(node, at)| Some((node.as_text()?, at)))
        && matches!(when, "manual" | "never" | "on_failure")
    {
        context.lapse(format!("is kept from running by `when: {when}`"), &at);
    }
}

/// Applies the first rule that holds, or else the first that may. False if none can.
fn apply_rules(
    rules: &[(&Node, Location)],
    &(_, source, branch, _): &Occasion,
    context: &mut Context,
) -> bool {
    let lookup = |name: &str| {
        let is_merge_request = branch.is_empty();
        let value = match name.strip_prefix('$')? {
            "CI_PIPELINE_SOURCE" => source,
            "CI_COMMIT_BRANCH" => branch,
            "CI_COMMIT_REF_NAME" if is_merge_request => "topic",
            "CI_COMMIT_REF_NAME" => branch,
            "CI_DEFAULT_BRANCH" => "main",
            "CI_COMMIT_TAG" | "CI_OPEN_MERGE_REQUESTS" => "",
            "CI_MERGE_REQUEST_IID" | "CI_MERGE_REQUEST_ID" if is_merge_request => "1",
            "CI_MERGE_REQUEST_IID" | "CI_MERGE_REQUEST_ID" => "",
            name => context.variables.get(name)?,
        };
        Some(value.to_owned())
    };
    let values: Vec<_> = (rules.iter())
        .map(|(rule, _)| {
            rule.text_at("if")
                .map_or(Value::Known("true".to_owned()), |text| evaluate(text, &lookup))
        })
        .collect();
    let refuses = |at: usize| rules[at].0.text_at("when") == Some("never");
    let certain = values.iter().position(|value| value.truth() == Some(true));
    let possible = (0..certain.unwrap_or(rules.len()))
        .find(|&at| values[at].truth().is_none() && !refuses(at));
    let Some(chosen) = certain.filter(|&at| !refuses(at)).or(possible).or(certain) else {
        return false;
    };
    for (index, (value, (_, at))) in values.iter().zip(rules).enumerate().take(chosen + 1) {
        let conditions = value.conditions();
        if index == chosen {
            context.guards.extend(conditions.into_iter().map(|text| Guard::new(text, at)));
        } else if refuses(index) && !conditions.is_empty() {
            context.guards.push(Guard::new(format!("!({})", conditions.join(" && ")), at));
        }
    }
    let (rule, at) = &rules[chosen];
    if let Some(changes) = rule.at("changes/paths").or(rule.get("changes")) {
        context.filter(
            Items::Globs,
            false,
            changes.texts_at("").map(str::to_owned).collect(),
            at.clone(),
        );
    }
    apply_outcome(|key| Some((rule.get(key)?, at.clone())), context);
    true
}
