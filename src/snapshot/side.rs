//! One side of a change: a tree, and the edits that lie over it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use gix::ObjectId;

use super::reader::{Node, Reader};
use super::{Entry, EntryKind, diff, join};

/// The files that differ from a tree, by path. `None` is a deletion.
pub(super) type Overlay = BTreeMap<String, Option<Entry>>;

/// Reads any file lazily. A failed read looks like an absent file, and is logged for the judge.
#[derive(Clone)]
pub struct Side {
    pub(super) reader: Arc<Reader>,
    pub(super) tree: ObjectId,
    pub(super) overlay: Arc<Overlay>,
}

impl Side {
    pub(super) fn of_tree(reader: Arc<Reader>, tree: ObjectId) -> Self {
        Self { reader, tree, overlay: Arc::default() }
    }

    /// The file, symlink or submodule at `path`.
    pub fn entry(&self, path: &str) -> Option<Entry> {
        if let Some(entry) = self.overlay.get(path) {
            return entry.clone();
        }
        match self.node(path)? {
            Node::Leaf(kind, id) => Some(Entry { path: path.to_owned(), kind, id }),
            Node::Folder(_) => None,
        }
    }

    /// The [decoded](super::decode) content of a file. Symlinks and submodules have none.
    pub fn text(&self, path: &str) -> Option<Arc<str>> {
        self.reader.text(self.entry(path).filter(|entry| entry.kind.is_file())?)
    }

    /// The raw content of a file, or the target of a symlink.
    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.reader.bytes(&self.entry(path).filter(|entry| entry.kind != EntryKind::Submodule)?)
    }

    /// Whether `path` is a file or a folder.
    pub fn exists(&self, path: &str) -> bool {
        let path = path.trim_end_matches('/');
        if self.entry(path).is_some() {
            return true;
        }
        if self.edits_under(path).next().is_none() {
            return matches!(self.node(path), Some(Node::Folder(_)));
        }
        self.edits_under(path).any(|(_, entry)| entry.is_some()) || !self.list(path).is_empty()
    }

    /// The names in a folder, sorted, each with whether it is a folder. The root is `""`.
    pub fn list(&self, dir: &str) -> Vec<(String, bool)> {
        let dir = dir.trim_end_matches('/');
        let mut names = BTreeMap::new();
        if let Some(Node::Folder(id)) = self.node(dir)
            && let Some(listing) = self.reader.or_log(self.reader.listing(id))
        {
            for (name, node) in &listing.0 {
                let is_folder = matches!(node, Node::Folder(_));
                let is_kept = self.overlay.is_empty()
                    || match is_folder {
                        true => self.exists(&join(dir, name)),
                        false => !self.overlay.contains_key(&join(dir, name)),
                    };
                if is_kept {
                    names.insert(name.clone(), is_folder);
                }
            }
        }
        for (path, _) in self.edits_under(dir).filter(|(_, entry)| entry.is_some()) {
            let inner = path[dir.len()..].trim_start_matches('/');
            let (name, is_folder) = inner.split_once('/').map_or((inner, false), |it| (it.0, true));
            names.insert(name.to_owned(), is_folder);
        }
        names.into_iter().collect()
    }

    /// The full path of every file below a folder, sorted.
    pub fn files_under(&self, dir: &str) -> Vec<String> {
        let dir = dir.trim_end_matches('/');
        let mut files = Vec::new();
        if let Some(folder @ Node::Folder(_)) = self.node(dir) {
            self.reader.or_log(diff::nodes(&self.reader, dir, None, Some(folder), &mut files));
        }
        let kept = files.into_iter().filter_map(|file| file.after);
        let kept = kept.filter(|entry| !self.overlay.contains_key(&entry.path));
        let edited = self.edits_under(dir).filter_map(|(_, entry)| entry.clone());
        let mut paths: Vec<_> = kept.chain(edited).map(|entry| entry.path).collect();
        paths.sort();
        paths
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

    fn edits_under(&self, dir: &str) -> impl Iterator<Item = (&String, &Option<Entry>)> {
        let prefix = join(dir, "");
        self.overlay.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix))
    }
}
