//! The steps of a job or of a composite action.

use super::Facts;
use crate::ci::check::{Context, Stage, Usage};
use crate::ci::command::identify;
use crate::ci::script::Options;
use crate::ci::vocabulary::WORDS;
use crate::ci::walker::{HandedOn, Walker};
use crate::config::document::{Document, Node};
use crate::config::effective::split_arguments;
use crate::config::format::Format;

use crate::config::table::tools;
use crate::config::text::{file_name, is_among, join};

/// The toolchains, services and `$variables` of a job.
pub fn traits(job: &Node) -> Vec<String> {
    let mut traits = Vec::new();
    job.each_text(&mut |keys, text, _| match keys {
        [.., "with", key] if is_among(key, "*-version toolchain") => traits.push(text.to_owned()),
        ["services", name, "image"] => traits.push((*name).to_owned()),
        [.., "env", name] if !text.contains("secrets.") => traits.push(format!("${name}")),
        ["container"] | ["container", "image"] => traits.push(text.to_owned()),
        [.., "uses"] if text.contains("rust-toolchain@") => {
            traits.extend(text.split('@').nth(1).map(str::to_owned))
        }
        _ => {}
    });
    traits
}

/// The action's name, without its version.
fn action_name(step: &Node) -> Option<&str> {
    step.text_at("uses")?.split('@').next()
}

/// What a step or a job passes `with`, as a command line would have it.
#[derive(Default)]
pub(super) struct Inputs {
    command: Option<String>,
    pub flags: Vec<String>,
    arguments: Option<Vec<String>>,
}

impl Inputs {
    pub(super) fn of(caller: &Node, facts: &Facts<'_>, context: &Context) -> Self {
        let mut inputs = Self::default();
        for (key, value) in caller.entries_at("with") {
            let value = facts.interpolate(value.as_text().unwrap_or_default(), context);
            match key.as_str() {
                key if is_among(key, &WORDS.argument_inputs) => {
                    inputs.arguments.get_or_insert_default().extend(split_arguments(&value));
                }
                key if is_among(key, &WORDS.command_inputs) => inputs.command = Some(value),
                key if key.ends_with("version") || key.ends_with("token") => {}
                key => {
                    let list =
                        serde_json::from_str::<Vec<String>>(&value).map(|items| items.join(","));
                    inputs.flags.push(format!("--{key}={}", list.unwrap_or(value)));
                }
            }
        }
        inputs
    }
}

