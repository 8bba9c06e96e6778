//! The runs of test runners that one side of a change shows, and what each of them collects.

mod evidence;
mod expression;
mod filter;
mod table;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

pub(super) use self::filter::Target;
use self::filter::{Filter, Subject};
use self::table::{Runner, runners_of};
use crate::ci::Pipeline;
use crate::config::patterns::Patterns;
use crate::config::project::Tree;
use crate::config::text::{parent, relative};
use crate::inventory::discover::Form;
use unweaken_lang::Dialect;
use unweaken_snapshot::{Change, Side};

/// What a job has when it does not say.
const USUAL_PLATFORM: &str = "linux";
const USUAL_ARCHITECTURE: &str = "amd64";
const MAX_GLANCED_JOBS: usize = 6;

/// What shows that a runner runs, the strongest first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// A job or a well-known task starts it.
    Command,
    /// A settings file or manifest. It is overridden where commands show how the runner is started.
    File {
        is_overridden: bool,
        path: String,
    },
    Assumed,
}

pub(super) struct Run {
    runner: &'static Runner,
    pub folder: String,
    pub evidence: Evidence,
    platforms: Vec<&'static str>,
    filters: Vec<Filter>,
}

impl Run {
    pub fn name(&self) -> &str {
        &self.runner.name
    }

    pub fn is_assumed(&self) -> bool {
        self.evidence == Evidence::Assumed
    }

    /// Whether no command further up would reach it, as one reaches the projects of a solution.
    pub fn stands_alone(&self) -> bool {
        self.runner.project.is_empty() || self.runner.isolates
    }

    /// Whether more than a convention says that it runs a file with this text.
    pub fn is_shown(&self, text: &str) -> bool {
        !self.is_assumed() || self.runner.cue.as_ref().is_some_and(|cue| text.contains(cue))
    }
}

/// How much of the pipelines is read.
enum Part {
    Whole,
    Tasks,
    /// One of the jobs that are named for running tests, by its place among them.
    Job(usize),
}

type LanguageAndFolder = (&'static str, String);

pub(super) struct Runs<'a> {
    tree: Tree<'a>,
    change: &'a Change,
    patterns: Patterns,
    pipeline: OnceCell<Pipeline>,
    around: RefCell<HashMap<LanguageAndFolder, Vec<Rc<Run>>>>,
    part: Part,
    /// The parts that are likeliest to run tests, each by itself.
    glances: Vec<Self>,
}

impl<'a> Runs<'a> {
    pub fn new(side: &'a Side, change: &'a Change) -> Self {
        let reading = |part, glances| {
            let (patterns, pipeline, around) = Default::default();
            Self { tree: Tree::new(side), change, patterns, pipeline, around, part, glances }
        };
        let parts = [Part::Tasks].into_iter().chain((0..MAX_GLANCED_JOBS).map(Part::Job));
        reading(Part::Whole, parts.map(|part| reading(part, Vec::new())).collect())
    }

    /// One such command is enough, so the whole of the pipelines is read only if a glance finds none.
    pub fn has_command_for(&self, test: &Target) -> bool {
        let mut runs = self.glances.iter().chain([self]).flat_map(|it| it.collecting(test));
        runs.any(|run| run.evidence == Evidence::Command)
    }

    /// The runs that could collect a file, the best attested first.
    pub fn around(&self, path: &str) -> Vec<Rc<Run>> {
        let Some(language) = Dialect::of(path).map(|it| it.name()) else { return Vec::new() };
        let find = || {
            let runs = runners_of(language).flat_map(|runner| self.of_runner(runner, parent(path)));
            let mut runs: Vec<_> = runs.map(Rc::new).collect();
            runs.sort_by(|a, b| a.evidence.cmp(&b.evidence));
            runs
        };
        self.around
            .borrow_mut()
            .entry((language, parent(path).to_owned()))
            .or_insert_with(find)
            .clone()
    }

    pub fn collecting(&self, test: &Target) -> Vec<Rc<Run>> {
        let mut runs = self.around(&test.path);
        runs.retain(|run| self.rejection(run, test).is_none());
        runs
    }

