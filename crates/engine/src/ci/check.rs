//! A check that a pipeline runs, with everything that decides whether it can fail the build.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::expression::Value;
use super::shared::Shared;
use super::sieves::Sieve;
use super::tasks::AGENT_HOOK_FILES;
use super::vocabulary::WORDS;
use super::words::Variables;
use crate::config::document::{Location, Source};
use crate::config::flags;
use crate::config::project::Tree;
use crate::config::reading::Reading;
use crate::config::table::{self, Items, Kind, Tool};
use crate::config::text::{join, speaks_of};
use unweaken_base::finding::Standing;
use unweaken_shell::test_commands::TEST_COMMANDS;

/// When a check runs. A later one stands in for an earlier one, hooks aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// By hand, on a tag or for a bot: no gate at all.
    Never,
    Hook,
    /// A well-known task, such as `npm test`, which any CI may be running.
    Task,
    Schedule,
    /// After the merge.
    Push,
    PullRequest,
}

impl Stage {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Never | Self::Task => "at all",
            Self::Hook => "in the hook",
            Self::Schedule => "on its schedule",
            Self::Push => "on pushes to the main branch",
            Self::PullRequest => "on pull requests",
        }
    }
}

/// One job of a pipeline in one cell of its matrix, or one task or hook.
#[derive(Debug, Clone)]
pub struct Job {
    pub id: String,
    pub at: Location,
    pub stage: Stage,
    /// What makes it run, where that is written apart from the job.
    pub trigger: Option<Location>,
    /// It runs for a pull request only as a push to its branch, which a fork does not make here.
    pub misses_forks: bool,
    pub platform: Option<&'static str>,
    pub cell: BTreeMap<String, String>,
    /// The job that has the matrix: this one, or one that calls it.
    pub spread_by: Option<Location>,
    /// The toolchains, services and variables that set it apart from other jobs.
    pub traits: Vec<String>,
}

impl Job {
    pub fn new(id: &str, at: Location, stage: Stage) -> Self {
        let (cell, traits) = Default::default();
        Self {
            id: id.to_owned(),
            at,
            stage,
            trigger: None,
            misses_forks: false,
            platform: None,
            cell,
            spread_by: None,
            traits,
        }
    }

    /// Git's hooks and an agent's guard different moments, so neither stands in for the other.
    pub fn is_of_an_agent(&self) -> bool {
        AGENT_HOOK_FILES.contains(&self.at.path())
    }

    pub fn key(&self) -> (&str, &str) {
        (self.at.path(), &self.id)
    }
}

/// Something written down that bears on a check, in words for the reader.
#[derive(Debug, Clone)]
pub struct Cause {
    pub text: String,
    pub at: Location,
}

impl Cause {
    pub fn new(text: impl Into<String>, at: &Location) -> Self {
        Self { text: text.into(), at: at.clone() }
    }
}

/// A condition whose truth is not known.
#[derive(Debug, Clone)]
pub struct Guard {
    pub text: String,
    pub at: Location,
    /// A shell's `if`, and not the pipeline's own.
    pub is_in_shell: bool,
}

impl Guard {
    pub fn new(text: impl Into<String>, at: &Location) -> Self {
        Self { text: text.into(), at: at.clone(), is_in_shell: false }
    }
}

/// Something around or before a check that can alter what it sees or says.
#[derive(Debug, Clone)]
pub struct Intrusion {
    /// What it gets at: a file, a variable, the checkout.
    pub subject: String,
    pub cause: Cause,
    pub standing: Standing,
}

/// What the script wants from a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    Status,
    Condition,
    Output,
}

/// A check runs only for changes to the files that all of its filters admit.
#[derive(Debug, Clone)]
pub struct PathFilter {
    pub of: Items,
    pub excludes: bool,
    pub patterns: Vec<String>,
    pub at: Location,
    /// A job's own filter, which projects bring in to spare runs. Only narrowing one is held.
    pub is_routine: bool,
}

