//! Filters on the paths whose change starts a check.

use std::rc::Rc;
use std::sync::Arc;

use super::{Comparer, Shortfall, identity, settings};
use crate::ci::check::{Check, PathFilter};
use crate::config::patterns::Selection;
use crate::config::project::Survivor;
use crate::config::table::{Items, Kind, Weaker, Words};
use crate::config::text::{ancestors, extension, is_among, parent, relative};
use unweaken_base::finding::Standing;
use unweaken_lang::role::Role;

impl Comparer<'_> {
    /// Whether the file is code that the check judges, its settings, or the data of its tests.
    fn bears_on(&self, check: &Check, file: &Survivor) -> bool {
        let path = &file.before;
        let any = Words::default();
        let reads = check.tool.map_or(&any, |tool| &tool.reads);
        let lies_by_its_code = || {
            let mut folders = ancestors(parent(path)).filter(|it| !it.is_empty());
            let side = self.project.base.side;
            folders.any(|it| side.list(it).iter().any(|(name, _)| reads.admit(extension(name))))
        };
        let is_code = self.project.is_judged(file, Kind::Lint, reads)
            && self.project.role(file) != Role::Other
            && !path.starts_with('.');
        let is_input = check.runs_tests() && self.project.role(file) == Role::TestData;
        !is_among(path, "doc/* docs/* website/* sample*/* example*/* *.md")
            && (is_code
                || is_input && lies_by_its_code()
                || check.kind() != Kind::Scan
                    && parent(path) == check.context.folder
                    && check.is_configured_by(path)
                    && check.tool.is_some_and(|tool| {
                        tool.read_file(&self.project.base, path, parent(path), 0).is_some()
                    }))
    }

    /// The file whose change used to start the check, and no longer does.
    pub(super) fn narrowed_paths(&self, old: &Check, new: &Check) -> Option<Shortfall> {
        let (before, after) = (&old.context.filters, &new.context.filters);
        let is_known = |filter: &&Arc<PathFilter>| {
            before
                .iter()
                .any(|old| old.excludes == filter.excludes && old.patterns == filter.patterns)
        };
        let changed = after.iter().find(|filter| !is_known(filter))?;
        if old.job().stage < new.job().stage {
            return None;
        }
        let [admitted_before, admitted_after] = [(before, false), (after, true)]
            .map(|(filters, is_after)| self.admitted(filters, is_after));
        // A linter judges only what it is given, where tests and types reach into other files.
        let given = settings::readings(&self.project.base, old).iter().filter(|it| {
            matches!(old.kind(), Kind::Lint | Kind::Format)
                && it.setting.weaker == Weaker::Narrows
                && it.setting.of == Items::Globs
        });
        let given: Vec<_> = given
            .map(|it| self.project.patterns.get(Items::Globs, &it.folder, &it.value))
            .collect();
        let files = self.project.survivors().iter().enumerate();
        let lost = files.filter(|(at, _)| admitted_before[*at] && !admitted_after[*at]);
        let lost = lost.map(|(_, file)| file).filter(|file| {
            relative(&file.before, &old.context.folder).is_some()
                && self.bears_on(old, file)
                && (given.is_empty() || given.iter().any(|it| it.matches(&file.before)))
        });
        let lost: Vec<_> = lost.map(|file| &file.after).collect();
        // Each part of a repository may be given checks of its own.
        let is_peer = |other: &&&Check| {
            other.can_fail()
                && other.job().stage >= new.job().stage
                && other.kind() == new.kind()
                && other.context.folder != new.context.folder
                && !other.context.folder.is_empty()
        };
        let folders: Vec<_> =
            self.head.all.iter().filter(is_peer).map(|other| &other.context.folder).collect();
        let orphan =
            lost.iter().find(|path| folders.iter().all(|folder| relative(path, folder).is_none()));
        let text = format!("no longer runs for a change to {}", orphan.or(lost.first())?);
        let is_first = changed.is_routine && before.iter().all(|old| !old.is_routine);
        let before = before.last().map(|filter| filter.at.clone());
        let sees_code = admitted_after.contains(&true);
        // Nothing says what a check with no table reads, and a formatter reads everything.
        let standing = match () {
            () if old.kind() == Kind::Format
                || old.tool.is_none() && !old.runs_tests() && sees_code
                || orphan.is_none() =>
            {
                Standing::Doubtful
            }
            () if is_first => Standing::Upkeep,
            () => Standing::Established,
        };
        Some(Shortfall { before, ..Shortfall::new(text, Some(&changed.at)) }.at_most(standing))
    }

    /// For each surviving file, whether its change passes the filters. The checks of a workflow share them.
    fn admitted(&self, filters: &[Arc<PathFilter>], is_after: bool) -> Rc<[bool]> {
        let written: Vec<_> = filters.iter().map(|it| (it.excludes, it.of, &it.patterns)).collect();
        let mut known = self.admitted.borrow_mut();
        let admitted = known.entry(identity((written, is_after))).or_insert_with(|| {
            let compile = |filter: &Arc<PathFilter>| -> Vec<_> {
                filter
                    .patterns
                    .iter()
                    .map(|it| self.project.patterns.get(filter.of, "", it))
                    .collect()
            };
            let compiled: Vec<_> = filters.iter().map(compile).collect();
            let selections: Vec<_> = compiled.iter().map(|it| Selection::new(it)).collect();
            let passes = |file: &Survivor| {
                let path = if is_after { &file.after } else { &file.before };
                let mut pairs = filters.iter().zip(&selections);
                pairs.all(|(filter, selection)| {
                    selection.selecting(path).is_some() != filter.excludes
                })
            };
            self.project.survivors().iter().map(passes).collect()
        });
        admitted.clone()
    }
}
