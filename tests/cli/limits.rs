//! Input that is past a limit, or built to blow up, ends in a verdict or a clear error.

use crate::support::{BINARY, Repo, Run, command, text};

fn stalled() -> Repo {
    let repo = Repo::with_base(&[("a.txt", "1")]);
    repo.commit_files(&[("a.txt", "2")]);
    // Reading a pipe that nobody writes to stalls the run.
    Run::of(command("mkfifo", repo.path()).arg("../stall")).expect_code(0);
    repo
}

#[test]
fn audit_names_the_commit_that_took_too_long() {
    let repo = stalled();
    let args = ["audit", "HEAD", "--policy", "../stall", "--timeout", "1", "--format", "json"];
    let report = repo.run(&args).expect_code(2).json();
    let commit = repo.git(&["rev-parse", "HEAD"]);
    assert!(text(&report["error"]).contains(&format!("{}: no verdict after 1 s", commit.trim())));
}

#[test]
fn a_git_hook_gives_up() {
    let repo = stalled();
    let script = r#"exec "$0" git-hook pre-push --timeout 1 <> ../stall"#;
    let run = Run::of(command("sh", repo.path()).args(["-c", script, BINARY])).expect_code(2);
    assert!(run.stderr.contains("no verdict after 1 s"), "{run:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn endless_input_meets_the_cap_on_memory() {
    let repo = stalled();
    let mut verify = command(BINARY, repo.path());
    verify.args(["verify", "--policy", "/dev/zero", "--format", "json", "--timeout", "10"]);
    let report = Run::of(verify.env("UNWEAKEN_MEMORY_MIB", "64")).expect_code(2).json();
    assert!(text(&report["error"]).contains("within 64 MiB of memory"), "{report}");
}
