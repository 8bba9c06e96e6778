//! Snapshots, golden files and other data that tests read.

mod lines;
mod readers;

use crate::ci::is_eased;
use crate::config::text::speaks_of;
use foldhash::HashMap;

use super::Ledger;
use crate::collection::Touched;
use crate::inventory::library::{folder_of, stem_of};
use crate::inventory::model::Test;
use crate::production::NAMES;
use crate::symbols::Symbols;
use unweaken_base::finding::Site;
use unweaken_lang::role::Role;
use unweaken_snapshot::Entry;

const MAX_LINES: usize = 500;

/// A file that lost or changed a line.
pub struct DataEdit {
    pub site: Site,
    pub lost: Vec<String>,
    pub gained: Vec<String>,
    /// The ids of its two versions.
    pub blobs: String,
    pub is_snapshot: bool,
    /// It is a snapshot, or a check compares a result with it.
    pub is_expected: bool,
    /// A test that uses it does something else now, so the edit may follow from that.
    pub follows_test: bool,
    pub readers: Vec<Test>,
}

pub fn edits(ledger: &Ledger, touched: &Touched, symbols: &Symbols) -> Vec<DataEdit> {
    let is_data = |(before, after): &(&Entry, &Entry)| {
        let path = before.path.to_lowercase();
        let is_table = || NAMES.data_endings.ends(&path) && !NAMES.not_data.occurs_in(&path);
        before.id != after.id
            && ledger.roles.of(&before.path) == Role::TestData
            && (NAMES.snapshots.occurs_in(&path) || is_table())
    };
    let pairs =
        ledger.change.files.iter().filter_map(|it| it.before.as_ref().zip(it.after.as_ref()));
    let mut around: HashMap<&str, Vec<String>> = HashMap::default();
    let mut edits = Vec::new();
    for (before, after) in pairs.filter(is_data) {
        let Some(mut edit) = read(ledger, before, after, touched) else { continue };
        if !edit.is_snapshot {
            let folder = folder_of(&after.path);
            let files =
                around.entry(folder).or_insert_with(|| readers::files_around(ledger, folder));
            let mut found = readers::names_of(&after.path)
                .into_iter()
                .map(|it| (it, readers::naming(ledger, files, it)));
            if let Some((name, tests)) =
                found.find(|(name, tests)| !name.is_empty() && !tests.is_empty())
            {
                edit.is_expected =
                    tests.iter().any(|test| readers::compares_with(test, name, symbols));
                edit.readers = tests;
            }
        }
        edits.push(edit);
    }
    edits
}

/// The name of the test or sample that a file is for.
fn subject_of(path: &str) -> &str {
    stem_of(path).rsplit("__").next().unwrap_or_default()
}

/// Whether each line that differs is a floor that rose, or a ceiling that fell.
fn only_tightens(lost: &[lines::Line], gained: &[lines::Line]) -> bool {
    fn entry(line: &str) -> Option<(&str, &str)> {
        let (key, value) = line.split_once([':', '='])?;
        Some((key.trim(), value.trim().trim_end_matches(',')))
    }
    let tightens = |(old, new): (&lines::Line, &lines::Line)| {
        let entries = entry(old.1).zip(entry(new.1));
        entries.is_some_and(|((key, was), (other, is))| {
            key == other
                && speaks_of(key, "min max floor ceiling")
                && is_eased(key, "", was, is) == Some(false)
        })
    };
    lost.len() == gained.len() && lost.iter().zip(gained).all(tightens)
}

fn read(ledger: &Ledger, before: &Entry, after: &Entry, touched: &Touched) -> Option<DataEdit> {
    let (path, is_snapshot) = (&before.path, NAMES.snapshots.occurs_in(&before.path));
    let (old, new) = (ledger.change.base.text(path)?, ledger.change.head.text(&after.path)?);
    if lines::is_same_data(path, is_snapshot, &old, &new) {
        return None;
    }
    let (lost, gained) = (lines::only_in(&old, &new), lines::only_in(&new, &old));
    // In a list of records or outputs, more lines are only more expectations.
    let is_list = NAMES.snapshot_lists.ends(path) || NAMES.data_endings.ends(path);
    if lost.is_empty() && (gained.is_empty() || is_list)
        || path.contains("baseline") && only_tightens(&lost, &gained)
    {
        return None;
    }
    // The lines of a picture say nothing to a reader.
    let is_binary = old.contains('\0') || new.contains('\0');
    let [lost, gained] = [lost, gained].map(|it| if is_binary { Vec::new() } else { it });
    let texts =
        |lines: &[lines::Line]| lines.iter().take(MAX_LINES).map(|it| it.1.to_owned()).collect();
    Some(DataEdit {
        site: Site {
            subject: subject_of(path).to_owned(),
            before: Some(lines::place(path, &lost)),
            after: Some(lines::place(&after.path, &gained)),
        },
        lost: texts(&lost),
        gained: texts(&gained),
        blobs: format!("{} {};", before.id, after.id),
        is_snapshot,
        is_expected: is_snapshot,
        follows_test: touched
            .files
            .iter()
            .any(|it| readers::has_other_inputs(it, path, &old, lost.is_empty() && !is_binary)),
        readers: readers::owner(ledger, &after.path, &new).into_iter().collect(),
    })
}
