//! A suite that is cut into parts, as by `--shard=1/4`, is whole only if every part runs.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::{Comparer, Shortfall, Weakening};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Stage};
use crate::config::flags::value_of;

/// No pipeline has more parts than a matrix has cells.
const MAX_PARTS: u32 = 256;

/// Which part a check runs, if that is known, and of how many.
fn part(check: &Check) -> Option<(Option<u32>, u32)> {
    let value = |flags: &[&str]| value_of(flags, &check.arguments);
    let (index, count) = match value(&["--shard", "--test-shard", "--partition"]) {
        Some(fraction) => fraction.rsplit(':').next()?.split_once('/')?,
        None => (value(&["--group"])?, value(&["--splits"])?),
    };
    Some((index.parse().ok(), count.parse().ok().filter(|count| *count <= MAX_PARTS)?))
}

fn is_live(check: &&Check) -> bool {
    check.can_fail() && check.job().stage >= Stage::Task && check.runs_tests()
}

/// For each suite with a part that nothing runs: one of its runs, that part, and their number.
fn gaps(pipeline: &Pipeline) -> Vec<(&Check, u32, u32)> {
    let mut suites: BTreeMap<_, (&Check, BTreeSet<Option<u32>>)> = BTreeMap::new();
    for check in &pipeline.checks {
        if let Some((index, count)) = part(check).filter(|_| is_live(&check)) {
            let key = (&check.name, &check.context.folder, check.job().stage, count);
            suites.entry(key).or_insert((check, BTreeSet::new())).1.insert(index);
        }
    }
    let gaps = suites.into_iter().filter_map(|((.., count), (check, parts))| {
        // Some tools count from 0.
        let first = u32::from(!parts.contains(&Some(0)));
        let missing = (first..first + count).find(|index| !parts.contains(&Some(*index)))?;
        (!parts.contains(&None)).then_some((check, missing, count))
    });
    gaps.collect()
}

impl<'a> Comparer<'a> {
    pub(super) fn lost_shards(&self, base: &'a Pipeline, head: &'a Pipeline) -> Vec<Weakening<'a>> {
        let old_gaps = LazyCell::new(|| gaps(base));
        let lost = gaps(head).into_iter().filter_map(|(new, missing, count)| {
            let is_its = |old: &&Check| {
                old.name == new.name
                    && old.job().key() == new.job().key()
                    && old.job().stage == new.job().stage
            };
            let old = self.base.live(&new.name).find(is_its)?;
            let text = format!("leaves out part {missing} of {count}, which nothing else runs");
            let shortfall = Shortfall::new(text, Some(&new.job().at.narrowed_to("shard")));
            let is_made_up = self.head.live(&new.name).any(|it| is_its(&it) && part(it).is_none());
            let had_gap = old_gaps.iter().any(|(old, ..)| is_its(old));
            (!is_made_up && !had_gap).then_some(Weakening {
                before: old,
                after: Some(new),
                shortfall,
            })
        });
        lost.collect()
    }
}
