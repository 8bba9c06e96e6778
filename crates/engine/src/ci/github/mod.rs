//! GitHub Actions: workflows, with the local workflows and actions that they call.

pub mod axes;
mod changed_files;
mod outputs;
mod steps;
pub mod triggers;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::triggers::Trigger;
use super::check::{Cause, Context, Guard, Job, PathFilter, Stage};
use super::expression::{self, Value};
use super::matrix::{self, Cell};
use super::vocabulary::WORDS;
use super::walker::Walker;
use crate::config::document::{Document, Node};
use crate::config::format::Format;
use crate::config::project::Tree;
use crate::config::table::{Items, tools};
use crate::config::text::{file_name, is_among, join, regex, speaks_of};
use unweaken_base::finding::Standing;

pub const FOLDER: &str = ".github/workflows";
/// GitHub allows ten levels of reusable workflows; more than this many is a circle.
const MAX_CALL_DEPTH: usize = 10;

pub fn is_workflow(path: &str) -> bool {
    path.strip_prefix(FOLDER)
        .is_some_and(|name| name.matches('/').count() == 1 && is_among(name, "/*.yml /*.yaml"))
}

/// The comments at the top of a workflow, if they say that a program writes it.
pub fn generated_header(text: &str) -> Option<Vec<&str>> {
    let claim = regex!(r"(?i)(automatically |auto-?)generated|generated.*do not edit|@generated");
    let header =
        text.lines().take_while(|line| line.starts_with('#') || matches!(line.trim(), "" | "---"));
    Some(header.collect::<Vec<_>>()).filter(|header| header.iter().any(|line| claim.is_match(line)))
}

pub fn workflow_paths(tree: &Tree<'_>) -> Vec<String> {
    let paths = tree.side.list(FOLDER).into_iter().map(|(name, _)| join(FOLDER, &name));
    paths.filter(|path| is_workflow(path)).collect()
}

pub fn workflows(tree: &Tree<'_>) -> Vec<Arc<Document>> {
    workflow_paths(tree).iter().filter_map(|path| tree.document(path, Format::Yaml)).collect()
}

/// One job of a workflow, as one of its events starts it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Start {
    pub path: String,
    /// Its place among the events that make a gate of the workflow. None where there is none.
    trigger: Option<usize>,
    job: usize,
}

/// A changed workflow that gates nothing is followed too, so that a finding can say that a check is
/// still there.
pub(super) fn starts(tree: &Tree<'_>, path: &str, is_changed: bool) -> Vec<Start> {
    let Some(document) = tree.document(path, Format::Yaml) else { return Vec::new() };
    let gating = triggers::gating(path, &document.root).len();
    let triggers = (0..gating).map(Some).chain((gating == 0 && is_changed).then_some(None));
    let jobs = 0..document.root.entries_at("jobs").len();
    let of = |trigger| jobs.clone().map(move |job| Start { path: path.to_owned(), trigger, job });
    triggers.flat_map(of).collect()
}

/// The jobs that are named for running tests, each as its first event starts it.
pub(super) fn test_jobs(tree: &Tree<'_>) -> Vec<Start> {
    let of_workflow = |document: Arc<Document>| {
        let is_for_tests = |start: &Start| {
            let job = document.root.entries_at("jobs").get(start.job);
            start.trigger == Some(0) && job.is_some_and(|(id, _)| speaks_of(id, &WORDS.suites))
        };
        Vec::from_iter(starts(tree, &document.source.path, false).into_iter().filter(is_for_tests))
    };
    let mut paths = workflow_paths(tree);
    paths.retain(|path| {
        speaks_of(file_name(path), &WORDS.pipelines) || speaks_of(file_name(path), "build main pr")
    });
    paths
        .iter()
        .filter_map(|path| tree.try_document(path, Format::Yaml))
        .flat_map(of_workflow)
        .collect()
}

/// The jobs that must finish before this one starts, however indirectly.
pub fn needs<'a>(workflow: &'a Node, id: &'a str) -> Vec<&'a str> {
    let mut found = vec![id];
    let mut next = 0;
    while let Some(id) = found.get(next) {
        let job = workflow.get("jobs").and_then(|jobs| jobs.get(id));
        for needed in job.into_iter().flat_map(|job| job.texts_at("needs")) {
            if !found.contains(&needed) {
                found.push(needed);
            }
        }
        next += 1;
    }
    found.split_off(1)
}

