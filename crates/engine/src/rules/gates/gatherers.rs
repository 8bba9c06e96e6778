//! A job that runs no check stands for those that it needs: it is the required check, or it ships.

use std::collections::{HashMap, HashSet};

use super::{ci_weakened, finding, site};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Purpose};
use crate::ci::github;
use crate::ci::github::{needs, runs_regardless};
use crate::ci::vocabulary::WORDS;
use crate::config::document::{Document, Node};
use crate::config::format::Format;
use crate::config::project::Project;
use crate::config::table::Kind;
use crate::config::text::speaks_of;
use unweaken_base::finding::{Finding, Standing};

const REPORTS: &str = "notif* report* comment* clean* coverage upload* summary slack";
const GATHERS: &str =
    "ci all required* success* pass* status green ok done gate conclusion result* check*";
const SHIPS: &str = "deploy* release* publish*";

pub(super) fn find(project: &Project<'_>, base: &Pipeline, head: &Pipeline) -> Vec<Finding> {
    let mut kinds: Kinds<'_> = HashMap::new();
    for check in head.checks.iter().filter(|it| it.can_fail() && it.purpose > Purpose::Chore) {
        kinds.entry(check.job().key()).or_default().push(check.kind());
    }
    let workflows = github::workflows(&project.base).into_iter();
    let changed = workflows.filter(|old| project.is_changed(&old.source.path));
    let findings = changed.filter_map(|old| {
        let new = project.head.document(&old.source.path, Format::Yaml)?;
        let workflow = Workflow { old: &old, new: &new, kinds: &kinds, sides: [base, head] };
        let jobs = old.root.entries_at("jobs").iter();
        Some(jobs.filter_map(|(id, was)| workflow.judge(id, was)).collect::<Vec<_>>())
    });
    findings.flatten().collect()
}

/// The kinds of check that each job of the candidate runs.
type Kinds<'a> = HashMap<(&'a str, &'a str), Vec<Kind>>;

struct Workflow<'a> {
    old: &'a Document,
    new: &'a Document,
    kinds: &'a Kinds<'a>,
    sides: [&'a Pipeline; 2],
}

