//! The tests and gates of one commit that the rules understand in part, or not at all.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use crate::ci;
use crate::ci::check::Stage;
use crate::ci::vocabulary::WORDS;
use crate::config::project::Tree;
use crate::config::text::{file_name, is_among, parent};
use crate::inventory::discover::{TestFile, Unit};
use crate::inventory::sources::Source;
use crate::ledger::text::Language;
use crate::rules::checks::MAX_HARMLESS_ERROR;
use crate::settings::Settings;
use unweaken_lang::Dialect;
use unweaken_lang::role::{Role, Roles};
use unweaken_snapshot::Side;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    UnreadableTests,
    UnknownLanguage,
    NoTestRecognised,
    PartlyParsed,
    ComparedAsText,
    UnknownService,
    UnreadableGate,
    RemoteGate,
    UnknownTool,
}

impl Kind {
    /// What such things are, and what follows for a change to one.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::UnreadableTests => {
                ("Test files that cannot be read", "They are too large, or this clone lacks them.")
            }
            Self::UnknownLanguage => (
                "Files named as tests, in an unknown language",
                "They are taken for data. Name them in `tests.paths` to have every line compared.",
            ),
            Self::NoTestRecognised => (
                "Test files in which no test is recognised",
                "Known assertions in them are still compared. A way to skip a test may be missed.",
            ),
            Self::PartlyParsed => (
                "Test files that parse only in part",
                "The tests in the rest of the file are compared.",
            ),
            Self::ComparedAsText => (
                "Test files that are compared as text",
                "Lost checks and skips are found. Helpers and constants are not followed.",
            ),
            Self::UnknownService => (
                "Pipelines of a CI service that is not read",
                "List them in `.unweaken/protected-paths` to have every edit reviewed.",
            ),
            Self::UnreadableGate => {
                ("Pipeline files that do not parse", "What they enforce is not known.")
            }
            Self::RemoteGate => (
                "Gates that are defined in another repository",
                "Removing or excusing the step is held. What it runs is not seen.",
            ),
            Self::UnknownTool => (
                "Gates that run an unknown tool",
                "Removing or excusing the step is held. Describe its settings in `[[settings]]`.",
            ),
        }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlindSpot {
    pub kind: Kind,
    pub path: String,
    /// A gate's command or action.
    pub name: Option<String>,
}

pub struct Survey {
    pub understood_test_files: usize,
    /// The known tools that can fail a pull request.
    pub understood_gates: BTreeSet<String>,
    pub spots: BTreeSet<BlindSpot>,
}

pub fn survey(side: &Side, settings: Settings) -> Survey {
    let (tree, roles) = (Tree::new(side), settings.roles());
    let spot = |kind, path: &str, name| BlindSpot { kind, path: path.to_owned(), name };
    let own = tree.files().par_iter().filter(|path| !Roles::is_foreign(parent(path)));
    let tests: Vec<_> = own.filter_map(|it| Some((it, test_file(side, &roles, it)?))).collect();
    let understood_test_files = tests.iter().filter(|(_, kind)| kind.is_none()).count();
    let mut spots: BTreeSet<_> =
        tests.into_iter().filter_map(|(path, kind)| Some(spot(kind?, path, None))).collect();

    let mut understood_gates = BTreeSet::new();
    let checks = ci::read(&tree, &[]).checks;
    for check in checks.iter().filter(|it| it.is_gate() && it.job().stage == Stage::PullRequest) {
        let kind = if check.is_remote { Kind::RemoteGate } else { Kind::UnknownTool };
        match check.tool {
            Some(_) => understood_gates.insert(check.name.clone()),
            None => spots.insert(spot(kind, check.context.here().path(), Some(check.name.clone()))),
        };
    }
    spots.extend(tree.unparsed().iter().map(|it| spot(Kind::UnreadableGate, it.at.path(), None)));
    let unread = tree.files().iter().filter(|path| is_among(path, &WORDS.unread_ci_files));
    spots.extend(unread.map(|path| spot(Kind::UnknownService, path, None)));
    Survey { understood_test_files, understood_gates, spots }
}

/// Nothing for other files. For a test file, what keeps it from being understood, if anything does.
fn test_file(side: &Side, roles: &Roles, path: &str) -> Option<Option<Kind>> {
    let role = roles.of(path);
    if Dialect::of(path).is_none() {
        let name = file_name(path).split('.').next().unwrap_or_default();
        let is_named_as_test = role == Role::Test || is_among(name, "test_* *_test *_tests *_spec");
        let is_code = || Language::of(path, side, &Roles::new(&[path.to_owned()])).is_some();
        return match Language::of(path, side, roles) {
            Some(_) if role != Role::TestSupport => Some(Some(Kind::ComparedAsText)),
            None if is_named_as_test && role == Role::TestData && is_code() => {
                Some(Some(Kind::UnknownLanguage))
            }
            _ => None,
        };
    }
    if !role.is_test_code() {
        return None;
    }
    let Some(source) = Source::read_once(side, path) else {
        return Some(Some(Kind::UnreadableTests));
    };
    let units = TestFile::read(&source, role).units;
    if source.syntax.errors.iter().any(|span| span.len() > MAX_HARMLESS_ERROR) {
        Some(Some(Kind::PartlyParsed))
    } else if units.iter().any(|it| matches!(it.unit, Unit::Test | Unit::Uncollected)) {
        Some(None)
    } else {
        let has_code = source.syntax.root.names().next().is_some();
        (role == Role::Test && has_code).then_some(Some(Kind::NoTestRecognised))
    }
}
