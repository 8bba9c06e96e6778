//! The checks of one side, indexed so that a large pipeline is not compared pair by pair.

use std::collections::{BTreeSet, HashMap};

use crate::ci::check::{Check, Invocation};

/// Up to this many pairs of checks, all are compared.
const MAX_PAIRS: usize = 1 << 14;
/// Past that, each way of being alike offers at least this many.
const MIN_REACH: usize = 4;

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Invocation(Invocation<'a>),
    Job((&'a str, &'a str)),
    NameInJob((&'a str, &'a str), &'a str),
    Name(&'a str),
    Argument(&'a str),
}

pub(super) struct Runs<'a> {
    pub all: Vec<&'a Check>,
    /// Positions in `all`. Checks with fewer arguments come first, as they take in more.
    index: HashMap<Key<'a>, Vec<usize>>,
    /// Those that the other side does not run.
    fresh: Vec<usize>,
    /// One run of each tool that has a table.
    tools: Vec<usize>,
}

fn keys(check: &Check) -> [Key<'_>; 4] {
    let job = check.job().key();
    [
        Key::Invocation(check.invocation()),
        Key::Job(job),
        Key::NameInJob(job, &check.name),
        Key::Name(&check.name),
    ]
}

fn arguments(check: &Check) -> impl Iterator<Item = Key<'_>> {
    check.arguments.iter().map(|word| Key::Argument(word))
}

impl<'a> Runs<'a> {
    pub fn new(all: Vec<&'a Check>, is_fresh: impl Fn(&Check) -> bool) -> Self {
        let mut order: Vec<_> = (0..all.len()).collect();
        order.sort_by_key(|at| (!all[*at].can_fail(), all[*at].arguments.len()));
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        let mut tools = Vec::new();
        for &at in &order {
            let check = all[at];
            if check.tool.is_some() && !index.contains_key(&Key::Name(&check.name)) {
                tools.push(at);
            }
            for key in keys(check).into_iter().chain(arguments(check)) {
                index.entry(key).or_default().push(at);
            }
        }
        order.retain(|at| is_fresh(all[*at]));
        Self { all, index, fresh: order, tools }
    }

    fn positions(&self, key: &Key<'a>) -> &[usize] {
        self.index.get(key).map_or(&[], Vec::as_slice)
    }

    /// The runs of this name that can fail.
    pub fn live(&self, name: &'a str) -> impl Iterator<Item = &'a Check> + Clone {
        let named = self.positions(&Key::Name(name)).iter().map(|at| self.all[*at]);
        named.take_while(|check| check.can_fail())
    }

    /// The runs of this very command that can fail.
    pub fn like(&self, check: &'a Check) -> impl Iterator<Item = &'a Check> {
        let same =
            self.positions(&Key::Invocation(check.invocation())).iter().map(|at| self.all[*at]);
        same.take_while(|check| check.can_fail())
    }

    pub fn has_job(&self, key: (&'a str, &'a str)) -> bool {
        !self.positions(&Key::Job(key)).is_empty()
    }

    /// Those that may do the work of `check`, in order, when so many `askers` look for theirs.
    /// One that is left out can only add a finding.
    pub fn near(&self, check: &'a Check, askers: usize) -> Vec<&'a Check> {
        if askers * self.all.len() <= MAX_PAIRS {
            return self.all.clone();
        }
        let reach = MIN_REACH.max(MAX_PAIRS / askers / 8);
        let by_argument = arguments(check).map(|key| self.positions(&key));
        let rarest = by_argument.filter(|it| !it.is_empty()).min_by_key(|it| it.len());
        let alike = keys(check).map(|key| self.positions(&key));
        let lists = alike.into_iter().chain(rarest).chain([self.fresh.as_slice()]);
        let nearest = lists.flat_map(|list| list.iter().take(reach));
        let positions: BTreeSet<_> = nearest.chain(&self.tools).collect();
        positions.into_iter().map(|at| self.all[*at]).collect()
    }
}
