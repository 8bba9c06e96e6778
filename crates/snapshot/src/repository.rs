//! Opens a repository without letting its configuration run code or swap objects.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gix::ObjectId;

use super::reader::Objects;
use super::{Change, Reader, Side};

const OVERRIDES: [&str; 4] = [
    "core.useReplaceRefs=false",
    "core.commitGraph=false",
    "index.skipHash=true",
    "gitoxide.objects.allocLimit=268435456",
];

/// The error for a base and a candidate with no commit in common.
#[derive(Debug)]
pub struct Unrelated;

impl std::fmt::Display for Unrelated {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("the base and the candidate have no history in common")
    }
}

impl std::error::Error for Unrelated {}

/// A cheap handle that threads can share.
#[derive(Clone)]
pub struct Repository(Arc<Shared>);

struct Shared {
    git: gix::ThreadSafeRepository,
    /// Idle handles, kept for their pack caches.
    idle: Mutex<Vec<gix::Repository>>,
    objects: Objects,
    root: Option<PathBuf>,
}

impl Repository {
    /// Opens the repository that holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let start =
            folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
        for folder in start.ancestors() {
            if folder.join(".git").symlink_metadata().is_ok() {
                return Self::open(&git_dir_of(folder)?, Some(folder));
            }
            if is_bare(folder) {
                return Self::open(folder, None);
            }
        }
        bail!("{} is not in a git repository; name one with --repo", start.display())
    }

    pub(super) fn open(git_dir: &Path, root: Option<&Path>) -> Result<Self> {
        let git = gix::open::Options::isolated()
            .with_enforced_trust(gix::sec::Trust::Reduced)
            .config_overrides(OVERRIDES)
            .open_path_as_is(true)
            .open(git_dir)
            .with_context(|| format!("cannot open the repository at {}", git_dir.display()))?;
        let root = root.map(Path::to_owned);
        let (idle, objects) = Default::default();
        Ok(Self(Arc::new(Shared { git: git.into_sync(), idle, objects, root })))
    }

    pub(super) fn objects(&self) -> &Objects {
        &self.0.objects
    }

    /// The top of the work tree. It is where `.git` is, whatever `core.worktree` says.
    pub fn root(&self) -> Option<&Path> {
        self.0.root.as_deref()
    }

    /// Lends a gix handle to this thread.
    pub fn with<T>(&self, work: impl FnOnce(&gix::Repository) -> T) -> T {
        let idle = || self.0.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let git = spare.unwrap_or_else(|| self.0.git.to_thread_local());
        let result = work(&git);
        idle().push(git);
        result
    }

    /// Where git would prefer a tag, which anyone who can push may create, this takes the branch.
    pub fn commit(&self, revision: &str) -> Result<ObjectId> {
        let (name, steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        let is_exact = name == "HEAD" || ObjectId::from_hex(name.as_bytes()).is_ok();
        let branch = |kind: &str| self.branch(&format!("{kind}/{name}"));
        let tip = (!is_exact).then(|| branch("remotes").or_else(|| branch("heads"))).flatten();
        let exact = tip.map_or_else(|| revision.to_owned(), |tip| format!("{tip}{steps}"));
        self.with(|git| {
            let id = git.rev_parse_single(exact.as_str()).ok()?;
            Some(id.object().ok()?.peel_to_commit().ok()?.id)
        })
        .ok_or_else(|| anyhow!("`{revision}` names no commit here; {}", self.how_to_get(revision)))
    }

    fn how_to_get(&self, revision: &str) -> String {
        if self.with(|git| git.common_dir().join("reftable").is_dir()) {
            return "in a reftable repository, pass full commit ids".to_owned();
        }
        let unshallow = if self.is_shallow() { " --unshallow" } else { "" };
        let name = revision.split(['~', '^']).next().unwrap_or(revision);
        let wanted = match name.strip_prefix("origin/") {
            Some(branch) => format!("{branch}:refs/remotes/{name}"),
            None if name == "HEAD" || name.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                name.to_owned()
            }
            None => format!("{name}:{name}"),
        };
        format!("if the remote has it, run `git fetch{unshallow} origin {wanted}`")
    }

    /// The named base, else the remote's default branch, else `main`, else `master`.
    pub fn base(&self, revision: Option<&str>) -> Result<ObjectId> {
        if let Some(revision) = revision {
            return self.commit(revision);
        }
        let local =
            || ["main", "master"].into_iter().find_map(|it| self.branch(&format!("heads/{it}")));
        self.default_branch("origin").or_else(local).with_context(|| {
            format!(
                "found no origin/HEAD, main or master to compare with; pass --base, or, {}",
                self.how_to_get("origin/main")
            )
        })
    }

    /// The tip of a remote's default branch, as last fetched.
    pub fn default_branch(&self, remote: &str) -> Option<ObjectId> {
        let names = ["HEAD", "main", "master"];
        names.into_iter().find_map(|name| self.branch(&format!("remotes/{remote}/{name}")))
    }

    /// Finds exactly `refs/NAME`, and not a tag that is named to look like it.
    pub fn branch(&self, name: &str) -> Option<ObjectId> {
        let name = format!("refs/{name}");
        self.with(|git| {
            let mut found =
                git.find_reference(&name).ok().filter(|it| it.name().as_bstr() == name.as_str())?;
            Some(found.peel_to_commit().ok()?.id)
        })
    }

    /// The merge base of `base` and a merge of `heads`, and any others that are as good.
    pub(super) fn merge_bases(
        &self,
        base: ObjectId,
        heads: &[ObjectId],
    ) -> Result<(ObjectId, Vec<ObjectId>)> {
        for head in heads {
            if base == *head || self.parents(*head)?.contains(&base) {
                return Ok((base, Vec::new()));
            }
        }
        let found = self.with(|git| {
            let bases = git.merge_bases_many(base, heads);
            bases.map(|bases| bases.into_iter().map(gix::Id::detach).collect::<Vec<_>>())
        });
        if self.is_shallow() && !found.as_ref().is_ok_and(|bases| !bases.is_empty()) {
            bail!("this shallow clone lacks the merge base; run `git fetch --unshallow origin`");
        }
        let mut bases = found.context("cannot find the merge base")?;
        bases.sort();
        Ok((bases.pop().ok_or(Unrelated)?, bases))
    }

    fn is_shallow(&self) -> bool {
        self.with(|git| git.is_shallow().unwrap_or(false))
    }

    /// The error for an object that this clone does not hold.
    pub(super) fn missing(&self, id: ObjectId) -> anyhow::Error {
        let fetch = if self.is_shallow() { "--unshallow" } else { "--refetch --no-filter" };
        anyhow!("this clone lacks object {id}; run `git fetch {fetch} origin`")
    }

    pub(super) fn read_commit<T>(
        &self,
        id: ObjectId,
        read: impl FnOnce(&gix::Commit<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with(|git| {
            let object = git.try_find_object(id)?.ok_or_else(|| self.missing(id))?;
            read(&object.try_into_commit()?)
        })
    }

    pub fn parents(&self, commit: ObjectId) -> Result<Vec<ObjectId>> {
        self.read_commit(commit, |commit| Ok(commit.parent_ids().map(gix::Id::detach).collect()))
    }

    /// The first line of a commit's message. It is untrusted.
    pub fn subject(&self, commit: ObjectId) -> Result<String> {
        self.read_commit(commit, |commit| Ok(commit.message()?.summary().to_string()))
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        self.read_commit(commit, |commit| Ok(commit.tree_id()?.detach()))
    }

    /// The files of one commit. Call [`Side::check_reads`] after reading them.
    pub fn side(&self, commit: ObjectId) -> Result<Side> {
        let reader = Reader::new(self, commit.kind());
        Ok(Side { reader, tree: self.tree_of(commit)?, trace: None })
    }

    /// The difference between two commits, with no regard to their history.
    pub fn change(&self, base: Option<ObjectId>, head: ObjectId) -> Result<Change> {
        let head = self.side(head)?;
        let base = match base {
            Some(base) => self.tree_of(base)?,
            None => ObjectId::empty_tree(head.tree.kind()),
        };
        Change::between(head.at(base), head)
    }
}

