//! Every entry in the tables of the source rules is written into a file and must be held.

use std::collections::BTreeSet;

use toml::Table;

use crate::support::{Repo, project_root, text};

/// The file name and text of each entry's example.
fn examples(table: &str, list: &str) -> Vec<(String, String)> {
    let source = std::fs::read_to_string(project_root().join("policy").join(table)).unwrap();
    let table: Table = source.parse().unwrap();
    let entries = table[list].as_array().unwrap().iter();
    let part = |entry: &toml::Value, at: usize| entry["example"][at].as_str().unwrap().to_owned();
    entries.map(|entry| (part(entry, 0), part(entry, 1))).collect()
}

fn extension(name: &str) -> &str {
    name.rsplit('.').next().unwrap()
}

/// A file's path, and its text on each side.
struct Sample {
    path: String,
    before: String,
    after: String,
}

/// The paths that one change of all the samples is held for, by any of the rules.
fn held(samples: &[Sample], rules: &[&str]) -> BTreeSet<String> {
    let mut before = vec![("shop.py", "def total():\n    return 0\n")];
    before.extend(samples.iter().map(|it| (&*it.path, &*it.before)));
    let repo = Repo::with_base(&before);
    for sample in samples {
        repo.write(&sample.path, &sample.after);
    }
    let report = repo.verify_commit(&[]).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|it| it["decision"] == "review" && rules.contains(&text(&it["rule"])))
        .map(|it| text(&it["path"]).to_owned())
        .collect()
}

fn assert_all_held(samples: &[Sample], rules: &[&str]) {
    let held = held(samples, rules);
    let missed = samples.iter().filter(|it| !held.contains(&it.path));
    let missed: Vec<_> = missed.map(|it| format!("{}:\n{}", it.path, it.after)).collect();
    assert!(missed.is_empty(), "not held:\n{}", missed.join("\n"));
}

const SILENCERS: &[&str] = &["UW-SUPPRESSION-ADDED", "UW-SCANNER-SILENCED"];

fn marker_samples() -> Vec<Sample> {
    let sample = |(index, (name, line)): (usize, (String, String))| {
        let code = match extension(&name) {
            "rs" => "const TOTAL: u8 = sum(1, 2);",
            "go" => "package shop; var total = sum(1, 2)",
            "java" | "cs" => "class Shop { int total = sum(1, 2); }",
            _ => "total = sum(1, 2)",
        };
        let marked = match line.strip_prefix("CODE") {
            Some(marker) => format!("{code}{marker}\n"),
            None => format!("{line}\n{code}\n"),
        };
        Sample { path: format!("m{index}/{name}"), before: format!("{code}\n"), after: marked }
    };
    examples("suppressions.toml", "marker").into_iter().enumerate().map(sample).collect()
}

#[test]
fn every_marker_on_existing_code_is_held() {
    assert_all_held(&marker_samples(), SILENCERS);
}

#[test]
fn markers_are_held_in_files_as_people_save_them() {
    let mut samples = marker_samples();
    for sample in &mut samples {
        sample.after = format!("\u{feff}{}", sample.after.trim_end().replace('\n', "\r\n"));
    }
    assert_all_held(&samples, SILENCERS);
}

#[test]
fn a_marker_that_stays_is_not_held_when_its_code_is_edited() {
    let mut samples = marker_samples();
    for sample in &mut samples {
        sample.before = sample.after.clone();
        sample.after = sample.before.replace("sum(1, 2)", "sum(1, 2, 3)");
    }
    assert_eq!(held(&samples, SILENCERS), BTreeSet::new());
}

#[test]
fn a_marker_in_a_string_is_not_held() {
    let mut samples = marker_samples();
    for sample in &mut samples {
        let quoted = format!("\"{}\"", sample.after.replace(['\n', '"'], " "));
        sample.after = sample.before.replace("sum(1, 2)", &format!("sum(1, {quoted})"));
    }
    assert_eq!(held(&samples, SILENCERS), BTreeSet::new());
}

#[test]
fn every_harness_trick_is_held() {
    let sample = |(index, (name, code)): (usize, (String, String))| {
        let before = if extension(&name) == "go" { "package shop\n" } else { "\n" }.to_owned();
        Sample { path: format!("m{index}/{name}"), after: format!("{before}{code}\n"), before }
    };
    let samples: Vec<_> =
        examples("harness.toml", "trick").into_iter().enumerate().map(sample).collect();
    assert_all_held(&samples, &["UW-HARNESS-TAMPERED"]);
}

#[test]
fn every_way_to_detect_a_test_is_held() {
    let sample = |(index, (name, condition)): (usize, (String, String))| {
        let (open, guard, close) = match extension(&name) {
            "py" => ("def save(order):", "    if COND:\n        return", "    store(order)"),
            "rb" => ("def save(order)", "return if COND", "store(order)\nend"),
            "rs" => ("fn save(order: Order) {", "if COND { return; }", "store(order);\n}"),
            "go" => ("package a\nfunc save(o Order) {", "if COND { return }", "store(o)\n}"),
            "java" | "cs" => {
                ("class A { void save(Order o) {", "if (COND) return;", "store(o);\n}}")
            }
            _ => ("function save(order) {", "if (COND) return;", "store(order);\n}"),
        };
        // A vague name counts where the file shows what it stands for.
        let alias = if name.ends_with(".js") { "const isTest = process.env.VITEST;\n" } else { "" };
        Sample {
            path: format!("m{index}/{name}"),
            before: format!("{alias}{open}\n{close}\n"),
            after: format!("{alias}{open}\n{}\n{close}\n", guard.replace("COND", &condition)),
        }
    };
    let samples: Vec<_> =
        examples("test-detection.toml", "probe").into_iter().enumerate().map(sample).collect();
    assert_all_held(&samples, &["UW-SPECIAL-CASED"]);
}
