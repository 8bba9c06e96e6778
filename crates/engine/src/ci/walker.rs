//! Collects the checks of one side, by following each entry point down to the commands that it runs.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::alterations::Alterations;
use super::check::{Check, Context, Purpose, Usage};
use super::repeats::Repeats;
use super::script::WITHOUT_ERREXIT;
use super::switches::{demanded, is_rehearsal, makes_demands};
use super::vocabulary::WORDS;
use crate::config::document::Location;
use crate::config::patterns::Patterns;
use crate::config::project::{Tree, Unparsed};
use crate::config::table::Kind;
use crate::config::text::{file_name, is_among};

/// How many tasks and scripts deep a command is followed.
const MAX_TRAIL: usize = 24;
/// Tasks that call each other can multiply without end.
const MAX_COMMANDS: usize = 300_000;

/// All that one side runs.
#[derive(Default)]
pub struct Pipeline {
    pub checks: Vec<Check>,
    /// Every word of every command that a gate or a principal task runs.
    pub words: BTreeSet<String>,
    /// Every file that holds such a command.
    pub files: BTreeSet<String>,
    /// Each place from which the verifier itself is run.
    pub verifiers: Vec<Context>,
}

impl Pipeline {
    /// Whether a gate is given the file, or its own program or script names it.
    pub fn reads(&self, path: &str) -> bool {
        let name = file_name(path);
        let mut texts = HashSet::default();
        self.checks.iter().filter(|check| check.is_gate()).any(|check| {
            let scripts = check
                .context
                .trail
                .iter()
                .skip(1)
                .map(|at| &at.source)
                .filter(|it| it.path.ends_with("sh"));
            let mut unseen = check
                .program
                .iter()
                .chain(scripts)
                .filter(|it| texts.insert(&it.path) || it.path.is_empty());
            check.arguments.iter().any(|word| word.ends_with(name))
                || check.context.trail.first().is_some_and(|step| step.text().contains(name))
                || unseen.any(|source| source.text.contains(name))
        })
    }
}

/// Nearly every one is there already, and is not copied.
pub(super) fn add_new<'t>(known: &mut BTreeSet<String>, texts: impl Iterator<Item = &'t str>) {
    for text in texts {
        if !known.contains(text) {
            known.insert(text.to_owned());
        }
    }
}

/// An opaque command, while the titles above it are still to be heard.
struct Pending {
    check: Check,
    /// A title has said what it is for, and those further out no longer count.
    is_settled: bool,
    is_assertion: bool,
}

impl Pending {
    /// `exit 1` ends many a branch, so it is a check only in the name of its step.
    fn is_exit(&self) -> bool {
        self.check.name.is_empty()
    }

    fn promote(&mut self, title: &str, purpose: Purpose) {
        if self.is_exit() {
            self.check.name = if title.is_empty() { "exit" } else { title }.to_owned();
        }
        self.check.title = Some(title.to_owned()).filter(|title| !title.is_empty());
        self.check.purpose = purpose;
    }
}

/// A variable or an output that a step leaves for those after it.
pub(super) struct HandedOn {
    pub is_output: bool,
    pub name: String,
    pub value: String,
}

/// All that one walk found, in a form that other walks can take over.
pub(super) struct Found {
    pipeline: Pipeline,
    opaque: Vec<Check>,
    unparsed: Vec<Unparsed>,
    commands: usize,
}

/// How much has been found so far.
pub(super) struct Mark {
    checks: usize,
    verifiers: usize,
    pending: usize,
}

pub(super) struct Walker<'a> {
    pub patterns: Patterns,
    pub tree: &'a Tree<'a>,
    pub pipeline: Pipeline,
    pub alterations: Alterations,
    pub handed_on: Vec<HandedOn>,
    pub recipes: HashMap<Vec<String>, Rc<super::tasks::Recipes>>,
    /// Every `package.json`.
    pub manifests: OnceCell<Vec<String>>,
    pub repeats: Repeats,
    /// Counts the commands that are not known to be inert, whether or not they could be followed.
    pub work: usize,
    pending: Vec<Pending>,
    commands: usize,
}

