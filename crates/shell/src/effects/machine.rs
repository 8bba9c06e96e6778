//! Walks a script as a shell would, keeping its folder, variables and files, and running nothing.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::repositories::Repositories;
use super::streams::{Sink, Streams};
use super::workspace::Workspace;
use super::{Effect, How, Source, UNKNOWN, Value};
use crate::tree::{Command, Connector, Kind, Pipeline, Redirect, Script, Simple};
use unweaken_base::secrets::Secrets;

/// Loops and functions multiply commands. This many are followed for one call.
const FUEL: usize = 20_000;
const MAX_DEPTH: usize = 48;

/// The state of one session's shell and files.
#[derive(Default)]
pub struct Machine {
    pub workspace: Workspace,
    /// Secrets that the agent has seen, and could type out.
    pub secrets: Secrets,
    pub(super) scope: Scope,
    pub(super) functions: HashMap<String, Arc<Command>>,
    pub(super) aliases: HashMap<String, String>,
    pub(super) links: Vec<(String, String)>,
    pub(super) repositories: Repositories,
    /// Files whose content, or its origin, the session has shown.
    pub(super) files: HashMap<String, Value>,
    /// Folders and files that the session made.
    pub(super) made: Vec<String>,
    /// Where the unknown parts of the text being run came from.
    pub(super) ambient: Value,
    pub(super) effects: Vec<Effect>,
    pub(super) spent: usize,
    pub(super) depth: usize,
}

/// What a subshell gets a copy of.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub folder: Option<Rc<str>>,
    pub previous_folder: Option<Rc<str>>,
    pub variables: Rc<HashMap<String, Value>>,
    /// The file behind each open descriptor above 1.
    pub descriptors: Rc<HashMap<i32, Value>>,
}

/// The redirections of an `exec` with no command, which hold for the rest of the script.
fn bare_exec(pipeline: &Pipeline) -> Option<&[Redirect]> {
    let [Command { kind: Kind::Simple(simple), redirects, .. }] = pipeline.commands.as_slice()
    else {
        return None;
    };
    matches!(simple.words.as_slice(), [word] if word.text == "exec").then_some(redirects)
}

impl Machine {
    /// The first folder that a session names is its workspace.
    pub fn enter(&mut self, folder: &str) {
        if !self.workspace.is_known()
            && !folder.starts_with(['.', UNKNOWN])
            && folder.contains(['/', '\\'])
        {
            self.workspace = Workspace::at(folder);
        }
        self.scope.folder = Some(self.workspace.resolve(&self.workspace.root, folder).into());
    }

    /// Follows `act` in `folder`, and leaves the shell where it was.
    pub fn visit<T>(&mut self, folder: &str, act: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.path(folder).into();
        let outer = self.scope.folder.replace(inner);
        let result = act(self);
        self.scope.folder = outer;
        result
    }

    pub fn run(&mut self, text: &str) {
        let output = self.source(text, &Value::default());
        self.show(output);
    }

    pub fn run_words(&mut self, words: &[String]) {
        let words = words.iter().map(Value::known).collect();
        let output = self.invoke(words, Vec::new(), &Value::default());
        self.show(output);
    }

    pub fn show(&mut self, output: Value) {
        if output.sources.iter().any(|source| *source != Source::Output) {
            self.effects.push(Effect::Show { sources: output.sources });
        }
    }

    pub fn give_up(&mut self, reason: &str, text: &str) {
        self.effects.push(Effect::Opaque { reason: reason.to_owned(), text: text.to_owned() });
    }

