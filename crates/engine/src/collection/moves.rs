//! Tests that ran on the base, and that a new place, name or tag takes out of every runner's reach.
//!
//! A repository may run its tests in ways that cannot be read. So a test is judged only by runs that
//! can be seen to collect it on the base, and by others that are at least as well attested.

use std::rc::Rc;

use foldhash::HashMap;

use super::FilePair;
use super::arrivals::{Arrival, arrivals};
use super::carriers::Takers;
use super::runs::{Evidence, Run, Target};
use super::survey::Survey;
use crate::inventory::discover::{Form, Frame, TestFile};
use unweaken_lang::collection::Limit;
use unweaken_lang::role::Role;
use unweaken_lang::{Dialect, Node};

pub(super) fn hide_out_of_reach(files: &mut [FilePair], takers: [Takers; 2]) {
    let [base, head] = takers.map(|it| it.survey);
    for pair in files.iter_mut() {
        // Most projects do not run their documentation, and there an example is no test.
        if let Some(file) = pair.base.as_mut().filter(|it| has_idle_doctests(it, base)) {
            file.units.retain(|it| it.form != Form::Doctest);
        }
        if let Some(file) = pair.head.as_mut().filter(|it| has_idle_doctests(it, head)) {
            let doctests = file.units.iter_mut().filter(|it| it.form == Form::Doctest);
            doctests.for_each(|it| it.hide("nothing runs the doctests of its file".to_owned()));
        }
    }
    let mut judge = Judge { base, head, limits: HashMap::default() };
    let mut adopted: HashMap<(usize, Option<&str>), bool> = HashMap::default();
    let mut imports: HashMap<usize, Vec<Node>> = HashMap::default();
    let (mut hidden, mut satisfied) = (Vec::new(), Vec::new());
    for Arrival { file, at, from, to } in arrivals(files) {
        let (old, new, markers) =
            (Target::of(from), Target::of(to), from.markers().collect::<Vec<_>>());
        let is_turned_on = |marker: &&Node| {
            let tags =
                to.spot.source.language.build_tags(marker).filter(|_| !markers.contains(marker));
            tags.is_some_and(|tags| tags.iter().all(|tag| head.runs.turn_on(&new, tag)))
        };
        satisfied.extend(to.markers().filter(is_turned_on).map(|it| (file, at, it.clone())));
        let Some(reason) = judge.obstacle(&old, &new, &markers) else { continue };
        let is_of_file = judge.obstacle(&old.whole_file(), &new.whole_file(), &markers).is_some();
        let is_adopted = || {
            takers[1].adopt(
                to,
                imports.entry(file).or_insert_with(|| takers[1].imports(&to.spot.source)),
            )
        };
        let owner = to.groups().next().or(Some(&*to.name).filter(|_| to.declared_by.is_empty()));
        if !(is_of_file && *adopted.entry((file, owner)).or_insert_with(is_adopted)) {
            hidden.push((file, at, reason));
        }
    }
    // A new build constraint is no condition where a job gives the runner its tags.
    for (file, at, marker) in satisfied {
        for frame in files[file].head.iter_mut().flat_map(|it| &mut it.units[at].frames) {
            if let Frame::Marked { markers, .. } = frame {
                markers.retain(|it| *it != marker);
            }
        }
    }
    for (file, at, reason) in hidden {
        files[file].head.iter_mut().for_each(|it| it.units[at].hide(reason.clone()));
    }
}

/// Whether a file's new path alone may keep its tests from running.
pub(super) fn is_moved_out(from: &str, to: &str, [base, head]: &[Survey; 2]) -> bool {
    Judge { base, head, limits: HashMap::default() }
        .obstacle(&Target::file(from), &Target::file(to), &[])
        .is_some()
}

fn has_idle_doctests(file: &TestFile, survey: &Survey) -> bool {
    file.units.iter().any(|it| it.form == Form::Doctest)
        && !survey.runs.run_doctests(&file.source.path, &file.source.text)
}

