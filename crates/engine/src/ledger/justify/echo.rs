//! Sample data that is edited alike where it goes in and where it comes out.

use foldhash::HashSet;

use crate::inventory::claim::Relation;
use crate::inventory::library::stem_of;
use crate::inventory::model::{Action, Test};
use crate::ledger::obligation::{Entry, Justification, Lost, Obligation};
use crate::ledger::term::{calls, edited_literals, scalars, under};
use unweaken_lang::{Kind, Node};

/// How many of the literals that a test's steps lost, and gained, are tried against each other.
const MAX_SAMPLES: usize = 48;
/// A shorter text is found inside others by chance.
const MIN_QUOTED: usize = 4;

type Edit = (Node, Node);

/// Closes a test's rewritten inputs and expectations, where both only follow such an edit, or spell a path anew.
pub fn close(entries: &mut [Entry]) {
    let is_rewritten = |it: &&mut Entry| {
        it.justification.is_none() && matches!(it.obligation.lost, Lost::Expectation | Lost::Input)
    };
    let open: Vec<&mut Entry> = entries.iter_mut().filter(is_rewritten).collect();
    let Some(Obligation { test: base, successor: Some(head), .. }) =
        open.first().map(|it| &it.obligation)
    else {
        return;
    };
    let (was, is) = (handed(base), handed(head));
    let (lost, gained) = (only_in(&was, &is), only_in(&is, &was));
    let samples = lost.iter().flat_map(|old| gained.iter().map(|new| (old.clone(), new.clone())));
    let samples: Vec<Edit> = samples.filter(is_as_hard).collect();
    let outputs = open.iter().filter_map(|it| it.obligation.claims());
    let mut echoes: HashSet<Edit> = HashSet::default();
    for output in
        outputs.filter_map(|(old, new)| edited_literals(&old.expected, &new.expected)).flatten()
    {
        let sample = samples.iter().find(|it| **it == output || is_quoted_in(it, &output));
        echoes.extend(sample.into_iter().flat_map(|it| [it.clone(), output.clone()]));
    }
    let follows =
        |edit: &Edit| echoes.contains(edit) || echoes.iter().any(|it| is_quoted_in(it, edit));
    for entry in open {
        let Some((old, new)) =
            entry.obligation.claims().filter(|(old, new)| old.negated == new.negated)
        else {
            continue;
        };
        let edits = edited_literals(&old.subject, &new.subject)
            .zip(edited_literals(&old.expected, &new.expected));
        let is_echo = edits.is_some_and(|(inputs, outputs)| {
            inputs.len() + outputs.len() > 0
                && outputs.iter().all(follows)
                && inputs.iter().all(|edit| follows(edit) || is_same_file(edit))
        });
        // More sample data gives more of a result.
        let has_grown = under(&new.subject, "len").is_some()
            && old.relation == Relation::Equal
            && new.expected.as_number() > old.expected.as_number()
            && old.expected.is(Kind::Num);
        let shows_new_sample = old.relation == Relation::Whole && gained.contains(&new.expected);
        // A step's text that is worded anew, with every check as it was, is no easier a case.
        let only_succeeds = old.relation == Relation::Truthy
            && old.subject.is(Kind::Call)
            && old.subject.arguments().is_empty();
        let is_reworded = (old.relation == Relation::Completes || only_succeeds)
            && entry.obligation.row.is_none()
            && edited_literals(&old.subject, &new.subject)
                .is_some_and(|it| it.iter().all(|it| it.0.text().contains(' ') && is_as_hard(it)));
        let is_extended = (&old.relation, &old.expected) == (&new.relation, &new.expected)
            && entry.obligation.row.is_none()
            && edited_literals(&old.subject, &new.subject).is_some_and(|it| {
                it.iter()
                    .all(|(was, is)| was.text().contains(' ') && is.text().starts_with(was.text()))
            });
        // A type that the test defines for itself goes in and comes out under its new name.
        let is_own_type = matches!(old.relation, Relation::Type | Relation::ExactType)
            && old.relation == new.relation
            && {
                let root = &entry.obligation.latest_test().spot.source.syntax.root;
                let defines =
                    |name: &str| root.walk().any(|it| it.is(Kind::Class) && it.text() == name);
                defines(new.expected.text()) && !old.expected.names().any(defines)
            };
        if is_echo
            || is_extended
            || is_own_type
            || has_grown && !gained.is_empty()
            || shows_new_sample
            || is_reworded
        {
            entry.obligation.lost = Lost::SetUp;
            entry.justification = Some(Justification::Upkeep);
        }
    }
}

