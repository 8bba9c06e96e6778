//! Follows a shell script, and works out for each command whether its failure counts.

use std::collections::HashMap;
use std::rc::Rc;

use super::check::{Cause, Context};
use super::status::{self, has, is_failure, pipeline_has, records};
use super::vocabulary::WORDS;
use super::walker::Walker;
use super::words::{self, WORD_BREAK};
use crate::config::document::Location;
use crate::config::text::{fits, is_among, join};
use crate::shell::tree::{Command, Connector, Kind, Pipeline, Script, Simple, Span, Statement};
use crate::shell::{self, wrapper};

const MAX_LOOP_VALUES: usize = 16;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// `set -e`
    pub errexit: bool,
    pub pipefail: bool,
    /// A later step of the job fails on what this one records.
    pub is_reviewed_later: bool,
}

impl Options {
    pub const ERREXIT: Self = Self { errexit: true, pipefail: false, is_reviewed_later: false };

    /// Applies the arguments of `set`, or of the shell itself.
    pub fn apply(&mut self, arguments: &[impl AsRef<str>]) {
        let mut is_on = true;
        for argument in arguments.iter().map(AsRef::as_ref) {
            match argument {
                "pipefail" => self.pipefail = is_on,
                "errexit" => self.errexit = is_on,
                flags if flags.starts_with(['-', '+']) && !flags.starts_with("--") => {
                    is_on = flags.starts_with('-');
                    if flags.contains('e') {
                        self.errexit = is_on;
                    }
                }
                _ => {}
            }
        }
    }
}

/// The text that is being followed.
#[derive(Clone)]
struct Text {
    source: Rc<str>,
    at: Location,
    last_failure: Option<usize>,
}

impl Text {
    fn quote(&self, span: &Span) -> &str {
        self.source.get(span.clone()).unwrap_or_default()
    }

    fn locate(&self, span: &Span) -> Location {
        if self.at.span.len() == self.source.len() && self.at.span.start == 0 {
            return Location { span: span.clone(), ..self.at.clone() };
        }
        self.at.narrowed_to(self.quote(span))
    }
}

/// One shell process.
struct Shell<'w, 'a> {
    walker: &'w mut Walker<'a>,
    text: Text,
    options: Options,
    functions: HashMap<String, (Rc<Command>, Text)>,
    /// Inside a branch that may not be taken, so that what is assigned there is not known after.
    uncertainty: usize,
}

impl Walker<'_> {
    /// `context.here()` is where the text is written.
    pub fn script(&mut self, source: &str, options: Options, context: &Context) {
        let text = Text { source: source.into(), at: context.here().clone(), last_failure: None };
        let mut shell =
            Shell { walker: self, text, options, functions: HashMap::new(), uncertainty: 0 };
        shell.run(source, &mut context.clone());
    }

    /// For PowerShell and the like: each line that reads as a plain command is one.
    pub fn lines(&mut self, source: &str, context: &Context) {
        for line in source.replace("`\n", " ").lines() {
            if self.parse(line).is_ok() {
                self.script(line, Options { pipefail: true, ..Options::ERREXIT }, context);
            }
        }
    }

    pub fn script_file(
        &mut self,
        at: Location,
        mut options: Options,
        arguments: &[String],
        context: &Context,
    ) {
        let source = at.source.text.clone();
        if let Some(shebang) = source.lines().next().filter(|line| line.starts_with("#!")) {
            options.apply(&shebang.split(' ').collect::<Vec<_>>());
        }
        let mut context = context.through(at);
        set_arguments(&mut context, arguments);
        self.script(&source, options, &context);
    }

    fn parse(&mut self, source: &str) -> Result<Rc<Script>, String> {
        let parsed = self.scripts.entry(source.to_owned());
        parsed.or_insert_with(|| shell::parse(source).map(Rc::new).map_err(|error| error.0)).clone()
    }
}

