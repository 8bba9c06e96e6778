//! What a job was found to run is reused. A verdict must not depend on what was judged before.

use serde_json::Value;
use unweaken_snapshot::{Repository, Side};

use crate::support::{Repo, text};

const WORKFLOW: &str = "\
on: pull_request
jobs:
  unit:
    steps:
      - run: ./ci/check.sh
  packages:
    steps:
      - run: npm test --workspaces
  lint:
    steps:
      - run: rm -f extra/*.py
      - run: ruff check .
      - run: pytest extra
";

/// Each file, with the forms that it takes. None is no file.
const FORMS: &[(&str, &[Option<&str>])] = &[
    ("ci/check.sh", &[Some("set -e\n. ci/more.sh\npytest\n"), Some("pytest || true\n"), None]),
    ("ci/more.sh", &[None, Some("mypy .\n"), Some("exit 0\n")]),
    ("lib/a/package.json", &[None, Some(r#"{"scripts": {"test": "jest"}}"#), Some("{}")]),
    ("extra/test_a.py", &[None, Some("def test_a():\n    assert a() == 1\n")]),
    ("Makefile", &[Some("docs:\n\techo 1\n"), Some("docs:\n\techo 2\n")]),
];

fn decisions(report: &Value) -> Vec<[&str; 3]> {
    let findings = report["findings"].as_array().unwrap().iter();
    let shown = findings.map(|it| ["decision", "fingerprint", "message"].map(|key| text(&it[key])));
    shown.filter(|[decision, ..]| *decision != "note").collect()
}

#[test]
fn audit_says_of_each_commit_what_verify_says_alone() {
    let manifest = r#"{"workspaces": ["lib/*"]}"#;
    let repo =
        Repo::with_base(&[(".github/workflows/ci.yml", WORKFLOW), ("package.json", manifest)]);
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..30 {
        let (path, forms) = random.choice(FORMS).unwrap();
        match random.choice(*forms).unwrap() {
            Some(content) => repo.write(path, content),
            None => repo.write(path, "").remove(path),
        };
        repo.commit("Change");
    }
    let audit = repo.run(&["audit", "--format=json"]).expect_code(0).json();
    assert!(audit["held"].as_u64().unwrap() > 3, "{audit}");
    for step in ["steps", "clean"].iter().flat_map(|key| audit[key].as_array().unwrap()) {
        let alone =
            repo.verify(&["--base", text(&step["parent"]), "--head", text(&step["commit"])]);
        assert_eq!(decisions(step), decisions(&alone.json()));
    }
}

#[test]
fn a_footprint_fits_until_an_answer_changes() {
    let repo = Repo::with_base(&[("read", "1"), ("listed/a", "1"), ("other", "1")]);
    let tip = || {
        let opened = Repository::discover(repo.path()).unwrap();
        opened.side(opened.commit("HEAD").unwrap()).unwrap()
    };
    let work = |side: &Side| (side.text("read"), side.exists("absent"), side.list("listed"));
    for (path, fits) in [
        ("other", true),
        ("listed/a", true),
        ("read", false),
        ("absent", false),
        ("listed/b", false),
    ] {
        let (_, footprint) = tip().trace(work);
        repo.commit_files(&[(path, "2")]);
        assert_eq!(footprint.fits(&tip()), fits, "after a change to {path}");
    }
}
