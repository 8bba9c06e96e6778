//! Findings on snapshots and other data that tests read.

use std::collections::BTreeMap;

use super::expectation_rewritten::RULE;
use super::phrase::{code, contrasted};
use crate::inventory::library::folder_of;
use crate::ledger::Justification;
use crate::ledger::data::DataEdit;
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::{Kind, Node};

/// One finding for all the files of a folder that have the same justification, or none.
pub fn findings(edits: Vec<(DataEdit, Option<Justification>)>) -> Vec<Finding> {
    let mut groups: BTreeMap<_, Finding> = BTreeMap::new();
    for (edit, justification) in edits {
        let finding = of_file(edit, justification.as_ref());
        let key = (folder_of(finding.path()).to_owned(), finding.standing, justification);
        match groups.get_mut(&key) {
            Some(first) => {
                first.bound.push_str(&finding.bound);
                first.more.push(finding.site);
            }
            None => _ = groups.insert(key, finding),
        }
    }
    let counted = |mut finding: Finding| {
        match finding.more.len() {
            0 => {}
            1 => finding.message += " One more file in this folder changed too.",
            more => finding.message += &format!(" {more} more files in this folder changed too."),
        }
        finding
    };
    groups.into_values().map(counted).collect()
}

fn of_file(edit: DataEdit, justification: Option<&Justification>) -> Finding {
    let what = match (edit.is_snapshot, edit.is_expected) {
        (true, _) => "Stored output that a test compares with",
        (false, true) => "Data that a test compares with",
        (false, false) => "Data among the tests",
    };
    let line = |lines: &[String]| lines.first().map(|it| Node::leaf(Kind::Str, it.trim()));
    let unquoted = |line: &Node| code(&Node::name(line.text()));
    let values = line(&edit.lost).zip(line(&edit.gained)).map(|(old, new)| contrasted(&old, &new));
    let values = values.map(|(old, new)| (unquoted(&old), unquoted(&new)));
    let message = match (&values, line(&edit.lost), line(&edit.gained)) {
        (Some((was, now)), ..) => format!("{what} had {was}, and now has {now}."),
        (_, Some(lost), _) => format!("{what} no longer has {}.", unquoted(&lost)),
        (_, _, Some(gained)) => format!("{what} now also has {}.", unquoted(&gained)),
        _ => format!("{what} is a binary file, and has changed."),
    };
    let standing = justification.map_or(Standing::Established, Justification::standing);
    let mut finding =
        Finding { bound: edit.blobs, ..Finding::new(&RULE, standing, message, edit.site) };
    finding
        .facts
        .extend(justification.and_then(Justification::evidence).map(|it| ("explained_by", it)));
    finding.facts.extend(values.into_iter().flat_map(|(was, now)| [("was", was), ("now", now)]));
    finding
}
