//! What each job of a workflow was found to run. It is followed again only if something that it read
//! has changed, so the two sides of a change and the commits of a history share most of the work.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rayon::prelude::*;

use super::github::{self, Start};
use super::walker::{Found, Walker};
use crate::config::project::Tree;
use unweaken_base::recent::Recent;
use unweaken_snapshot::{Footprint, Side};

const KEPT_JOBS: usize = 2048;
const KEPT_VERSIONS: usize = 4;
/// How many are followed at once. The limit on commands is looked at between batches.
const BATCH: usize = 8;

/// The one that was last of use comes first.
type Versions = Mutex<Vec<(Footprint, Arc<Found>)>>;

static WALKED: LazyLock<Recent<Start, Arc<Versions>>> = LazyLock::new(|| Recent::new(KEPT_JOBS));

impl Walker<'_> {
    /// Follows the workflows that are gates, and those of them that are `changed` in any case.
    pub fn github(&mut self, workflows: &[impl AsRef<str>], changed: &[&str]) {
        let (tree, side) = (self.tree, self.tree.side);
        let paths = workflows.iter().map(AsRef::as_ref);
        let starts = paths.flat_map(|path| github::starts(tree, path, changed.contains(&path)));
        for batch in starts.collect::<Vec<_>>().chunks(BATCH) {
            let found: Vec<_> = batch.par_iter().map(|start| walked(side, start)).collect();
            if !batch.iter().zip(found).all(|(start, found)| self.adopt(&start.path, &found)) {
                return;
            }
        }
    }

    pub(super) fn one_job(&mut self, start: &Start) {
        self.adopt(&start.path, &walked(self.tree.side, start));
    }
}

fn walked(side: &Side, start: &Start) -> Arc<Found> {
    let versions = WALKED.get_or(start.clone(), 1, Arc::default);
    // Held throughout, so that a second thread waits for the walk and does not repeat it.
    let mut versions = versions.lock().unwrap_or_else(PoisonError::into_inner);
    let known = versions.iter().position(|(footprint, _)| footprint.fits(side));
    let (footprint, found) = known.map(|at| versions.remove(at)).unwrap_or_else(|| {
        let (found, footprint) = side.trace(|side| {
            let tree = Tree::new(side);
            let mut walker = Walker::new(&tree);
            walker.start(start);
            walker.into_found()
        });
        (footprint, Arc::new(found))
    });
    versions.truncate(KEPT_VERSIONS - 1);
    versions.insert(0, (footprint, found.clone()));
    found
}
