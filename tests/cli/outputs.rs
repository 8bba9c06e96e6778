//! The formats, and what happens when output cannot be written.

use std::process::{Command, Stdio};

use unweaken::cli::guard;

use crate::support::{BINARY, Repo, Run, command, project_root, text};

const FORMATS: [&str; 5] = ["text", "json", "sarif", "markdown", "github"];

fn held() -> Repo {
    let repo = Repo::with_base(&[("CODEOWNERS", "# Owners\n/tests/ @quality\n")]);
    repo.write("CODEOWNERS", "# Owners\n/docs/ @quality\n");
    repo
}

fn verify(repo: &Repo) -> Command {
    let mut command = command(BINARY, repo.path());
    command.arg("verify");
    command
}

#[test]
fn every_format_gives_the_same_status_and_the_same_bytes_twice() {
    let repo = held();
    for format in FORMATS {
        let [first, second] =
            [(); 2].map(|()| repo.run(&["verify", "--format", format]).expect_code(3));
        assert_eq!(first.stdout, second.stdout);
        assert!(first.stdout.contains("UW-PROTECTED-PATH"), "{first:?}");
        let failed = repo.run(&["verify", "--format", format, "--base", "nothing"]).expect_code(2);
        assert!(failed.stderr.contains("names no commit"), "{failed:?}");
        assert!(format == "text" || failed.stdout.contains("names no commit"), "{failed:?}");
    }
}

#[test]
fn text_shows_before_and_after_and_has_colour_only_when_wanted() {
    let repo = held();
    let plain = repo.run(&["verify"]).stdout;
    for part in [
        "review[UW-PROTECTED-PATH]",
        "CODEOWNERS:2",
        "2 | /tests/ @quality",
        "^ before",
        "2 | /docs/ @quality",
        "^ after",
    ] {
        assert!(plain.contains(part), "no `{part}` in:\n{plain}");
    }
    assert!(plain.ends_with("review: 1 held for review in 1 changed file\n"), "{plain}");
    assert!(!plain.contains('\x1b'));
    assert!(Run::of(verify(&repo).env("CLICOLOR_FORCE", "1")).stdout.contains('\x1b'));
    assert_eq!(
        Run::of(verify(&repo).env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).stdout,
        plain
    );
}

#[test]
fn candidate_text_stays_text() {
    let repo = Repo::with_base(&[(".unweaken/protected-paths", "*\n")]);
    let secret = "0123456789abcdef";
    let content =
        format!("::error::x\n##[error]x\n\x1b[2J\u{202e}\r```\n{secret}\n{}", "long ".repeat(9999));
    repo.write("a\n::error::b,<img src=x>`@team [c](https:d) ##[e]\x1b", content);
    for format in FORMATS {
        let mut command = verify(&repo);
        let out = Run::of(command.args(["--format", format]).env("GH_TOKEN", secret))
            .expect_code(3)
            .stdout;
        assert!(!out.contains(['\x1b', '\u{202e}', '\r']) && !out.contains("##["), "{out}");
        assert!(!out.contains(secret) && !out.contains(&"long ".repeat(99)), "{out}");
        let commands = out.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(commands, usize::from(format == "github"), "{out}");
        if format == "markdown" {
            assert!(!["<img", "@team", "[c]("].iter().any(|it| out.contains(it)), "{out}");
        }
    }
}

#[test]
fn sarif_is_valid_against_the_schema_and_has_what_code_scanning_needs() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(project_root());
    cargo.args(["metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"]);
    let metadata = Run::of(&mut cargo).expect_code(0).json();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|it| it["name"] == "serde-sarif").unwrap();
    let schema = text(&package["manifest_path"]).replace("Cargo.toml", "src/schema.json");

    let repo = held();
    repo.write(".github/rulesets/é [1].json", "{}");
    repo.run(&["verify", "--sarif", "../error.sarif", "--base", "nothing"]).expect_code(2);
    let printed = repo.run(&["verify", "--format", "sarif", "--sarif", "../held.sarif"]);
    assert_eq!(printed.stdout, repo.read("../held.sarif"));
    let mut check = command("check-jsonschema", repo.path());
    check.args(["--regex-variant=python", "--default-filetype=json", "--schemafile", &schema]);
    Run::of(check.args(["../held.sarif", "../error.sarif"])).expect_code(0);

    let run = &printed.json()["runs"][0];
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        for field in ["shortDescription", "fullDescription"] {
            assert!((1..=1024).contains(&text(&rule[field]["text"]).chars().count()), "{rule}");
        }
    }
    let result = &run["results"][1];
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "CODEOWNERS");
    let region =
        ["startLine", "startColumn", "endLine", "endColumn"].map(|it| &place["region"][it]);
    assert_eq!(region, [2, 1, 2, 16]);
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
}

#[test]
fn markdown_fits_in_a_comment_and_says_what_it_left_out() {
    let repo = Repo::with_base(&[]);
    for number in 0..200 {
        repo.write(&format!(".github/rulesets/{number}.txt"), "rule");
    }
    let out = repo.run(&["verify", "--format", "markdown"]).expect_code(3).stdout;
    assert!(out.len() < 65_536 && out.contains("more do not fit"), "{} bytes", out.len());
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(verify(&held()).stdout(writer).output().unwrap()).expect_code(3);
    assert_eq!(run.stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let (repo, full) = (held(), std::fs::File::create("/dev/full").unwrap());
    let run = Run::from(verify(&repo).stdout(full).output().unwrap()).expect_code(2);
    assert!(run.stderr.contains("No space left"), "{run:?}");
}

#[test]
fn a_write_that_fails_part_way_leaves_the_old_file() {
    let repo = held();
    repo.write("../out/report.sarif", "old");
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" verify --sarif ../out/report.sarif"#;
    Run::of(command("sh", repo.path()).args(["-c", script, BINARY])).expect_code(2);
    assert_eq!(repo.read("../out/report.sarif"), "old");
    assert_eq!(repo.outside("out").read_dir().unwrap().count(), 1);
}

#[test]
fn a_run_that_is_interrupted_or_too_slow_does_not_pass() {
    let repo = held();
    // Reading a pipe that nobody writes to stalls the run.
    Run::of(command("mkfifo", repo.path()).arg("../stall")).expect_code(0);
    let stalled = ["--policy", "../stall", "--timeout", "1"];
    assert_eq!(repo.verify(&stalled).expect_code(2).json()["verdict"], "error");

    let mut child = verify(&repo).args(stalled).stderr(Stdio::null()).spawn().unwrap();
    let pid = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
    assert!(!child.wait().unwrap().success());
}

#[test]
fn a_panic_becomes_an_error() {
    let error = guard::run::<()>(None, || panic!("on purpose")).unwrap_err();
    assert!(error.to_string().contains("on purpose"));
}
