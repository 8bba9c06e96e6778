//! `unweaken verify`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use gix::ObjectId;

use super::output::Output;
use super::signing::{self, Signing};
use super::{contract, guard};
use crate::approval::{Approvals, signers};
use crate::contract::Contract;
use crate::judge::{Inputs, judge};
use crate::policy::{self, Policy};
use crate::proof::{Demand, Proof};
use crate::report::Report;
use crate::snapshot::{Candidate, Repository, Snapshot};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub policy: PolicyChoice,
    #[command(flatten)]
    pub contract: contract::Choice,
    /// The result of the contract's checks, as `prove --result` writes it
    #[arg(long, value_name = "FILE")]
    pub proof: Option<PathBuf>,
    /// Judge only the part of the contract that needs no run
    #[arg(long = "static", conflicts_with_all = ["proof", "evidence"])]
    pub static_only: bool,
    #[command(flatten)]
    pub transcripts: super::replay::Choice,
    #[command(flatten)]
    pub output: Output,
    /// A signed approval, as `unweaken approve` prints it
    #[arg(long, value_name = "FILE")]
    pub approval: Vec<PathBuf>,
    #[command(flatten)]
    pub signing: Signing,
    /// Give up with an error after this long
    #[arg(long, value_name = "SECONDS", default_value_t = guard::DEFAULT_SECONDS)]
    pub timeout: u64,
}

/// Which change to judge.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Target {
    /// A folder in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// What the change is to be merged into [default: the remote's default branch, main or master]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The commit to judge [default: the work tree, untracked files included]
    #[arg(long, value_name = "REV")]
    pub head: Option<String>,
    /// Judge the index
    #[arg(long, conflicts_with = "head")]
    pub staged: bool,
}

impl Target {
    pub fn open(&self) -> Result<(Repository, Snapshot)> {
        let repo = Repository::discover(&self.repo)?;
        let candidate = match &self.head {
            Some(revision) => Candidate::Commit(revision.clone()),
            None if self.staged => Candidate::Index,
            None => Candidate::WorkTree,
        };
        let snapshot = Snapshot::take(&repo, repo.base(self.base.as_deref())?, candidate)?;
        Ok((repo, snapshot))
    }
}

/// Where the policy comes from.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct PolicyChoice {
    /// Read the policy from this file, not from the base
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Read the policy from this commit, not from the base
    #[arg(long, value_name = "REV", conflicts_with = "policy")]
    pub policy_ref: Option<String>,
}

impl PolicyChoice {
    fn trusted(&self, repo: &Repository, base: ObjectId) -> Result<ObjectId> {
        self.policy_ref.as_deref().map_or(Ok(base), |it| repo.base(Some(it)))
    }

    /// The policy, the standing contract and today's date, with nothing else yet.
    pub fn inputs(&self, repo: &Repository, base: ObjectId) -> Result<Inputs> {
        let trusted = self.trusted(repo, base)?;
        let policy = match &self.policy {
            Some(file) => Policy::from_file(file, Some(&repo.side(trusted)?))?,
            None => Policy::at_commit(repo, trusted)?,
        };
        let mut inputs = Inputs::new(policy, policy::today());
        inputs.bind(Contract::standing(&repo.side(trusted)?)?);
        if let Some(file) = &self.policy {
            inputs.controls.extend(control_paths(repo, file));
            inputs.controls.extend(control_paths(repo, &Policy::protected_paths_beside(file)));
        }
        Ok(inputs)
    }

    /// Who may sign approvals, from the commit that is trusted for policy.
    pub fn allowed_signers(&self, repo: &Repository, base: ObjectId) -> Result<String> {
        signers::committed(&repo.side(self.trusted(repo, base)?)?)
    }
}

/// The paths in the repository whose change would change what `file` holds: the file itself, and
/// any symlink on the way to it.
pub fn control_paths(repo: &Repository, file: &Path) -> Vec<String> {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let unfollowed =
        |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let steps = file.ancestors().filter_map(unfollowed).chain(file.canonicalize());
    let inside = |path: PathBuf| {
        Some(path.strip_prefix(repo.root()?).ok()?.to_string_lossy().replace('\\', "/"))
    };
    steps.filter_map(inside).collect()
}

/// A finished run, with what it was judged on.
pub struct Judged {
    pub repo: Repository,
    pub snapshot: Snapshot,
    pub inputs: Inputs,
    pub report: Report,
}

impl Options {
    pub fn judge(&self) -> Result<Judged> {
        self.judge_with(|_| ())
    }

    /// A standing contract does not ask for a proof of work that is still uncommitted.
    fn demand(&self) -> Demand {
        let is_submitted = self.contract.contract.is_some() || self.target.head.is_some();
        if self.proof.is_some() || self.signing.evidence.is_some() {
            Demand::Always
        } else if is_submitted && !self.static_only {
            Demand::ToPass
        } else {
            Demand::None
        }
    }

    /// `adjust` adds what the caller knows and no option expresses.
    pub fn judge_with(&self, adjust: impl FnOnce(&mut Inputs)) -> Result<Judged> {
        let (repo, snapshot) = self.target.open()?;
        let mut inputs = self.policy.inputs(&repo, snapshot.base)?;
        self.contract.apply(&repo, &mut inputs)?;
        inputs.proof = self.proof.as_deref().map(Proof::from_file).transpose()?.flatten();
        inputs.demand = self.demand();
        self.transcripts.apply(&repo, &snapshot, &mut inputs)?;
        let mut approvals = Approvals::default();
        for file in &self.approval {
            let allowed = self.policy.allowed_signers(&repo, snapshot.base)?;
            approvals.add_file(file, &allowed, inputs.today)?;
        }
        inputs.approvals = approvals.granted;
        adjust(&mut inputs);
        let mut report = judge(&snapshot, &inputs)?;
        report.notices.extend(approvals.refused);
        Ok(Judged { repo, snapshot, inputs, report })
    }
}

pub fn run(options: Options) -> Result<ExitCode> {
    options.output.clone().finish(report(options))
}

fn report(mut options: Options) -> Result<Report> {
    let limit = Some(Duration::from_secs(options.timeout));
    let Some(file) = options.signing.evidence.clone() else {
        return guard::run(limit, move || Ok(options.judge()?.report));
    };
    let signer = options.signing.signer()?;
    let pinned = signing::pin_to_commit(&mut options.target);
    let target = options.target.clone();
    let outcome = pinned.and_then(|()| guard::run(limit, move || options.judge()));
    signing::write(&file, &signer, signing::statement(&target, &outcome)?)?;
    Ok(outcome?.report)
}