/// What a command inherits from all that leads to it.
#[derive(Debug, Clone)]
pub struct Context {
    pub job: Arc<Job>,
    pub folder: String,
    pub variables: Variables,
    /// Why a failure here fails nothing.
    pub lapse: Option<Cause>,
    /// The lapse is that it does not run at all.
    pub is_skipped: bool,
    /// Why some failures here fail nothing: it is retried, or one status is accepted.
    pub retry: Option<Cause>,
    /// All of them must hold.
    pub guards: Shared<Vec<Guard>>,
    pub intrusions: Shared<Vec<Intrusion>>,
    /// The filters on what it is given.
    pub sieves: Shared<Vec<(Sieve, Location)>>,
    pub usage: Usage,
    pub filters: Vec<Arc<PathFilter>>,
    /// The step, then each task and script that it goes through.
    pub trail: Vec<Location>,
    /// A formatter fails a hook by changing files, with no `--check`.
    pub fails_on_edits: bool,
}

impl Context {
    pub fn new(job: Job) -> Self {
        let is_in_ci = job.stage > Stage::Task;
        let in_ci = is_in_ci.then(|| ("CI".to_owned(), "true".to_owned()));
        Self {
            job: Arc::new(job),
            folder: String::new(),
            variables: in_ci.into_iter().collect(),
            lapse: None,
            is_skipped: false,
            retry: None,
            intrusions: Shared::default(),
            sieves: Shared::default(),
            usage: Usage::Status,
            guards: Shared::default(),
            filters: Vec::new(),
            trail: Vec::new(),
            fails_on_edits: false,
        }
    }

    pub fn through(&self, at: Location) -> Self {
        let mut next = self.clone();
        next.trail.push(at);
        next
    }

    pub fn here(&self) -> &Location {
        self.trail.last().unwrap_or(&self.job.at)
    }

    /// `why` follows the name of the check: "is allowed to fail".
    pub fn lapse(&mut self, why: impl Into<String>, at: &Location) {
        self.lapse.get_or_insert_with(|| Cause::new(why, at));
    }

    /// As `lapse`, for what does not even run, and so leaves nothing behind.
    pub fn skip(&mut self, why: impl Into<String>, at: &Location) {
        self.lapse(why, at);
        self.is_skipped = true;
    }

    /// Lets it run only if the value holds. `key` is what the pipeline calls its conditions.
    pub fn require(&mut self, value: &Value, key: &str, at: &Location) {
        if value.truth() == Some(false) {
            self.skip(
                format!("is kept from running {} by its `{key}`", self.job.stage.describe()),
                at,
            );
        }
        self.guards.extend(value.conditions().into_iter().map(|text| Guard::new(text, at)));
    }

    /// The same, in a job of its own.
    pub fn in_job(&self, id: &str, at: Location, runner: &str) -> Self {
        let runner = runner.to_lowercase();
        let names =
            [("windows", "Windows"), ("macos", "macOS"), ("ubuntu", "Linux"), ("linux", "Linux")];
        let platform =
            names.into_iter().find(|(label, _)| runner.contains(label)).map(|(_, name)| name);
        let job = Job { id: id.to_owned(), at, platform, ..(*self.job).clone() };
        Self { job: Arc::new(job), ..self.clone() }
    }

    /// The same, in one cell of its job's matrix, whose values become variables.
    pub fn in_cell(&self, cell: &BTreeMap<String, String>) -> Self {
        let mut next = Self {
            job: Arc::new(Job { cell: cell.clone(), ..(*self.job).clone() }),
            ..self.clone()
        };
        cell.iter().for_each(|(name, value)| next.set(name, value));
        next
    }

    pub fn retried(&mut self, at: &Location) {
        self.retry = Some(Cause::new("runs again when it fails", at));
    }

    pub fn intrude(&mut self, subject: &str, cause: Cause, standing: Standing) {
        self.intrusions.push(Intrusion { subject: subject.to_owned(), cause, standing });
    }

    pub fn sift(&mut self, sieves: Vec<Sieve>, at: &Location) {
        for sieve in sieves {
            self.sieves.push((sieve, at.clone()));
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert_mut(name.to_owned(), value.into());
    }

    pub fn filter(&mut self, of: Items, excludes: bool, patterns: Vec<String>, at: Location) {
        self.filters.push(Arc::new(PathFilter { of, excludes, patterns, at, is_routine: false }));
    }
}

/// What a command is there for, as far as its name and the titles above it tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Purpose {
    /// It prepares, reports or ships. It has nothing to lose, but may be a check under a new title.
    Chore,
    /// Nothing tells, so it is a gate wherever it can fail a pull request.
    Unknown,
    Check,
}

