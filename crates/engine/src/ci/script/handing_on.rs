//! The variables and outputs that a step leaves for those after it.

use super::Shell;
use crate::ci::check::Context;
use crate::ci::status;
use crate::ci::walker::HandedOn;
use crate::ci::words::{self, Variables};
use unweaken_shell::tree::{Command, Kind, RedirectKind, Statement};

/// The files through which GitHub Actions and CircleCI hand them on.
const FILES: [&str; 4] = ["GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "BASH_ENV"];

/// The lines that a command writes, as far as they are spelt out.
fn printed(command: &Command, variables: &Variables) -> Vec<String> {
    let words = match &command.kind {
        Kind::Simple(simple) => words::expand(&simple.words, variables),
        Kind::Group(body) | Kind::Subshell(body) => {
            let commands = body.statements.iter().flat_map(Statement::commands);
            return commands.flat_map(|it| printed(it, variables)).collect();
        }
        _ => return Vec::new(),
    };
    let text = match words.split_first().map(|(program, rest)| (program.as_str(), rest)) {
        Some(("echo", rest)) => rest.join(" ").trim_start_matches("-e ").to_owned(),
        Some(("printf", [format, values @ ..])) => {
            let format = format.replace("\\n", "\n");
            values.iter().fold(format, |text, value| text.replacen("%s", value, 1))
        }
        Some(("cat", [])) => {
            let fed = command.redirects.iter().filter(|to| to.kind == RedirectKind::Text);
            fed.map(|to| words::value(&to.target, variables)).collect()
        }
        _ => String::new(),
    };
    text.lines().map(|line| line.trim().to_owned()).collect()
}

impl Shell<'_, '_> {
    /// `echo NAME=value >> $GITHUB_ENV`
    pub(super) fn hand_on(&mut self, command: &Command, context: &Context) {
        for to in command.redirects.iter().filter(|to| to.kind != RedirectKind::Text) {
            self.write_to(&to.target.text, command, context);
        }
    }

    /// `echo NAME=value | tee -a $GITHUB_ENV`
    pub(super) fn hand_on_through(&mut self, first: &Command, last: &Command, context: &Context) {
        let words = status::simple(last).map_or(&[][..], |it| &it.words);
        if words.first().is_some_and(|program| program.text == "tee") {
            words.iter().for_each(|file| self.write_to(&file.text, first, context));
        }
    }

    /// Azure Pipelines reads `##vso[task.setvariable variable=NAME]value` from what is printed.
    pub(super) fn hand_on_by_log(&mut self, arguments: &[String], context: &Context) {
        let order =
            arguments.last().and_then(|it| it.strip_prefix("##vso[task.setvariable variable="));
        if let Some((properties, value)) = order.and_then(|it| it.split_once(']')) {
            self.leave(properties.split(';').next().unwrap_or_default(), value, false, context);
        }
    }

    fn write_to(&mut self, target: &str, command: &Command, context: &Context) {
        let Some(file) = FILES.into_iter().find(|file| target.contains(file)) else { return };
        for line in printed(command, &context.variables) {
            let assignment = line.trim_start_matches("export ").split_once('=');
            match (file, assignment) {
                ("GITHUB_PATH", _) => {
                    let path = context.variables.get("PATH").map_or("${PATH}", |it| it);
                    let (name, value) = ("PATH".to_owned(), format!("{line}:{path}"));
                    self.walker.handed_on.push(HandedOn { is_output: false, name, value });
                }
                // A shell reads this one, so its quotes go, and what it expands is not known.
                ("BASH_ENV", Some((name, value))) if !value.contains('$') => {
                    self.leave(name, value.trim_matches(['"', '\'']), false, context);
                }
                ("BASH_ENV", _) | (_, None) => {}
                (_, Some((name, value))) => {
                    self.leave(name, value, file == "GITHUB_OUTPUT", context)
                }
            }
        }
    }

    fn leave(&mut self, name: &str, value: &str, is_output: bool, context: &Context) {
        let is_sure = self.uncertainty == 0 && context.guards.is_empty();
        let value = if is_sure { value.to_owned() } else { format!("${{{name}}}") };
        self.walker.handed_on.push(HandedOn { is_output, name: name.to_owned(), value });
    }
}