    /// Why the run does not collect the test.
    pub fn rejection(&self, run: &Run, test: &Target) -> Option<String> {
        let Run { runner, folder, filters, .. } = run;
        let (name, path) = (&runner.name, &test.path);
        let is_named = filters.iter().any(|it| it.adds(test, &self.patterns));
        let has = |subject| filters.iter().any(|it| it.subject == subject);
        let is_elsewhere = match runner.project.is_empty() || run.is_assumed() {
            true => relative(path, folder).is_none() && !has(Subject::Roots),
            false => {
                self.nearest(parent(path), &runner.project).is_none_or(|it| parent(&it) != folder)
            }
        };
        if is_elsewhere && !is_named {
            return Some(format!(
                "`{path}` is outside the project that {name} runs{}",
                within(folder)
            ));
        }
        match test.form {
            Form::Inline if !has(Subject::Inline) => {
                return Some(format!("{name} is not set to look for tests inside `{path}`"));
            }
            Form::Doctest if !has(Subject::Doctests) => {
                return Some(format!("{name} is not set to run doctests"));
            }
            _ => {}
        }
        let mut applying = filters.iter().filter(|it| !(is_named && it.subject.is_path()));
        applying
            .find_map(|it| it.rejection(test, &self.patterns))
            .map(|why| format!("{name} {why}"))
    }

    pub fn run_doctests(&self, path: &str, text: &str) -> bool {
        let is_run = |run: &Rc<Run>| {
            let is_overridden = matches!(run.evidence, Evidence::File { is_overridden: true, .. });
            !is_overridden
                && self
                    .rejection(run, &Target { form: Form::Doctest, ..Target::file(path) })
                    .is_none()
        };
        let runs = self.around(path);
        let (shown, assumed): (Vec<_>, Vec<_>) = runs.iter().partition(|it| !it.is_assumed());
        let mut words = runs.iter().flat_map(|it| it.runner.doctests_by.iter());
        if shown.is_empty() { assumed } else { shown }.into_iter().any(is_run)
            || words.any(|word| {
                self.pipeline().words.contains(word) || text.contains(&format!(".{word}("))
            })
    }

    /// Whether the project's own settings make a function of this name a test.
    pub fn names_function(&self, path: &str, name: &str) -> bool {
        self.names(path, Subject::Functions, name)
    }

    pub fn names_class(&self, path: &str, name: &str) -> bool {
        self.names(path, Subject::Classes, name)
    }

    /// Only settings files are read for this, which spares a walk through the pipelines.
    fn names(&self, path: &str, subject: Subject, name: &str) -> bool {
        let runners = Dialect::of(path).into_iter().flat_map(|it| runners_of(it.name()));
        runners.filter(|it| it.has(subject)).any(|runner| {
            let Some(folder) = self.shown_by(runner, parent(path)).map(|it| it.1) else {
                return false;
            };
            let filters = Filter::all(runner, &self.readings(runner, &folder, None), &folder);
            filters.iter().any(|it| it.subject == subject && it.names(name))
        })
    }

    /// Whether every job that runs the test is on this platform.
    pub fn all_have_platform(&self, test: &Target, platform: &str) -> bool {
        let runs = self.collecting(test);
        let mut platforms: Vec<&str> = runs.iter().flat_map(|it| &it.platforms).copied().collect();
        platforms.extend(platforms.is_empty().then_some(USUAL_PLATFORM));
        let is_it = |own: &&str| {
            own.eq_ignore_ascii_case(platform)
                || platform == "unix" && !own.eq_ignore_ascii_case("windows")
        };
        platform == USUAL_ARCHITECTURE || platforms.iter().all(is_it)
    }

    /// Whether a command that collects the test turns on this feature or build tag.
    pub fn turn_on(&self, test: &Target, feature: &str) -> bool {
        let runs = self.collecting(test);
        let filters = runs.iter().flat_map(|it| &it.filters);
        // A negated condition is not met by turning features on.
        !feature.contains('(')
            && filters.filter(|it| it.subject == Subject::Features).any(|it| it.lists(feature))
    }

    /// Whether a command hands the file itself to an interpreter.
    pub fn start_as_script(&self, path: &str) -> bool {
        self.pipeline().files.contains(path)
    }
}

fn within(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!(" in `{folder}`") }
}
