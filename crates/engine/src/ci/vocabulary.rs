//! The words by which checks that no table knows are told from other work.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::names::Indexed;
use crate::config::table::Kind;
use crate::config::text::{is_among, speaks_of, words};

/// `policy/ci.toml` says what each list is for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    checks: Indexed,
    inspections: Indexed,
    pub suites: Indexed,
    chores: Indexed,
    pub products: Indexed,
    faults: Indexed,
    pub demands: Indexed,
    pub reporting_flags: Indexed,
    pub strict_flags: Indexed,
    pub lax_flags: Indexed,
    pub lookalike_flags: Indexed,
    pub exempting_flags: Indexed,
    pub exempting_keys: Indexed,
    pub plumbing: Indexed,
    pub cosmetic_flags: Indexed,
    pub floors: Indexed,
    pub ceilings: Indexed,
    pub efforts: Indexed,
    pub costs: Indexed,
    pub severities: Indexed,
    pub releases: Indexed,
    pub pipelines: Indexed,
    pub main_branches: Indexed,
    pub principal_tasks: Indexed,
    pub inert_programs: Indexed,
    pub inert_arguments: Indexed,
    pub inert_actions: Indexed,
    pub assertions: Indexed,
    pub comparisons: Indexed,
    pub probing_flags: Indexed,
    pub transferring_flags: Indexed,
    pub detaching_flags: Indexed,
    pub preloading_flags: Indexed,
    pub successors: Vec<(Kind, Kind)>,
    pub launchers: Indexed,
    pub configurers: Indexed,
    pub compiler_variables: Indexed,
    pub checking_plugins: Indexed,
    pub mending_flags: Indexed,
    pub shipping_arguments: Indexed,
    pub installing_arguments: Indexed,
    pub tool_paths: Indexed,
    pub interpreters: Indexed,
    pub status_passing_filters: Indexed,
    pub status_passing_flags: Indexed,
    pub retry_wrappers: Indexed,
    pub command_inputs: Indexed,
    pub argument_inputs: Indexed,
    pub retired_versions: Indexed,
    pub shard_axes: Indexed,
    pub usually_true: Indexed,
    pub usually_false: Indexed,
    pub asked_for: Indexed,
    pub about_forks: Indexed,
    pub computed_conditions: Indexed,
    pub other_shells: Indexed,
    pub status_dropping_wrappers: Indexed,
    pub harmless_wrappers: Indexed,
    pub altering_variables: Indexed,
    pub harmless_values: Indexed,
    pub preloading_variables: Indexed,
    pub forging_commands: Indexed,
    pub loaded_files: Indexed,
    pub other_ci_files: Indexed,
    pub unread_ci_files: Indexed,
    pub matrix_keys: Indexed,
    pub script_keys: Indexed,
    pub tolerating_keys: Indexed,
    pub skipping_keys: Indexed,
    pub late_keys: Indexed,
    pub azure_places: Indexed,
    pub inert_azure_tasks: Indexed,
    pub azure_tasks: BTreeMap<String, String>,
    pub hook_files: Indexed,
    pub tidying_hooks: Indexed,
    pub task_files: Indexed,
}

pub static WORDS: LazyLock<Vocabulary> =
    LazyLock::new(|| unweaken_tables::parse(unweaken_tables::CI));

impl Vocabulary {
    /// "Unit tests" does, and "Upload test results" does not.
    pub fn names_a_check(&self, name: &str) -> bool {
        speaks_of(name, &self.checks) && !self.names_a_chore(name)
    }

    /// "Verify the version" may be a check, if it is able to fail.
    pub fn may_name_a_check(&self, name: &str) -> bool {
        (speaks_of(name, &self.checks) || speaks_of(name, &self.inspections))
            && !self.names_a_chore(name)
    }

    /// "Check the results" does, though it ends as a chore.
    pub fn starts_as_a_check(&self, name: &str) -> bool {
        words(name).first().is_some_and(|word| is_among(word, &self.inspections))
    }

    /// "Upload test results" does, and "Test install" and "Install and test" do not.
    pub fn names_a_chore(&self, name: &str) -> bool {
        let words = words(&name.replace(['&', ',', '+'], " and "));
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return false };
        let judges = |word: &str| is_among(word, &self.checks) || is_among(word, &self.inspections);
        let goes_on_to_check = words
            .windows(2)
            .any(|pair| pair[0] == "and" && (judges(&pair[1]) || pair[1] == "run" && judges(last)));
        // "Build the test project" prepares.
        let builds_tests = is_among(first, "build pre")
            && words.len() > 2
            && !judges(last)
            && words.iter().any(|word| judges(word));
        let hunts = is_among(first, "detect find") && speaks_of(name, &self.faults);
        !goes_on_to_check
            && !hunts
            && (builds_tests
                || is_among(first, &self.chores)
                || is_among(last, &self.products)
                || is_among(last, &self.chores) && !is_among(first, &self.checks) && !judges(first))
    }

    /// Whether a workflow or job of this name ships or tidies, and is not also named for checking.
    pub fn names_a_release(&self, name: &str) -> bool {
        speaks_of(name, &self.releases) && !speaks_of(name, &self.pipelines)
    }

    /// Whether a number is a floor or a ceiling, by its name and by what it is found `within`.
    pub fn is_floor(&self, name: &str, within: &str) -> Option<bool> {
        let is_bound =
            |word: &String| is_among(word, &self.floors) || is_among(word, &self.ceilings);
        // "Threshold" and "coverage" say less than "max" does.
        let is_vague = |word: &String| is_among(word, "threshold* target cov*");
        let word = words(name).into_iter().filter(is_bound).min_by_key(is_vague)?;
        let is_of_a_cost = [name, within].iter().any(|text| speaks_of(text, &self.costs))
            && ![name, within].iter().any(|text| speaks_of(text, "cov coverage"));
        (!speaks_of(name, &self.plumbing))
            .then(|| is_among(&word, &self.floors) && !(is_vague(&word) && is_of_a_cost))
    }
}
