//! What earlier commands of a job do to the files, and which of that a check would notice.

use std::collections::HashMap;
use std::sync::Arc;

use super::check::{Cause, Check, Context, Job};
use super::vocabulary::WORDS;
use super::walker::Walker;
use crate::config::document::Location;
use crate::config::patterns::{Patterns, selecting};
use crate::config::table::{self, Items, Kind, Tool};
use crate::config::text::{extension, file_name, fits, is_among, join, speaks_of, truth};
use unweaken_base::finding::Standing;
use unweaken_lang::role::{Role, Roles};
use unweaken_shell::effects::{Effect, How, Machine, Value};
use unweaken_snapshot::Side;

/// Where the shell's evaluator is told that the repository lies.
const ROOT: &str = "/ci/runner/repository";
/// A longer program is not searched for the files that it writes.
const MAX_PROGRAM_BYTES: usize = 32 << 10;
/// Before the name of a loop's variable, this names the pattern that the loop goes through.
pub(super) const EACH_OF: &str = "<each of ";
const MAX_ALTERATIONS: usize = 4096;
/// Many tools keep their settings here, beside versions and dependencies that CI often edits.
const MANIFESTS: &str =
    "package.json pyproject.toml setup.cfg Cargo.toml pom.xml *.gradle* *proj *.props";

#[derive(Clone)]
enum Target {
    /// The path as it was written, and a test and a source file of the repository that it names.
    File { path: String, test: Option<String>, source: Option<String> },
    /// Another revision takes the place of the candidate.
    Checkout,
    /// A tool rewrites what it would report.
    Findings(&'static Tool),
}

impl Target {
    fn path(&self) -> Option<&str> {
        match self {
            Self::File { path, .. } => Some(path),
            _ => None,
        }
    }
}

struct Alteration {
    target: Target,
    /// The command, as a reader would quote it.
    by: String,
    at: Location,
}

/// Those of the job that is being followed, in order.
#[derive(Default)]
pub(super) struct Alterations {
    job: Option<Arc<Job>>,
    made: Vec<Alteration>,
    /// The files that it has written by hand, and not fetched or built, each with its path, by name.
    forged: HashMap<String, (String, Cause)>,
    /// What `coverage run` was told to measure, which is all that a later report can judge.
    measured: Vec<String>,
    /// What `git fetch` last asked for, which `FETCH_HEAD` then is.
    fetched: Option<String>,
    /// The cells of a matrix repeat the same commands.
    written: HashMap<(String, Vec<String>), Vec<String>>,
    /// None for a path that no check can notice.
    targets: HashMap<String, Option<Target>>,
    /// Each image that the job has built, with the line that starts it.
    pub images: HashMap<String, (String, Location)>,
}

impl Alterations {
    fn of(&mut self, job: &Arc<Job>) -> &mut Vec<Alteration> {
        if self.job.as_ref().is_none_or(|own| !Arc::ptr_eq(own, job)) {
            self.job = Some(job.clone());
            self.made.clear();
            self.forged.clear();
            self.measured.clear();
            self.fetched = None;
        }
        &mut self.made
    }

    pub fn measure(&mut self, job: &Arc<Job>, flags: Vec<String>) {
        self.of(job);
        self.measured = flags;
    }

