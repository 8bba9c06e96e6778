//! A suite may be split: what one run leaves out is no loss if another takes it in.

use std::collections::HashSet;

use super::{Comparer, Shortfall, settings};
use crate::ci::check::Check;
use crate::config::loss::Loss;
use crate::config::table::{Items, Weaker};
use unweaken_base::finding::Standing;

/// One part that the others make whole is enough, so only the likeliest are tried.
const MAX_POOLED: usize = 8;

/// Whether it is in a pattern for the names of tests, which skips them or picks them.
fn is_by_name(shortfall: &Shortfall, weaker: Weaker) -> bool {
    let setting = shortfall.loss.as_ref().map(Loss::setting);
    setting.is_some_and(|it| it.of == Items::Choices && it.weaker == weaker)
}

impl<'a> Comparer<'a> {
    /// Whether one new part of a suite runs once, while the other still runs for each cell.
    fn has_left_the_matrix(&self, old: &Check, parts: [&Check; 2]) -> bool {
        !old.job().cell.is_empty()
            && old.runs_tests()
            && parts.iter().any(|part| part.job().cell.is_empty() && self.is_fresh(part))
            && parts.iter().any(|part| !part.job().cell.is_empty())
    }

    /// Drops each shortfall that the other attempts make up.
    pub(super) fn pool(&self, old: &Check, attempts: &mut [(&'a Check, Vec<Shortfall>)]) {
        let is_selection = |shortfall: &Shortfall| {
            let selects = |loss: &Loss| {
                matches!(loss.setting().weaker, Weaker::Grows | Weaker::Narrows | Weaker::Shrinks)
            };
            !shortfall.files.is_empty() || shortfall.loss.as_ref().is_some_and(selects)
        };
        let is_part = |shortfalls: &[Shortfall]| {
            shortfalls.iter().all(|one| is_selection(one) || one.standing < Standing::Probable)
        };
        let parts: Vec<_> =
            attempts.iter().filter(|(_, shortfalls)| is_part(shortfalls)).cloned().collect();
        let mut likeliest: Vec<_> = attempts.iter_mut().collect();
        likeliest.sort_by_key(|(new, shortfalls)| {
            (!is_part(shortfalls), new.job().key() != old.job().key(), !self.is_fresh(new))
        });
        for (new, shortfalls) in likeliest.into_iter().take(MAX_POOLED) {
            let own: Vec<_> = shortfalls.iter().map(|one| one.text.clone()).collect();
            shortfalls.retain_mut(|shortfall| {
                let others = parts.iter().filter(|(other, _)| {
                    other.invocation() != new.invocation()
                        && !self.has_left_the_matrix(old, [other, new])
                });
                if shortfall.files.is_empty() {
                    // An item that went is made up only by a run that has it for the same files.
                    let is_dropped_item = shortfall
                        .loss
                        .as_ref()
                        .is_some_and(|loss| loss.setting().weaker == Weaker::Shrinks);
                    // `-p b --doc` runs less of `b` than `-p a` left out.
                    let id =
                        |one: &Shortfall| one.loss.as_ref().map(|loss| loss.setting().id.clone());
                    let is_no_obstacle = |one: &Shortfall| {
                        one.standing < Standing::Probable
                            || !one.files.is_empty()
                            || id(one) == id(shortfall)
                            || is_by_name(shortfall, Weaker::Grows)
                                && is_by_name(one, Weaker::Narrows)
                            || own.contains(&one.text)
                    };
                    // A run that was there all along, on something else, is no part of a split.
                    let mut others = others
                        .filter(|(_, theirs)| {
                            self.is_fresh(new)
                                && theirs.iter().all(is_no_obstacle)
                                && (!is_dropped_item
                                    || theirs.iter().all(|one| one.files.is_empty()))
                        })
                        .map(|(other, _)| *other);
                    return !shortfall.loss.as_ref().is_some_and(|loss| {
                        others.any(|other| settings::makes_up_for(self, other, loss))
                    });
                }
                for (other, theirs) in others {
                    let is_filtered = theirs
                        .iter()
                        .any(|one| one.files.is_empty() && one.standing >= Standing::Probable);
                    if !is_filtered || self.is_fresh(other) && self.is_fresh(new) {
                        let left_out: HashSet<_> =
                            theirs.iter().flat_map(|one| &one.files).collect();
                        shortfall.files.retain(|file| left_out.contains(file));
                    }
                }
                !shortfall.files.is_empty()
            });
        }
    }
}