fn set_arguments(context: &mut Context, arguments: &[String]) {
    let all = arguments.join(&WORD_BREAK.to_string());
    context.set("@", &all);
    context.set("*", all);
    for position in 1..=4 {
        context
            .set(&position.to_string(), arguments.get(position - 1).cloned().unwrap_or_default());
    }
}

impl Shell<'_, '_> {
    fn run(&mut self, source: &str, context: &mut Context) {
        match self.walker.parse(source) {
            Ok(script) => {
                let last_failure = status::last_failure(&script);
                let text = Text { source: source.into(), at: context.here().clone(), last_failure };
                let outer = std::mem::replace(&mut self.text, text);
                self.list(&script, true, context);
                self.text = outer;
            }
            Err(reason) => {
                let checks = self.walker.pipeline.checks.len();
                self.walker.lines(source, context);
                if self.walker.pipeline.checks.len() > checks {
                    self.walker.tree.record_unparsed(context.here().clone(), reason);
                }
            }
        }
    }

    /// Whether a failure that is only recorded at `offset` can still fail the job.
    fn can_fail_after(&self, offset: usize) -> bool {
        self.text.last_failure.is_some_and(|last| last > offset) || self.options.is_reviewed_later
    }

    /// `is_tail` says that the status of the list's last command is that of the whole script.
    fn list(&mut self, script: &Script, is_tail: bool, context: &mut Context) {
        for (index, statement) in script.statements.iter().enumerate() {
            if !self.walker.may_go_on(context) {
                return;
            }
            let next = script.statements.get(index + 1);
            let is_read = next.is_some_and(status::reads_status)
                && self.can_fail_after(statement.span().start);
            self.statement(statement, is_tail && next.is_none() || is_read, context);
            let leaves =
                statement.first.commands.first().filter(|first| status::is_successful_exit(first));
            if let Some(exit) = leaves {
                context.lapse(
                    "is never reached, because the script exits first",
                    &self.text.locate(&exit.span),
                );
            }
        }
    }

    fn statement(&mut self, statement: &Statement, is_tail: bool, context: &mut Context) {
        let at = self.text.locate(&statement.span());
        let mut truth = Some(true);
        let mut previous: Option<&Pipeline> = None;
        let connectors = [Connector::And]
            .into_iter()
            .chain(statement.rest.iter().map(|(connector, _)| *connector));
        for (index, (connector, pipeline)) in connectors.zip(statement.pipelines()).enumerate() {
            let is_alternative = connector == Connector::Or;
            let mut inner = context.clone();
            match previous {
                _ if truth == Some(is_alternative) => inner.lapse("is never reached", &at),
                Some(test) if truth.is_none() && test.commands.iter().all(is_condition) => {
                    inner.guards.push(
                        self.guard(test.commands.first().map(|test| &test.span), is_alternative),
                    );
                }
                Some(_) if is_alternative => {
                    inner.retry = Some(Cause::new("runs again when it fails", &at))
                }
                _ => {}
            }
            let is_last = index == statement.rest.len();
            if let Some(why) = self.hidden_by(statement, index, is_tail) {
                inner.lapse(why, &at);
            }
            if statement.rest.get(index).is_some_and(|(connector, next)| {
                *connector == Connector::Or && tests_the_status(next)
            }) {
                inner.retry = Some(Cause::new("passes on an exit status other than 0", &at));
            }
            let is_skipped = truth == Some(is_alternative);
            let is_uncertain = inner.guards.len() > context.guards.len() || is_alternative;
            self.uncertainty += usize::from(is_uncertain);
            if pipeline.commands.iter().any(status::is_successful_exit)
                && truth == Some(!is_alternative)
            {
                context.lapse("is never reached, because the script exits first", &at);
            }
            self.pipeline(pipeline, is_tail || !is_last, &mut inner);
            self.uncertainty -= usize::from(is_uncertain);
            if !is_skipped {
                truth = words::combine(
                    truth,
                    is_alternative,
                    words::decide_pipeline(pipeline, &inner.variables),
                );
                (context.variables, context.folder) = (inner.variables, inner.folder);
            }
            if index == 0
                && is_last
                && inner.lapse.as_ref().is_some_and(|lapse| lapse.text.ends_with("exits first"))
            {
                context.lapse = inner.lapse;
            }
            previous = Some(pipeline);
        }
    }

