//! The rule list, the rule pages, completions and the man page.

use std::collections::BTreeSet;

use crate::support::{Run, project_root, text, unweaken};

#[track_caller]
fn run(args: &[&str]) -> Run {
    unweaken(project_root(), args).expect_code(0)
}

#[test]
fn the_rule_docs_are_current() {
    let page = std::fs::read_to_string(project_root().join("docs/rules.md")).unwrap();
    assert!(page == run(&["rules", "--format=markdown"]).stdout, "run scripts/update-rule-docs");
}

#[test]
fn every_rule_has_its_own_id_and_a_complete_record() {
    let (rules, mut ids) = (run(&["rules", "--format=json"]).json(), BTreeSet::new());
    for rule in rules.as_array().unwrap() {
        let id = text(&rule["id"]);
        assert!(ids.insert(id) && (id.starts_with("UW-") || id.starts_with("TR-")), "{id}");
        assert!(
            ["summary", "detail", "advice"].iter().all(|it| !text(&rule[it]).is_empty()),
            "{id}"
        );
        assert!(!text(&rule["summary"]).ends_with('.'), "{id}");
    }
    assert_eq!(run(&["rules"]).stdout.lines().count(), ids.len());
}

#[test]
fn explain_describes_a_rule_or_says_where_to_look() {
    assert!(run(&["explain", "policy-tamper"]).stdout.contains("Decision: `deny` (score 100)"));
    let unknown = unweaken(project_root(), &["explain", "UW-NOTHING"]).expect_code(2);
    assert!(unknown.stderr.contains("see `unweaken rules`"));
}

#[test]
fn completions_and_man_pages_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(&["completions", shell]).stdout.contains("policy-ref"), "{shell}");
    }
    assert!(run(&["man"]).stdout.contains(".TH unweaken 1"));
    let folder = tempfile::tempdir().unwrap();
    run(&["man", "--into", folder.path().to_str().unwrap()]);
    let page = std::fs::read_to_string(folder.path().join("unweaken-verify.1")).unwrap();
    assert!(page.contains("staged"));
}