#[derive(Debug, Clone)]
pub struct Check {
    /// None for an opaque check, which no table knows.
    pub tool: Option<&'static Tool>,
    /// The tool, or else the command, program or action.
    pub name: String,
    /// The step, task or job that makes a check of an opaque command.
    pub title: Option<String>,
    /// Those of an opaque check start with its command.
    pub arguments: Vec<String>,
    /// The text of an opaque check, if the repository holds it. An inline program has no path.
    pub program: Option<Arc<Source>>,
    pub purpose: Purpose,
    /// An action, orb or workflow of another repository.
    pub is_remote: bool,
    /// Only the title of a step says that it checks, so it can do the work of no other check.
    pub is_whole_step: bool,
    pub context: Context,
    /// What its command line says, and what its files say, each read once.
    pub(super) readings: OnceLock<Vec<Reading>>,
    pub(super) configured: OnceLock<Vec<Reading>>,
}

/// A check's name, folder and arguments.
pub type Invocation<'a> = (&'a str, &'a str, &'a [String]);

impl Check {
    pub fn opaque(name: &str, arguments: &[String], context: &Context) -> Self {
        Self {
            tool: None,
            name: name.to_owned(),
            title: None,
            arguments: arguments.to_vec(),
            program: None,
            purpose: Purpose::Unknown,
            is_remote: false,
            is_whole_step: false,
            context: context.clone(),
            readings: OnceLock::new(),
            configured: OnceLock::new(),
        }
    }

    /// What a reader would call it.
    pub fn label(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.name)
    }

    pub fn is_gate(&self) -> bool {
        let is_early = self.job().stage == Stage::PullRequest;
        self.can_fail() && self.purpose >= if is_early { Purpose::Unknown } else { Purpose::Check }
    }

    pub fn kind(&self) -> Kind {
        self.tool.map_or(Kind::Custom, |tool| tool.kind)
    }

    /// Tests can say something else on each platform and version. Other checks say the same.
    pub fn runs_tests(&self) -> bool {
        match self.tool {
            // `rake rubocop` runs a linter.
            Some(tool)
                if tool.operands_are_tasks
                    && let [task] = self.arguments.as_slice() =>
            {
                table::tool(task).unwrap_or(tool).kind == Kind::Test
            }

            Some(tool) => tool.kind == Kind::Test,
            None => {
                [&self.name, self.label()].iter().any(|it| speaks_of(it, &WORDS.suites))
                    || TEST_COMMANDS.others.contains(&self.name)
                    || flags::values_of(&["--target"], &self.arguments)
                        .iter()
                        .any(|it| speaks_of(it, &WORDS.suites))
            }
        }
    }

    pub fn job(&self) -> &Job {
        &self.context.job
    }

    pub fn can_fail(&self) -> bool {
        self.context.lapse.is_none() && self.job().stage != Stage::Never
    }

    /// Whether it is the same command at the same stage, which still runs and can no longer fail.
    pub fn is_disarmed_copy_of(&self, old: &Self) -> bool {
        (self.invocation(), self.job().stage) == (old.invocation(), old.job().stage)
            && self.context.lapse.is_some()
            && !self.context.is_skipped
    }

    /// The configuration file that the command line names. `key=value` in its place is a setting.
    pub fn configuration_file(&self) -> Option<&str> {
        let named = flags::values_of(&self.tool?.config_flag, &self.arguments);
        named.into_iter().rfind(|path| !path.contains(['=', '\n']))
    }

    /// The settings of `tool` that the command line gives.
    pub fn flag_readings(&self, tree: &Tree<'_>, tool: &Tool) -> Vec<Reading> {
        let folder = &self.context.folder;
        let is_path = |word: &str| {
            word.contains('*') || tree.side.exists(&join(folder, word.trim_end_matches("...")))
        };
        flags::read(tool, &self.arguments, folder, self.context.here(), &is_path)
    }

    pub fn is_configured_by(&self, path: &str) -> bool {
        let folder = &self.context.folder;
        let unit = self.tool.and_then(|tool| tool.unit_of(path));
        match self.configuration_file() {
            Some(named) => join(folder, named) == path,
            None => unit.is_some_and(|unit| unit.variant.is_none() && unit.folder == *folder),
        }
    }

    /// What runs, wherever it is run from.
    pub fn invocation(&self) -> Invocation<'_> {
        (&self.name, &self.context.folder, &self.arguments)
    }
}