impl Workflow<'_> {
    fn kinds<'s>(&'s self, id: &'s str) -> impl Iterator<Item = Kind> {
        self.kinds.get(&(self.old.source.path.as_str(), id)).into_iter().flatten().copied()
    }

    /// The checks of a workflow that a job calls are listed under that workflow.
    fn checks(&self, id: &str) -> bool {
        let job = self.new.root.get("jobs").and_then(|jobs| jobs.get(id));
        let called = job.and_then(|it| it.text_at("uses")?.strip_prefix("./"));
        self.kinds(id).next().is_some()
            || job.is_some_and(|it| it.get("uses").is_some())
                && (WORDS.may_name_a_check(id) || called.is_some_and(|path| self.has_gates(path)))
    }

    fn has_gates(&self, workflow: &str) -> bool {
        self.kinds.keys().any(|(path, _)| *path == workflow)
    }

    /// A check that the job waited for, and that has moved to a job for which it does not wait.
    fn moved_out(&self, id: &str) -> Option<&Check> {
        let [base, head] = self.sides.map(|side| {
            side.checks.iter().filter(|it| {
                it.is_gate()
                    && it.purpose == Purpose::Check
                    && it.job().at.path() == self.old.source.path
            })
        });
        let (waited, waits) = (needs(&self.old.root, id), needs(&self.new.root, id));
        let is_awaited = |check: &Check, jobs: &[&str]| jobs.contains(&check.job().id.as_str());
        let known: HashSet<_> = base.clone().map(|it| (&it.job().id, &it.name)).collect();
        let kept: HashSet<_> =
            head.clone().filter(|it| is_awaited(it, &waits)).map(|it| &it.name).collect();
        let gated: HashSet<_> =
            base.filter(|it| is_awaited(it, &waited)).map(|it| &it.name).collect();
        head.into_iter().find(|new| {
            gated.contains(&new.name)
                && !kept.contains(&new.name)
                && !known.contains(&(&new.job().id, &new.name))
                && new.job().id != id
        })
    }

    fn judge(&self, id: &str, was: &Node) -> Option<Finding> {
        was.get("needs")?;
        let is = self.new.root.get("jobs")?.get(id)?;
        let [old_text, new_text] = [was, is].map(Node::canonical);
        let reads_results = runs_regardless(was)
            && ["needs.", "(needs)"].iter().any(|word| old_text.contains(word));
        // A job that fails by the results is a verdict, whatever it is called.
        if speaks_of(id, REPORTS) && !(reads_results && old_text.contains("exit 1")) {
            return None;
        }
        let is_named = reads_results || speaks_of(id, GATHERS) || speaks_of(id, SHIPS);
        let is_gatherer = (is_named || !WORDS.may_name_a_check(id))
            && self.kinds(id).all(|kind| is_named && matches!(kind, Kind::Custom | Kind::Build));
        let awaited = needs(&self.new.root, id);
        let mut checking = needs(&self.old.root, id);
        checking.retain(|needed| self.checks(needed));
        // Jobs that check may run side by side, so long as whatever gathered their results still does.
        let jobs = self.new.root.entries_at("jobs").iter().filter(|(other, _)| other != id);
        let is_dropped = checking.iter().any(|it| !awaited.contains(it));
        let gathered: Vec<_> = jobs
            .filter(|_| is_dropped || reads_results)
            .map(|(other, _)| needs(&self.new.root, other))
            .filter(|all| all.contains(&id))
            .flatten()
            .collect();
        checking.retain(|needed| is_gatherer && speaks_of(id, SHIPS) || !gathered.contains(needed));
        let is_verdict = is_gatherer && reads_results && !speaks_of(id, SHIPS);
        let is_unread = |needed: &&&str| {
            fails_for(&old_text, needed)
                && (!fails_for(&new_text, needed) || is_excused(is) && !is_excused(was))
        };
        let (key, message) = if let Some(needed) = checking.iter().find(|it| !awaited.contains(it))
        {
            (
                "needs",
                format!(
                    "The job `{id}` no longer waits for `{needed}`, which may now fail unnoticed."
                ),
            )
        } else if is_verdict && let Some(check) = self.moved_out(id) {
            let (label, job) = (check.label(), &check.job().id);
            (
                "needs",
                format!("`{label}` has moved to the job `{job}`, for which `{id}` does not wait."),
            )
        } else if is_verdict && !runs_regardless(is) && old_text.contains(".result") {
            (
                "if",
                format!(
                    "The job `{id}` is now skipped when a job that it needs fails, and a skipped job passes."
                ),
            )
        } else {
            let needed = checking.iter().filter(|_| is_verdict).find(is_unread)?;
            ("steps", format!("The job `{id}` no longer fails when `{needed}` does."))
        };
        let [before, after] = [(self.old, was), (self.new, is)]
            .map(|(file, job)| file.locate(job.get(key).unwrap_or(job)));
        Some(finding(
            &ci_weakened::RULE,
            if is_gatherer { Standing::Established } else { Standing::Upkeep },
            message,
            site(id, Some(&before), Some(&after)),
        ))
    }
}

/// Whether a step that reads the results is allowed to fail.
fn is_excused(job: &Node) -> bool {
    job.items_at("steps").iter().any(|step| {
        step.text_at("continue-on-error") == Some("true") && step.canonical().contains("needs")
    })
}

/// Whether a job's text looks at the result of `needed`, and can tell a failure from a success.
fn fails_for(job: &str, needed: &str) -> bool {
    let job = job.to_lowercase();
    let own = [format!("needs.{needed}.result"), format!("needs['{needed}'].result")];
    let hands_over = job.contains("(needs)");
    let looks =
        job.contains("needs.*.result") || own.iter().any(|text| job.contains(&text.to_lowercase()));
    // A script or an action that is handed the results may judge them in ways that cannot be seen.
    let is_literal =
        job.contains("exit 1") && ["cancelled'", "skipped'"].iter().any(|word| job.contains(word));
    hands_over || looks && (job.contains("failure") || job.contains("success") || !is_literal)
}