/// Whether the job's `if:` makes it run though a job that it needs has failed.
pub fn runs_regardless(job: &Node) -> bool {
    job.text_at("if").is_some_and(|condition| {
        ["always()", "cancelled()", "failure()"].iter().any(|call| condition.contains(call))
    })
}

/// What expressions can see.
#[derive(Clone)]
struct Facts<'a> {
    event: &'a str,
    /// The jobs have been followed for a stronger event, so only those that ask which it is differ.
    is_repeat: bool,
    /// None for a matrix that is computed.
    cell: Option<Cell>,
    inputs: BTreeMap<String, String>,
}

impl Facts<'_> {
    fn lookup(&self, name: &str, context: &Context) -> Option<String> {
        let is_pull_request = self.event.starts_with("pull_request");
        let is_on_main = context.job.stage < Stage::PullRequest;
        let value = match name.split_once('.')? {
            ("matrix", axis) => self.cell.as_ref()?.get(axis).map_or("", |value| value),
            ("inputs", name) => self.inputs.get(name).map_or("", |value| value),
            ("env", name) => context.variables.get(name)?,
            ("steps", _) => context.variables.get(name)?,
            ("runner", "os") => context.job.platform?,
            ("github", "event_name") => self.event,
            ("github", "workspace") => ".",
            ("github", "ref") if is_on_main => "refs/heads/main",
            ("github", "ref") if is_pull_request => "refs/pull/1/merge",
            ("github", "ref") => "refs/heads/topic",
            ("github", "ref_name") if is_on_main => "main",
            ("github", key) if key.starts_with("event.inputs.") => "",
            ("github", key) if key.starts_with("event.pull_request") && !is_pull_request => "",
            _ => return None,
        };
        Some(value.to_owned()).filter(|value| !value.contains("${"))
    }

    fn evaluate(&self, text: &str, context: &Context) -> Value {
        expression::evaluate(text, &|name| self.lookup(name, context))
    }

    /// As [`Self::evaluate`], with the outputs that have only one value in the workflow.
    fn evaluate_in(&self, workflow: &Document, text: &str, context: &Context) -> Value {
        let lookup =
            |name: &str| self.lookup(name, context).or_else(|| outputs::constant(workflow, name));
        expression::evaluate(text, &lookup)
    }

    fn interpolate(&self, text: &str, context: &Context) -> String {
        expression::interpolate(text, &|name| self.lookup(name, context))
    }

    fn apply_environment(&self, owner: &Node, context: &mut Context) {
        for (name, value) in owner.entries_at("env") {
            let value = self.interpolate(value.as_text().unwrap_or_default(), context);
            context.set(name, value);
        }
    }

    fn apply_condition(&self, document: &Document, owner: &Node, context: &mut Context) {
        let Some(node) = owner.get("if").filter(|node| node.as_text() != Some("")) else { return };
        let value = self.evaluate_in(document, node.as_text().unwrap_or_default(), context);
        let at = document.locate(node);
        if value.truth() == Some(false) {
            context.skip(
                format!("is kept from running {} by its `if:`", context.job.stage.describe()),
                &at,
            );
        }
        for condition in value.conditions() {
            match changed_files::patterns(document, condition) {
                Some((patterns, at)) => {
                    let patterns = patterns.iter().map(|pattern| anchored(pattern)).collect();
                    let filter = PathFilter {
                        of: Items::Globs,
                        excludes: false,
                        patterns,
                        at,
                        is_routine: true,
                    };
                    context.filters.push(Arc::new(filter));
                }
                None => context.guards.push(Guard::new(condition, &at)),
            }
        }
    }

    fn apply_tolerance(&self, document: &Document, owner: &Node, context: &mut Context) {
        let Some(node) = owner.get("continue-on-error") else { return };
        if self.evaluate(node.as_text().unwrap_or_default(), context).truth() != Some(false) {
            context.lapse("is allowed to fail by `continue-on-error`", &document.locate(node));
        }
    }

    /// The facts inside a called workflow or action, which declares `inputs`.
    fn calling(&self, caller: &Node, inputs: &[(String, Node)], context: &Context) -> Self {
        let defaults =
            inputs.iter().filter_map(|(name, input)| Some((name, input.get("default")?)));
        let given =
            defaults.chain(caller.entries_at("with").iter().map(|(name, value)| (name, value)));
        let given = given.map(|(name, value)| {
            (name.clone(), self.interpolate(value.as_text().unwrap_or_default(), context))
        });
        Self { inputs: given.collect(), ..self.clone() }
    }
}