    /// Why the failure of the statement's `index`th pipeline goes unnoticed, if it does.
    fn hidden_by(&self, statement: &Statement, index: usize, is_tail: bool) -> Option<String> {
        let later = statement.rest.get(index..).unwrap_or_default();
        let offset = statement.span().start;
        let alternatives: Vec<_> =
            later.iter().filter(|(connector, _)| *connector == Connector::Or).collect();
        if let Some((_, first)) = alternatives.first() {
            let passes_it_on =
                later.iter().any(|(_, pipeline)| {
                    pipeline_has(pipeline, is_failure)
                        || tests_the_status(pipeline)
                        || pipeline_has(pipeline, records) && self.can_fail_after(offset)
                }) || first.commands.iter().any(|command| self.text.quote(&command.span) == "exit");
            let handler =
                first.commands.first().map_or("", |command| self.text.quote(&command.span));
            let handler = handler.lines().next().unwrap_or_default();
            return (!passes_it_on).then(|| format!("has its failure discarded by `|| {handler}`"));
        }
        let is_compound = statement.commands().any(|command| status::simple(command).is_none());
        match () {
            () if statement.background && !self.can_fail_after(offset) => {
                Some("runs in the background")
            }
            () if is_tail || is_compound || statement.background => None,
            () if !self.options.errexit => {
                Some("runs without `set -e`, and a later command decides the status")
            }
            () if !later.is_empty() => Some("stands before `&&`, where `set -e` does not act"),
            () => None,
        }
        .map(str::to_owned)
    }

    fn guard(&self, span: Option<&Span>, is_negated: bool) -> Cause {
        let span = span.cloned().unwrap_or_default();
        let text = self.text.quote(&span).replace(['"', '\'', '{', '}'], "");
        let text = text.trim_matches(['[', ']', ' ']);
        Cause::new(
            format!("{}{text}", if is_negated { "! " } else { "" }),
            &self.text.locate(&span),
        )
    }

    fn pipeline(&mut self, pipeline: &Pipeline, is_tail: bool, context: &mut Context) {
        let Some((last, earlier)) = pipeline.commands.split_last() else { return };
        let filter = status::simple(last)
            .and_then(|last| last.words.get(wrapper::unwrap(&last.words).start));
        let filter = filter.map_or("", |word| wrapper::program_name(&word.text));
        let is_passed_on = self.options.pipefail
            || self.text.source.contains("PIPESTATUS")
            || is_among(filter, &WORDS.status_passing_filters);
        for command in earlier {
            let mut inner = context.clone();
            if !is_passed_on {
                let why =
                    format!("is piped into `{filter}` without `pipefail`, which hides its status");
                inner.lapse(why, &self.text.locate(&(command.span.start..last.span.end)));
            }
            self.command(command, true, &mut inner);
        }
        if pipeline.negated && !self.can_fail_after(last.span.start) {
            context.lapse("has its status negated", &self.text.locate(&last.span));
        }
        self.command(last, is_tail, context);
    }

