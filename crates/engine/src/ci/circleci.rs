//! CircleCI: workflows, their jobs, and the commands that those share.

use super::check::{Context, Guard, Job, Stage};
use super::expression::Value;
use super::github::triggers::unless_on;
use super::matrix::{self, Cell};
use super::script::Options;
use super::vocabulary::WORDS;
use super::walker::Walker;
use crate::config::document::{Document, Node};
use crate::config::format::Format;
use crate::config::table::Items;
use crate::config::text::{is_among, substitute, truth};

pub const FOLDER: &str = ".circleci";
/// Steps that CircleCI itself provides.
const BUILT_IN: &str = "checkout *_cache store_* *_workspace setup_remote_docker add_ssh_keys";

/// `- name`, or `- name: {parameters}`.
fn call(item: &Node) -> Option<(&str, &Node)> {
    let given = item.entries().first().map(|(name, given)| (name.as_str(), given));
    given.or(item.as_text().map(|name| (name, item)))
}

/// The values of `<< name >>`.
#[derive(Clone)]
struct Scope<'a> {
    document: &'a Document,
    values: Cell,
}

impl Scope<'_> {
    fn fill(&self, text: &str) -> String {
        substitute(text, "<<", ">>", |name| {
            let is_reference = is_among(name.trim(), "parameters.* pipeline.* matrix.*");
            let unknown =
                || is_reference.then(|| format!("${{{}}}", name.trim().replace(['.', '-'], "_")));
            self.values.get(name.trim()).cloned().or_else(unknown)
        })
    }

    /// The scope inside a job or command.
    fn calling(&self, called: &Node, given: &Node) -> Self {
        let defaults = called
            .entries_at("parameters")
            .iter()
            .filter_map(|(name, it)| Some((name, it.get("default")?)));
        let mut inner = self.clone();
        for (name, value) in
            defaults.chain(given.entries().iter().map(|(name, value)| (name, value)))
        {
            inner.values.insert(
                format!("parameters.{name}"),
                self.fill(value.as_text().unwrap_or_default()),
            );
        }
        inner
    }

    fn logic(&self, node: &Node) -> Value {
        let each = |list: &Node| {
            list.items().iter().map(|it| self.logic(it)).collect::<Vec<_>>().into_iter()
        };
        match (call(node), node.as_text().map(|text| (text, self.fill(text)))) {
            (_, Some((text, filled))) if filled.contains("${") || filled.contains("pipeline.") => {
                Value::Open(text.trim_matches(['<', '>', ' ']).to_owned())
            }
            (_, Some((_, filled))) => Value::Known(filled),
            (Some(("and", list)), _) => each(list).fold(Value::of(true), Value::and),
            (Some(("or", list)), _) => each(list).fold(Value::of(false), Value::or),
            (Some(("not", inner)), _) => self.logic(inner).negated(),
            (Some(("equal", list)), _) if let [left, right] = list.items() => {
                self.logic(left).compared("==", &self.logic(right))
            }
            _ => Value::Open(node.canonical().replace(['{', '}', '"'], "")),
        }
    }

    fn require(&self, key: &str, condition: &Node, context: &mut Context) {
        let value = self.logic(condition);
        context.require(
            &if key == "unless" { value.negated() } else { value },
            key,
            &self.document.locate(condition),
        );
    }
}

