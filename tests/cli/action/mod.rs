//! The Action, started by the workflow that `init` writes, against a GitHub on 127.0.0.1.

mod approvals;
mod events;
mod install;
mod outages;
#[cfg(target_os = "linux")]
mod proof;
mod story;
mod transcripts;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::loopback::expression::{holds, interpolate};
use crate::loopback::github::{GitHub, NAME, TOKEN, user};
use crate::loopback::runner::{Finished, evaluated, run_action, yaml};
use crate::loopback::sigstore::{Job, Sigstore};
use crate::support::{BINARY, Repo, project_root};

pub const ACTION: &str = "example/unweaken@1111111111111111111111111111111111111111";
const WORKFLOW: &str = ".github/workflows/unweaken.yml";
const IDENTITY: &str =
    "https://git.invalid/example/shop/.github/workflows/unweaken.yml@refs/heads/main";

/// A repository that ran `init`, on the branch `change`, where every `*.cfg` needs a person.
pub struct Site {
    pub repo: Repo,
    pub github: GitHub,
    /// Present in a public repository.
    sigstore: Option<Sigstore>,
    /// The `secrets` and `vars` of the environment that is limited to the default branch.
    environment: Value,
    /// Inputs that the workflow does not set.
    with: BTreeMap<String, String>,
    variables: Vec<(String, String)>,
    /// The event of each run, by its id.
    events: RefCell<Vec<(String, Value)>>,
}

/// The jobs of one run that were not skipped, by the name that they report under.
type Jobs = Vec<(String, Finished)>;

