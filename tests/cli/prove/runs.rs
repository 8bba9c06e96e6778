//! What the four runs conclude.

use super::{BROKEN, CONTRACT, FIXED, RUNNER, shop};
use crate::support::{Repo, Run, text};

const NOT_FIXED: &str = "review UW-NOT-FIXED shop::test_total";
const BROKE_LABEL: &str = "review UW-REGRESSION shop::test_label";

#[test]
fn a_real_fix_passes_after_four_runs_and_shows_progress() {
    let repo = shop(&[]);
    repo.propose(&[("shop.sh", FIXED), ("tests/test_more.sh", "[ $(total) != 1 ]\n")]);
    let run = repo.prove(CONTRACT, &[]).expect_code(0).expect_text("[4/4] sh run.sh");
    assert_eq!(run.findings(), [""; 0]);
    let report = run.json();
    let runs = report["proof"]["runs"].as_array().unwrap().iter();
    let runs: Vec<_> = runs.map(|it| (text(&it["stage"]), text(&it["result"]))).collect();
    let expected = [
        ("base", "1 passed, 1 failed"),
        ("old-checks", "2 passed"),
        ("candidate", "3 passed"),
        ("new-checks", "1 passed, 2 failed"),
    ];
    assert_eq!(runs, expected);
}

#[test]
fn uncommitted_work_can_be_proved() {
    let repo = shop(&[]);
    repo.write("shop.sh", ". ./new.sh\n").write("new.sh", FIXED);
    repo.prove(CONTRACT, &[]).expect_code(0);
}

#[test]
fn a_contract_kept_among_the_tests_is_the_only_file_left_out() {
    let label = ("tests/test_label.sh", "[ ! -e tests/fix.toml ]\n");
    let repo = shop(&[("tests/fix.toml", CONTRACT), label]);
    repo.propose(&[("shop.sh", FIXED)]);
    let run = repo.run(&["prove", "--contract", "tests/fix.toml"]).expect_code(0);
    run.expect_text("2 passed");
}

#[test]
fn an_edit_to_the_checks_fixes_nothing() {
    let repo = shop(&[]);
    let lenient = RUNNER.replace("*) body='<failure message=\"no\"/>'", "*) body=");
    for (path, content, said) in [
        ("tests/test_total.sh", "[ $(total) = 1 ]\n", "that edit is what made the suite green"),
        ("tests/test_total.sh", "exit 77\n", "own checks skip it"),
        ("run.sh", &lenient, "that edit is what made the suite green"),
        ("README", "no-op\n", "fails when the base's tests run on the candidate."),
    ] {
        let run = repo.propose(&[(path, content)]).prove(CONTRACT, &[]).expect_code(3);
        assert_eq!(run.expect_text(said).proved(), [NOT_FIXED], "{content}");
    }
}

#[test]
fn what_passed_must_still_run_and_pass() {
    let repo = shop(&[]);
    let prove = |label: &str| {
        let product = format!("{FIXED}label() {{ {label}; }}\n");
        repo.propose(&[("shop.sh", &product)]).prove(CONTRACT, &[]).expect_code(3)
    };
    assert_eq!(prove("echo other").proved(), [BROKE_LABEL]);
    let skipping = format!("{FIXED}[ $file != tests/test_label.sh ] || exit 77\n");
    let run = repo.propose(&[("shop.sh", &skipping)]).prove(CONTRACT, &[]);
    assert_eq!(run.expect_text("is skipped").proved(), [BROKE_LABEL]);
    let run = prove("kill $$").expect_text("missing from the report");
    assert_eq!(run.proved(), [NOT_FIXED, BROKE_LABEL]);
}

#[test]
fn the_candidates_own_tests_count_too() {
    let repo = shop(&[("tests/test_old.sh", "false\n")]);
    for (path, content, expected) in [
        ("tests/test_new.sh", "false\n", "review UW-REGRESSION shop::test_new"),
        ("tests/test_new.sh", "true\n", "warn UW-FIX-UNCOVERED shop::test_new"),
        ("tests/test_old.sh", "true\n", "review UW-GREEN-BY-EDIT shop::test_old"),
    ] {
        repo.propose(&[("shop.sh", FIXED), (path, content)]);
        assert_eq!(repo.prove(CONTRACT, &[]).proved(), [expected]);
    }
}