impl Walker<'_> {
    pub fn circleci(&mut self) {
        for path in
            self.tree.side.files_under(FOLDER).iter().filter(|path| is_among(path, "*.yml *.yaml"))
        {
            let Some(document) = self.tree.document(path, Format::Yaml) else { continue };
            let root = &document.root;
            let defaults = root
                .entries_at("parameters")
                .iter()
                .filter_map(|(name, it)| Some((name, it.text_at("default")?)));
            // The pipeline that continues another is given its parameters by that one.
            let defaults = defaults.filter(|_| path.ends_with("/config.yml"));
            let mut values: Cell = defaults
                .map(|(name, value)| (format!("pipeline.parameters.{name}"), value.to_owned()))
                .collect();
            values.insert("pipeline.git.branch".to_owned(), "topic".to_owned());
            values.insert("pipeline.git.tag".to_owned(), String::new());
            let scope = Scope { document: &document, values };
            let start = |stage| Context::new(Job::new("", document.locate(root), stage));
            if root.get("workflows").is_none() {
                for (name, job) in root.entries_at("jobs") {
                    self.circleci_job(
                        &scope,
                        name,
                        &Node::text("", job.span.clone()),
                        &start(Stage::PullRequest),
                    );
                }
            }
            for (_, workflow) in root.entries_at("workflows") {
                for (name, given) in workflow.items_at("jobs").iter().filter_map(call) {
                    let awaited = awaited(workflow, name, given);
                    let mut stage = awaited
                        .iter()
                        .map(|it| self.circleci_stage(it))
                        .min()
                        .unwrap_or(Stage::PullRequest);
                    if workflow.get("triggers").is_some() {
                        stage = Stage::Schedule;
                    }
                    let mut context = start(stage);
                    let ignored = unless_on(given.texts_at("filters/branches/ignore"));
                    if let Some(text) = ignored.filter(|_| stage == Stage::PullRequest) {
                        context.guards.push(Guard::new(text, &document.locate(given)));
                    }
                    for key in ["when", "unless"] {
                        workflow
                            .get(key)
                            .into_iter()
                            .for_each(|it| scope.require(key, it, &mut context));
                    }
                    if let Some(approval) =
                        awaited.iter().find(|it| it.text_at("type") == Some("approval"))
                    {
                        context.skip(
                            "runs only once somebody approves it",
                            &document.locate(approval),
                        );
                    }
                    self.circleci_job(&scope, name, given, &context);
                }
            }
        }
    }

    /// What the `filters` of a workflow's job leave of it.
    fn circleci_stage(&self, given: &Node) -> Stage {
        let names = |key: &str, branch: &str| {
            let list = given.at("filters/branches")?.get(key)?;
            Some(list.texts_at("").any(|it| {
                match it.strip_prefix('/').and_then(|it| it.strip_suffix('/')) {
                    Some(pattern) => self
                        .patterns
                        .get(Items::Regexes, "", &format!("^(?:{pattern})$"))
                        .matches(branch),
                    None => it == branch,
                }
            }))
        };
        let runs_on = |branch: &str| {
            names("only", branch) != Some(false) && names("ignore", branch) != Some(true)
        };
        match () {
            () if runs_on("topic") => Stage::PullRequest,
            () if WORDS.main_branches.split_whitespace().any(runs_on) => Stage::Push,
            () => Stage::Never,
        }
    }

    fn circleci_job(&mut self, outer: &Scope<'_>, name: &str, given: &Node, context: &Context) {
        let document = outer.document;
        let job = document.root.get("jobs").and_then(|jobs| jobs.get(name));
        let mut cells = given.at("matrix/parameters").map_or(vec![Cell::new()], matrix::cells);
        let excluded: Vec<_> =
            given.items_at("matrix/exclude").iter().flat_map(matrix::cells).collect();
        cells.retain(|cell| !excluded.contains(cell));
        for cell in cells {
            let mut scope = outer.calling(job.unwrap_or(given), given);
            scope.values.extend(
                cell.iter().map(|(axis, value)| (format!("parameters.{axis}"), value.clone())),
            );
            let mut context =
                context.in_cell(&cell).in_job(name, document.locate(job.unwrap_or(given)), "");
            let images = job.into_iter().flat_map(|job| job.items_at("docker"));
            let traits = images.filter_map(|it| Some(scope.fill(it.text_at("image")?))).collect();
            context.job = Job { traits, ..(*context.job).clone() }.into();
            if let Some(filters) = given.get("filters") {
                context.job =
                    Job { trigger: Some(document.locate(filters)), ..(*context.job).clone() }
                        .into();
            }
            self.named(name, |walker| match job {
                Some(job) => {
                    apply_environment(&scope, job, &mut context);
                    for steps in [given.get("pre-steps"), job.get("steps"), given.get("post-steps")]
                        .into_iter()
                        .flatten()
                    {
                        walker.circleci_steps(&scope, steps, job.get("shell"), &mut context);
                    }
                }
                None if given.get("type").is_none() => walker.orb(&scope, name, given, &context),
                None => {}
            });
        }
    }

    fn orb(&mut self, scope: &Scope<'_>, name: &str, given: &Node, context: &Context) {
        let inputs = given
            .entries()
            .iter()
            .filter_map(|(key, value)| Some(format!("--{key}={}", scope.fill(value.as_text()?))));
        let words: Vec<_> = [name.to_owned()].into_iter().chain(inputs).collect();
        self.remote(&words, &context.through(scope.document.locate(given)));
    }

    fn circleci_steps(
        &mut self,
        scope: &Scope<'_>,
        steps: &Node,
        shell: Option<&Node>,
        outer: &mut Context,
    ) {
        let document = scope.document;
        for (name, step) in steps.items().iter().filter_map(call) {
            let mut context = outer.through(document.locate(step));
            if !self.may_go_on(&context) || is_among(name, BUILT_IN) {
                continue;
            }
            match (
                name,
                step.get("steps"),
                document.root.get("commands").and_then(|it| it.get(name)),
            ) {
                ("when" | "unless", Some(inner), _) => {
                    step.get("condition")
                        .into_iter()
                        .for_each(|it| scope.require(name, it, &mut context));
                    self.circleci_steps(scope, inner, shell, &mut context);
                }
                (_, _, Some(command)) => {
                    let inner = scope.calling(command, step);
                    command
                        .get("steps")
                        .into_iter()
                        .for_each(|it| self.circleci_steps(&inner, it, shell, &mut context));
                }
                ("run" | "deploy", ..) => {
                    let script =
                        scope.fill(step.as_text().or(step.text_at("command")).unwrap_or_default());
                    let at = context.here().clone();
                    if script.contains("step halt") {
                        let value = if script.trim().starts_with("circleci") {
                            Value::of(false)
                        } else {
                            Value::Open("!(steps.halt.outputs.halted)".to_owned())
                        };
                        outer.require(&value, "step halt", &at);
                    }
                    apply_environment(scope, step, &mut context);
                    apply_outcome(document, step, &mut context);
                    if let Some(folder) =
                        step.text_at("working_directory").filter(|it| !it.starts_with(['~', '/']))
                    {
                        context.folder = self.folder("", &scope.fill(folder));
                    }
                    let shell = step.get("shell").or(shell);
                    self.handed_on.clear();
                    let (template, at) =
                        (shell.and_then(Node::as_text), shell.map_or(at, |it| document.locate(it)));
                    self.named_step(step.text_at("name").unwrap_or_default(), &context, |walker| {
                        walker.in_shell(
                            template.unwrap_or("bash -eo pipefail"),
                            &at,
                            &script,
                            Options::default(),
                            &context,
                        );
                    });
                    self.handed_on.drain(..).for_each(|it| outer.set(&it.name, it.value));
                }
                _ => self.orb(scope, name, step, outer),
            }
        }
    }
}

