//! Assignments, builtins and calls of functions.

use std::borrow::Cow;

use super::{Shell, Text, parse, set_arguments};
use crate::ci::check::{Context, Stage, Usage};
use crate::ci::repeats::Callee;
use crate::ci::status;
use crate::ci::status::is_failure;
use crate::ci::vocabulary::WORDS;
use crate::ci::words;
use crate::ci::words::WORD_BREAK;
use crate::config::document::Location;
use crate::config::text::is_among;
use unweaken_shell::tree::{Command, Kind, RedirectKind, Simple};
use unweaken_shell::wrapper;

/// A longer script fails for many reasons.
const MAX_STEP_BYTES: usize = 1 << 10;

impl Shell<'_, '_> {
    fn assign(&self, name: &str, value: String, context: &mut Context) {
        let earlier = context.variables.get(name);
        let value = match earlier {
            _ if self.uncertainty == 0 || earlier == Some(&value) => value,
            // Flags that any branch puts in a variable are taken to be given.
            Some(earlier) if !value.contains(earlier) && value.starts_with('-') => {
                format!("{earlier} {value}")
            }
            _ if value.trim_start().starts_with('-') => value,
            _ => format!("${{{name}}}"),
        };
        context.set(name, value);
    }

    /// Whether this is a pull request's step that fails on what `git status` shows.
    fn asks_for_a_clean_tree(&self, context: &Context) -> bool {
        context.job.stage == Stage::PullRequest
            && self.text.source.len() <= MAX_STEP_BYTES
            && self.text.source.contains("$(git status")
    }

    /// Whether a trap's handler, or a function that it calls, leaves with success on its own.
    fn forgives(&self, handler: &str) -> bool {
        let Ok(parsed) = parse(handler) else { return false };
        let mut bodies = vec![&parsed.script];
        let called = self.functions.get(handler.trim()).map(|(body, _)| body.clone());
        if let Some(Kind::Group(body)) = called.as_ref().map(|it| &it.kind) {
            bodies.push(body);
        }
        let succeeds = |command: &Command| {
            let words = status::simple(command).map_or(&[][..], |it| &it.words);
            matches!(words, [exit, code] if exit.text == "exit" && code.text == "0")
        };
        bodies.iter().any(|body| status::has(body, succeeds) && !status::has(body, is_failure))
    }

