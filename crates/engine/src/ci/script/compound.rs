//! Branches, loops and groups.

use super::Shell;
use crate::ci::alterations::EACH_OF;
use crate::ci::check::{Context, Guard, Usage};
use crate::ci::repeats::expanded_in;
use crate::ci::sieves;
use crate::ci::status;
use crate::ci::status::{has, is_failure, records};
use crate::ci::words;
use crate::config::text::{fits, is_among, join};
use unweaken_shell::tree::{Command, Kind, RedirectKind, Script, Statement, Word};

const MAX_LOOP_VALUES: usize = 16;

impl Shell<'_, '_> {
    pub(super) fn command(&mut self, command: &Command, is_tail: bool, context: &mut Context) {
        self.follow(command, is_tail, context);
        self.hand_on(command, context);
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
                        self.arms(command, &subject, arms, is_tail, context)
                    }
                    Some((_, body)) => self.list(body, is_tail, context),
                    None => {}
                }
            }
            Kind::For { variable, values, body } => {
                self.each(command, variable, values, body, is_tail, context)
            }
            Kind::While { until, condition, .. }
                if words::decide(condition, &context.variables) == Some(*until)
                    && !self.text.quote(&command.span).contains('$') => {}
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

    fn each(
        &mut self,
        command: &Command,
        variable: &str,
        values: &[Word],
        body: &Script,
        is_tail: bool,
        context: &mut Context,
    ) {
        let at = self.text.locate(&command.span);
        let outer = (context.retry.clone(), context.sieves.clone());
        let listers = values.iter().flat_map(Word::scripts).flat_map(|it| &it.statements);
        let mut left_out: Vec<_> =
            listers.flat_map(Statement::commands).flat_map(sieves::left_out_by).collect();
        let lists = values.iter().flat_map(|word| expanded_in(&word.text));
        left_out.extend(lists.filter_map(|name| self.sifted.get(name)).flatten().cloned());
        context.sift(left_out, &at);
        let counts = values.iter().all(|it| is_among(&it.text, "1 2 3 4 5 {1..*} $(seq*"));
        let stops =
            |it: &Command| self.text.quote(&it.span) == "break" || status::is_successful_exit(it);
        if counts && has(body, stops) {
            context.retried(&at);
        }
        let mut values = words::expand(values, &context.variables);
        if let [pattern] = values.as_slice()
            && pattern.contains('*')
        {
            context.set(&format!("{EACH_OF}{variable}"), pattern);
        }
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
        (context.retry, context.sieves) = outer;
    }

    /// Each arm of a `case` whose subject is not known runs on a condition.
    fn arms(
        &mut self,
        command: &Command,
        subject: &str,
        arms: &[(Vec<Word>, Script)],
        is_tail: bool,
        context: &mut Context,
    ) {
        let at = self.text.locate(&command.span);
        let subject = subject.replace(['{', '}'], "");
        let guard = |text: String| Guard { is_in_shell: true, ..Guard::new(text, &at) };
        let mut earlier = Vec::new();
        for (patterns, body) in arms {
            let choices = patterns.iter().map(|it| format!("{subject} == '{}'", it.text));
            let text = match patterns.iter().any(|it| it.text == "*") {
                true if earlier.is_empty() => None,
                true => Some(format!("!({})", earlier.join(" || "))),
                false => Some(choices.clone().collect::<Vec<_>>().join(" || ")),
            };
            earlier.extend(choices);
            self.perhaps(body, text.map(guard).into_iter().collect(), is_tail, context);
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
                    // What a failure depends on is what it is given.
                    let outer = context.sieves.clone();
                    if has(body, is_failure) {
                        let asked = condition.statements.iter().flat_map(Statement::commands);
                        let at = self.text.locate(&span.clone().unwrap_or_default());
                        context.sift(asked.flat_map(|it| self.sieves_of(it)).collect(), &at);
                    }
                    self.perhaps(body, guards, is_tail, context);
                    context.sieves = outer;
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
