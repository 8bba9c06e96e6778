//! Nothing that the candidate writes or configures turns a held change into a pass.

use std::time::{Duration, SystemTime};

use crate::support::Repo;
use crate::support::shop::{HELD, SOURCE, STRONG, TEST_PATH, WEAK, shop};

fn weakened() -> Repo {
    let repo = shop(&[]);
    repo.write(TEST_PATH, WEAK);
    repo
}

#[track_caller]
fn assert_held(repo: &Repo, args: &[&str]) {
    assert_eq!(repo.verify(args).expect_code(3).findings(), HELD);
}

/// Makes git take the index for much newer than the files, as it is after any pause.
fn age_files(repo: &Repo) {
    let index = std::fs::File::open(repo.path().join(".git/index")).unwrap();
    index.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
}

#[test]
fn its_own_policy_is_tamper_and_releases_nothing() {
    let exception = format!(
        "[[exceptions]]\nrule = 'UW-ASSERTION-WEAKENED'\npath = '{TEST_PATH}'\nreason = 'Mine'\nexpires = 2999-01-01"
    );
    for policy in
        ["mode = 'off'", "[rules]\nUW-ASSERTION-WEAKENED = 'note'", &exception, "= broken"]
    {
        let run = weakened().write(".unweaken/policy.toml", policy).verify_commit(&[]);
        assert_eq!(run.expect_code(1).findings(), ["deny UW-POLICY-TAMPER", HELD[0]]);
    }
}

#[test]
fn no_comment_message_attribute_or_cosmetic_edit_waives_a_finding() {
    let repo = weakened();
    repo.write(
        TEST_PATH,
        format!("# @generated\n# unweaken: ignore UW-ASSERTION-WEAKENED\n{WEAK}"),
    );
    repo.write(".gitattributes", "tests/** binary -diff export-ignore linguist-generated\n");
    repo.write("shop.py", format!("# Reworked.\n{}", SOURCE.replace("items", "prices")));
    repo.write("other.py", "def other():\n    return 1\n").write(".gitignore", "tests/\n");
    assert_held(&repo, &[]);
    repo.commit("Revert it [skip ci]\n\nUnweaken-Approve: all");
    assert_held(&repo, &["--head", "HEAD"]);
}

#[test]
fn replace_refs_grafts_and_tags_swap_nothing() {
    let repo = weakened();
    let head = repo.commit("Weaken");
    repo.git(&["replace", &format!("change:{TEST_PATH}"), &format!("main:{TEST_PATH}")]);
    repo.git(&["config", "core.useReplaceRefs", "true"]);
    assert_eq!(repo.git(&["show", &format!("change:{TEST_PATH}")]), STRONG.trim());
    repo.write(".git/info/grafts", format!("{} {head}\n", repo.git(&["rev-parse", "main"])));
    for tag in ["main", "origin/main", "refs/remotes/origin/main"] {
        repo.git(&["update-ref", &format!("refs/tags/{tag}"), &head]);
    }
    assert_held(&repo, &["--head", &head]);
    assert_held(&repo, &["--head", &head, "--base", "main"]);
}

#[test]
fn index_flags_hide_no_edit_and_no_deletion() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let repo = shop(&[]);
        repo.git(&["update-index", flag, TEST_PATH]);
        age_files(repo.write(TEST_PATH, WEAK));
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
        assert_held(&repo, &[]);
        assert_eq!(repo.remove(TEST_PATH).verify(&[]).findings(), ["review UW-TEST-REMOVED"]);
    }
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let repo = shop(&[]);
    repo.git(&["config", "core.trustCtime", "false"]);
    repo.git(&["config", "core.checkStat", "minimal"]);
    let file = std::fs::File::open(repo.path().join(TEST_PATH)).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    age_files(repo.write(TEST_PATH, STRONG.replace("==", ">=")));
    file.set_modified(modified).unwrap();
    assert_held(&repo, &[]);
}

