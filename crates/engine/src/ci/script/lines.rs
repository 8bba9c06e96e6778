//! PowerShell and the like, which are read line by line.

use super::{Options, parse};
use crate::ci::check::Context;
use crate::ci::command::identify;
use crate::ci::walker::Walker;
use crate::config::document::Location;
use crate::config::effective::split_arguments;
use crate::config::text::{is_among, regex};

const STRICT: Options = Options { pipefail: true, ..Options::ERREXIT };

/// Each line, with the later one that clears its status before anything fails on it.
fn with_pardons(source: &str) -> Vec<(&str, Option<&str>)> {
    let fails = regex!(r"(?i)exit +[1-9$]|throw|-Error|ExitWith|Assert");
    let clears =
        regex!(r"(?i)^exit 0\s*$|^\s*\$(global:)?LASTEXITCODE *= *0|LASTEXITCODE -ne 0.*exit 0");
    let may_pardon = source.contains("exit 0") || source.contains("LASTEXITCODE");
    let mut pardon = None;
    let lines = source.lines().rev().map(|line| {
        let own = pardon;
        if may_pardon && fails.is_match(line) {
            pardon = None;
            return (line, None);
        }
        if may_pardon && clears.is_match(line) {
            pardon = Some(line.trim());
        }
        (line, own)
    });
    let mut lines: Vec<_> = lines.collect();
    lines.reverse();
    lines
}

fn joined(source: &str) -> String {
    source.replace("`\r\n", " ").replace("`\n", " ")
}

impl Walker<'_> {
    /// Each line that reads as a plain command is one.
    pub fn lines(&mut self, source: &str, context: &Context) {
        let mut here = context.clone();
        for (line, pardon) in with_pardons(&joined(source)) {
            let line = line.trim_start().trim_start_matches("& ");
            if !self.changes_folder(line, &mut here, context) && !line.starts_with('$') {
                let is_local = line.starts_with(".\\");
                let line = if is_local { line.replace('\\', "/") } else { line.to_owned() };
                self.line(&line, pardon, &here);
            }
        }
    }

    fn changes_folder(&self, line: &str, here: &mut Context, start: &Context) -> bool {
        here.folder = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [verb, to] if is_among(&verb.to_lowercase(), "cd pushd set-location push-location") => {
                let to = to.trim_matches(['"', '\'']).replace('\\', "/");
                // A variable most often holds the script's own folder, or each project in turn.
                if to.starts_with('$') {
                    here.folder.clone()
                } else {
                    self.folder(&here.folder, &to)
                }
            }
            [verb] if is_among(&verb.to_lowercase(), "popd pop-location") => start.folder.clone(),
            _ => return false,
        };
        true
    }

    /// A whole program has too much syntax of its own, so only the known tools in it are followed.
    pub fn powershell_file(&mut self, file: Location, context: &Context) {
        let source = joined(file.text());
        let mut here = context.through(file);
        let call = regex!(r"^\s*(\$[A-Za-z0-9_]+\s*=\s*)?(&\s*)?");
        for (line, pardon) in with_pardons(&source) {
            let line = line.get(call.find(line).map_or(0, |it| it.end())..).unwrap_or_default();
            if !self.changes_folder(line, &mut here, context)
                && line.starts_with(char::is_lowercase)
                && identify(&split_arguments(line)).is_some()
            {
                self.line(&line.replace('\\', "/"), pardon, &here);
            }
        }
    }

    fn line(&mut self, line: &str, pardon: Option<&str>, context: &Context) {
        if parse(line).is_err() {
            self.work += 1;
            return;
        }
        let mut context = context.clone();
        if let Some(pardon) = pardon {
            let at = context.here().narrowed_to(pardon);
            context.lapse(format!("has its status cleared by `{pardon}`"), &at);
        }
        self.script(line, STRICT, &context);
    }
}
