//! Branches, loops and groups.

use super::Shell;
use crate::ci::check::{Context, Guard, Usage};
use crate::ci::repeats::expanded_in;
use crate::ci::status;
use crate::ci::status::{has, is_failure, records};
use crate::ci::words;
use crate::config::text::{fits, is_among, join};
use unweaken_shell::tree::{Command, Kind, RedirectKind, Script, Statement, Word};

const MAX_LOOP_VALUES: usize = 16;

impl Shell<'_, '_> {
    pub(super) fn command(&mut self, command: &Command, is_tail: bool, context: &mut Context) {
        self.follow(command, is_tail, context);
        for redirect in &command.redirects {
            let path = words::value(&redirect.target, &context.variables);
            let by = self.text.quote(&command.span).lines().next().unwrap_or_default().to_owned();
            let here = || context.through(self.text.locate(&command.span));
            match redirect.kind {
                RedirectKind::Write | RedirectKind::Append
                    if !is_among(&path, "/dev/* ${GITHUB_*") =>
                {
                    let path = path.replace("${GITHUB_WORKSPACE}", ".");
                    let path =
                        if path.starts_with('/') { path } else { join(&context.folder, &path) };
                    self.walker.alter_file(&path, &by, &here());
                }
                RedirectKind::Read if by.starts_with("patch") => {
                    self.walker.apply_patch(&path, &by, &here())
                }
                _ => {}
            }
        }
    }

    fn follow(&mut self, command: &Command, is_tail: bool, context: &mut Context) {
        match &command.kind {
            Kind::Simple(simple) => self.simple(simple, command, context),
            Kind::Group(body) => self.list(body, is_tail, context),
            Kind::Subshell(body) => {
                let outer = (self.options, self.trap.clone());
                self.list(body, is_tail, &mut context.clone());
                (self.options, self.trap) = outer;
            }
            Kind::If { branches, otherwise } => {
                self.branches(command, branches, otherwise.as_ref(), is_tail, context)
            }
            Kind::Case { subject, arms } => {
                let subject = words::value(subject, &context.variables);
                let is_taken = |arm: &&(Vec<_>, Script)| {
                    arm.0.iter().any(|pattern: &Word| fits(&pattern.text, &subject))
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
                let mut repeated = Context { usage: Usage::Condition, ..context.clone() };
                repeated.retried(&at);
                self.list(condition, true, &mut repeated);
                self.perhaps(body, Vec::new(), is_tail, context);
            }
            Kind::Function { name, body } => {
                let expanded = expanded_in(self.text.quote(&body.span));
                self.expanded_by_functions.extend(expanded.map(str::to_owned));
                self.functions.insert(name.clone(), (body.clone(), self.text.clone()));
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
            let mut tested = Context { usage: Usage::Condition, ..context.clone() };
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
    fn perhaps(&mut self, body: &Script, guards: Vec<Guard>, is_tail: bool, context: &mut Context) {
        let mut inner = context.clone();
        if !guards.is_empty() {
            inner.guards.extend(guards);
        }
        self.uncertainty += 1;
        self.list(body, is_tail, &mut inner);
        self.uncertainty -= 1;
        context.variables = inner.variables;
    }
}