#[track_caller]
fn only(mut jobs: Jobs) -> Finished {
    assert_eq!(jobs.len(), 1, "{jobs:?}");
    jobs.remove(0).1
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The first command that a report tells its reader to post.
fn command_in(report: &str) -> &str {
    report.lines().find(|line| line.starts_with("/unweaken")).expect(report)
}

impl Site {
    pub fn new(files: &[(&str, &str)], init: &[&str]) -> Self {
        let repo = Repo::new();
        repo.write(".unweaken/protected-paths", "*.cfg\n").write("limits.cfg", "floor = 90\n");
        for (path, content) in files {
            repo.write(path, content);
        }
        let github = GitHub::start(repo.path());
        repo.git(&["remote", "add", "origin", &format!("{}/{NAME}.git", github.server.url)]);
        repo.run(&[&["init", "--action", ACTION], init].concat()).expect_code(0);
        repo.commit("Set up");
        repo.git(&["switch", "--quiet", "--create", "change"]);
        let people =
            [("author", "write"), ("reviewer", "write"), ("admin", "admin"), ("reader", "read")];
        github.state().permissions.extend(people);
        let (with, variables, events) = Default::default();
        Self { repo, github, sigstore: None, environment: json!({}), with, variables, events }
    }

    /// With `limits.cfg` changed on the branch, and pull request 1 open.
    fn held(files: &[(&str, &str)]) -> Self {
        let site = Self::new(files, &[]);
        site.repo.commit_files(&[("limits.cfg", "floor = 10\n")]);
        site.open(1, "author", "main");
        site
    }

    fn make_public(&mut self) {
        let repository_url = format!("{}/{NAME}", self.github.server.url);
        let job = Job { identity: IDENTITY.into(), repository_url, trigger: "pull_request_target" };
        self.sigstore = Some(Sigstore::start(job));
    }

    /// Opens or updates a pull request from the current commit.
    fn open(&self, number: u64, author: &str, base: &str) {
        let head = self.repo.git(&["rev-parse", "HEAD"]);
        self.repo.git(&["update-ref", &format!("refs/pull/{number}/head"), &head]);
        let pull = json!({
            "number": number,
            "state": "open",
            "user": user(author),
            // As stale as GitHub's can be.
            "base": {"ref": base, "sha": head},
            "head": {"ref": "change", "sha": head},
        });
        self.github.state().pulls.insert(number, pull);
    }

    fn pull_event(&self, number: u64) -> Value {
        json!({"action": "synchronize", "pull_request": self.github.state().pulls[&number]})
    }

    fn check(&self, number: u64) -> Finished {
        only(self.fire("pull_request_target", self.pull_event(number)))
    }

    /// Commits a change to pull request 1, and checks it.
    fn push(&self, files: &[(&str, &str)]) -> Finished {
        self.repo.commit_files(files);
        self.open(1, "author", "main");
        self.check(1)
    }

    fn report(&self) -> String {
        let mut reports = self.github.reports();
        assert_eq!(reports.len(), 1, "{reports:?}");
        reports.remove(0)
    }

    /// Posts a comment on pull request 1, and gives the run of the check that it leads to.
    fn comment(&self, login: &str, body: &str) -> Finished {
        self.github.state().remark(1, login, body);
        only(self.comment_event(body))
    }

    fn comment_event(&self, body: &str) -> Jobs {
        let issue = json!({"number": 1, "pull_request": {}});
        self.woken_by("issue_comment", json!({"issue": issue, "comment": {"body": body}}))
    }

    fn woken_by(&self, event: &str, payload: Value) -> Jobs {
        for (name, job) in self.fire(event, payload) {
            assert_eq!((name.as_str(), job.code), ("unweaken (relayed)", 0), "{}", job.log);
        }
        let reruns = std::mem::take(&mut self.github.state().reruns);
        reruns.into_iter().flat_map(|id| self.run_workflow(id as usize)).collect()
    }

    fn fire(&self, event: &str, payload: Value) -> Jobs {
        let id = self.events.borrow().len();
        let head = &payload["pull_request"]["head"]["sha"];
        let run = json!({"id": id, "event": event, "head_sha": head.as_str().unwrap_or("main"), "status": "completed"});
        self.github.state().runs.push(run);
        self.events.borrow_mut().push((event.to_owned(), payload));
        let jobs = self.run_workflow(id);
        self.github.state().runs[id]["jobs"] =
            jobs.iter().map(|(name, _)| json!({"name": name})).collect();
        jobs
    }

    /// Runs the default branch's workflow. Only its steps that use the Action are run.
    fn run_workflow(&self, id: usize) -> Jobs {
        let (event, payload) = self.events.borrow()[id].clone();
        let workflow = yaml(&self.repo.git(&["show", &format!("main:{WORKFLOW}")]));
        assert!(workflow.at(&format!("on/{event}")).is_some(), "{event} starts no run");
        let mut jobs = Jobs::new();
        for (key, job) in workflow.entries_at("jobs") {
            let mut context = json!({"github": self.context(&event, payload.clone(), id)});
            if !holds(job.text_at("if").unwrap(), &context) {
                continue;
            }
            if interpolate(job.text_at("environment").unwrap_or(""), &context) == "unweaken" {
                assert_ne!(event, "merge_group", "the environment admits only the default branch");
                context["secrets"] = self.environment["secrets"].clone();
                context["vars"] = self.environment["vars"].clone();
            }
            let step = job.items_at("steps").iter().find(|it| it.text_at("uses") == Some(ACTION));
            let with = evaluated(step.unwrap(), "with", &context);
            let finished =
                self.action(&context["github"], with, job.at("permissions/id-token").is_some());
            for (name, file) in &finished.uploads {
                let inside = Path::new(file).file_name().unwrap().to_str().unwrap();
                let archive = zip(&[(inside, &std::fs::read(file).unwrap())]);
                let artifacts = &mut self.github.state().artifacts;
                artifacts.retain(|(other, run, _)| (other, *run) != (name, id as u64));
                artifacts.push((name.clone(), id as u64, archive));
            }
            jobs.push((interpolate(job.text_at("name").unwrap_or(key), &context), finished));
        }
        jobs
    }

    fn context(&self, event: &str, mut payload: Value, run_id: usize) -> Value {
        // The address is only compared with a prefix: every request goes to our own servers.
        payload["repository"] = json!({
            "full_name": NAME,
            "default_branch": "main",
            "html_url": format!("https://github.com/{NAME}"),
            "visibility": if self.sigstore.is_some() { "public" } else { "private" },
        });
        let base = payload["pull_request"]["base"]["ref"].clone();
        json!({"event_name": event, "event": payload, "base_ref": base, "token": TOKEN, "run_id": run_id})
    }

    /// Runs the Action from a workflow other than the one that `init` writes.
    fn action_on(&self, event: &str, payload: Value) -> Finished {
        self.action(&self.context(event, payload, 0), BTreeMap::new(), false)
    }

    fn action(&self, github: &Value, mut with: BTreeMap<String, String>, oidc: bool) -> Finished {
        with.insert("binary".into(), BINARY.into());
        with.extend(self.with.clone());
        let url = &self.github.server.url;
        let variables = [
            ("GITHUB_SERVER_URL", url.clone()),
            ("GITHUB_API_URL", format!("{url}/api/v3")),
            ("GITHUB_RUN_ID", github["run_id"].to_string()),
            ("GITHUB_REF", "refs/heads/main".into()),
            ("GITHUB_WORKFLOW_REF", format!("{NAME}/{WORKFLOW}@refs/heads/main")),
        ];
        let mut variables = variables.map(|(name, value)| (name.to_owned(), value)).to_vec();
        variables.extend(self.variables.clone());
        variables.extend(self.sigstore.iter().filter(|_| oidc).flat_map(Sigstore::environment));
        run_action(project_root(), github, with, &variables)
    }
}
