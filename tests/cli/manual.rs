//! The rule list, the rule pages, completions, the man page and the demo.

use std::collections::BTreeSet;

use crate::support::{BINARY, Run, command, project_root, text, unweaken};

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

#[test]
fn the_demo_gives_the_finding_in_the_readme() {
    let mut demo = command("bash", project_root());
    demo.arg("scripts/demo");
    let shown = Run::of(demo.env("UNWEAKEN", BINARY)).expect_code(0).stdout;
    let picture = std::fs::read_to_string(project_root().join("docs/finding.svg")).unwrap();
    for part in ["review[UW-ASSERTION-WEAKENED]", "assert total([10, 20, 5]) == 35"] {
        assert!(shown.contains(part) && picture.contains(part), "run scripts/update-picture");
    }
}