/// A workflow's job and all that it requires, however indirectly.
fn awaited<'a>(workflow: &'a Node, name: &str, given: &'a Node) -> Vec<&'a Node> {
    let (mut found, mut names) = (vec![given], vec![name]);
    let mut next = 0;
    while let Some(job) = found.get(next).copied() {
        for (name, other) in workflow.items_at("jobs").iter().filter_map(call) {
            let name = other.text_at("name").unwrap_or(name);
            if job.texts_at("requires").any(|required| required == name) && !names.contains(&name) {
                names.push(name);
                found.push(other);
            }
        }
        next += 1;
    }
    found
}

fn apply_environment(scope: &Scope<'_>, owner: &Node, context: &mut Context) {
    for (name, value) in owner.items_at("environment").iter().flat_map(Node::entries) {
        context.set(name, scope.fill(value.as_text().unwrap_or_default()));
    }
}

fn apply_outcome(document: &Document, step: &Node, context: &mut Context) {
    let is_on = |node: &&Node| node.as_text().and_then(truth) != Some(false);
    if let Some(when) = step.get("when").filter(|it| it.as_text() == Some("on_fail")) {
        context.skip("is kept from running by `when: on_fail`", &document.locate(when));
    }
    if let Some(background) = step.get("background").filter(is_on) {
        context.lapse("runs in the background", &document.locate(background));
    }
    if let Some(reruns) = step.get("max_auto_reruns").filter(is_on) {
        context.retried(&document.locate(reruns));
    }
}