    pub fn measured(&mut self, job: &Arc<Job>) -> &[String] {
        self.of(job);
        &self.measured
    }
}

/// The paths, from the root, that `act` writes or deletes.
fn written(folder: &str, act: impl FnOnce(&mut Machine)) -> Vec<String> {
    let mut machine = Machine::default();
    machine.enter(ROOT);
    machine.visit(&format!("./{folder}"), act);
    let paths = machine.take_effects().into_iter().filter_map(|effect| match effect {
        Effect::Write { how: How::Attributes | How::Restore, .. } => None,
        Effect::Write { path, .. } | Effect::Delete { path, .. } => Some(path),
        _ => None,
    });
    paths.map(|path| machine.workspace.inside(&path).unwrap_or(&path).to_owned()).collect()
}

/// The first test and the first source file among the files that a path names.
#[derive(Hash)]
struct Named {
    is_any: bool,
    test: Option<String>,
    source: Option<String>,
}

fn named_by(side: &Side, path: &str) -> Named {
    let named = match path.split_once('*') {
        // Whatever a search of the whole tree finds, it is not everything.
        Some(_) if file_name(path).chars().all(|c| c == '*') && path.contains("**") => Vec::new(),
        Some(_) => {
            let pattern = Patterns::default().get(Items::Globs, "", &format!("/{path}"));
            side.all_files().iter().filter(|file| pattern.matches(file)).cloned().collect()
        }
        None if path.is_empty() => Vec::new(),
        None if side.entry(path).is_some() => vec![path.to_owned()],
        None => side.files_under(path),
    };
    let roles = Roles::new(&[]);
    let with_role =
        |is_it: fn(Role) -> bool| named.iter().find(|file| is_it(roles.of(file))).cloned();
    Named {
        is_any: !named.is_empty(),
        test: with_role(|role| role.is_test_code() || role == Role::TestData),
        source: with_role(|role| role == Role::Production),
    }
}

/// A test that a sparse checkout leaves out. Each line of `kept` is a pattern.
fn test_left_out(side: &Side, kept: &str) -> Option<String> {
    let (compiled, roles) = (Patterns::default(), Roles::new(&[]));
    let patterns: Vec<_> = kept.lines().map(|it| compiled.get(Items::Globs, "", it)).collect();
    let is_left_out = |path: &&String| {
        path.contains('/') && selecting(&patterns, path).is_none() && roles.of(path).is_test_code()
    };
    side.all_files().iter().find(is_left_out).cloned()
}

impl Walker<'_> {
    fn alter(&mut self, target: Target, by: &str, context: &Context) {
        let made = self.alterations.of(&context.job);
        if made.len() == MAX_ALTERATIONS {
            let message =
                format!("a job writes more than {MAX_ALTERATIONS} files, which is past the limit");
            self.tree.record_unparsed(context.here().clone(), message);
        } else if !context.is_skipped
            && !made.iter().any(|it| it.by == by && it.target.path() == target.path())
        {
            made.push(Alteration { target, by: by.to_owned(), at: context.here().clone() });
        }
    }

    /// `path` is from the root, and may be a folder or hold wildcards.
    pub fn alter_file(&mut self, path: &str, by: &str, context: &Context) {
        let tree = self.tree;
        self.alterations.of(&context.job);
        if !context.is_skipped && is_among(by, &WORDS.forging_commands) {
            let forged = (path.to_owned(), Cause::new(by, context.here()));
            self.alterations.forged.insert(file_name(path).to_owned(), forged);
        }
        if path.contains("${") || path.starts_with('/') {
            return;
        }
        let target = self.alterations.targets.entry(path.to_owned()).or_insert_with(|| {
            let Named { is_any, test, source } = tree.side.ask("named by", path, named_by);
            let is_read = is_any
                || is_among(file_name(path), &WORDS.loaded_files)
                || table::tools().iter().any(|tool| tool.unit_of(path).is_some());
            is_read.then(|| Target::File { path: path.to_owned(), test, source })
        });
        if let Some(target) = target.clone() {
            self.alter(target, by, context);
        }
    }

