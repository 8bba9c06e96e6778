//! One side of a change.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use gix::ObjectId;

use super::diff::{self, check_size};
use super::footprint::Trace;
use super::reader::{Node, Reader, lock};
use super::{Entry, EntryKind, join};

/// Reads any file lazily. A failed read looks like an absent file, and is logged for the judge.
#[derive(Clone)]
pub struct Side {
    pub(super) reader: Arc<Reader>,
    pub(super) tree: ObjectId,
    pub(super) trace: Option<Arc<Mutex<Trace>>>,
}

impl Side {
    /// Another tree, read through the same caches and into the same log.
    pub(super) fn at(&self, tree: ObjectId) -> Self {
        Self { reader: self.reader.clone(), tree, trace: None }
    }

    /// The file, symlink or submodule at `path`.
    pub fn entry(&self, path: &str) -> Option<Entry> {
        self.ask("entry", path, |side, path| match side.node(path)? {
            Node::Leaf(kind, id) => Some(Entry { path: path.to_owned(), kind, id }),
            Node::Folder(_) => None,
        })
    }

    fn file(&self, path: &str) -> Option<Entry> {
        self.entry(path).filter(|entry| entry.kind.is_file())
    }

    /// The [decoded](super::decode) content of a file. Symlinks and submodules have none.
    pub fn text(&self, path: &str) -> Option<Arc<str>> {
        let file = self.file(path)?;
        if self.trace.is_some() {
            // The entry stands for the text. This only has the read logged on a side that fits.
            self.ask("is read", path, |side, path| side.text(path).is_some());
        }
        self.reader.text(file)
    }

    /// Whether this clone holds a file. A search through unchanged files passes over one that it
    /// lacks, and is marked degraded: nothing says that the file was needed.
    pub fn is_searchable(&self, path: &str) -> bool {
        self.ask("is searchable", path, |side, path| {
            let is_missing = side.entry(path).is_some_and(|entry| !side.reader.has(entry.id));
            if is_missing {
                let reason = "this clone lacks it, so it was not searched";
                side.reader.log().degraded.insert((path.to_owned(), reason.into()));
            }
            !is_missing
        })
    }

    /// The text of a file that a search comes across, if it [`Self::is_searchable`].
    pub fn searched_text(&self, path: &str) -> Option<Arc<str>> {
        self.is_searchable(path).then(|| self.text(path))?
    }

    /// The raw content of a file, or the target of a symlink.
    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.ask("bytes", path, |side, path| {
            side.reader.bytes(&side.entry(path).filter(|it| it.kind != EntryKind::Submodule)?)
        })
    }

    /// The raw content of a regular file.
    pub fn file_bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.file(path).and_then(|_| self.bytes(path))
    }

    /// Whether `path` is a file or a folder.
    pub fn exists(&self, path: &str) -> bool {
        self.ask("exists", path.trim_end_matches('/'), |side, path| side.node(path).is_some())
    }

    /// The names in a folder, sorted, each with whether it is a folder. The root is `""`.
    pub fn list(&self, dir: &str) -> Vec<(String, bool)> {
        self.ask("list", dir.trim_end_matches('/'), |side, dir| {
            let Some(Node::Folder(id)) = side.node(dir) else { return Vec::new() };
            let listing = side.reader.or_log(side.reader.listing(id));
            let children = listing.iter().flat_map(|listing| &listing.0);
            children.map(|(name, node)| (name.clone(), matches!(node, Node::Folder(_)))).collect()
        })
    }

    /// The full path of every file below a folder, sorted.
    pub fn files_under(&self, dir: &str) -> Vec<String> {
        self.ask("files under", dir.trim_end_matches('/'), |side, dir| {
            let mut paths = Vec::new();
            if let Some(Node::Folder(id)) = side.node(dir) {
                side.reader.or_log(side.add_paths(dir, id, &mut paths));
            }
            paths.sort();
            paths
        })
    }

    /// The path of every file, sorted.
    pub fn all_files(&self) -> Arc<[String]> {
        self.ask("all files", "", |side, _| {
            let known = lock(&side.reader.paths).get(&side.tree).cloned();
            known.unwrap_or_else(|| {
                let paths: Arc<[String]> = side.files_under("").into();
                lock(&side.reader.paths).insert(side.tree, paths.clone());
                paths
            })
        })
    }

    fn add_paths(&self, folder: &str, id: ObjectId, paths: &mut Vec<String>) -> Result<()> {
        check_size(folder, paths.len())?;
        for (name, node) in &self.reader.listing(id)?.0 {
            match node {
                Node::Folder(id) => self.add_paths(&join(folder, name), *id, paths)?,
                Node::Leaf(..) => paths.push(join(folder, name)),
            }
        }
        Ok(())
    }

    /// Differs between any two sides that are in use at once, unless they have the same files.
    pub fn identity(&self) -> (usize, ObjectId) {
        (Arc::as_ptr(&self.reader).addr(), self.tree)
    }

    /// Whether `commit` holds exactly these files.
    pub fn has_files_of(&self, commit: ObjectId) -> Result<bool> {
        Ok(diff::sides(self, &self.at(self.reader.repo.tree_of(commit)?))?.is_empty())
    }

    /// Fails if anything that was asked for could not be read.
    pub fn check_reads(&self) -> Result<()> {
        self.reader.check()
    }

    fn node(&self, path: &str) -> Option<Node> {
        let mut names = path.split('/').filter(|_| !path.is_empty());
        names.try_fold(Node::Folder(self.tree), |node, name| match node {
            Node::Folder(id) => self.reader.or_log(self.reader.listing(id))?.get(name),
            Node::Leaf(..) => None,
        })
    }
}
