//! Follows a shell script, and works out for each command whether its failure counts.

mod compound;
mod handing_on;
mod lines;
mod options;
mod simple;
mod stored_status;
mod substitutions;

pub use substitutions::ROOT;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

pub use options::Options;

use super::check::{Cause, Context, Guard, Usage};
use super::repeats::expanded_in;
use super::sieves::{self, Sieve};
use super::status::{self, is_failure, pipeline_has, records};
use super::vocabulary::WORDS;
use super::walker::Walker;
use super::words::{self, WORD_BREAK};
use crate::config::document::Location;
use crate::config::text::{is_among, join, parent, speaks_of};
use unweaken_base::finding::Standing;
use unweaken_base::recent::Recent;
use unweaken_shell as shell;
use unweaken_shell::tree::{Command, Connector, Pipeline, Script, Span, Statement};
use unweaken_shell::wrapper;

// These follow the name of a check.
pub const WITHOUT_ERREXIT: &str = "runs without `set -e`, and a later command decides the status";
const ACCEPTS: &str = "passes on an exit status other than 0";
/// In bytes of text.
const KEPT_SCRIPTS: usize = 4 << 20;

struct Parsed {
    source: Arc<str>,
    script: Script,
    last_failure: Option<usize>,
}

fn parse(source: &str) -> Result<Arc<Parsed>, String> {
    type Scripts = Recent<Arc<str>, Result<Arc<Parsed>, String>>;
    static SCRIPTS: LazyLock<Scripts> = LazyLock::new(|| Recent::new(KEPT_SCRIPTS));
    SCRIPTS.get(source).unwrap_or_else(|| {
        let text: Arc<str> = source.into();
        let parsed = shell::parse(source).map_err(|error| error.0).map(|script| {
            let last_failure = status::last_failure(&script);
            Arc::new(Parsed { source: text.clone(), script, last_failure })
        });
        SCRIPTS.keep(text, parsed, source.len())
    })
}

/// The text that is being followed.
#[derive(Clone)]
struct Text {
    source: Arc<str>,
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
    functions: HashMap<String, (Arc<Command>, Text)>,
    expanded_by_functions: foldhash::HashSet<String>,
    /// Inside a branch that may not be taken, so that what is assigned there is not known after.
    uncertainty: usize,
    /// A trap that ends the shell with success, whatever failed.
    trap: Option<Location>,
    /// For each variable that holds a filtered list, what was left out of it.
    sifted: HashMap<String, Vec<Sieve>>,
}