    fn command(&mut self, command: &Command, is_tail: bool, context: &mut Context) {
        match &command.kind {
            Kind::Simple(simple) => self.simple(simple, command, context),
            Kind::Group(body) => self.list(body, is_tail, context),
            Kind::Subshell(body) => {
                let options = self.options;
                self.list(body, is_tail, &mut context.clone());
                self.options = options;
            }
            Kind::If { branches, otherwise } => {
                self.branches(command, branches, otherwise.as_ref(), is_tail, context)
            }
            Kind::Case { subject, arms } => {
                let subject = words::value(subject, &context.variables);
                let is_taken = |arm: &&(Vec<_>, Script)| {
                    arm.0.iter().any(|pattern: &shell::tree::Word| fits(&pattern.text, &subject))
                };
                match arms.iter().find(is_taken) {
                    _ if !words::is_known(&subject) => {
                        arms.iter()
                            .for_each(|(_, body)| self.perhaps(body, Vec::new(), is_tail, context));
                    }
                    Some((_, body)) => self.list(body, is_tail, context),
                    None => {}
                }
            }
            Kind::For { variable, values, body } => {
                let mut values = words::expand(values, &context.variables);
                if values.is_empty()
                    || values.len() > MAX_LOOP_VALUES
                    || values.iter().any(|value| value.contains('*'))
                {
                    values = vec![format!("${{{variable}}}")];
                }
                for value in values {
                    context.set(variable, value);
                    self.list(body, is_tail, context);
                }
            }
            Kind::While { condition, body, .. } => {
                let at = self.text.locate(&command.span);
                let mut repeated = Context {
                    retry: Some(Cause::new("runs again when it fails", &at)),
                    ..context.clone()
                };
                self.list(condition, true, &mut repeated);
                self.perhaps(body, Vec::new(), is_tail, context);
            }
            Kind::Function { name, body } => {
                self.functions.insert(name.clone(), (Rc::new((**body).clone()), self.text.clone()));
            }
        }
    }

    fn branches(
        &mut self,
        command: &Command,
        branches: &[(Script, Script)],
        otherwise: Option<&Script>,
        is_tail: bool,
        context: &mut Context,
    ) {
        let mut bodies = branches.iter().map(|(_, body)| body).chain(otherwise);
        let offset = command.span.start;
        let acts = bodies
            .any(|body| has(body, is_failure) || has(body, records) && self.can_fail_after(offset));
        let mut unmet = Vec::new();
        for (condition, body) in branches {
            let span = condition.statements.first().map(Statement::span);
            let mut tested = context.clone();
            if !acts && !self.can_fail_after(offset) {
                tested.lapse(
                    "is only the condition of an `if` that does not fail",
                    &self.text.locate(&command.span),
                );
            }
            let last_failure = self.text.last_failure.replace(usize::MAX);
            self.list(condition, true, &mut tested);
            self.text.last_failure = last_failure;
            match words::decide(condition, &context.variables) {
                Some(true) if unmet.is_empty() => return self.list(body, is_tail, context),
                Some(true) => return self.perhaps(body, unmet, is_tail, context),
                Some(false) => {}
                None => {
                    let guards = [unmet.clone(), vec![self.guard(span.as_ref(), false)]].concat();
                    self.perhaps(body, guards, is_tail, context);
                    unmet.push(self.guard(span.as_ref(), true));
                    if body
                        .statements
                        .iter()
                        .flat_map(Statement::commands)
                        .any(status::is_successful_exit)
                    {
                        context.guards.extend(unmet.last().cloned());
                    }
                }
            }
        }
        match otherwise {
            Some(body) if unmet.is_empty() => self.list(body, is_tail, context),
            Some(body) => self.perhaps(body, unmet, is_tail, context),
            None => {}
        }
    }

    /// Follows a body that may or may not run.
    fn perhaps(&mut self, body: &Script, guards: Vec<Cause>, is_tail: bool, context: &mut Context) {
        let mut inner = context.clone();
        inner.guards.extend(guards);
        self.uncertainty += 1;
        self.list(body, is_tail, &mut inner);
        self.uncertainty -= 1;
        context.variables = inner.variables;
    }

    fn assign(&self, name: &str, value: String, context: &mut Context) {
        let is_known = self.uncertainty == 0 || context.variables.get(name) == Some(&value);
        context.set(name, if is_known { value } else { format!("${{{name}}}") });
    }