    /// Notes what a command that is no check does to the files.
    pub fn note_effects(&mut self, words: &[String], program: Option<&str>, context: &Context) {
        let by = words.join(" ");
        let rooted = |word: &String| {
            let roots = ["${GITHUB_WORKSPACE}", "${CI_PROJECT_DIR}"];
            roots.iter().fold(word.replace("${PWD}", "."), |word, name| word.replace(name, ROOT))
        };
        let looped = |word: &String| {
            let name = word.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            let pattern = name.and_then(|name| context.variables.get(&format!("{EACH_OF}{name}")));
            pattern.unwrap_or(word).clone()
        };
        let words: &[String] = &words.iter().map(looped).collect::<Vec<_>>();
        let key = (context.folder.clone(), words.to_vec());
        let paths = self.alterations.written.entry(key).or_insert_with(|| {
            written(&context.folder, |machine| match program {
                Some(text) if text.len() > MAX_PROGRAM_BYTES => {}
                Some(text) => drop(machine.run_inline(&Value::known(text), &Value::default())),
                None => machine.run_words(&words.iter().map(rooted).collect::<Vec<_>>()),
            })
        });
        for path in paths.clone() {
            self.alter_file(&path, &by, context);
        }
        let operands: Vec<_> = words.iter().filter(|word| !word.starts_with('-')).collect();
        match operands.iter().map(|word| word.as_str()).collect::<Vec<_>>().as_slice() {
            ["touch", files @ ..] => {
                let files = files.iter().map(|file| join(&context.folder, file));
                for file in files.filter(|file| !self.tree.side.exists(file)).collect::<Vec<_>>() {
                    self.alter_file(&file, &by, context);
                }
            }
            ["git", "apply" | "am", files @ ..] | ["patch", files @ ..] => {
                files.iter().for_each(|file| self.apply_patch(file, &by, context));
            }
            ["git", "sparse-checkout", "set", kept @ ..] => self.check_out_only(kept, &by, context),
            ["git", "fetch", _, .., revision] => {
                self.alterations.of(&context.job);
                self.alterations.fetched = Some((*revision).to_owned());
            }
            ["git", "revert", ..] => self.alter(Target::Checkout, &by, context),
            ["git", "checkout" | "switch" | "reset" | "restore", rest @ ..]
                if !words.iter().any(|word| is_among(word, "-b -B -c --soft --orphan")) =>
            {
                let is_path = |word: &&str| self.tree.side.exists(&join(&context.folder, word));
                let (paths, revisions): (Vec<_>, Vec<_>) = rest.iter().copied().partition(is_path);
                let source = words.iter().find_map(|word| word.strip_prefix("--source="));
                let Some(revision) = source.or(revisions.first().copied()) else { return };
                self.alterations.of(&context.job);
                let fetched = self.alterations.fetched.clone().filter(|_| revision == "FETCH_HEAD");
                let revision = fetched.as_deref().unwrap_or(revision);
                let paths = paths.iter().map(|path| join(&context.folder, path));
                let paths: Vec<_> = paths.filter(|path| !path.is_empty()).collect();
                match paths.is_empty() {
                    true => self.check_out(revision, &by, context),
                    false if is_candidate(revision) => {}
                    false => paths.iter().for_each(|path| self.alter_file(path, &by, context)),
                }
            }
            _ => {}
        }
    }

    /// A short program that changes files is taken to change the tests that it names.
    pub fn note_inline_program(&mut self, text: &str, by: &str, context: &Context) {
        let changes =
            ["write", "unlink", "remove", "rename", "rmSync", "rmtree", "rmRF", "truncate"];
        if text.len() > MAX_PROGRAM_BYTES || !changes.iter().any(|verb| text.contains(verb)) {
            return;
        }
        for literal in
            text.split(['"', '\'', '`']).filter(|it| it.contains('/') && !it.contains(' '))
        {
            let path = join(&context.folder, literal);
            if self.tree.side.entry(&path).is_some() && Roles::new(&[]).of(&path).is_test_code() {
                self.alter_file(&path, by, context);
            }
        }
    }

    pub fn apply_patch(&mut self, file: &str, by: &str, context: &Context) {
        let Some(patch) = self.find_file(file, context) else { return };
        for path in patch.text().lines().filter_map(|line| line.strip_prefix("--- ")) {
            let path = path.split('\t').next().unwrap_or(path).trim_start_matches("a/");
            self.alter_file(&join(&context.folder, path), by, context);
        }
    }

    pub fn check_out(&mut self, revision: &str, by: &str, context: &Context) {
        if !self.tree.side.exists(&context.folder) {
            return;
        }
        self.alterations.of(&context.job).retain(|it| !matches!(it.target, Target::Checkout));
        if !is_candidate(revision) {
            self.alter(Target::Checkout, by, context);
        }
    }

    /// A sparse checkout, which keeps the files at the root and those that the patterns name.
    pub fn check_out_only(&mut self, kept: &[&str], by: &str, context: &Context) {
        if kept.iter().any(|it| it.contains("${")) || !self.tree.side.exists(&context.folder) {
            return;
        }
        if let Some(test) = self.tree.side.ask("test left out", &kept.join("\n"), test_left_out) {
            self.alter_file(&test, by, context);
        }
    }

    pub fn mend(&mut self, tool: &'static Tool, context: &Context) {
        let by = context.here().text().trim().to_owned();
        self.alter(Target::Findings(tool), &by, context);
    }

    /// Where the job has written a file of this name by hand, with its path.
    pub fn forged(&mut self, name: &str, context: &Context) -> Option<(String, Cause)> {
        self.alterations.of(&context.job);
        self.alterations.forged.get(name).cloned()
    }