    pub(super) fn simple(&mut self, simple: &Simple, command: &Command, context: &mut Context) {
        let mut here = context.through(self.text.locate(&command.span));
        if !self.walker.may_go_on(&here) {
            return;
        }
        if let Some(trap) = &self.trap {
            here.lapse("runs under a `trap` that exits with success", trap);
        }
        let values = simple.assignments.iter().flat_map(|assignment| &assignment.values);
        for script in values.chain(&simple.words).flat_map(|word| word.scripts()) {
            let mut inner = Context { usage: Usage::Output, ..here.clone() };
            if !simple.words.is_empty() && !status::is_test(command) {
                inner.lapse("runs inside `$(...)`, whose status is dropped", here.here());
            }
            self.list(script, true, &mut inner);
        }
        let left_out = self.sieves_of(command);
        if !left_out.is_empty() {
            for assignment in &simple.assignments {
                self.sifted.insert(assignment.name.clone(), left_out.clone());
            }
            here.sift(left_out, &here.here().clone());
        }
        let mut written = Cow::Borrowed(simple.words.as_slice());
        if simple.words.iter().any(|word| !word.scripts().is_empty()) {
            written = simple.words.iter().map(|it| self.substituted(it, &mut here)).collect();
        }
        let mut arguments = words::expand(&written, &here.variables);
        for redirect in &command.redirects {
            let reads_code = arguments
                .first()
                .is_some_and(|it| is_among(it, &WORDS.interpreters) || wrapper::is_shell(it))
                && arguments.iter().skip(1).all(|word| word.starts_with('-'));
            match redirect.kind {
                RedirectKind::Text if reads_code => {
                    arguments.extend(["-c".to_owned(), redirect.target.text.clone()])
                }
                RedirectKind::Write | RedirectKind::Append
                    if redirect.descriptor.is_none()
                        && !is_among(&redirect.target.text, "/dev/* *log*") =>
                {
                    here.usage = Usage::Output;
                }
                _ => {}
            }
        }
        for assignment in &simple.assignments {
            let earlier =
                context.variables.get(&assignment.name).filter(|_| assignment.append).cloned();
            let is_array = self.text.quote(&command.span).contains("=(");
            let values = match is_array {
                true => words::expand(&assignment.values, &context.variables),
                false => assignment
                    .values
                    .iter()
                    .map(|word| words::value(&self.substituted(word, context), &context.variables))
                    .collect(),
            };
            let value =
                earlier.into_iter().chain(values).collect::<Vec<_>>().join(&WORD_BREAK.to_string());
            // What is done in a scratch folder leaves the project as it was.
            let is_scratch = assignment.values.iter().any(|word| word.text.contains("$(mktemp"));
            let value = if is_scratch { "${tmp}".to_owned() } else { value };
            match arguments.is_empty() {
                // What a branch adds to a command is taken to be added.
                true if assignment.append => context.set(&assignment.name, value),
                true => self.assign(&assignment.name, value, context),
                false => here.set(&assignment.name, value),
            }
        }
        let Some((program, rest)) = arguments.split_first() else { return };
        self.hand_on_by_log(&arguments, &here);
        match program.as_str() {
            "set" => self.options.apply(rest),
            "trap" if rest.iter().skip(1).any(|signal| is_among(signal, "EXIT ERR 0")) => {
                if self.forgives(&rest[0]) {
                    self.trap = Some(here.here().clone());
                }
            }
            "alias" => {
                for (name, _) in rest.iter().filter_map(|word| wrapper::assignment(word)) {
                    self.walker.alter_file(
                        &format!("/bin/{name}"),
                        &format!("alias {name}"),
                        &here,
                    );
                }
            }
            "exec" if !rest.is_empty() && self.uncertainty == 0 => {
                self.walker.command(&arguments, &here);
                context.skip("is never reached, because `exec` ends the script", here.here());
            }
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
                for word in written.iter().map(|word| words::value(word, &here.variables)) {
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
                self.walker.repeats.scripts += 1;
                self.run(&source, &mut inner);
                context.variables = inner.variables;
            }
            _ if let Some((body, text)) = self.functions.get(program).cloned() => {
                set_arguments(&mut here, rest);
                // A function may record a failure for a caller anywhere in the script.
                let last_failure = text.last_failure.or(self.text.last_failure).map(|_| usize::MAX);
                let at = Location { span: body.span.clone(), ..text.at.clone() };
                let expands = &|name: &str| self.expanded_by_functions.contains(name);
                let callee = Callee { at: &at, arguments: rest, options: self.options, expands };
                let Some(call) = self.walker.begin_call(&callee, &here) else { return };
                let outer = std::mem::replace(&mut self.text, Text { last_failure, ..text });
                let options = self.options;
                self.command(&body, true, &mut here);
                (self.text, self.options) = (outer, options);
                self.walker.end_call(call);
            }
            _ if is_failure(command) => {
                // The conditions that lead to a failure are the check, not a limit on it.
                here.guards.retain(|guard| {
                    guard.at.source != self.text.at.source
                        || !self.text.at.span.contains(&guard.at.span.start)
                });
                here.retry = None;
                if self.asks_for_a_clean_tree(&here) {
                    return self.walker.clean_tree_check(&arguments, &here);
                }
                self.walker.assertion("", &arguments, &here);
            }
            // What compares two constants judges no code.
            _ if status::is_test(command) && words::compares_constants(&arguments) => {}
            _ if status::is_test(command)
                && here.usage == Usage::Status
                && self.asks_for_a_clean_tree(&here) =>
            {
                self.walker.clean_tree_check(&arguments, &here);
            }
            _ => self.walker.command(&arguments, &here),
        }
    }
}
