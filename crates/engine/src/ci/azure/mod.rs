//! Azure Pipelines, with the templates of the same repository.

mod templates;

use self::templates::Parameters;
use super::check::{Check, Context, Job, Stage};
use super::expression;
use super::github::anchored;
use super::matrix::Cell;
use super::script::Options;
use super::vocabulary::WORDS;
use super::walker::Walker;
use crate::config::document::{Document, Node};
use crate::config::effective::split_arguments;
use crate::config::format::Format;
use crate::config::project::Tree;
use crate::config::table::Items;
use crate::config::text::{file_name, fits, is_among, join, parent, regex, truth};

/// The files that may be pipelines. Azure takes any name, so these are conventions.
pub fn files(tree: &Tree<'_>) -> Vec<String> {
    let at_the_root =
        tree.side.list("").into_iter().filter(|(name, _)| is_among(name, &WORDS.azure_places));
    let files =
        at_the_root.flat_map(
            |(name, is_folder)| if is_folder { tree.side.files_under(&name) } else { vec![name] },
        );
    files
        .chain(tree.side.files_under("eng/pipelines"))
        .filter(|path| is_among(path, "*.yml *.yaml"))
        .collect()
}

fn variable(name: &str, context: &Context) -> Option<String> {
    let is_pull_request = context.job.stage == Stage::PullRequest;
    let value = match name.strip_prefix("variables.")? {
        "Build.Reason" if is_pull_request => "PullRequest",
        "Build.Reason" => "IndividualCI",
        "Build.SourceBranch" if is_pull_request => "refs/pull/1/merge",
        "Build.SourceBranch" => "refs/heads/main",
        "Build.SourceBranchName" if is_pull_request => "merge",
        "Agent.OS" => match context.job.platform? {
            "Windows" => "Windows_NT",
            "macOS" => "Darwin",
            other => other,
        },
        "Build.SourcesDirectory" | "System.DefaultWorkingDirectory" => ".",
        name => context.variables.get(name)?,
    };
    Some(value.to_owned()).filter(|value| !value.contains("${"))
}

/// Fills in `$(name)`. One that is not known stays the shell's own, unless no command is named so.
fn with_macros(text: &str, context: &Context) -> String {
    let filled = regex!(r"\$\(([A-Za-z_][A-Za-z0-9_.-]*)\)").replace_all(
        text,
        |found: &regex::Captures<'_>| {
            variable(&format!("variables.{}", &found[1]), context).unwrap_or_else(|| {
                match found[1].contains(|c: char| c == '.' || c.is_uppercase()) {
                    true => format!("${{{}}}", found[1].replace(['.', '-'], "_")),
                    false => found[0].to_owned(),
                }
            })
        },
    );
    filled.into_owned()
}

/// Whether a `pr:` or `trigger:` starts the pipeline for the main branch. With none, it does.
fn starts(trigger: Option<&Node>) -> bool {
    let Some(trigger) = trigger else { return true };
    let names_main = |pattern: &str| {
        WORDS
            .main_branches
            .split_whitespace()
            .any(|branch| fits(pattern.trim_start_matches("refs/heads/"), branch))
    };
    let list = trigger
        .at("branches/include")
        .or(trigger.get("branches").filter(|it| it.entries().is_empty()));
    let list = list.or(trigger.entries().is_empty().then_some(trigger));
    list.is_none_or(|list| list.texts_at("").any(names_main))
        && !trigger.texts_at("branches/exclude").any(names_main)
}