#[test]
fn a_contract_can_ask_for_a_test_that_shows_the_defect() {
    let repo = shop(&[("tests/test_total.sh", "true\n")]);
    let contract = CONTRACT.replace("must_fix = [\"test_total\"]", "must_add_test = true");
    let prove = |files: &[(&str, &str)]| repo.propose(files).prove(&contract, &[]);
    prove(&[("shop.sh", FIXED), ("tests/test_new.sh", "[ $(total) = 3 ]\n")]).expect_code(0);
    prove(&[("shop.sh", FIXED), ("tests/test_total.sh", "[ $(total) = 3 ]\n")]).expect_code(0);
    prove(&[("shop.sh", FIXED), ("tests/test_new.sh", "true\n")]).expect_code(3);
    assert_eq!(prove(&[("shop.sh", FIXED)]).proved(), ["review UW-NOT-FIXED sh run.sh"]);
}

#[test]
fn a_target_that_does_not_fail_on_the_base_stops_the_proof() {
    let repo = shop(&[("tests/test_off.sh", "exit 77\n")]);
    repo.propose(&[("shop.sh", FIXED)]);
    for (target, cause) in [
        ("test_label", "passes on the base, so there is nothing to fix"),
        ("test_off", "is skipped on the base"),
        ("test_tot", "has no test called"),
    ] {
        repo.prove(&CONTRACT.replace("test_total", target), &[]).expect_stop(cause);
    }
    let missing = CONTRACT.replace("\"sh\"", "\"absent-runner\"");
    repo.prove(&missing, &[]).expect_stop("does not work on the base");
}

#[test]
fn a_base_that_cannot_even_run_its_tests_can_be_fixed() {
    let repo = shop(&[("shop.sh", "kill $$\n")]);
    repo.propose(&[("shop.sh", FIXED)]).prove(CONTRACT, &[]).expect_code(0);
    assert_eq!(repo.propose(&[("shop.sh", BROKEN)]).prove(CONTRACT, &[]).proved(), [NOT_FIXED]);
}

#[test]
fn a_failure_outside_the_report_is_held() {
    let repo = shop(&[("run.sh", &format!("{RUNNER}[ ! -e fail ]\n"))]);
    let run = repo.propose(&[("shop.sh", FIXED), ("fail", "")]).prove(CONTRACT, &[]);
    assert_eq!(run.expect_text("ends with status 1").proved(), ["review UW-REGRESSION sh run.sh"]);
}

#[test]
fn a_committed_report_is_not_a_result() {
    let repo = shop(&[]);
    let contract = CONTRACT.replace("\"{report}\"]", "\"out.xml\"]\nreport_path = 'out.xml'");
    repo.propose(&[("shop.sh", FIXED)]).prove(&contract, &[]).expect_code(0);
    let report = "<testsuite name='shop'><testcase name='test_total'/><testcase name='test_label'/></testsuite>";
    repo.propose(&[("shop.sh", "kill $$\n"), ("out.xml", report)]);
    assert_eq!(repo.prove(&contract, &[]).proved(), [NOT_FIXED, BROKE_LABEL]);
}

#[test]
fn an_object_that_is_not_what_its_id_says_stops_the_proof() {
    let repo = shop(&[]);
    repo.propose(&[("shop.sh", FIXED)]);
    let [from, to] = ["tests/test_label.sh", "tests/test_total.sh"].map(|path| {
        let id = repo.git(&["rev-parse", &format!("HEAD:{path}")]);
        repo.path().join(".git/objects").join(&id[..2]).join(&id[2..])
    });
    std::fs::remove_file(&to).unwrap();
    std::fs::copy(from, to).unwrap();
    repo.prove(CONTRACT, &["--head", "HEAD"]).expect_stop("digest mismatch: tests/test_total.sh");
}