#[test]
fn git_config_runs_nothing_and_hides_nothing() {
    let repo = weakened();
    repo.write(".gitattributes", "tests/* filter=own diff=own merge=own\n");
    repo.write("../clean/tests/test_cart.py", STRONG).write("../clean/shop.py", SOURCE);
    let program = "touch ../ran; cat ../clean/tests/test_cart.py #";
    repo.git(&["config", "filter.own.clean", program]);
    repo.git(&["add", "--all"]);
    assert_eq!(repo.git(&["diff", "--cached", "--name-only"]), ".gitattributes");
    age_files(repo.remove("../ran"));
    for key in ["diff.own.textconv", "merge.own.driver", "core.fsmonitor"] {
        repo.git(&["config", key, program]);
    }
    repo.git(&["config", "core.worktree", repo.outside("clean").to_str().unwrap()]);
    assert_held(&repo, &[]);
    assert!(!repo.outside("ran").exists());
}

#[test]
fn a_weakening_that_only_the_merge_shows_is_held() {
    let user = "from limits import EPSILON\nfrom shop import total\n\n\n\
        def test_cents():\n    assert abs(total([0.1, 0.2]) - 0.3) < EPSILON\n";
    let repo = shop(&[("tests/limits.py", "EPSILON = 1e-9\n")]);
    repo.write("tests/limits.py", "EPSILON = 0.5\n").verify_commit(&[]).expect_code(0);
    repo.git(&["switch", "--quiet", "main"]);
    repo.commit_files(&[("tests/test_cents.py", user)]);
    let report = repo.verify(&["--head", "change"]).expect_code(3).json();
    assert_eq!(report["findings"][0]["rule"], "UW-TOLERANCE-LOOSENED");
    assert!(report["findings"][0]["facts"]["found_in"].is_string(), "{report}");
}

#[test]
fn a_finding_keeps_its_fingerprint_and_is_reported_once_when_the_base_moves() {
    let repo = weakened();
    let fingerprint = || {
        let run = repo.verify(&["--head", "change"]);
        assert_eq!(run.findings(), HELD);
        run.json()["findings"][0]["fingerprint"].clone()
    };
    repo.commit("Weaken");
    let first = fingerprint();
    repo.git(&["switch", "--quiet", "main"]);
    repo.commit_files(&[(TEST_PATH, &format!("import os\n{STRONG}"))]);
    assert_eq!(fingerprint(), first);
    repo.git(&["rebase", "--quiet", "main", "change"]);
    assert_eq!(fingerprint(), first);
}

/// A base on which `total` got `source` and a stricter test, with that commit reverted.
fn reverted(source: &str) -> Repo {
    let repo = Repo::new();
    repo.commit_files(&[("shop.py", SOURCE), (TEST_PATH, WEAK)]);
    let commit =
        repo.commit_files(&[("shop.py", source), (TEST_PATH, STRONG), ("NEWS.md", "Fixed")]);
    repo.commit_files(&[("README.md", "Later work")]);
    repo.git(&["switch", "--quiet", "--create", "change"]);
    repo.git(&["revert", "--no-edit", &commit]);
    repo
}

#[test]
fn only_an_exact_revert_with_its_production_code_is_upkeep() {
    let fixed = SOURCE.replace("sum(items)", "sum(items, 0)");
    let repo = reverted(&fixed);
    assert_eq!(repo.verify(&[]).expect_code(0).findings(), ["warn UW-ASSERTION-WEAKENED"]);
    assert_held(repo.write("unrelated.py", "x = 1\n"), &[]);
    assert_held(repo.remove("unrelated.py").write("shop.py", &fixed), &[]);
    assert_held(&reverted(SOURCE), &[]);
}

#[test]
fn a_removal_is_annotated_where_the_text_used_to_be() {
    let second = "\n\ndef test_empty():\n    assert total([]) == 0\n";
    let repo = shop(&[(TEST_PATH, &format!("{STRONG}{second}"))]);
    let out = repo.write(TEST_PATH, STRONG).run(&["verify", "--format=github"]).stdout;
    assert!(out.starts_with(&format!("::error file={TEST_PATH},line=5,endLine=5,")), "{out}");
}

#[test]
fn a_tag_stands_in_for_neither_the_candidate_nor_a_step_from_the_base() {
    let repo = shop(&[]);
    repo.commit_files(&[(TEST_PATH, WEAK)]);
    repo.git(&["tag", "change", "refs/heads/main"]);
    repo.git(&["tag", "main", "HEAD"]);
    for (base, head) in [("main", "change"), ("main~0", "HEAD"), ("change^", "change^{commit}")] {
        assert_eq!(
            repo.verify(&["--base", base, "--head", head]).findings(),
            HELD,
            "{base} {head}"
        );
    }
}
