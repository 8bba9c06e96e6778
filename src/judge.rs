//! The pure pipeline from a snapshot and its other inputs to a report.

use anyhow::Result;
use jiff::civil::Date;

use crate::finding::Finding;
use crate::policy::{Approval, Grounds, Policy};
use crate::report::{Report, Revisions, TranscriptSummary};
use crate::rules::integrity;
use crate::snapshot::{Change, Snapshot};

/// Everything that a verdict depends on, besides the snapshot.
pub struct Inputs {
    pub policy: Policy,
    /// The paths in the repository of the policy and contract files in use.
    pub controls: Vec<String>,
    /// Findings that do not come from the files: those of transcripts and of a proof.
    pub observed: Vec<Finding>,
    pub transcripts: Vec<TranscriptSummary>,
    pub approvals: Vec<Approval>,
    pub today: Date,
}

impl Inputs {
    pub fn new(policy: Policy, today: Date) -> Self {
        Self {
            policy,
            controls: Vec::new(),
            observed: Vec::new(),
            transcripts: Vec::new(),
            approvals: Vec::new(),
            today,
        }
    }
}

/// Runs every family of rules that reads a change.
fn find(change: &Change, inputs: &Inputs) -> Result<Vec<Finding>> {
    let policy = &inputs.policy;
    let mut findings = Vec::new();
    // Integrity comes last, because it reports on what the other families could not read.
    findings.extend(integrity::find(change, policy, &inputs.controls));
    change.check_reads()?;
    Ok(findings)
}

pub fn judge(snapshot: &Snapshot, inputs: &Inputs) -> Result<Report> {
    let change = &snapshot.change;
    let mut findings = find(change, inputs)?;
    findings.extend(inputs.observed.iter().cloned());

    let policy_only = inputs.approvals.iter().any(|approval| approval.admin)
        && integrity::policy_tamper::is_policy_only(change, &findings);
    let grounds = Grounds { today: inputs.today, approvals: &inputs.approvals, policy_only };
    let mut report = Report::decide(findings, &inputs.policy, grounds);
    report.change = Some(Revisions::of(snapshot));
    report.transcripts = inputs.transcripts.clone();
    for (path, reason) in change.degraded() {
        report.degrade(&path, &reason);
    }
    Ok(report)
}