impl Walker<'_> {
    pub(super) fn start(&mut self, Start { path, trigger, job }: &Start) {
        let Some(document) = self.tree.document(path, Format::Yaml) else { return };
        let triggers = triggers::gating(path, &document.root);
        let is_unfiltered = |trigger: &Trigger<'_>| {
            trigger.filters.is_none_or(|filters| !filters.canonical().contains("paths"))
        };
        let is_repeat = triggers.iter().take(trigger.unwrap_or_default()).any(is_unfiltered);
        let by_hand = Trigger { event: "workflow_dispatch", stage: Stage::Never, filters: None };
        let trigger = trigger.and_then(|at| triggers.get(at)).unwrap_or(&by_hand);
        let jobs = document.root.entries_at("jobs").get(*job..=*job).unwrap_or_default();
        self.triggered(&document, jobs, trigger, is_repeat);
    }

    fn triggered(
        &mut self,
        document: &Document,
        jobs: &[(String, Node)],
        trigger: &Trigger<'_>,
        is_repeat: bool,
    ) {
        let mut job = Job::new("", document.locate(&document.root), trigger.stage);
        job.trigger = document.root.get("on").map(|on| document.locate(on));
        job.misses_forks = trigger.event == "push" && trigger.stage == Stage::PullRequest;
        let mut context = Context::new(job);
        context.set("GITHUB_ACTIONS", "true");
        let at = context.job.trigger.clone().unwrap_or_else(|| context.job.at.clone());
        context.guards.extend(trigger.condition().map(|text| Guard::new(text, &at)));
        for key in ["paths", "paths-ignore"] {
            if let Some(list) = trigger.filters.and_then(|filters| filters.get(key)) {
                context.filter(
                    Items::Globs,
                    key != "paths",
                    list.texts_at("").map(anchored).collect(),
                    document.locate(list),
                );
            }
        }
        let facts = Facts { event: trigger.event, is_repeat, cell: None, inputs: BTreeMap::new() };
        let follow = |walker: &mut Self| walker.jobs(document, jobs, &facts, &context);
        let name = file_name(&document.source.path).split('.').next().unwrap_or_default();
        if WORDS.names_a_release(name) && !WORDS.may_name_a_check(name) {
            self.as_chore(follow)
        } else {
            follow(self)
        }
    }

    fn jobs(
        &mut self,
        document: &Document,
        jobs: &[(String, Node)],
        facts: &Facts<'_>,
        outer: &Context,
    ) {
        let workflow = &document.root;
        let mut outer = outer.clone();
        facts.apply_environment(workflow, &mut outer);
        for (id, job) in jobs {
            let mut context = outer.clone();
            let awaited =
                needs(workflow, id).into_iter().filter_map(|id| workflow.get("jobs")?.get(id));
            let asks = |node: &Node| {
                ["event_name", "github.ref", "event.pull_request", "/workflows/"]
                    .iter()
                    .any(|word| document.locate(node).text().contains(word))
            };
            if facts.is_repeat
                && outer.trail.is_empty()
                && !asks(job)
                && !awaited.clone().filter_map(|needed| needed.get("if")).any(asks)
            {
                continue;
            }
            for needed in awaited.filter(|_| !runs_regardless(job)) {
                facts.apply_condition(document, needed, &mut context);
            }
            let evaluate = |text: &str| facts.evaluate_in(document, text, &context);
            let strategy = job.get("strategy").map(|it| matrix::listed(it, &evaluate));
            let matrix =
                strategy.as_ref().and_then(|it| it.get("matrix").or(it.as_text().map(|_| it)));
            let matrix = matrix.map(|it| matrix::worked_out(it, &evaluate));
            let cells = match &matrix {
                Some(matrix) if matrix::is_dynamic(matrix) => vec![None],
                Some(matrix) => matrix::cells(matrix).into_iter().map(Some).collect(),
                None => vec![Some(Cell::new())],
            };
            for cell in cells {
                self.job(document, id, job, &Facts { cell, ..facts.clone() }, context.clone());
            }
        }
    }

    fn job(
        &mut self,
        document: &Document,
        id: &str,
        job: &Node,
        facts: &Facts<'_>,
        mut context: Context,
    ) {
        let runner =
            job.get("runs-on").map(|labels| facts.interpolate(&labels.canonical(), &context));
        let mut cell = context.job.cell.clone();
        cell.extend(
            facts
                .cell
                .clone()
                .unwrap_or_else(|| Cell::from([(matrix::COMPUTED.to_owned(), String::new())])),
        );
        let traits = steps::traits(job).into_iter().map(|text| facts.interpolate(&text, &context));
        let traits = traits.collect();
        context = context.in_job(id, document.locate(job), &runner.unwrap_or_default());
        let own = job.get("strategy").map(|_| document.locate(job));
        let spread_by = own.or(context.job.spread_by.clone());
        context.job = Arc::new(Job { traits, cell, spread_by, ..(*context.job).clone() });
        if let Some(platform) = context.job.platform {
            context.set("RUNNER_OS", platform);
        }
        facts.apply_environment(job, &mut context);
        facts.apply_condition(document, job, &mut context);
        facts.apply_tolerance(document, job, &mut context);
        let name = job.text_at("name").filter(|name| !name.contains("${{")).unwrap_or(id);
        let follow = |walker: &mut Self| match job.get("uses") {
            Some(uses) => {
                walker.called_workflow(job, facts, &context.through(document.locate(uses)))
            }
            None => walker.steps(document, job, facts, &context),
        };
        match () {
            () if WORDS.names_a_release(name) && !WORDS.may_name_a_check(name) => {
                self.as_chore(follow)
            }
            // A job that computes values for later ones is no check for being called one.
            () if job.get("outputs").is_some() && WORDS.may_name_a_check(name) => follow(self),
            // One that is named only for a thing, such as `deps`, and hands nothing on, checks it.
            () if job.get("outputs").is_none()
                && is_among(&name.to_lowercase(), &WORDS.products) =>
            {
                follow(self)
            }
            () => self.named(name, follow),
        }
    }

    /// The context of something remote. A topic branch of it holds whatever its author last pushed.
    fn pinned(&self, uses: &str, context: &Context) -> Context {
        let mut context = context.clone();
        let (name, revision) = uses.split_once('@').unwrap_or((uses, ""));
        let is_release = revision
            .trim_start_matches("release/")
            .trim_start_matches('v')
            .starts_with(|c: char| c.is_ascii_digit())
            || revision.chars().all(|c| c.is_ascii_hexdigit())
            || is_among(revision, &WORDS.main_branches);
        if !is_release {
            let cause = Cause::new(
                format!("comes from the branch `{revision}` of {name}"),
                &context.here().narrowed_to(uses),
            );
            context.intrude(uses, cause, Standing::Established);
        }
        context
    }

    fn called_workflow(&mut self, job: &Node, facts: &Facts<'_>, context: &Context) {
        let uses = job.text_at("uses").unwrap_or_default();
        let Some(path) = uses.strip_prefix("./") else {
            let name = uses.split('@').next().unwrap_or(uses);
            let inputs = steps::Inputs::of(job, facts, context);
            let context = &self.pinned(uses, context);
            // It cannot be read, so any name that the caller gives it may tell that it is the verifier.
            let own_copy = name
                .split_once("/.github/")
                .and_then(|(_, path)| self.tree.side.text(&join(".github", path)));
            let names = [
                &context.job.id,
                context.job.at.path(),
                &job.canonical(),
                own_copy.as_deref().unwrap_or_default(),
            ];
            if names.iter().any(|text| text.to_lowercase().contains("unweaken")) {
                return self.pipeline.verifiers.push(context.clone());
            }
            if self.tool_action(name, &inputs, context) {
                return;
            }
            let words = [vec![name.to_owned()], inputs.flags].concat();
            let file = file_name(name).split('.').next().unwrap_or_default();
            let is_tool = tools().iter().any(|tool| !tool.commands.is_empty() && tool.name == file);
            let checks = is_tool || speaks_of(name, &WORDS.pipelines) || WORDS.names_a_check(file);
            let title = if checks { "shared workflow checks" } else { "" };
            return self.named(title, |walker| walker.remote(&words, context));
        };
        if let Some(called) =
            self.tree.document(path, Format::Yaml).filter(|_| context.trail.len() < MAX_CALL_DEPTH)
            && self.may_go_on(context)
        {
            let facts =
                facts.calling(job, called.root.entries_at("on/workflow_call/inputs"), context);
            self.jobs(&called, called.root.entries_at("jobs"), &facts, context);
        }
    }
}

/// GitHub's patterns start at the root even when they have no slash.
pub(super) fn anchored(pattern: &str) -> String {
    match pattern.strip_prefix('!') {
        Some(rest) => format!("!/{rest}"),
        None => format!("/{pattern}"),
    }
}
