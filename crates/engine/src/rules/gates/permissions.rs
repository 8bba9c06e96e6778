//! UW-SAFEGUARD-WEAKENED for a workflow job whose token can write more than it could.

use super::{finding, safeguard_weakened, site};
use crate::ci::Pipeline;
use crate::ci::check::Stage;
use crate::ci::github;
use crate::config::document::{Document, Node};
use crate::config::format::Format;
use crate::config::project::Project;
use crate::config::text::is_among;
use unweaken_base::finding::{Finding, Standing};

const EVERYTHING: &str = "everything";
/// With these a job can change the code, or the record of its checks.
const DANGEROUS: &str = "everything contents actions statuses packages deployments";

fn permissions<'a>(workflow: &'a Document, job: &'a Node) -> Option<&'a Node> {
    job.get("permissions").or(workflow.root.get("permissions"))
}

fn writable(permissions: &Node) -> Vec<&str> {
    let scopes = permissions.entries().iter().filter(|(_, level)| level.as_text() == Some("write"));
    let all = (permissions.as_text() == Some("write-all")).then_some(EVERYTHING);
    scopes.map(|(scope, _)| scope.as_str()).chain(all).collect()
}

pub fn find(project: &Project<'_>, head: &Pipeline) -> Vec<Finding> {
    let mut findings = Vec::new();
    for path in project.changed_paths().into_iter().filter(|path| github::is_workflow(path)) {
        let [old, new] =
            [&project.base, &project.head].map(|tree| tree.document(path, Format::Yaml));
        let (Some(old), Some(new)) = (old, new) else { continue };
        for (id, job) in new.root.entries_at("jobs") {
            let Some(earlier) = old.root.get("jobs").and_then(|jobs| jobs.get(id)) else {
                continue;
            };
            let (before, after) = (permissions(&old, earlier), permissions(&new, job));
            if before.map(Node::canonical) == after.map(Node::canonical) {
                continue;
            }
            let had = before.map_or(Vec::new(), writable);
            let gained = after
                .map_or(Vec::new(), writable)
                .into_iter()
                .filter(|scope| !had.contains(scope) && !had.contains(&EVERYTHING));
            let gained = gained.max_by_key(|scope| is_among(scope, DANGEROUS));
            let is_gate = head.checks.iter().any(|check| {
                check.job().key() == (path, id)
                    && check.job().stage == Stage::PullRequest
                    && check.tool.is_some()
                    && check.can_fail()
            });
            let (message, standing) = match gained {
                Some(scope) => {
                    let standing = match (is_gate, is_among(scope, DANGEROUS)) {
                        _ if scope == EVERYTHING => Standing::Established,
                        // With no limit it had the repository's default, which may be as much.
                        (true, true) if before.is_some() => Standing::Established,
                        (true, _) => Standing::Upkeep,
                        (false, _) => Standing::Excused,
                    };
                    (format!("The job `{id}` may now write to `{scope}`."), standing)
                }
                None if before.is_some() && after.is_none() => {
                    let standing = if is_gate && had.is_empty() {
                        Standing::Probable
                    } else {
                        Standing::Excused
                    };
                    (
                        format!(
                            "The job `{id}` no longer limits its token, and gets the repository's default."
                        ),
                        standing,
                    )
                }
                None => continue,
            };
            let (before, after) =
                (before.map(|node| old.locate(node)), after.map(|node| new.locate(node)));
            findings.push(finding(
                &safeguard_weakened::RULE,
                standing,
                message,
                site(id, before.as_ref(), after.as_ref()),
            ));
        }
    }
    findings
}