    fn simple(&mut self, simple: &Simple, command: &Command, context: &mut Context) {
        let mut here = context.through(self.text.locate(&command.span));
        if !self.walker.may_go_on(&here) {
            return;
        }
        let values = simple.assignments.iter().flat_map(|assignment| &assignment.values);
        for script in values.chain(&simple.words).flat_map(|word| word.scripts()) {
            let mut inner = here.clone();
            if !simple.words.is_empty() && !status::is_test(command) {
                inner.lapse("runs inside `$(...)`, whose status is dropped", here.here());
            }
            self.list(script, true, &mut inner);
        }
        let arguments = words::expand(&simple.words, &context.variables);
        for assignment in &simple.assignments {
            let earlier =
                context.variables.get(&assignment.name).filter(|_| assignment.append).cloned();
            let values =
                assignment.values.iter().map(|word| words::value(word, &context.variables));
            let value =
                earlier.into_iter().chain(values).collect::<Vec<_>>().join(&WORD_BREAK.to_string());
            match arguments.is_empty() {
                true => self.assign(&assignment.name, value, context),
                false => here.set(&assignment.name, value),
            }
        }
        let Some((program, rest)) = arguments.split_first() else { return };
        match program.as_str() {
            "set" => self.options.apply(rest),
            "cd" | "pushd" => {
                context.folder =
                    self.walker.folder(&context.folder, rest.last().map_or("", |to| to))
            }
            "popd" => context.folder.clear(),
            "shift" => {
                let all = context.variables.get("@").cloned().unwrap_or_default();
                let count = rest.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                set_arguments(
                    context,
                    &all.split(WORD_BREAK).skip(count).map(str::to_owned).collect::<Vec<_>>(),
                );
            }
            "export" | "local" | "readonly" | "declare" => {
                for word in simple.words.iter().map(|word| words::value(word, &here.variables)) {
                    if let Some((name, value)) = wrapper::assignment(&word) {
                        self.assign(name, value.to_owned(), context);
                    }
                }
            }
            "source" | "." => {
                let Some(at) = rest.first().and_then(|path| self.walker.find_file(path, &here))
                else {
                    return;
                };
                let source = at.source.text.clone();
                let mut inner = here.through(at);
                self.run(&source, &mut inner);
                context.variables = inner.variables;
            }
            _ if let Some((body, text)) = self.functions.get(program).cloned() => {
                set_arguments(&mut here, rest);
                // A function may record a failure for a caller anywhere in the script.
                let last_failure = text.last_failure.or(self.text.last_failure).map(|_| usize::MAX);
                let outer = std::mem::replace(&mut self.text, Text { last_failure, ..text });
                let options = self.options;
                self.command(&body, true, &mut here);
                (self.text, self.options) = (outer, options);
            }
            _ if is_failure(command) => {
                // The conditions that lead to a failure are the check, not a limit on it.
                here.guards.retain(|guard| {
                    guard.at.source != self.text.at.source
                        || !self.text.at.span.contains(&guard.at.span.start)
                });
                here.retry = None;
                self.walker.note_work(&arguments, true, &here);
            }
            _ => self.walker.command(&arguments, &here),
        }
    }
}

/// `[ $? -eq 5 ]`
fn tests_the_status(pipeline: &Pipeline) -> bool {
    pipeline.commands.iter().all(status::is_test) && pipeline_has(pipeline, status::mentions_status)
}

/// A command that asks a question, where others do work.
fn is_condition(command: &Command) -> bool {
    let program = status::simple(command).and_then(|simple| simple.words.first());
    status::is_test(command)
        || program.is_some_and(|word| is_among(&word.text, "command which type hash"))
}

impl Walker<'_> {
    /// Where `cd` leads. A folder that cannot be worked out is most often the root.
    pub fn folder(&self, from: &str, to: &str) -> String {
        match to.rsplit_once('}') {
            Some((_, rest)) => {
                Some(join("", rest)).filter(|path| self.tree.side.exists(path)).unwrap_or_default()
            }
            None if to == "-" => String::new(),
            None => join(from, to),
        }
    }
}