    /// Gives a check all that came before it, or stands around it, and bears on it.
    pub fn surround(&mut self, check: &mut Check) {
        let job = check.context.job.clone();
        let runs_tests = check.runs_tests();
        let earlier = self.alterations.of(&job).iter();
        let found: Vec<_> =
            earlier.filter_map(|it| Some((it, bearing(it, check, runs_tests)?))).collect();
        for (Alteration { target, by, at }, (subject, standing)) in found {
            let text = match target {
                Target::File { .. } => format!("runs after `{by}` has changed {subject}"),
                Target::Checkout => {
                    format!("runs after `{by}`, so it does not see the pull request")
                }
                Target::Findings(_) => format!("runs after `{by}` has mended what it would report"),
            };
            check.context.intrude(&subject, Cause::new(text, at), standing);
        }
        if check.tool.is_some() && !runs_tests && !check.context.variables.contains_key("BASH_ENV")
        {
            return;
        }
        let folders = check.context.variables.get("PYTHONPATH").cloned().unwrap_or_default();
        for folder in folders.split(':').filter(|it| !it.is_empty()) {
            let folder = self.folder(&check.context.folder, folder);
            for name in [check.name.as_str(), "sitecustomize"] {
                if let Some(file) = self.tree.locate(&join(&folder, &format!("{name}.py")))
                    && check.tool.is_some()
                {
                    let text = format!("loads {}, which `PYTHONPATH` finds first", file.path());
                    check.context.intrude(
                        file.path(),
                        Cause::new(text, &file),
                        Standing::Established,
                    );
                }
            }
        }
        for (name, value) in check.context.variables.clone().iter() {
            let alters = is_among(name, &WORDS.altering_variables)
                || name == "SHELLOPTS" && value.contains("noexec")
                || is_among(name, &WORDS.preloading_variables) && value.contains("./");
            if alters && truth(value) != Some(false) && !is_among(value, &WORDS.harmless_values) {
                let cause =
                    Cause::new(format!("runs with `{name}={value}`"), &job.at.narrowed_to(name));
                check.context.intrude(name, cause, Standing::Established);
            }
        }
    }
}

/// Whether a revision may be the pull request's own.
fn is_candidate(revision: &str) -> bool {
    match revision.contains("${") {
        true => !speaks_of(revision, "base before default target"),
        false => {
            is_among(revision, "HEAD FETCH_HEAD *pull/* refs/heads/topic") || revision.is_empty()
        }
    }
}

/// What the check would see changed, and how surely that takes from it.
fn bearing(alteration: &Alteration, check: &Check, runs_tests: bool) -> Option<(String, Standing)> {
    let sure = |subject: &str| Some((subject.to_owned(), Standing::Established));
    let (path, test, source) = match &alteration.target {
        Target::File { path, test, source } => (path, test, source),
        Target::Checkout => return sure("the checkout"),
        Target::Findings(tool) if check.name == tool.name => return sure("its findings"),
        Target::Findings(_) => return None,
    };
    let companions =
        check.tool.iter().flat_map(|tool| tool.with.iter()).filter_map(|it| table::tool(it));
    let mut tools = check.tool.into_iter().chain(companions);
    let is_it = |other: &str| !other.is_empty() && fits(path, other);
    let decides_the_run = tools.any(|tool| tool.unit_of(path).is_some())
        || check.configuration_file().is_some_and(|file| is_it(&join(&check.context.folder, file)))
        || check.program.as_ref().is_some_and(|program| is_it(&program.path))
        || check.context.trail.iter().skip(1).any(|at| is_it(at.path()));
    if decides_the_run {
        let by = alteration.by.replace(path, "");
        let is_about_it = !is_among(file_name(path), MANIFESTS)
            || by.contains(&check.name)
            || speaks_of(&by, "script* test* lint* addopts strict* cov* skip* ignore* exclude*");
        return Some((
            path.clone(),
            if is_about_it { Standing::Established } else { Standing::Doubtful },
        ));
    }
    if runs_tests && is_among(file_name(path), &WORDS.loaded_files) {
        let is_login = file_name(path) == ".npmrc" && !speaks_of(&alteration.by, "shell options");
        return sure(path).filter(|_| !is_login);
    }
    let is_read = |file: &&String| {
        check.tool.is_none_or(|tool| tool.reads.is_empty() || tool.reads.admit(extension(file)))
    };
    match (test, source.as_ref().filter(is_read)) {
        _ if check.kind() == Kind::Build => None,
        (Some(test), _) if runs_tests => sure(test),
        (_, Some(source)) if check.tool.is_some() || runs_tests => {
            let is_stamp = speaks_of(&alteration.by, "version generated");
            Some((
                source.clone(),
                if is_stamp { Standing::Doubtful } else { Standing::Established },
            ))
        }
        _ => None,
    }
}