impl<'a> Walker<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        let (pipeline, alterations, handed_on, recipes, pending) = Default::default();
        Self {
            patterns: Patterns::default(),
            tree,
            pipeline,
            alterations,
            handed_on,
            recipes,
            pending,
            manifests: OnceCell::new(),
            repeats: Repeats::default(),
            work: 0,
            commands: 0,
        }
    }

    pub fn finish(self) -> Pipeline {
        let Found { mut pipeline, opaque, .. } = self.into_found();
        pipeline.checks.extend(opaque);
        pipeline
    }

    pub fn into_found(self) -> Found {
        let Self { pipeline, pending, tree, commands, .. } = self;
        let opaque = pending.into_iter().filter(|it| !it.is_exit()).map(|it| it.check).collect();
        Found { pipeline, opaque, unparsed: tree.unparsed(), commands }
    }

    /// Takes over what another walk found in a file, and tells whether more may be followed.
    pub fn adopt(&mut self, path: &str, found: &Found) -> bool {
        let Pipeline { checks, words, files, verifiers } = &found.pipeline;
        self.pipeline.checks.extend_from_slice(checks);
        add_new(&mut self.pipeline.words, words.iter().map(String::as_str));
        add_new(&mut self.pipeline.files, files.iter().map(String::as_str));
        self.pipeline.verifiers.extend_from_slice(verifiers);
        let settled = |check| Pending { check, is_settled: true, is_assertion: false };
        self.pending.extend(found.opaque.iter().cloned().map(settled));
        for Unparsed { at, message } in found.unparsed.iter().cloned() {
            self.tree.record_unparsed(at, message);
        }
        self.commands += found.commands;
        if self.commands >= MAX_COMMANDS && found.commands < MAX_COMMANDS {
            self.tree.locate(path).into_iter().for_each(|at| self.pass_the_limit(at));
        }
        self.commands < MAX_COMMANDS
    }

    /// Counts one more command, and tells whether it may be followed.
    pub fn may_go_on(&mut self, context: &Context) -> bool {
        self.commands += 1;
        if self.commands == MAX_COMMANDS {
            self.pass_the_limit(context.here().clone());
        }
        self.commands < MAX_COMMANDS && context.trail.len() < MAX_TRAIL
    }

    fn pass_the_limit(&self, at: Location) {
        let message =
            format!("its checks run more than {MAX_COMMANDS} commands, which is past the limit");
        self.tree.record_unparsed(at, message);
    }

    /// Follows something that has a title, which may tell what its opaque commands are for.
    /// If the title is that of a check and no check turns up, the work that it does is the check.
    pub fn named(&mut self, title: &str, follow: impl FnOnce(&mut Self)) {
        if WORDS.names_a_chore(title) {
            return self.as_chore(follow);
        }
        let (checks, first) = (self.pipeline.checks.len(), self.pending.len());
        follow(self);
        if !WORDS.may_name_a_check(title) {
            return;
        }
        let found = &mut self.pending[first..];
        let has_check = self.pipeline.checks[checks..].iter().any(|it| it.kind() != Kind::Build)
            || found.iter().any(|it| it.check.purpose == Purpose::Check);
        // "Verify the version" is a check only if it runs a script, or exists to fail.
        let is_faint = |it: &Pending| {
            !WORDS.names_a_check(title)
                && !it.is_assertion
                && !it.check.is_remote
                && it.check.program.is_none()
        };
        let open = found.iter_mut().filter(|it| !it.is_settled);
        let best = open.rev().min_by_key(|it| {
            let context = &it.check.context;
            (is_faint(it), context.lapse.is_some(), context.guards.len(), it.is_assertion)
        });
        if let Some(best) = best.filter(|_| !has_check) {
            best.promote(title, if is_faint(best) { Purpose::Unknown } else { Purpose::Check });
        }
        for it in found.iter_mut().filter(|it| !it.is_settled) {
            if it.is_assertion && !it.is_exit() {
                it.check.purpose = it.check.purpose.max(Purpose::Unknown);
            }
            it.is_settled = true;
        }
    }

    /// Follows something that is known to prepare, report or ship.
    pub fn as_chore(&mut self, follow: impl FnOnce(&mut Self)) {
        let first = self.pending.len();
        follow(self);
        for it in self.pending[first..].iter_mut().filter(|it| !it.is_settled) {
            it.is_settled = true;
            if it.check.purpose == Purpose::Unknown {
                it.check.purpose = Purpose::Chore;
            }
        }
    }

    /// As `named`, for a step. One that does nothing but assert is a gate, unless it is a chore.
    /// One that is named as a check is a gate even if none of its work is understood.
    pub fn named_step(&mut self, title: &str, context: &Context, follow: impl FnOnce(&mut Self)) {
        let (start, work) = (self.mark(), self.work);
        self.repeats.start_step();
        self.named(title, follow);
        let is_check = WORDS.may_name_a_check(title);
        let has_only_chores = self.has_only_chores_since(&start);
        let opaque = &mut self.pending[start.pending..];
        if has_only_chores && let Some(last) = opaque.iter_mut().rfind(|it| it.is_assertion) {
            let is_gate = !last.is_settled || is_check || WORDS.starts_as_a_check(title);
            return last.promote(title, if is_gate { Purpose::Unknown } else { Purpose::Chore });
        }
        // A script has more ways to pass a status on than are followed.
        let is_in_doubt = |check: &Check| {
            check.purpose == Purpose::Chore
                || check.context.lapse.as_ref().is_some_and(|it| it.text == WITHOUT_ERREXIT)
        };
        let mut found =
            opaque.iter().map(|it| &it.check).chain(&self.pipeline.checks[start.checks..]);
        let is_verifier = self.pipeline.verifiers.len() > start.verifiers;
        if is_check && self.work > work && !is_verifier && found.all(is_in_doubt) {
            let check = Check::opaque(title, &[title.to_owned()], context);
            let check = Check { is_whole_step: true, ..check };
            self.pending.push(Pending { check, is_settled: true, is_assertion: false });
        }
    }

    pub fn mark(&self) -> Mark {
        Mark {
            checks: self.pipeline.checks.len(),
            verifiers: self.pipeline.verifiers.len(),
            pending: self.pending.len(),
        }
    }

    pub fn has_only_chores_since(&self, start: &Mark) -> bool {
        (self.pipeline.checks.len(), self.pipeline.verifiers.len())
            == (start.checks, start.verifiers)
            && self.pending[start.pending..].iter().all(|it| it.check.purpose == Purpose::Chore)
    }

    /// Records an opaque command. Its own name and flags are the first to say what it is for.
    pub fn opaque(&mut self, mut check: Check) {
        let name = match check.name.rsplit_once(['.', '/']) {
            Some((_, action)) if check.is_remote && !check.name.ends_with("ml") => action,
            Some((stem, _)) => stem.rsplit('/').next().unwrap_or(stem),
            None => &check.name,
        };
        let name = name.trim_end_matches("-action");
        let is_chore = WORDS.names_a_chore(name);
        let is_check = WORDS.may_name_a_check(name)
            || makes_demands(&check.arguments)
            || is_rehearsal(&check.arguments, &check.context)
            || demanded(&check).next().is_some();
        check.purpose = match check.context.usage {
            _ if is_check && !(is_chore && check.is_remote) => Purpose::Check,
            Usage::Output => Purpose::Chore,
            _ if is_chore => Purpose::Chore,
            _ => check.purpose,
        };
        self.surround(&mut check);
        self.pending.push(Pending { check, is_settled: false, is_assertion: false });
    }

    /// Records an action, orb or workflow of another repository, which cannot be read.
    pub fn remote(&mut self, words: &[String], context: &Context) {
        let Some(name) = words.first() else { return };
        if makes_demands(words) || !is_among(&name.to_lowercase(), &WORDS.inert_actions) {
            self.opaque(Check { is_remote: true, ..Check::opaque(name, words, context) });
        }
    }

    /// Records a command that only says yes or no. `name` is empty for one that only fails.
    pub fn assertion(&mut self, name: &str, words: &[String], context: &Context) {
        let check = Check { purpose: Purpose::Chore, ..Check::opaque(name, words, context) };
        self.pending.push(Pending { check, is_settled: false, is_assertion: true });
    }
}
