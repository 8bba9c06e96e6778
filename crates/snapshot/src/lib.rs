//! The two sides of a change, read raw from git objects, the index or the work tree.

mod diff;
mod disk;
mod export;
mod footprint;
mod history;
mod ignores;
mod index;
mod merge;
mod pulled;
mod reader;
mod renames;
mod repository;
mod side;
mod work_tree;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gix::ObjectId;
use unweaken_base::text::path_text;

pub use footprint::Footprint;
pub use merge::Landing;
pub use reader::MAX_FILE_BYTES;
use reader::Reader;
pub use repository::{Repository, Unrelated};
pub use side::Side;

pub const MAX_CHANGED_FILES: usize = 200_000;
pub const MAX_FOLDER_DEPTH: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntryKind {
    File,
    Executable,
    Symlink,
    Submodule,
}

impl EntryKind {
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub path: String,
    pub kind: EntryKind,
    pub id: ObjectId,
}

/// One changed file. Two entries with different paths are a rename.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl FileChange {
    /// The candidate's path, or the base's for a deleted file.
    pub fn path(&self) -> &str {
        self.after.as_ref().or(self.before.as_ref()).map_or("", |entry| &entry.path)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.before.iter().chain(&self.after)
    }
}

pub struct Change {
    /// Sorted by path.
    pub files: Vec<FileChange>,
    pub base: Side,
    pub head: Side,
    reader: Arc<Reader>,
}

impl Change {
    fn between(base: Side, head: Side) -> Result<Self> {
        let reader = base.reader.clone();
        let files = diff::sides(&base, &head)?;
        ensure!(
            files.len() <= MAX_CHANGED_FILES,
            "the change has {} files, and the limit is {MAX_CHANGED_FILES}",
            files.len()
        );
        let files = renames::pair(files, &reader);
        Ok(Self { files, base, head, reader })
    }

    /// Records that `path` was judged only in part.
    pub fn degrade(&self, path: &str, reason: impl Into<String>) {
        self.reader.log().degraded.insert((path.to_owned(), reason.into()));
    }

    /// Each path that was judged only in part, with the reason.
    pub fn degraded(&self) -> Vec<(String, String)> {
        self.reader.log().degraded.iter().cloned().collect()
    }

    /// The size of each file that a rule asked for and that is past the limit.
    pub fn oversized(&self) -> BTreeMap<String, u64> {
        self.reader.log().oversized.clone()
    }

    /// Every blob that a rule has read, sorted by path.
    pub fn blobs_read(&self) -> Vec<Entry> {
        self.reader.log().read.iter().cloned().collect()
    }

    /// Fails if anything that was asked for could not be read.
    pub fn check_reads(&self) -> Result<()> {
        self.reader.check()
    }
}

/// What is to be judged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Candidate {
    Commit(String),
    Index,
    WorkTree,
}

pub struct Snapshot {
    /// The commit that the candidate is to be merged into.
    pub base: ObjectId,
    pub merge_base: ObjectId,
    /// The candidate commit, or the commit under the index or work tree.
    pub head: ObjectId,
    pub candidate: Candidate,
    pub change: Change,
    /// Where the base has moved on, what merging would do to it: one for each merge base.
    pub landings: Vec<Landing>,
}

impl Snapshot {
    pub fn take(repo: &Repository, base: ObjectId, candidate: Candidate) -> Result<Self> {
        let tip = repo.side(base)?;
        let reader = &*tip.reader;
        let root = || repo.root().context("a bare repository has only commits; pass --head");
        let (head, merging) = match &candidate {
            Candidate::Commit(revision) => (repo.commit(revision)?, None),
            _ => (root().and_then(|_| repo.commit("HEAD"))?, repo.commit("MERGE_HEAD").ok()),
        };
        let heads: Vec<_> = std::iter::once(head).chain(merging).collect();
        let (merge_base, others) = repo.merge_bases(base, &heads)?;
        let files = tip.at(match candidate {
            Candidate::Commit(_) => repo.tree_of(head)?,
            Candidate::WorkTree => reader.root_of(work_tree::tree(&tip, root()?)?),
            Candidate::Index => {
                let index = index::open(repo)?;
                reader.root_of(index::tree(reader, index::Folder::root(&index), 0)?)
            }
        });
        let since = |commit| Change::between(tip.at(repo.tree_of(commit)?), files.clone());

        let (mut change, mut landings) = (since(merge_base)?, Vec::new());
        if !others.is_empty() {
            // Each merge base alone shows the others' commits as the candidate's own work. Merging
            // cancels them out. A conflict may come of the same cause, so none excuses a file.
            change = merge::land(&change, &tip)?.change;
            for other in others {
                let change = merge::land(&since(other)?, &tip)?.change;
                landings.push(Landing { change, conflicts: Default::default() });
            }
        } else if change.base.tree != tip.tree && !change.files.is_empty() {
            landings.push(merge::land(&change, &tip)?);
        }
        Ok(Self { base, merge_base, head, candidate, change, landings })
    }

    /// The files that merging leaves on a base that has moved on, unless they conflict.
    pub fn merged(mut self) -> Option<Side> {
        let landing = self.landings.pop()?;
        landing.conflicts.is_empty().then_some(landing.change.head)
    }
}

fn check_depth(depth: usize) -> Result<()> {
    ensure!(depth <= MAX_FOLDER_DEPTH, "folders are nested more than {MAX_FOLDER_DEPTH} deep");
    Ok(())
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}