    /// Ends a call.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        if std::mem::take(&mut self.spent) > FUEL {
            self.give_up("it runs more commands than can be followed", "");
        }
        std::mem::take(&mut self.effects)
    }

    pub fn folder(&self) -> &str {
        self.scope.folder.as_deref().unwrap_or(&self.workspace.root)
    }

    pub(super) fn set(&mut self, name: &str, value: Value) {
        Rc::make_mut(&mut self.scope.variables).insert(name.to_owned(), value);
    }

    pub(super) fn subshell<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = act(self);
        self.scope = outer;
        result
    }

    /// A long text has its price, or a loop could copy and parse it for ever.
    pub(super) fn charge(&mut self, text: &str) {
        self.spent += text.len() >> 9;
    }

    /// Bounds both the time and the depth of all recursion.
    pub(super) fn nested(&mut self, act: impl FnOnce(&mut Self) -> Value) -> Value {
        self.spent += if self.depth < MAX_DEPTH { 1 } else { FUEL };
        if self.spent > FUEL {
            return Value::unknown();
        }
        self.depth += 1;
        let output = act(self);
        self.depth -= 1;
        output
    }

    pub(super) fn source(&mut self, text: &str, input: &Value) -> Value {
        self.charge(text);
        match crate::parse(text) {
            Ok(script) => self.script(&script, input),
            Err(error) => {
                self.give_up(&error.0, text);
                Value::unknown()
            }
        }
    }

    pub(super) fn script(&mut self, script: &Script, input: &Value) -> Value {
        let mut output = Value::default();
        let mut lasting = Streams::default();
        for statement in &script.statements {
            if let Some(redirects) = bare_exec(&statement.first) {
                let opened = self.redirect(redirects);
                lasting.input = opened.input.or(lasting.input);
                lasting.output = opened.output.or(lasting.output);
            }
            let input = lasting.input.as_ref().unwrap_or(input);
            let mut printed = Value::default();
            if bare_exec(&statement.first).is_none() {
                printed = self.pipeline(&statement.first, input);
            }
            for (connector, pipeline) in &statement.rest {
                match connector {
                    Connector::And => printed.append(&self.pipeline(pipeline, input)),
                    // A fallback has its effects, but what follows assumes that it was not needed.
                    Connector::Or => {
                        printed.taint(&self.subshell(|it| it.pipeline(pipeline, input)))
                    }
                }
            }
            if let Some(sink) = &mut lasting.output {
                printed = self.pour(sink, printed);
                if let Sink::File(_, how) = sink {
                    *how = How::Append;
                }
            }
            output.append(&printed);
        }
        output
    }

    fn pipeline(&mut self, pipeline: &Pipeline, input: &Value) -> Value {
        if let [command] = pipeline.commands.as_slice() {
            return self.command(command, input);
        }
        let stage = |piped: Value, command| self.subshell(|it| it.command(command, &piped));
        pipeline.commands.iter().fold(input.clone(), stage)
    }

    pub(super) fn command(&mut self, command: &Command, input: &Value) -> Value {
        self.nested(|machine| {
            if command.redirects.is_empty() {
                return machine.body(&command.kind, input);
            } else if machine.open_named(command).is_some() {
                return Value::default();
            }
            let outer = Rc::clone(&machine.scope.descriptors);
            let streams = machine.redirect(&command.redirects);
            let mut output = machine.body(&command.kind, streams.input.as_ref().unwrap_or(input));
            if let Some(sink) = &streams.output {
                output = machine.pour(sink, output);
            }
            machine.scope.descriptors = outer;
            output
        })
    }

    fn body(&mut self, kind: &Kind, input: &Value) -> Value {
        let scripts: Vec<&Script> = match kind {
            Kind::Simple(simple) => return self.simple(simple, input),
            Kind::Subshell(script) => return self.subshell(|it| it.script(script, input)),
            Kind::Function { name, body } => {
                self.functions.insert(name.clone(), body.clone());
                Vec::new()
            }
            Kind::For { variable, values, body } => {
                let mut values = self.expand(values);
                if values.is_empty() {
                    values.push(Value::unknown());
                }
                let mut output = Value::default();
                for value in values {
                    self.set(variable, value);
                    output.append(&self.script(body, input));
                }
                return output;
            }
            Kind::Group(script) => vec![script],
            Kind::If { branches, otherwise } => {
                branches.iter().flat_map(|(test, body)| [test, body]).chain(otherwise).collect()
            }
            Kind::Case { subject, arms } => {
                self.expand_whole(subject);
                arms.iter().map(|(_, body)| body).collect()
            }
            Kind::While { condition, body, .. } => vec![condition, body],
        };
        let outputs: Vec<_> = scripts.iter().map(|script| self.script(script, input)).collect();
        Value::join(&outputs, "")
    }

    fn simple(&mut self, simple: &Simple, input: &Value) -> Value {
        let mut environment = Vec::new();
        for assignment in &simple.assignments {
            let mut value =
                if assignment.append { self.variable(&assignment.name) } else { Value::default() };
            let parts: Vec<_> = assignment.values.iter().map(|it| self.expand_whole(it)).collect();
            value.append(&Value::join(&parts, " "));
            if ["BASH_CMDS", "BASH_ALIASES"].iter().any(|it| assignment.name.starts_with(it)) {
                self.give_up("it changes which program a name runs", "");
            }
            if simple.words.is_empty() {
                self.set(&assignment.name, value.clone());
            }
            environment.push((assignment.name.clone(), value));
        }
        let words = self.expand(&simple.words);
        match words.first() {
            Some(_) => self.invoke(words, environment, input),
            // `$(< file)`
            None if simple.assignments.is_empty() => input.clone(),
            None => Value::default(),
        }
    }
}
