//! A step may call one function or script hundreds of times. Each distinct call is followed once.

use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::check::Context;
use super::script::Options;
use super::walker::{Mark, Walker};
use crate::config::document::Location;
use crate::config::text::words;
use crate::inventory::library::stem_of;

/// The variables that shell code expands.
pub fn expanded_in(code: &str) -> impl Iterator<Item = &str> {
    code.split('$').skip(1).filter_map(|rest| {
        let rest = rest.trim_start_matches(['{', '#', '!']);
        rest.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next()
    })
}

/// Whether `deploy.sh` is started from `test-deploy.sh`, or `deploy_test.sh`.
fn is_under_test(script: &Location, context: &Context) -> bool {
    let [subject, mut caller] = [script, context.here()].map(|it| words(stem_of(it.path())));
    let length = caller.len();
    caller.retain(|word| word != "test");
    caller.len() < length
        && !subject.is_empty()
        && subject.iter().filter(|it| *it != "test").eq(&caller)
        && script.path() != context.here().path()
}

#[derive(Default)]
pub(super) struct Repeats {
    /// The calls that this step has made.
    made: HashSet<u64>,
    /// How many times a script has been started.
    pub scripts: usize,
    /// By the path of a script.
    expanded: HashMap<String, Rc<HashSet<String>>>,
}

impl Repeats {
    pub fn expanded_by(&mut self, script: &Location) -> Rc<HashSet<String>> {
        let find = || Rc::new(expanded_in(script.text()).map(str::to_owned).collect());
        self.expanded.entry(script.path().to_owned()).or_insert_with(find).clone()
    }

    pub fn start_step(&mut self) {
        self.made.clear();
    }
}

pub(super) struct Callee<'c> {
    pub at: &'c Location,
    pub arguments: &'c [String],
    pub options: Options,
    pub expands: &'c dyn Fn(&str) -> bool,
}

/// A call that is being followed.
pub(super) struct Call {
    /// Stands for what decides which commands it runs.
    course: u64,
    /// Stands for that, and for all that those commands inherit.
    whole: u64,
    start: Mark,
    scripts: usize,
}

impl Walker<'_> {
    /// Nothing if this step has already made the call.
    pub fn begin_call(&mut self, callee: &Callee<'_>, context: &Context) -> Option<Call> {
        let (Callee { at, arguments, options, expands }, job) = (callee, &context.job);
        let mut hasher = FixedState::default().build_hasher();
        (job.key(), job.stage, &job.cell, context.trail.first().map(|it| &it.span))
            .hash(&mut hasher);
        (at.path(), &at.span).hash(&mut hasher);
        // A script's own test tries it in many ways, and the first shows what it runs.
        if is_under_test(at, context) && !self.repeats.made.insert(hasher.finish()) {
            return None;
        }
        (arguments, options, &context.folder).hash(&mut hasher);
        (context.usage, context.is_skipped, context.lapse.is_some()).hash(&mut hasher);
        let variables = || context.variables.iter();
        variables().filter(|(name, _)| expands(name)).for_each(|it| it.hash(&mut hasher));
        let course = hasher.finish();
        variables().for_each(|it| it.hash(&mut hasher));
        context.guards.iter().for_each(|guard| guard.text.hash(&mut hasher));
        (context.retry.is_some(), context.intrusions.len()).hash(&mut hasher);
        let whole = hasher.finish();
        let is_made = [course, whole].iter().any(|it| self.repeats.made.contains(it));
        (!is_made).then(|| Call {
            course,
            whole,
            start: self.mark(),
            scripts: self.repeats.scripts,
        })
    }

    /// What is inherited matters only to checks, and to other scripts.
    pub fn end_call(&mut self, call: Call) {
        let is_idle =
            self.repeats.scripts == call.scripts && self.has_only_chores_since(&call.start);
        self.repeats.made.insert(if is_idle { call.course } else { call.whole });
    }
}
