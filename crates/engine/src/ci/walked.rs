//! What each workflow was found to run. It is followed again only if something that it read has
//! changed, so the two sides of a change and the commits of a history share most of the work.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rayon::prelude::*;

use super::walker::{Found, Walker};
use crate::config::project::Tree;
use unweaken_base::recent::Recent;
use unweaken_snapshot::{Footprint, Side};

const KEPT_WORKFLOWS: usize = 256;
const KEPT_VERSIONS: usize = 6;
/// How many are followed at once. The limit on commands is looked at between batches.
const BATCH: usize = 16;

/// The one that was last of use comes first.
type Versions = Mutex<Vec<(Footprint, Arc<Found>)>>;

/// By the path, and whether it is followed though it gates nothing.
static WALKED: LazyLock<Recent<(String, bool), Arc<Versions>>> =
    LazyLock::new(|| Recent::new(KEPT_WORKFLOWS));

impl Walker<'_> {
    /// Follows the workflows that are gates, and those of them that are `changed` in any case.
    pub fn github(&mut self, workflows: &[impl AsRef<str> + Sync], changed: &[&str]) {
        let side = self.tree.side;
        for batch in workflows.chunks(BATCH) {
            let walk = |path: &str| walked(side, path, changed.contains(&path));
            let found: Vec<_> = batch.par_iter().map(|path| walk(path.as_ref())).collect();
            if !batch.iter().zip(found).all(|(path, found)| self.adopt(path.as_ref(), &found)) {
                return;
            }
        }
    }
}

fn walked(side: &Side, path: &str, is_changed: bool) -> Arc<Found> {
    let is_idle_one = is_changed && super::github::gates_nothing(&Tree::new(side), path);
    let versions = WALKED.get_or((path.to_owned(), is_idle_one), 1, Arc::default);
    // Held throughout, so that a second thread waits for the walk and does not repeat it.
    let mut versions = versions.lock().unwrap_or_else(PoisonError::into_inner);
    let known = versions.iter().position(|(footprint, _)| footprint.fits(side));
    let (footprint, found) = known.map(|at| versions.remove(at)).unwrap_or_else(|| {
        let (found, footprint) = side.trace(|side| {
            let tree = Tree::new(side);
            let mut walker = Walker::new(&tree);
            walker.workflow(path, is_idle_one);
            walker.into_found()
        });
        (footprint, Arc::new(found))
    });
    versions.truncate(KEPT_VERSIONS - 1);
    versions.insert(0, (footprint, found.clone()));
    found
}