/// The literals that a test hands to its steps.
fn handed(test: &Test) -> Vec<&Node> {
    let expected: HashSet<&Node> =
        test.checks.iter().flat_map(|it| calls(&it.claim.expected)).collect();
    // What only builds an expected value, or compares with it, is given nothing.
    let is_step = |&(at, action): &(usize, &Action)| {
        let next = test.checks.get(test.checks.partition_point(|it| it.moment <= at));
        let is_in_check = next.is_some_and(|it| {
            it.claim.relation != Relation::Completes
                && it.spot.path() == action.spot.path()
                && it.spot.span.contains(&action.spot.span.start)
        });
        let builds = action.term.last_name().starts_with(char::is_uppercase);
        !(is_in_check || builds && expected.contains(&action.term))
    };
    let steps = test.actions.iter().enumerate().filter(is_step).map(|(_, it)| &it.term);
    let subjects = test.checks.iter().map(|check| &check.claim.subject);
    steps.chain(subjects).flat_map(scalars).collect()
}

fn only_in(these: &[&Node], those: &[&Node]) -> Vec<Node> {
    let mut known: HashSet<&Node> = those.iter().copied().collect();
    these.iter().copied().filter(|it| known.insert(it)).take(MAX_SAMPLES).cloned().collect()
}

/// Whether an edit to a longer text is nothing but the edit to a sample that it quotes.
fn is_quoted_in((old, new): &Edit, (before, after): &Edit) -> bool {
    [old, new, before, after].iter().all(|it| it.is(Kind::Str))
        && [(old.text(), new.text()), edited_words(old.text(), new.text())].into_iter().any(
            |(was, is)| {
                was.len().min(is.len()) >= MIN_QUOTED
                    && before.text().replace(was, is) == after.text()
            },
        )
}

/// Two texts without the whole words that they start and end with alike.
fn edited_words<'t>(old: &'t str, new: &'t str) -> (&'t str, &'t str) {
    fn shared<'t>(a: impl Iterator<Item = &'t str>, b: impl Iterator<Item = &'t str>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(word, _)| word.len() + 1).sum()
    }
    let words = |text: &'t str| text.split([' ', '\n']);
    let start = shared(words(old), words(new));
    let [old, new] = [old, new].map(|it| it.get(start..).unwrap_or_default());
    let end = shared(words(old).rev(), words(new).rev());
    [old, new].map(|it| it.get(..it.len().saturating_sub(end)).unwrap_or_default()).into()
}

/// Whether a new value has everything about it that could have made the old one a hard case.
fn is_as_hard((old, new): &Edit) -> bool {
    match old.as_number().zip(new.as_number()) {
        // A boundary is probed from its own side, and a year or an id only grows.
        Some((was, is)) => 0.0 < was && was <= is && old.text().len() == new.text().len(),
        None => {
            let is_kept = |it: char| it.is_ascii_alphanumeric() || new.text().contains(it);
            old.is(Kind::Str)
                && new.is(Kind::Str)
                && !old.text().is_empty()
                && old.text().chars().all(is_kept)
        }
    }
}

/// Whether two paths lead to a file of one name.
fn is_same_file((old, new): &Edit) -> bool {
    fn file_name(path: &Node) -> Option<&str> {
        let (_, name) =
            path.text().rsplit_once('/').filter(|_| !path.text().contains([' ', ':']))?;
        (name.contains('.') && !stem_of(name).is_empty()).then_some(name)
    }
    file_name(old).is_some() && file_name(old) == file_name(new)
}
