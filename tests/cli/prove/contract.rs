//! The part of a contract that needs no run.

use super::{CONTRACT, FIXED, shop};
use crate::support::{Repo, Run, text};

fn verify(repo: &Repo, terms: &str) -> Run {
    repo.verify(&["--contract", &repo.beside("contract.toml", format!("goal = 'g'\n{terms}"))])
}

#[test]
fn a_change_within_its_terms_passes_under_the_strict_profile() {
    let repo = shop(&[]);
    let base = repo.git(&["rev-parse", "--short=12", "main"]);
    repo.propose(&[("shop.sh", FIXED)]);
    let terms =
        format!("allowed_paths = ['*.sh']\nmax_files = 1\nmax_changed_lines = 2\nbase = '{base}'");
    let report = verify(&repo, &terms).expect_code(0).json();
    assert_eq!(report["profile"], "strict");
    assert_eq!(text(&report["contract"]["sha256"]).len(), 64);
}

#[test]
fn each_term_is_enforced() {
    let repo = shop(&[]);
    repo.propose(&[("shop.sh", FIXED), ("lib/new.sh", "true\n")]);
    for (terms, subject) in [
        ("allowed_paths = ['shop.sh']", "lib/new.sh"),
        ("allowed_paths = []", "lib/new.sh"),
        ("allowed_paths = ['**']\nprotected_paths = ['lib']", "lib/new.sh"),
        ("max_files = 1", "max_files"),
        ("max_changed_lines = 2", "max_changed_lines"),
        ("base = '0123456789'", "base"),
    ] {
        let found = verify(&repo, terms).expect_code(3).proved();
        assert_eq!(found, [format!("review UW-CONTRACT-VIOLATED {subject}")], "{terms}");
    }
}

#[test]
fn moving_a_file_into_an_allowed_folder_touches_its_old_path() {
    let repo = shop(&[("lib/keep", "")]);
    repo.git(&["mv", "shop.sh", "lib/shop.sh"]);
    let found = verify(&repo, "allowed_paths = ['lib/**']\nmax_changed_lines = 0").proved();
    assert_eq!(found, ["review UW-CONTRACT-VIOLATED shop.sh"]);
}

#[test]
fn a_sign_off_covers_one_exact_change() {
    let repo = shop(&[]);
    let fingerprint = |content: &str| {
        let run = verify(repo.propose(&[("shop.sh", content)]), "sign_off = true").expect_code(3);
        assert_eq!(run.proved(), ["review UW-SIGN-OFF sign_off"]);
        run.json()["findings"][0]["fingerprint"].clone()
    };
    assert_eq!(fingerprint(FIXED), fingerprint(FIXED));
    assert_ne!(fingerprint(FIXED), fingerprint("total() { echo 4; }\n"));
}

#[test]
fn the_standing_contract_is_the_bases() {
    let repo = shop(&[(".unweaken/contract.toml", "goal = 'g'\nallowed_paths = ['lib/**']\n")]);
    repo.propose(&[("shop.sh", FIXED)]);
    assert_eq!(repo.verify(&[]).expect_code(3).proved(), ["review UW-CONTRACT-VIOLATED shop.sh"]);
    verify(&repo, "").expect_code(0);
    repo.write(".unweaken/contract.toml", "goal = 'g'\n");
    repo.verify(&[]).expect_code(1).expect_text("UW-CONTRACT-VIOLATED");
}

#[test]
fn a_change_may_not_edit_the_contract_in_use() {
    let repo = shop(&[("fix.toml", "goal = 'g'\nmax_files = 0\n")]);
    repo.propose(&[("fix.toml", "goal = 'g'\n")]);
    let run = repo.verify(&["--contract", "fix.toml"]).expect_code(1);
    assert_eq!(run.findings(), ["deny UW-POLICY-TAMPER"]);
}

#[test]
fn checks_that_were_not_run_never_pass_in_silence() {
    let repo = shop(&[(".unweaken/contract.toml", CONTRACT)]);
    repo.propose(&[("shop.sh", FIXED)]);
    let file = repo.beside("contract.toml", CONTRACT);
    repo.verify(&["--head", "HEAD"]).expect_stop("have not been run");
    repo.verify(&["--contract", &file]).expect_stop("have not been run");
    repo.verify(&["--contract", &file, "--static"]).expect_code(0).expect_text("were not run");
    repo.verify(&[]).expect_code(0).expect_text("were not run");
}

#[test]
fn a_bad_contract_is_an_error_that_names_the_cause() {
    let repo = shop(&[]);
    let check = "[[checks]]\nreport = 'junit'\n";
    for (terms, cause) in [
        ("\nmax_file = 1".to_owned(), "contract.toml:3: unknown field `max_file`"),
        ("version = 2".to_owned(), "reads version 1"),
        ("base = 'main'".to_owned(), "must be a commit id"),
        ("[capabilities]\nseconds = 0".to_owned(), "contract.toml:3"),
        ("[capabilities]\nmount = { '../x' = '/usr' }".to_owned(), "inside the tree"),
        (format!("{check}run = []"), "names no program"),
        (format!("{check}run = ['x']\nreport_path = '/x'"), "inside the tree"),
    ] {
        verify(&repo, &terms).expect_stop(cause);
    }
    repo.verify(&["--contract", "absent.toml"]).expect_stop("cannot read absent.toml");
    repo.run(&["prove"]).expect_stop("there is no contract");
}

#[test]
fn a_contract_saved_on_windows_is_the_same_contract() {
    let repo = shop(&[]);
    let digest = |content: &str| {
        let run = repo.verify(&["--contract", &repo.beside("contract.toml", content)]);
        run.expect_code(0).json()["contract"]["sha256"].clone()
    };
    assert_eq!(digest("goal = 'g'\n"), digest("\u{feff}goal = 'g'\r\n"));
}
