//! Scratch repositories made with real git, and runs of the real binary.

pub mod seeds;
pub mod shop;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_unweaken");

pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A command that sees the test tools and nothing else of the caller's environment.
pub fn command(program: &str, folder: &Path) -> Command {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::iter::once(tools().join("bin")).chain(std::env::split_paths(&inherited));
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("PATH", std::env::join_paths(path).unwrap());
    command.env("HOME", folder.parent().unwrap_or(folder)).env("LANG", "C.UTF-8");
    command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Test");
        command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    command
}

/// Where `scripts/install-test-tools` puts its tools.
pub fn tools() -> PathBuf {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    variable("UNWEAKEN_TEST_TOOLS").unwrap_or_else(|| cache.unwrap().join("unweaken-test-tools"))
}

/// Runs the binary in `folder`.
pub fn unweaken(folder: &Path, args: &[&str]) -> Run {
    Run::of(command(BINARY, folder).args(args))
}

#[derive(Debug)]
pub struct Run {
    /// -1 when a signal ended the process.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Self::with_input(command, b"")
    }

    #[track_caller]
    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| {
            panic!("{:?}: {error}; scripts/test installs the test tools", command.get_program())
        });
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }

    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Each finding of a JSON report as `decision RULE`.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let report = self.json();
        let describe = |it: &Value| format!("{} {}", text(&it["decision"]), text(&it["rule"]));
        report["findings"].as_array().unwrap().iter().map(describe).collect()
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A repository on branch `main`, inside a scratch folder that is deleted with it.
pub struct Repo {
    scratch: tempfile::TempDir,
    root: PathBuf,
}

impl Repo {
    pub fn new() -> Self {
        Self::init(&[])
    }

    /// Passes `options` to `git init`.
    pub fn init(options: &[&str]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("repo");
        std::fs::create_dir(&root).unwrap();
        let repo = Self { scratch, root };
        repo.git(&[&["init", "--quiet", "--template=", "--initial-branch=main"], options].concat());
        repo
    }

    /// Commits `files` on `main`, and switches to a new branch `change`.
    pub fn with_base(files: &[(&str, &str)]) -> Self {
        let repo = Self::new();
        repo.commit_files(files);
        repo.git(&["switch", "--quiet", "--create", "change"]);
        repo
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// A path in the scratch folder, outside the repository.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn remove(&self, path: &str) -> &Self {
        std::fs::remove_file(self.root.join(path)).unwrap();
        self
    }

    /// Commits everything, and gives the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn commit_files(&self, files: &[(&str, &str)]) -> String {
        for (path, content) in files {
            self.write(path, content);
        }
        self.commit("Write files")
    }

    /// Runs git, which must succeed, and gives its trimmed output.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Run::of(command("git", &self.root).args(args)).expect_code(0).stdout.trim().to_owned()
    }

    pub fn run(&self, args: &[&str]) -> Run {
        unweaken(&self.root, args)
    }

    /// `verify --format json` with further arguments. With none, it judges the work tree.
    pub fn verify(&self, args: &[&str]) -> Run {
        self.run(&[&["verify", "--format", "json"], args].concat())
    }

    /// Commits everything, and judges that commit against `main`.
    pub fn verify_commit(&self, args: &[&str]) -> Run {
        self.commit("Change");
        self.verify(&[&["--base", "main", "--head", "HEAD"], args].concat())
    }
}
