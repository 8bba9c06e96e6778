//! Which of a table's rows survive.

use foldhash::{HashMap, HashSet};

use super::term::{leaves, overlap};
use crate::inventory::model::{Case, Test};
use crate::syntax::Node;

const MIN_LIKENESS: f64 = 0.3;
const MAX_COMPARED: usize = 256;

/// For each of the base's rows, the candidate's row that continues it.
pub fn pair_cases(base: &Test, head: &Test) -> Vec<Option<usize>> {
    let mut free: HashMap<&Node, Vec<usize>> = HashMap::default();
    head.cases
        .iter()
        .enumerate()
        .rev()
        .for_each(|(index, case)| free.entry(&case.term).or_default().push(index));
    let mut partners: Vec<_> =
        base.cases.iter().map(|case| free.get_mut(&case.term).and_then(Vec::pop)).collect();
    // A row of one table is repeated for each row of another, so it is lost only when no copy is left.
    let kept: HashMap<&Node, usize> =
        head.cases.iter().enumerate().map(|(index, case)| (&case.term, index)).collect();
    let mut fresh: Vec<usize> = free.into_values().flatten().collect();
    fresh.sort_unstable();
    fresh.truncate(MAX_COMPARED);
    let fresh_words: Vec<_> = fresh.iter().map(|index| words(&head.cases[*index])).collect();
    let mut scored = Vec::new();
    for (index, case) in base
        .cases
        .iter()
        .enumerate()
        .filter(|(index, _)| partners[*index].is_none())
        .take(MAX_COMPARED)
    {
        let own = words(case);
        for (other, theirs) in fresh.iter().zip(&fresh_words) {
            let likeness = overlap(&own, theirs);
            // A row that is edited in place is the same row, however little of it is left.
            let in_place = base.cases.len() == head.cases.len() && index == *other;
            scored.push((likeness + if in_place { MIN_LIKENESS } else { 0.0 }, index, *other));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let mut is_taken = vec![false; head.cases.len()];
    for (_, index, other) in scored.into_iter().take_while(|it| it.0 >= MIN_LIKENESS) {
        if partners[index].is_none() && !is_taken[other] {
            (partners[index], is_taken[other]) = (Some(other), true);
        }
    }
    let copies = base.cases.iter().map(|case| kept.get(&case.term).copied());
    partners.into_iter().zip(copies).map(|(partner, copy)| partner.or(copy)).collect()
}

fn words(case: &Case) -> HashSet<&str> {
    let leaves = leaves([&case.term]).into_iter();
    let pieces = leaves.flat_map(|leaf| leaf.split(|c: char| !c.is_alphanumeric()));
    pieces.filter(|word| !word.is_empty()).collect()
}
