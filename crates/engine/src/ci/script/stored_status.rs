//! What becomes of a status that is kept for later: `pytest || code=$?`.

use super::{ACCEPTS, Shell};
use crate::ci::check::{Cause, Context};
use crate::ci::repeats::expanded_in;
use crate::ci::status;
use crate::config::document::Location;
use crate::config::text::regex;
use unweaken_shell::tree::{Pipeline, Statement};

/// Whether the line tells one failing status from the others.
fn picks_a_status(line: &str) -> bool {
    regex!(r#"(-(gt|eq|ne)|[=!]=) "?[1-9]|-ge "?[2-9]"#).is_match(line)
}

impl Shell<'_, '_> {
    /// Whether what reads the status of the statement before it, at once or through a variable,
    /// lets some failure pass.
    pub(super) fn accepts_a_failure(&self, reader: &Statement) -> bool {
        let span = reader.span();
        let first = self.text.quote(&span).lines().next().unwrap_or_default();
        let Some(name) = first.strip_suffix("=$?") else { return picks_a_status(first) };
        let later = self.text.source.get(span.end..).unwrap_or_default().lines();
        let mut uses = later.take_while(|line| !line.ends_with(first));
        uses.any(|line| expanded_in(line).any(|it| it == name) && picks_a_status(line))
    }

    /// `handler` runs when the command of `context` fails.
    pub(super) fn follow_stored_status(
        &self,
        handler: &Pipeline,
        at: &Location,
        context: &mut Context,
    ) {
        let [command] = handler.commands.as_slice() else { return };
        let stored = status::simple(command).filter(|it| it.words.is_empty());
        let Some([assignment]) = stored.map(|it| it.assignments.as_slice()) else { return };
        // A caller or a later step may read it.
        if self.options.is_reviewed_later || self.text.last_failure == Some(usize::MAX) {
            return;
        }
        let name = assignment.name.as_str();
        let reads = |line: &&str| {
            let only_says = line.starts_with("echo") && !line.contains(['>', ';', '&']);
            expanded_in(line).any(|it| it == name) && !only_says
                || line.contains("((") && line.contains(name)
        };
        let later = self.text.source.get(command.span.end..).unwrap_or_default();
        let before_use = later.lines().map(str::trim).take_while(|line| !reads(line));
        let is_reset = before_use.take(1 << 10).any(|line| line.strip_prefix(name) == Some("=0"));
        let mut uses = self.text.source.lines().map(str::trim).filter(reads).peekable();
        if uses.peek().is_none() || is_reset {
            context.lapse(format!("has its status kept in `{name}`, on which nothing fails"), at);
        } else if status::mentions_status(command) && uses.any(picks_a_status) {
            context.retry = Some(Cause::new(ACCEPTS, at));
        }
    }
}
