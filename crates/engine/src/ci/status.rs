//! Whether a shell script lets a command's failure through to its own exit status.

use unweaken_shell::tree::{Command, Kind, Pipeline, Script, Simple, Statement};

pub fn simple(command: &Command) -> Option<&Simple> {
    match &command.kind {
        Kind::Simple(simple) => Some(simple),
        _ => None,
    }
}

fn words(command: &Command) -> Vec<&str> {
    simple(command)
        .map_or(Vec::new(), |simple| simple.words.iter().map(|word| &*word.text).collect())
}

/// `exit 1`, `exit $status`, `false`, or a helper that is named for doing so.
pub fn is_failure(command: &Command) -> bool {
    match words(command).as_slice() {
        ["exit" | "return", status, ..] => *status != "0",
        ["false" | "die" | "fail" | "fatal" | "abort" | "error", ..] => true,
        _ => false,
    }
}

/// Whether it ends the shell, so that no later command decides the status.
pub fn exits(pipeline: &Pipeline) -> bool {
    matches!(pipeline.commands.as_slice(), [only] if words(only).first() == Some(&"exit"))
}

pub fn is_successful_exit(command: &Command) -> bool {
    matches!(words(command).as_slice(), ["exit" | "return", "0"] | ["exit"])
}

pub fn is_test(command: &Command) -> bool {
    matches!(words(command).first(), Some(&("[" | "[[" | "((" | "test")))
}

pub fn has(script: &Script, wanted: impl Fn(&Command) -> bool) -> bool {
    let mut found = false;
    script.walk(&mut |command| found |= wanted(command));
    found
}

pub fn pipeline_has(pipeline: &Pipeline, wanted: impl Fn(&Command) -> bool) -> bool {
    let mut found = false;
    pipeline
        .commands
        .iter()
        .for_each(|command| command.walk(&mut |command| found |= wanted(command)));
    found
}

/// Whether it sets a variable, or writes one for a later step, which may carry a failure onward.
pub fn records(command: &Command) -> bool {
    let assigns = simple(command).is_some_and(|simple| simple.words.is_empty())
        || matches!(words(command).first(), Some(&("((" | "local" | "export" | "let")));
    assigns || command.redirects.iter().any(|to| to.target.text.contains("GITHUB_"))
}

/// Whether it looks at the status of what ran just before.
pub fn reads_status(statement: &Statement) -> bool {
    statement.pipelines().any(|pipeline| pipeline_has(pipeline, mentions_status))
}

pub fn names_status(text: &str) -> bool {
    ["$?", "PIPESTATUS", "$!", "LASTEXITCODE"].iter().any(|name| text.contains(name))
}

pub fn mentions_status(command: &Command) -> bool {
    simple(command).is_some_and(|simple| {
        let values = simple.assignments.iter().flat_map(|assignment| &assignment.values);
        values.chain(&simple.words).any(|word| names_status(&word.text))
    })
}

/// Where the last thing that can fail the script on purpose stands.
pub fn last_failure(script: &Script) -> Option<usize> {
    let mut last = None;
    script.walk(&mut |command| {
        if is_failure(command) || matches!(words(command).as_slice(), ["wait", _, ..]) {
            last = last.max(Some(command.span.start));
        }
    });
    let closing_test = script
        .statements
        .last()
        .and_then(|last| last.commands().last())
        .filter(|last| is_test(last));
    last.max(closing_test.map(|test| test.span.start))
}
