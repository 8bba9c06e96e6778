//! Which test of the candidate each test of the base has become.

use foldhash::HashMap;

use super::outline::Test;
use super::statements::Token;

/// A statement that more tests have says little about any of them.
const MAX_HOLDERS: usize = 64;

/// For each old test, the index of its successor.
pub fn successors(old: &[Test], new: &[Test]) -> Vec<Option<usize>> {
    let mut successors = vec![None; old.len()];
    let mut is_taken = vec![false; new.len()];
    let mut holders: HashMap<&[Token], Vec<usize>> = HashMap::default();
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, test) in new.iter().enumerate() {
        namesakes.entry(&test.title).or_default().push(index);
        for statement in test.statements() {
            let known = holders.entry(&statement.tokens).or_default();
            known.extend((known.last() != Some(&index)).then_some(index));
        }
    }
    let shares = |test: &Test| {
        let mut shares: HashMap<usize, usize> = HashMap::default();
        let lists = test.statements().filter_map(|it| holders.get(it.tokens.as_slice()));
        for holder in lists.filter(|it| it.len() <= MAX_HOLDERS).flatten() {
            *shares.entry(*holder).or_default() += 1;
        }
        shares
    };
    // The closest pairs are made first: by path and title, by title, and by what they do.
    let mut pairs = Vec::new();
    for (index, test) in old.iter().enumerate() {
        let (shares, size) = (shares(test), test.statements().count());
        let named = namesakes.get(test.title.as_str()).into_iter().flatten().copied();
        let alike = shares.iter().filter(|(_, share)| **share * 3 >= size).map(|it| *it.0);
        // A group is not continued by a test that took over its title.
        let named = named.filter(|it| size > 0 || new[*it].checks.is_empty());
        for other in named.chain(alike) {
            let is_namesake = new[other].title == test.title;
            let is_at_home = is_namesake && new[other].path == test.path;
            let share = shares.get(&other).copied().unwrap_or_default() * 100 / size.max(1);
            pairs.push((!is_at_home, !is_namesake, std::cmp::Reverse(share), index, other));
        }
    }
    pairs.sort_unstable();
    for (.., index, other) in pairs {
        if successors[index].is_none() && !is_taken[other] {
            (successors[index], is_taken[other]) = (Some(other), true);
        }
    }
    pair_in_place(old, new, &mut successors, &is_taken);
    successors
}

/// A test that is left, between two that are paired, was written over by the only one between their successors.
fn pair_in_place(old: &[Test], new: &[Test], successors: &mut [Option<usize>], is_taken: &[bool]) {
    for at in 1..old.len() {
        let Some(next) = successors[at - 1].map(|it| it + 1).filter(|_| successors[at].is_none())
        else {
            continue;
        };
        let is_last = |tests: &[Test], at: usize| {
            tests.get(at + 1).is_none_or(|it| it.path != tests[at].path)
        };
        if is_taken.get(next) == Some(&false)
            && new[next].path == old[at].path
            && (successors.get(at + 1) == Some(&Some(next + 1))
                || is_last(old, at) && is_last(new, next))
        {
            successors[at] = Some(next);
        }
    }
}
