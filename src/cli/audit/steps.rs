//! Judges the commits of one repository, in parallel.

use std::time::Duration;

use anyhow::Result;
use gix::ObjectId;
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::controls::PolicyChoice;
use crate::cli::{guard, memory};
use unweaken_snapshot::{Repository, Snapshot};
use unweaken_verdict::judge::judge;
use unweaken_verdict::policy::Mode;
use unweaken_verdict::report::Report;

/// One report for each (parent, commit). A step that fails or passes `limit` has an error for one.
pub fn judge_all(
    repo: &Repository,
    steps: &[(ObjectId, ObjectId)],
    policy: &PolicyChoice,
    limit: Duration,
) -> Result<Vec<Report>> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} commits, {eta} left")?;
    let progress = ProgressBar::new(steps.len() as u64).with_style(style);
    let reports = guard::map(steps, |&(parent, commit)| {
        let (policy, repo) = (policy.clone(), repo.clone());
        let work = move || {
            let mut inputs = policy.inputs(&repo, parent)?;
            inputs.policy.mode = Mode::Enforce;
            judge(&Snapshot::step(&repo, parent, commit)?, &inputs)
        };
        // Work that is past a limit cannot be stopped. It is left to run, and while it keeps the
        // process past its cap on memory, no more is started.
        let report = memory::check().and_then(|()| guard::apart(limit, work));
        progress.inc(1);
        report.unwrap_or_else(|error| Report::error(&error))
    });
    progress.finish_and_clear();
    reports
}