impl Walker<'_> {
    /// `owner` is a job, or the `runs` of an action.
    pub(super) fn steps(
        &mut self,
        document: &Document,
        owner: &Node,
        facts: &Facts<'_>,
        outer: &Context,
    ) {
        let groups = owner.items_at("steps").iter();
        let steps: Vec<_> =
            groups.flat_map(|step| step.get("parallel").unwrap_or(step).items()).collect();
        let default = |key: &str| {
            [owner, &document.root].into_iter().find_map(|node| node.at("defaults/run")?.get(key))
        };
        let mut outer = outer.clone();
        let mut exported = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            self.handed_on.clear();
            let mut context = outer.through(document.locate(step.get("run").unwrap_or(step)));
            if !self.may_go_on(&context) {
                return;
            }
            let prefix = step.text_at("id").map(|id| format!("steps.{id}."));
            let is_reviewed_later = prefix.is_some_and(|prefix| {
                steps[index + 1..].iter().map(|later| document.locate(later)).any(|later| {
                    let has = |word: &str| later.text().contains(word);
                    has(&prefix) && ["exit 1", "exit $", "setFailed"].into_iter().any(has)
                })
            });
            facts.apply_environment(step, &mut context);
            facts.apply_condition(document, step, &mut context);
            if !is_reviewed_later {
                facts.apply_tolerance(document, step, &mut context);
            }
            let name = step.text_at("name").unwrap_or_default();
            let outputs = step.text_at("id").map(|id| format!("steps.{id}.outputs"));
            // A step that computes a value for later ones is no check for being called one.
            let computes = outputs.is_some_and(|outputs| document.source.text.contains(&outputs));
            let name = if computes && WORDS.may_name_a_check(name) && !WORDS.names_a_check(name) {
                ""
            } else {
                name
            };
            if computes {
                context.usage = Usage::Output;
            }
            let Some(script) = step.text_at("run") else {
                self.named_step(name, &context, |walker| walker.action(step, facts, &context));
                self.take_over(step, &context, &mut outer, &mut exported);
                continue;
            };
            if let Some(folder) = step
                .get("working-directory")
                .or(default("working-directory"))
                .and_then(Node::as_text)
            {
                context.folder = self.folder("", &facts.interpolate(folder, &context));
            }
            let shell = step.get("shell").or(default("shell"));
            let script = facts.interpolate(script, &context);
            let options = Options { is_reviewed_later, ..Options::default() };
            let written = shell.and_then(Node::as_text).map(|it| facts.interpolate(it, &context));
            let template = match written.as_deref() {
                None if context.job.platform == Some("Windows") => "pwsh",
                None | Some("sh") => "sh -e",
                Some("bash") => "bash -eo pipefail",
                Some(custom) if custom.contains("${") && !custom.contains("{0}") => "sh -e",
                Some(custom) => custom,
            };
            let at = document.locate(shell.unwrap_or(step));
            let follow =
                |walker: &mut Self| walker.in_shell(template, &at, &script, options, &context);
            match computes && !WORDS.names_a_check(name) {
                true => self.as_chore(follow),
                false => self.named_step(name, &context, follow),
            }
            self.take_over(step, &context, &mut outer, &mut exported);
        }
        // What the steps of an action export holds for the rest of its caller's job.
        self.handed_on = exported;
    }

    /// Gives the later steps what this one hands on.
    fn take_over(
        &mut self,
        step: &Node,
        context: &Context,
        later: &mut Context,
        exported: &mut Vec<HandedOn>,
    ) {
        for handed in self.handed_on.drain(..).filter(|_| !context.is_skipped) {
            let HandedOn { is_output, name, value } = &handed;
            if *is_output {
                let id = step.text_at("id").unwrap_or_default();
                later.set(&format!("steps.{id}.outputs.{name}"), value);
            } else {
                later.set(name, value);
                exported.push(handed);
            }
        }
    }

    /// Records the tool that an action or a shared workflow runs, if a table names it.
    pub(super) fn tool_action(&mut self, name: &str, inputs: &Inputs, context: &Context) -> bool {
        let Some(tool) = tools().iter().find(|tool| tool.actions.admit(&name.to_lowercase()))
        else {
            return false;
        };
        let mut arguments = split_arguments(inputs.command.as_deref().unwrap_or_default());
        arguments
            .extend(inputs.arguments.clone().unwrap_or_else(|| tool.action_arguments.to_vec()));
        // An action that is given a subcommand may be another tool of the same family.
        let program = tool.commands.first().map_or(&tool.name, |command| command);
        let program = program.rsplit_once(' ').map_or(&**program, |(program, _)| program);
        let words = [split_arguments(program), arguments.clone()].concat();
        let (tool, arguments) = identify(&words).unwrap_or((tool, arguments));
        self.record(tool, [inputs.flags.clone(), arguments].concat(), context);
        true
    }

    fn action(&mut self, step: &Node, facts: &Facts<'_>, context: &Context) {
        let Some(name) = action_name(step) else { return };
        let input = |node: &Node| facts.interpolate(node.as_text().unwrap_or_default(), context);
        if let Some(folder) = name.strip_prefix("./") {
            let mut paths =
                ["action.yml", "action.yaml"].into_iter().map(|name| join(folder, name));
            let Some(action) = paths.find_map(|path| self.tree.document(&path, Format::Yaml))
            else {
                return;
            };
            let main = action.root.text_at("runs/main").map(|main| join(folder, main));
            if let Some(file) = main.and_then(|path| self.find_file(&path, context)) {
                self.note_inline_program(file.text(), name, context);
            }
            let facts = facts.calling(step, action.root.entries_at("inputs"), context);
            return action
                .root
                .get("runs")
                .into_iter()
                .for_each(|runs| self.steps(&action, runs, &facts, context));
        }
        self.pipeline.words.insert(name.to_owned());
        let mut context = self.pinned(step.text_at("uses").unwrap_or(name), context);
        if is_among(&name.to_lowercase(), "*/unweaken */unweaken/* */unweaken:*") {
            return self.pipeline.verifiers.push(context);
        }
        if name.ends_with("/checkout") && step.at("with/path").is_none() {
            return self.checkout(step, facts, &context);
        }
        if let Some(path) = step.at("with/path").filter(|_| name.ends_with("/checkout")) {
            let path = join("", &input(path));
            self.alter_file(&path, &format!("checkout into {path}"), &context);
        }
        if let Some(folder) = step.at("with/working-directory") {
            context.folder = self.folder("", &input(folder));
        }
        let inputs = Inputs::of(step, facts, &context);
        if self.tool_action(name, &inputs, &context) {
            return;
        }
        let Inputs { command, flags, arguments } = inputs;
        let arguments = arguments.unwrap_or_default();
        if is_among(name, "pre-commit/action j178/prek-action") {
            // Both take every file unless they are given arguments.
            let arguments =
                if arguments.is_empty() { vec!["--all-files".to_owned()] } else { arguments };
            self.pre_commit(&[vec!["run".to_owned()], arguments].concat(), &context);
        } else if name.ends_with("cargo") {
            self.command(
                &[vec!["cargo".to_owned(), command.unwrap_or_default()], arguments].concat(),
                &context,
            );
        } else if is_among(name, "*/gradle-*-action */setup-gradle") && !arguments.is_empty() {
            self.command(&[vec!["gradle".to_owned()], arguments].concat(), &context);
        } else if name.ends_with("/build-push-action") {
            let folder =
                flags.iter().find_map(|flag| flag.strip_prefix("--context=")).unwrap_or(".");
            let flags = flags
                .iter()
                .filter(|flag| is_among(flag, "--file=* --target=* --tags=*"))
                .map(String::as_str);
            let words = ["docker", "build"].into_iter().chain(flags).chain([folder]);
            self.command(&words.map(str::to_owned).collect::<Vec<_>>(), &context);
        } else if let Some(script) = command.as_ref().filter(|_| name == "actions/github-script") {
            self.note_inline_program(script, name, &context);
            if script.contains("setFailed") {
                self.assertion("", &[name.to_owned()], &context);
            }
        } else if let Some(command) = command {
            if is_among(file_name(name), &WORDS.retry_wrappers) {
                context.retried(&context.here().clone());
            }
            if flags.iter().any(|flag| flag == "--continue_on_error=true") {
                context.lapse("is allowed to fail by `continue_on_error`", &context.here().clone());
            }
            self.script(&command, Options::ERREXIT, &context);
        } else {
            self.remote(&[vec![name.to_owned()], flags, arguments].concat(), &context);
        }
    }

    fn checkout(&mut self, step: &Node, facts: &Facts<'_>, context: &Context) {
        let input = |key: &str| Some(facts.interpolate(step.at("with")?.text_at(key)?, context));
        let revision = input("ref").unwrap_or_default();
        let (revision, by) = match input("repository")
            .filter(|it| !it.contains("${") && !it.is_empty())
        {
            Some(other) => (other.clone(), format!("checkout of {other}")),
            // This event's own revision is the base.
            None if revision.is_empty() && facts.event == "pull_request_target" => {
                ("base".to_owned(), "checkout of the base".to_owned())
            }
            None if context.job.stage < Stage::PullRequest => return,
            None => {
                (revision, format!("checkout of {}", step.text_at("with/ref").unwrap_or_default()))
            }
        };
        self.check_out(&revision, &by, context);
        if let Some(kept) = input("sparse-checkout") {
            self.check_out_only(
                &kept.split_whitespace().collect::<Vec<_>>(),
                "sparse-checkout",
                context,
            );
        }
    }
}
