//! Makes the check run again when an approval comes or goes. Only a re-run of the trusted job can
//! change its result on the head commit; the job that a comment starts belongs to no pull request.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use http::Method;
use serde::Deserialize;

use super::api::{Api, escape};
use super::event::{PullRequest, Run, variable};

/// With the pauses below, about twenty minutes.
const MOST_POLLS: u32 = 45;

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    event: String,
    head_sha: String,
    status: String,
}

pub fn pull(api: &Api, run: &Run, number: u64) -> Result<String> {
    let pull: PullRequest = api.get(&run.path(&format!("/pulls/{number}")))?;
    if pull.state != "open" {
        return Ok(format!("Pull request {number} is closed."));
    }
    commit(api, run, &pull.head.sha)
}

pub fn commit(api: &Api, run: &Run, head: &str) -> Result<String> {
    // owner/name/.github/workflows/FILE@refs/heads/BRANCH
    let workflow = variable("GITHUB_WORKFLOW_REF")?;
    let file = workflow.split("@refs/").next().and_then(|path| path.rsplit('/').next());
    let file = escape(file.unwrap_or_default());
    let path = run.path(&format!("/actions/workflows/{file}/runs?head_sha={}", escape(head)));
    let latest = || {
        let runs: Vec<WorkflowRun> = api.list(&path, Some("workflow_runs"))?;
        let checks = runs.into_iter().filter(|it| {
            it.head_sha == head && matches!(&*it.event, "pull_request_target" | "pull_request")
        });
        checks.max_by_key(|it| it.id).context(
            "the check has never run on this commit; edit the pull request's title to start it",
        )
    };
    for poll in 0..MOST_POLLS {
        let WorkflowRun { id, status, .. } = latest()?;
        if status != "completed" {
            // It may have read the comments already, and a live run cannot be restarted.
            std::thread::sleep(Duration::from_secs((1 << poll.min(5)).min(30)));
            continue;
        }
        let restarted =
            api.write(Method::POST, &run.path(&format!("/actions/runs/{id}/rerun")), None);
        // If another approval restarted it first, that run will read this one too.
        if restarted.is_err() && latest()?.status == "completed" {
            restarted.context(
                "cannot run the check again; that needs `actions: write`, and after 30 days a \
                 fresh run, which an edit of the title starts",
            )?;
        }
        return Ok(format!("Run {id} is running again."));
    }
    bail!("the check is still running; run it again once it has finished")
}