impl Walker<'_> {
    /// `context.here()` is where the text is written.
    pub fn script(&mut self, source: &str, options: Options, context: &Context) {
        let text = Text { source: Arc::default(), at: context.here().clone(), last_failure: None };
        let mut shell = Shell {
            walker: self,
            text,
            options,
            functions: HashMap::new(),
            expanded_by_functions: foldhash::HashSet::default(),
            uncertainty: 0,
            trap: None,
            sifted: HashMap::new(),
        };
        shell.run(source, &mut context.clone());
    }

    /// Runs text with the shell that a pipeline or a task runner is told to use, written at `at`.
    pub fn in_shell(
        &mut self,
        shell: &str,
        at: &Location,
        source: &str,
        mut options: Options,
        context: &Context,
    ) {
        let words: Vec<_> = shell.split([' ', '"', '\'']).collect();
        let is = |is_it: &dyn Fn(&str) -> bool| {
            words.iter().any(|word| is_it(wrapper::program_name(word)))
        };
        let mut context = context.clone();
        if is(&|name| is_among(name, &WORDS.other_shells)) {
            return match words
                .first()
                .filter(|name| is_among(name, &WORDS.interpreters) && **name != "pwsh")
            {
                Some(name) => {
                    self.opaque_command(&[name, "-c", source].map(str::to_owned), &context)
                }
                None => self.lines(source, &context),
            };
        }
        if !is(&wrapper::is_shell) && !shell.contains("${") {
            context.skip(format!("is handed to `{shell}`, which is no shell"), at);
        } else if words.iter().any(|word| is_among(word, "-n -en -nc -ne noexec true exit ||* *;"))
        {
            context.lapse(format!("is run by `{shell}`, which hides its status"), at);
        }
        options.apply(&words);
        self.script(source, options, &context);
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
        match parse(source) {
            Ok(parsed) => {
                let (source, last_failure) = (parsed.source.clone(), parsed.last_failure);
                let text = Text { source, at: context.here().clone(), last_failure };
                let outer = std::mem::replace(&mut self.text, text);
                self.list(&parsed.script, true, context);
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
            let is_read = self.can_fail_after(statement.span().start)
                && next.is_some_and(|next| {
                    status::names_status(self.text.quote(&next.span()))
                        && status::reads_status(next)
                });
            let retry = context.retry.clone();
            if let Some(next) = next.filter(|next| is_read && self.accepts_a_failure(next)) {
                context.retry = Some(Cause::new(ACCEPTS, &self.text.locate(&next.span())));
            }
            self.statement(statement, is_tail && next.is_none() || is_read, context);
            context.retry = retry;
            let leaves =
                statement.first.commands.first().filter(|first| status::is_successful_exit(first));
            if let Some(exit) = leaves {
                context.skip(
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
                _ if truth == Some(is_alternative) => inner.skip("is never reached", &at),
                Some(test) if truth.is_none() && test.commands.iter().all(is_condition) => {
                    inner.guards.push(
                        self.guard(test.commands.first().map(|test| &test.span), is_alternative),
                    );
                }
                Some(_) if is_alternative => inner.retried(&at),
                _ => {}
            }
            let is_last = index == statement.rest.len();
            if !is_last && inner.usage == Usage::Status {
                inner.usage = Usage::Condition;
            }
            if let Some(why) = self.hidden_by(statement, index, is_tail) {
                inner.lapse(why, &at);
            }
            if statement.rest.get(index).is_some_and(|(connector, next)| {
                *connector == Connector::Or && tests_the_status(next)
            }) {
                inner.retry = Some(Cause::new(ACCEPTS, &at));
            }
            if let Some((Connector::Or, next)) = statement.rest.get(index) {
                self.follow_stored_status(next, &at, &mut inner);
            }
            let is_skipped = truth == Some(is_alternative);
            let is_uncertain = inner.guards.len() > context.guards.len() || is_alternative;
            self.uncertainty += usize::from(is_uncertain);
            if pipeline.commands.iter().any(status::is_successful_exit)
                && truth == Some(!is_alternative)
            {
                context.skip("is never reached, because the script exits first", &at);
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
            if index == 0 && is_last && inner.is_skipped {
                (context.lapse, context.is_skipped) = (inner.lapse, true);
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
            // In `a || false || true` the last one decides.
            let is_overruled = |pipeline: &Pipeline| {
                pipeline.commands.iter().all(|it| self.text.quote(&it.span) == "false")
                    && alternatives.last().is_some_and(|(_, last)| last != pipeline)
            };
            let passes_it_on =
                later.iter().any(|(_, pipeline)| {
                    pipeline_has(pipeline, is_failure) && !is_overruled(pipeline)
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
            () if statement.pipelines().nth(index).is_some_and(status::exits) => None,
            () if !self.options.errexit => Some(WITHOUT_ERREXIT),
            () if !later.is_empty() => Some("stands before `&&`, where `set -e` does not act"),
            () => None,
        }
        .map(str::to_owned)
    }

    fn guard(&self, span: Option<&Span>, is_negated: bool) -> Guard {
        let span = span.cloned().unwrap_or_default();
        let text = self.text.quote(&span).replace(['"', '\'', '{', '}'], "");
        let text = text.trim_matches(['[', ']', ' ']);
        let text = format!("{}{text}", if is_negated { "! " } else { "" });
        Guard { text, at: self.text.locate(&span), is_in_shell: true }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, is_tail: bool, context: &mut Context) {
        let Some((last, earlier)) = pipeline.commands.split_last() else { return };
        let filter = status::simple(last)
            .and_then(|last| last.words.get(wrapper::unwrap(&last.words).start));
        let filter = filter.map_or("", |word| wrapper::program_name(&word.text));
        let is_passed_on = earlier.is_empty()
            || self.options.pipefail
            || self.text.source.contains("PIPESTATUS")
            || is_among(filter, &WORDS.status_passing_filters)
            || self
                .text
                .quote(&last.span)
                .split(' ')
                .any(|word| is_among(word, &WORDS.status_passing_flags));
        for command in earlier {
            let mut inner = context.clone();
            inner.usage = Usage::Condition;
            if !is_passed_on {
                let why =
                    format!("is piped into `{filter}` without `pipefail`, which hides its status");
                inner.lapse(why, &self.text.locate(&(command.span.start..last.span.end)));
            }
            self.command(command, true, &mut inner);
        }
        if pipeline.negated && !self.can_fail_after(last.span.start) {
            let (text, at) = ("has its status negated", self.text.locate(&last.span));
            // `! grep` asks that something be absent, and `set -e` does not act on it.
            match is_tail && is_among(filter, &WORDS.assertions) {
                true => context.intrude("!", Cause::new(text, &at), Standing::Established),
                false => context.lapse(text, &at),
            }
        }
        let Some(first) = earlier.first() else { return self.command(last, is_tail, context) };
        self.hand_on_through(first, last, context);
        let outer = context.sieves.clone();
        let at = self.text.locate(&(first.span.start..last.span.end));
        context.sift(earlier.iter().flat_map(|it| self.sieves_of(it)).collect(), &at);
        if self.text.quote(&last.span).starts_with("xargs") {
            self.note_batch(first, last, context);
        }
        self.command(last, is_tail, context);
        context.sieves = outer;
    }

    /// What a command filters out, itself or through the variables that it expands.
    fn sieves_of(&self, command: &Command) -> Vec<Sieve> {
        let mut patterns = sieves::left_out_by(command);
        if !self.sifted.is_empty() {
            let names = expanded_in(self.text.quote(&command.span));
            patterns.extend(names.filter_map(|name| self.sifted.get(name)).flatten().cloned());
            patterns.sort();
            patterns.dedup();
        }
        patterns
    }

    /// `ls tests/*.py | xargs rm` does to the listed paths what `rm` would.
    fn note_batch(&mut self, lister: &Command, xargs: &Command, context: &Context) {
        let [lister, xargs] = [lister, xargs].map(|command| {
            words::expand(status::simple(command).map_or(&[], |it| &it.words), &context.variables)
        });
        let is_listed = |word: &&String| {
            let folder = word.split('*').next().unwrap_or_default();
            let folder = if word.contains('*') { parent(folder) } else { folder };
            let path = join(&context.folder, folder);
            path != context.folder && self.walker.tree.side.exists(&path)
        };
        let inner = xargs.iter().skip(1).skip_while(|word| word.starts_with('-'));
        let words: Vec<_> = inner.chain(lister.iter().skip(1).filter(is_listed)).cloned().collect();
        // A search by name may find only caches among the tests.
        if !lister.iter().any(|word| is_among(word, "-name -iname -path")) {
            self.walker.note_effects(&words, None, context);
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
            Some((start, _)) if speaks_of(start, "tmp* temp*") => to.to_owned(),
            Some((_, rest)) => {
                Some(join("", rest)).filter(|path| self.tree.side.exists(path)).unwrap_or_default()
            }
            None if to == "-" => String::new(),
            None => join(from, to),
        }
    }
}