impl Walker<'_> {
    pub fn azure(&mut self) {
        for path in files(self.tree) {
            let Some(document) = self.tree.document(&path, Format::Yaml) else { continue };
            let root = &document.root;
            let is_triggered =
                ["pr", "trigger", "schedules"].iter().any(|key| root.get(key).is_some());
            if !is_triggered && !file_name(&path).contains("azure-pipelines") {
                continue;
            }
            let (stage, trigger) = match ["pr", "trigger"].map(|key| root.get(key)) {
                [pr, _] if starts(pr) => (Stage::PullRequest, pr),
                [_, push] if starts(push) => (Stage::Push, push),
                _ if root.get("schedules").is_some() => (Stage::Schedule, None),
                _ => (Stage::Never, None),
            };
            let trigger_at = root.get("pr").map(|node| document.locate(node));
            let mut context = Context::new(Job {
                trigger: trigger_at,
                ..Job::new("", document.locate(root), stage)
            });
            for key in ["include", "exclude"] {
                if let Some(list) = trigger.and_then(|it| it.get("paths")?.get(key)) {
                    let patterns =
                        list.texts_at("").map(|it| anchored(it.trim_start_matches('/'))).collect();
                    context.filter(Items::Globs, key == "exclude", patterns, document.locate(list));
                }
            }
            let root = templates::expand(root, Parameters::new(), &|name| variable(name, &context));
            self.azure_level(&document, &root, &[], context);
        }
    }

    /// The file that a `template:` names, with the parameters that stand beside it.
    fn template(
        &self,
        from: &Document,
        call: &Node,
        context: &Context,
    ) -> Option<(std::sync::Arc<Document>, Node)> {
        let path = call.text_at("template")?.trim_end_matches("@self");
        let folder = if path.starts_with('/') { "" } else { parent(&from.source.path) };
        let document = self.tree.document(&join(folder, path), Format::Yaml)?;
        let given = call.entries_at("parameters").iter().cloned().collect();
        let root = templates::expand(&document.root, given, &|name| variable(name, context));
        Some((document, root))
    }

    fn azure_variables(&self, document: &Document, owner: &Node, context: &mut Context) {
        let listed = owner.items_at("variables").iter();
        let templates: Vec<_> =
            listed.filter_map(|item| self.template(document, item, context)).collect();
        for owner in templates.iter().map(|(_, root)| root).chain([owner]) {
            let listed = owner
                .items_at("variables")
                .iter()
                .filter_map(|it| Some((it.text_at("name")?, it.get("value")?)));
            let mapped = ["variables", "env"].into_iter().flat_map(|key| owner.entries_at(key));
            for (name, value) in listed.chain(mapped.map(|(name, value)| (name.as_str(), value))) {
                context.set(name, with_macros(value.as_text().unwrap_or_default(), context));
            }
        }
    }

    /// Follows a pipeline, stage, job or step. `peers` are those in the same list.
    fn azure_level(
        &mut self,
        document: &Document,
        node: &Node,
        peers: &[Node],
        mut context: Context,
    ) {
        if !self.may_go_on(&context) {
            return;
        }
        self.azure_variables(document, node, &mut context);
        if let Some(pool) = node.get("pool") {
            context.set("pool", pool.canonical());
        }
        let id = node.text_at("job").or(node.text_at("deployment"));
        let cells = node.entries_at("strategy/matrix").iter().map(|(_, cell)| {
            let values = cell
                .entries()
                .iter()
                .filter_map(|(axis, value)| Some((axis.clone(), value.as_text()?.to_owned())));
            values.collect::<Cell>()
        });
        let cells: Vec<_> = cells.map(Some).collect();
        for cell in if cells.is_empty() { vec![None] } else { cells } {
            let mut context = cell.map_or_else(|| context.clone(), |cell| context.in_cell(&cell));
            if id.is_some()
                || context.job.id.is_empty()
                    && context.trail.is_empty()
                    && node.get("steps").is_some()
            {
                let pool =
                    with_macros(context.variables.get("pool").map_or("", |pool| pool), &context);
                context = context.in_job(id.unwrap_or_default(), document.locate(node), &pool);
                let image = node.text_at("container").or(node.text_at("container/image"));
                let traits = Vec::from_iter(image.map(|it| with_macros(it, &context)));
                context.job = Job { traits, ..(*context.job).clone() }.into();
            }
            // What waits for a skipped job or stage is skipped too.
            let is_awaited = |peer: &&Node| {
                node.texts_at("dependsOn")
                    .any(|name| Some(name) == peer.text_at("job").or(peer.text_at("stage")))
            };
            for owner in peers
                .iter()
                .filter(is_awaited)
                .filter(|_| node.get("condition").is_none())
                .chain([node])
            {
                apply_outcome(document, owner, std::ptr::eq(owner, node), &mut context);
            }
            let title = node.text_at("displayName").or(id).unwrap_or_default();
            self.named_step(title, &context, |walker| walker.azure_body(document, node, &context));
        }
    }

    fn azure_body(&mut self, document: &Document, node: &Node, outer: &Context) {
        for list in ["extends", "stages", "jobs", "steps"].map(|key| node.items_at(key)) {
            let mut later = outer.clone();
            for inner in list {
                self.handed_on.clear();
                self.azure_level(document, inner, list, later.clone());
                self.handed_on.drain(..).for_each(|it| later.set(&it.name, it.value));
            }
        }
        let mut context = outer.through(document.locate(node));
        if let Some(name) = node.text_at("template") {
            return match self.template(document, node, outer) {
                Some((called, root)) => self.azure_level(&called, &root, &[], context),
                None => {
                    self.remote(&[name.to_owned()], &context);
                    // Its caller's own stages and steps are passed to it.
                    node.get("parameters")
                        .into_iter()
                        .for_each(|given| self.azure_body(document, given, outer));
                }
            };
        }
        let input = |keys: &str| {
            let value =
                keys.split(' ').find_map(|key| node.at("inputs").unwrap_or(node).text_at(key));
            value.map(|text| with_macros(text, outer))
        };
        if let Some(folder) = input("workingDirectory workingDir cwd") {
            context.folder = self.folder("", &folder);
        }
        let task = node.text_at("task").and_then(|task| task.split('@').next()).unwrap_or_default();
        let is_powershell =
            task == "PowerShell" || node.get("pwsh").or(node.get("powershell")).is_some();
        let command = WORDS.azure_tasks.get(task).map(|template| {
            let filled =
                regex!(r"<([^>]*)>").replace_all(template, |keys: &regex::Captures<'_>| {
                    let (keys, default) = keys[1].split_once('=').unwrap_or((&keys[1], ""));
                    input(keys).unwrap_or(default.to_owned()).replace('\n', " ")
                });
            filled.replace(" custom ", " ")
        });
        let file = input("filePath scriptPath")
            .map(|path| format!("./{path} {}", input("arguments").unwrap_or_default()));
        match input("script bash pwsh powershell inlineScript").or(file).or(command) {
            Some(script) if is_powershell => self.lines(&script, &context),
            Some(script) => self.script(&script, Options::default(), &context),
            None if task.is_empty() => {}
            None => {
                let inputs = node.entries_at("inputs").iter();
                let flags =
                    inputs.filter_map(|(key, value)| Some(format!("--{key}={}", value.as_text()?)));
                let words: Vec<_> = split_arguments(task).into_iter().chain(flags).collect();
                let check = Check { is_remote: true, ..Check::opaque(task, &words, &context) };
                if !is_among(task, &WORDS.inert_azure_tasks) {
                    self.opaque(check);
                }
            }
        }
    }
}

fn apply_outcome(document: &Document, owner: &Node, is_own: bool, context: &mut Context) {
    for key in ["condition", "enabled"] {
        if let Some(node) =
            owner.get(key).filter(|node| node.as_text().is_some_and(|text| !text.is_empty()))
        {
            let value = expression::evaluate(node.as_text().unwrap_or_default(), &|name| {
                variable(name, context)
            });
            context.require(&value, &format!("{key}:"), &document.locate(node));
        }
    }
    let is_on = |node: &&Node| is_own && node.as_text().and_then(truth) != Some(false);
    for key in ["continueOnError", "inputs/ignoreLASTEXITCODE", "ignoreLASTEXITCODE"] {
        if let Some(node) = owner.at(key).filter(is_on) {
            context.lapse(
                format!("is allowed to fail by `{}`", file_name(key)),
                &document.locate(node),
            );
        }
    }
    if let Some(node) = owner.get("retryCountOnTaskFailure").filter(is_on) {
        context.retried(&document.locate(node));
    }
}
