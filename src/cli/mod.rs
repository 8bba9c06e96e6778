//! The command line. Each subcommand has a file with its `Options` and a `run` function.

pub mod guard;
pub mod output;
pub mod verify;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{Parser, Subcommand};

use crate::report::{Format, Report, Verdict};

#[derive(Parser)]
#[command(version, about, after_help = "Exit status: 0 pass, 1 deny, 2 error, 3 review.")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge a change against its base
    Verify(Box<verify::Options>),
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Verify(options) => verify::run(*options),
        }
    }
}

pub fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(usage) => return refuse(&usage),
    };
    guard::start();
    guard::run(None, move || command.run()).unwrap_or_else(|error| {
        output::complain(&Report::error(&error).summary());
        Verdict::Error.into()
    })
}

/// Prints help or a usage error. A caller that asked for JSON still gets it.
fn refuse(usage: &clap::Error) -> ExitCode {
    let _ = usage.print();
    let words: Vec<_> = std::env::args_os().collect();
    let wants_json = words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair[0] == "--format" && pair[1] == "json");
    if usage.use_stderr() && wants_json {
        let text = usage.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let _ = output::print(&Report::error(&anyhow!("{cause}")).render(Format::Json));
    }
    if usage.use_stderr() { Verdict::Error.into() } else { ExitCode::SUCCESS }
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        verdict.exit_status().into()
    }
}