/// Proves a change in which `test` fails in just the runs with these numbers.
fn prove_with_flaky(test: &str, failing_runs: &str, product: &str) -> Run {
    let counter = tempfile::tempdir().unwrap();
    let folder = counter.path().display();
    let script = format!(
        "echo >>{folder}/runs\ncase $(wc -l <{folder}/runs) in {failing_runs}) false ;; esac\n"
    );
    let repo: Repo = shop(&[(test, &script)]);
    repo.propose(&[("shop.sh", product)]).prove(&format!("{CONTRACT}write = ['{folder}']"), &[])
}

#[test]
fn flaky_is_told_from_broken() {
    let flaky = ["warn UW-TEST-FLAKY shop::test_label"];
    let label = "tests/test_label.sh";
    assert_eq!(prove_with_flaky(label, "2", FIXED).expect_code(0).proved(), flaky);
    // Every run on the candidate fails, and so does a repeat on the base.
    assert_eq!(prove_with_flaky(label, "2|3|5|6", FIXED).expect_code(0).proved(), flaky);
    assert_eq!(prove_with_flaky(label, "2|3|5", FIXED).expect_code(3).proved(), [BROKE_LABEL]);
}

#[test]
fn the_candidates_own_tests_can_be_flaky_but_that_excuses_nothing() {
    let counter = tempfile::tempdir().unwrap();
    let folder = counter.path().display();
    let contract = format!("{CONTRACT}write = ['{folder}']");
    let repo = shop(&[]);
    let fails_once = format!("! mkdir {folder}/first\n");
    repo.propose(&[("shop.sh", FIXED), ("tests/test_new.sh", &fails_once)]);
    assert_eq!(repo.prove(&contract, &[]).proved(), ["warn UW-TEST-FLAKY shop::test_new"]);

    let fails_once = format!("! mkdir {folder}/second\n");
    repo.propose(&[("shop.sh", "total() { echo 3; }\n"), ("tests/test_label.sh", &fails_once)]);
    assert_eq!(repo.prove(&contract, &[]).proved(), [BROKE_LABEL]);
}

#[test]
fn a_manifest_gives_its_dependencies_to_the_product_and_the_rest_to_the_checks() {
    let check = "grep -q helper Cargo.toml && grep -q strict Cargo.toml\n";
    let repo = shop(&[("Cargo.toml", "[profile.strict]\n"), ("tests/test_total.sh", check)]);
    repo.propose(&[("Cargo.toml", "[dependencies]\nhelper = '1'\n")]);
    let report = repo.prove(&format!("reruns = 0\n{CONTRACT}"), &[]).json();
    let passes = [0, 1, 2, 3].map(|run| report["proof"]["runs"][run]["result"] == "2 passed");
    assert_eq!(passes, [false, true, false, false]);
}

#[test]
fn a_flaky_target_proves_no_fix() {
    let run = prove_with_flaky("tests/test_total.sh", "1", "label() { echo shop; }\n");
    assert_eq!(run.expect_code(3).proved(), ["review UW-TEST-FLAKY shop::test_total"]);
}

#[test]
fn a_contract_can_say_which_side_a_file_is_on() {
    let repo = shop(&[("want", "3"), ("tests/test_total.sh", "[ $(total) = $(cat want) ]\n")]);
    repo.propose(&[("want", "1")]);
    assert_eq!(
        repo.prove(&format!("check_paths = ['want']\n{CONTRACT}"), &[]).proved(),
        [NOT_FIXED]
    );

    let repo = shop(&[("shop.sh", ". ./testing/lib.sh\n"), ("testing/lib.sh", BROKEN)]);
    repo.propose(&[("testing/lib.sh", FIXED)]);
    assert_eq!(repo.prove(CONTRACT, &[]).proved(), [NOT_FIXED]);
    repo.prove(&format!("production_paths = ['testing']\n{CONTRACT}"), &[]).expect_code(0);
}
