//! `unweaken audit`.

use crate::support::{Repo, text};

/// Five steps after the root, of which one commit and one merge are held.
fn history() -> (Repo, [String; 2]) {
    let repo = Repo::with_base(&[(".unweaken/policy.toml", "mode = 'off'")]);
    repo.commit_files(&[("docs/CODEOWNERS", "* @a\n")]);
    repo.commit_files(&[("docs/CODEOWNERS", "* @b\n")]);
    repo.git(&["switch", "--quiet", "main"]);
    repo.commit_files(&[("a", "1")]);
    let direct = repo.commit_files(&[("CODEOWNERS", "* @c\n")]);
    repo.commit_files(&[("a", "2")]);
    repo.git(&["merge", "--quiet", "--no-edit", "change"]);
    let merge = repo.git(&["rev-parse", "HEAD"]);
    repo.commit_files(&[("a", "3")]);
    (repo, [merge, direct])
}

/// How many commits were judged, and which were held.
fn audit(repo: &Repo, args: &[&str]) -> (u64, Vec<String>) {
    let audit = repo.run(&[&["audit", "--format=json"], args].concat()).expect_code(0).json();
    let steps = audit["steps"].as_array().unwrap().iter();
    (audit["commits"].as_u64().unwrap(), steps.map(|it| text(&it["commit"]).to_owned()).collect())
}

#[test]
fn it_judges_the_first_parent_steps_of_the_range_whatever_the_mode() {
    let (repo, held) = history();
    assert_eq!(audit(&repo, &["main"]), (5, held.to_vec()));
    assert_eq!(audit(&repo, &["main~3..main"]), (3, held[..1].to_vec()));
    assert_eq!(audit(&repo, &["main", "-n", "1"]), (1, vec![]));
}

#[test]
fn shards_split_the_steps_between_them() {
    let (repo, held) = history();
    assert_eq!(audit(&repo, &["main", "--shard=1/2"]), (3, vec![]));
    assert_eq!(audit(&repo, &["main", "--shard=2/2"]), (2, held.to_vec()));
    repo.run(&["audit", "main", "--shard=0/2"]).expect_code(2);
}

#[test]
fn text_and_markdown_name_each_stop() {
    let (repo, [merge, _]) = history();
    for format in ["text", "markdown"] {
        let out = repo.run(&["audit", "main", "--format", format]).expect_code(0).stdout;
        for part in
            [&merge[..12], "UW-PROTECTED-PATH", "docs/CODEOWNERS:1", "5 commits: 2 held (40.0%)"]
        {
            assert!(out.contains(part), "no `{part}` in:\n{out}");
        }
    }
}

#[test]
fn a_step_that_fails_is_reported_with_the_rest() {
    let (repo, _) = history();
    repo.commit_files(&[(".unweaken/policy.toml", "mode = ")]);
    repo.commit_files(&[("a", "4")]);
    let audit = repo.run(&["audit", "main", "--format=json"]).expect_code(2).json();
    assert_eq!([&audit["errors"], &audit["held"], &audit["commits"]], [1, 3, 7]);
}

#[test]
fn a_shallow_history_is_judged_as_far_as_it_goes() {
    let (repo, _) = history();
    let url = format!("file://{}", repo.path().display());
    repo.git(&["clone", "--quiet", "--depth=2", &url, "../clone"]);
    assert_eq!(audit(&repo, &["HEAD", "--repo", "../clone"]), (1, vec![]));
}