/// A folder that only looks like a repository may have been committed inside a real one.
fn is_bare(folder: &Path) -> bool {
    let has_layout = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
    has_layout && !folder.ancestors().any(|above| tracks(above, folder))
}

fn tracks(root: &Path, folder: &Path) -> bool {
    let (Ok(git_dir), Ok(inner)) = (git_dir_of(root), folder.strip_prefix(root)) else {
        return false;
    };
    let prefix = format!("{}/", inner.display());
    Repository::open(&git_dir, Some(root)).is_ok_and(|repo| {
        repo.with(|git| {
            git.index().is_ok_and(|index| index.prefixed_entries(prefix.as_str().into()).is_some())
        })
    })
}

/// The git directory of a work tree. A `.git` file counts only if that directory points back.
pub(super) fn git_dir_of(root: &Path) -> Result<PathBuf> {
    let dot_git = root.join(".git");
    let metadata = dot_git.symlink_metadata()?;
    if metadata.is_dir() {
        return Ok(dot_git);
    }
    let refusal = || {
        format!(
            "{} is neither a folder nor the link of a worktree or submodule that points back to \
             it; if the worktree was moved, run `git worktree repair`",
            dot_git.display()
        )
    };
    ensure!(metadata.is_file() && metadata.len() < 8192, refusal());
    let git_dir = gix::discover::path::from_gitdir_file(&dot_git).with_context(refusal)?;
    let leads_to = |link: &str, target: &Path| {
        git_dir.join(link.trim_end()).canonicalize().is_ok_and(|path| path == target)
    };
    let is_worktree =
        std::fs::read_to_string(git_dir.join("gitdir")).is_ok_and(|link| leads_to(&link, &dot_git));
    let is_submodule = || {
        gix::config::File::from_path_no_includes(git_dir.join("config"), gix::config::Source::Local)
            .ok()
            .and_then(|config| config.string("core.worktree").map(|link| link.to_string()))
            .is_some_and(|link| leads_to(&link, root))
    };
    ensure!(is_worktree || is_submodule(), refusal());
    Ok(git_dir.canonicalize()?)
}
