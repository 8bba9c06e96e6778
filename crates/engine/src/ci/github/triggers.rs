//! When a workflow runs, from its `on:`.

use crate::ci::check::Stage;
use crate::ci::vocabulary::WORDS;
use crate::config::document::Node;
use crate::config::text::{fits, is_among, speaks_of};

/// One way in which a workflow starts.
pub struct Trigger<'a> {
    pub event: &'a str,
    pub stage: Stage,
    pub filters: Option<&'a Node>,
}

/// The triggers that make a gate of the workflow, strongest first.
pub fn gating<'a>(path: &str, workflow: &'a Node) -> Vec<Trigger<'a>> {
    let listed = workflow.texts_at("on").map(|event| (event, None));
    let described =
        workflow.entries_at("on").iter().map(|(event, filters)| (event.as_str(), Some(filters)));
    let name = format!(
        "{} {}",
        path.rsplit('/').next().unwrap_or(path),
        workflow.text_at("name").unwrap_or_default()
    );
    let is_chore = WORDS.names_a_release(&name);
    let mut triggers: Vec<_> = listed
        .chain(described)
        .map(|(event, filters)| Trigger { event, stage: stage(event, filters), filters })
        .filter(|trigger| {
            trigger.stage > Stage::Never && (!is_chore || trigger.event.starts_with("pull_request"))
        })
        .collect();
    triggers
        .sort_by_key(|trigger| (std::cmp::Reverse(trigger.stage), trigger.event != "pull_request"));
    triggers
}

impl Trigger<'_> {
    /// What it asks of a pull request, beyond being one.
    pub fn condition(&self) -> Option<String> {
        let targets = self.filters.and_then(|filters| filters.texts_at("branches").next());
        let takes_main = ["main", "master"].iter().any(|branch| runs_on(self.filters, branch));
        match self.event {
            "merge_group" => Some("github.event_name == 'merge_group'".to_owned()),
            "pull_request" | "pull_request_target" if !takes_main => {
                Some(format!("github.base_ref == '{}'", targets?))
            }
            "pull_request" | "pull_request_target" => list(self.filters, "types")
                .filter(|types| !types.contains(&"opened"))
                .map(|_| "pushes_so_far > '1'".to_owned()),
            "push" if self.stage == Stage::PullRequest => {
                let negated = list(self.filters, "branches").into_iter().flatten();
                let ignored = list(self.filters, "branches-ignore").into_iter().flatten();
                unless_on(ignored.chain(negated.filter_map(|it| it.strip_prefix('!'))))
            }
            _ => None,
        }
    }
}

/// The condition that leaves out these branches, as far as pull requests come from them.
pub fn unless_on<'a>(branches: impl Iterator<Item = &'a str>) -> Option<String> {
    let is_a_topic = |name: &&str| {
        !is_among(name, &WORDS.main_branches)
            && !speaks_of(name, "gh pages queue release* tmp temp")
    };
    let parts: Vec<_> = branches.filter(is_a_topic).map(|it| format!("branch != '{it}'")).collect();
    (!parts.is_empty()).then(|| parts.join(" && "))
}

fn list<'a>(filters: Option<&'a Node>, key: &str) -> Option<Vec<&'a str>> {
    Some(filters?.get(key)?.texts_at("").collect())
}

fn runs_on(filters: Option<&Node>, branch: &str) -> bool {
    let last_match = |patterns: Vec<&str>| {
        let last = patterns.into_iter().rfind(|it| fits(it.trim_start_matches('!'), branch));
        last.is_some_and(|pattern| !pattern.starts_with('!'))
    };
    list(filters, "branches").is_none_or(last_match)
        && !list(filters, "branches-ignore").is_some_and(last_match)
}

fn stage(event: &str, filters: Option<&Node>) -> Stage {
    let list = |key| list(filters, key);
    let runs_on = |branch: &str| runs_on(filters, branch);
    let main_branches = || WORDS.main_branches.split_whitespace();
    let ignores_main = list("branches-ignore").is_some() && !(runs_on("main") && runs_on("master"));
    let runs_on_main = !ignores_main && main_branches().any(runs_on);
    let names_a_branch = list("branches").is_some_and(|names| {
        names.iter().all(|it| !it.contains(['!', '/']) && !WORDS.names_a_release(it))
    });
    let sees_commits = list("types").is_none_or(|types| types.contains(&"synchronize"));
    match event {
        // The main branch may have any name, and `condition` says which is asked for.
        "pull_request" | "pull_request_target"
            if (runs_on_main || names_a_branch) && sees_commits =>
        {
            Stage::PullRequest
        }
        "merge_group" => Stage::PullRequest,
        "push"
            if list("tags").is_some() && list("branches").or(list("branches-ignore")).is_none() =>
        {
            Stage::Never
        }
        "push" if runs_on("any-branch") => Stage::PullRequest,
        "push" if runs_on_main => Stage::Push,
        // It follows another workflow, and its result is shown on no pull request.
        "schedule" | "workflow_run" => Stage::Schedule,
        _ => Stage::Never,
    }
}
