//! `unweaken prove`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::output::{Output, complain, write_file};
use super::verify::{PolicyChoice, Target};
use super::{contract, guard};
use crate::contract::STANDING;
use crate::judge::judge;
use crate::proof::record::{Run, Stage};
use crate::proof::{Progress, Prover};
use crate::report::{Report, quote};

const JUDGING_LIMIT: Duration = Duration::from_secs(guard::DEFAULT_SECONDS);

#[derive(Debug, Clone, Default, clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub policy: PolicyChoice,
    #[command(flatten)]
    pub contract: contract::Choice,
    /// Write the result here, for `verify --proof`
    #[arg(long, value_name = "FILE")]
    pub result: Option<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    options.output.finish(options.prove())
}

impl Options {
    pub fn prove(&self) -> Result<Report> {
        let (repo, snapshot) = self.target.open()?;
        let mut inputs = self.policy.inputs(&repo, snapshot.base)?;
        self.contract.apply(&repo, &mut inputs)?;
        let contract = inputs.contract.as_ref().with_context(|| {
            format!(
                "there is no contract to prove: pass --contract FILE, or commit {STANDING} on the \
                 base; `unweaken contract new` drafts one"
            )
        })?;
        let private = [&self.contract.contract, &self.policy.policy, &self.result];
        let proof = Prover {
            repo: &repo,
            snapshot: &snapshot,
            inputs: &inputs,
            contract,
            private: private.into_iter().flatten().cloned().collect(),
            progress: &Spinner::default(),
        }
        .prove();
        if let Some(file) = &self.result {
            write_file(file, proof.to_json().as_bytes())?;
        }
        inputs.proof = Some(proof);
        guard::run(Some(JUDGING_LIMIT), move || judge(&snapshot, &inputs))
    }
}

/// One line on standard error for each run: live on a terminal, and in two parts in a log.
#[derive(Default)]
struct Spinner(std::cell::RefCell<Option<ProgressBar>>);

fn title(check: &str, stage: Stage) -> String {
    quote::line(&format!("[{}/4] {check}: {}", stage as u8 + 1, stage.describe()))
}

impl Progress for Spinner {
    fn start(&self, check: &str, stage: Stage) {
        if !std::io::stderr().is_terminal() {
            return complain(&title(check, stage));
        }
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}");
        let bar = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
        let bar = bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        bar.set_message(title(check, stage));
        bar.enable_steady_tick(Duration::from_millis(120));
        self.0.replace(Some(bar));
    }

    fn end(&self, run: &Run) {
        if let Some(bar) = self.0.take() {
            bar.finish_and_clear();
            complain(&title(&run.check, run.stage));
        }
        complain(&format!("      {} in {:.1} s", run.result, run.milliseconds as f64 / 1000.0));
    }
}