struct Judge<'j> {
    base: &'j Survey<'j>,
    head: &'j Survey<'j>,
    /// By the path, and whether it is the candidate's.
    limits: HashMap<(String, bool), Option<Limit>>,
}

impl Judge<'_> {
    /// `markers` are those that the test had.
    fn obstacle(&mut self, from: &Target, to: &Target, markers: &[&Node]) -> Option<String> {
        let is_moved = from.path != to.path;
        is_moved
            .then(|| self.new_limit(from, to, markers))
            .flatten()
            .or_else(|| self.rejection(from, to))
    }

    /// What keeps the new file out of the build, unless the old one needed as much or every run has it.
    fn new_limit(&mut self, from: &Target, to: &Target, markers: &[&Node]) -> Option<String> {
        let mut limit = |path: &str, survey: &Survey, is_head| {
            let work = || Dialect::of(path)?.limit(path, survey);
            self.limits.entry((path.to_owned(), is_head)).or_insert_with(work).clone()
        };
        let new = limit(&to.path, self.head, true)?;
        let old = limit(&from.path, self.base, false);
        let was_needed = |need: &str| {
            old.iter().flat_map(|it| &it.needs).any(|it| it == need)
                || markers
                    .iter()
                    .flat_map(|it| it.walk())
                    .any(|it| it.text() == need || it.to_string() == need)
        };
        let is_met = |need: &String| {
            was_needed(need)
                || self.head.runs.all_have_platform(to, need)
                || self.head.runs.turn_on(to, need)
        };
        let was_unbuilt = old.as_ref().is_some_and(|it| it.needs.is_empty());
        (!was_unbuilt && (new.needs.is_empty() || !new.needs.iter().all(is_met)))
            .then_some(new.reason)
    }

    fn rejection(&self, from: &Target, to: &Target) -> Option<String> {
        // Most moves end here, and the base's pipelines stay unread.
        if self.head.runs.has_command_for(to)
            || from.path != to.path && self.head.runs.start_as_script(&to.path)
        {
            return None;
        }
        let witness = self.base.runs.collecting(from).into_iter().next()?;
        let mut runs =
            [self.head.runs.around(&to.path), self.head.runs.around(&from.path)].concat();
        runs.retain(|run| self.is_as_attested(run, &witness));
        if !witness.is_assumed() && !runs.iter().all(|it| it.is_assumed()) {
            runs.retain(|run| !run.is_assumed());
        }
        // The likeliest reason is that of the run that had the test.
        runs.sort_by_cached_key(|run| {
            (self.head.runs.rejection(run, from).is_some(), run.name() != witness.name())
        });
        let reasons: Vec<String> =
            runs.iter().map(|run| self.head.runs.rejection(run, to)).collect::<Option<_>>()?;
        let homeless = || format!("`{}` is in no project that {} runs", to.path, witness.name());
        Some(reasons.into_iter().next().unwrap_or_else(homeless))
    }

    fn is_as_attested(&self, run: &Rc<Run>, witness: &Run) -> bool {
        match &run.evidence {
            Evidence::Command => true,
            Evidence::File { is_overridden: true, .. } if witness.evidence == Evidence::Command => {
                false
            }
            Evidence::File { path, .. } => {
                self.base.side.exists(path)
                    || !run.stands_alone()
                    || self.is_new_project(run, witness)
            }
            Evidence::Assumed => !witness.is_assumed() || run.name() == witness.name(),
        }
    }

    /// New settings count where they are a moved project's, or have production code to test.
    fn is_new_project(&self, run: &Run, witness: &Run) -> bool {
        let is_product = |path: &String| {
            Dialect::of(path).is_some() && self.head.roles.of(path) == Role::Production
        };
        run.folder == witness.folder
            || !self.head.side.exists(&witness.folder)
            || self.head.side.files_under(&run.folder).iter().any(is_product)
    }
}
