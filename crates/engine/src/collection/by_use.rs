//! Changed files that belong to the tests although their names do not say so.

use std::sync::Arc;

use super::runs::Target;
use super::survey::Survey;
use crate::config::text::{file_name, parent};
use crate::inventory::library::stem_of;
use unweaken_lang::Dialect;
use unweaken_lang::role::{Role, Roles};
use unweaken_snapshot::Change;

pub fn roles_by_use(change: &Change, roles: &Roles) -> Vec<(String, Role)> {
    let [base, head] = &Survey::both(change, roles);
    let mut found = Vec::new();
    for file in &change.files {
        let [before, after] = [(base, &file.before), (head, &file.after)].map(|(survey, entry)| {
            let path = &entry.as_ref()?.path;
            Some((survey, path, product_with_tests(survey, path)?))
        });
        let tests =
            before.iter().chain(&after).filter(|(side, path, text)| is_collected(side, path, text));
        let inherited = before.iter().filter(|(_, path, _)| is_inherited(base, path));
        found.extend(tests.chain(inherited).map(|(_, path, _)| (path.to_string(), Role::Test)));
        if file.after.is_some()
            && file.before.as_ref().is_some_and(|it| is_read_by_tests(base, &it.path))
        {
            found.extend(file.entries().map(|it| (it.path.clone(), Role::TestData)));
        }
    }
    found
}

/// Whether a runner's settings take in a production file that declares tests.
fn is_collected(survey: &Survey, path: &str, text: &str) -> bool {
    let is_claimed =
        || survey.runs.collecting(&Target::file(path)).iter().any(|run| run.is_shown(text));
    is_claimed() || survey.runs.start_as_script(path)
}

fn product_with_tests(survey: &Survey, path: &str) -> Option<Arc<str>> {
    let is_product = Dialect::of(path).is_some() && survey.roles.of(path) == Role::Production;
    let text = is_product.then(|| survey.side.searched_text(path)).flatten();
    text.filter(|text| Roles::may_declare_tests(path, text))
}

/// Modules can share a suite only through their main source, as a class that their tests extend.
/// Only the base is asked, so that a candidate cannot pass its product off as tests.
fn is_inherited(base: &Survey, path: &str) -> bool {
    let clauses = ["extends", "implements"].map(|verb| format!("{verb} {}", stem_of(path)));
    let clauses = clauses.each_ref().map(String::as_str);
    // PHP's tests may lie beside the product.
    let is_test = |path: &str, role: Role| role.is_test_code() || path.ends_with("Test.php");
    base.mentioning(path, &clauses, is_test).next().is_some()
}

/// Whether a test names a data file, and the product names neither it nor its folder.
fn is_read_by_tests(base: &Survey, path: &str) -> bool {
    if !Roles::may_be_test_data(path) || base.roles.of(path) == Role::TestData {
        return false;
    }
    let (name, folder) = (file_name(path), file_name(parent(path)));
    let as_path = ["\"{}\"", "'{}'", "{}/"].map(|form| form.replace("{}", folder));
    let mut names = vec![name];
    if base.mentioning(path, &names, |_, role| role.is_test_code()).next().is_none() {
        return false;
    }
    names.extend(as_path.iter().map(String::as_str).filter(|_| !folder.is_empty()));
    base.mentioning(path, &names, |_, role| role == Role::Production).next().is_none()
}
