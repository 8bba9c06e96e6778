//! One suite that is run twice, with a variable set two ways, proves two things.

use std::collections::{BTreeMap, BTreeSet};

use super::{Comparer, Shortfall, Weakening};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Invocation, Stage};
use crate::ci::vocabulary::WORDS;
use crate::config::text::speaks_of;
use unweaken_base::finding::Standing;

/// A variable about one of these says where things lie, and not what is tested.
const PLACES: &str = "path dir file url host name id home token key secret password runner github cov coverage report* output*";

type Variables<'a> = BTreeSet<(&'a str, &'a str)>;

/// Those that come from the matrix are compared with it.
fn telling_variables(check: &Check) -> Variables<'_> {
    let variables = check.context.variables.iter().filter(|(name, value)| {
        name.starts_with(char::is_uppercase)
            && !value.is_empty()
            && !value.contains("${")
            && check.job().cell.values().all(|own| !value.contains(own.as_str()))
            && !speaks_of(name, PLACES)
            && !speaks_of(name, &WORDS.plumbing)
    });
    variables.map(|(name, value)| (name.as_str(), value.as_str())).collect()
}

fn is_suite(check: &&Check) -> bool {
    check.job().stage == Stage::PullRequest && check.is_gate() && check.runs_tests()
}

impl<'a> Comparer<'a> {
    pub(super) fn lost_variants(
        &self,
        base: &'a Pipeline,
        head: &'a Pipeline,
    ) -> Vec<Weakening<'a>> {
        let runs = |pipeline: &'a Pipeline| {
            let mut runs: BTreeMap<Invocation<'a>, Vec<&'a Check>> = BTreeMap::new();
            for check in pipeline.checks.iter().filter(is_suite) {
                runs.entry(check.invocation()).or_default().push(check);
            }
            runs
        };
        let after = runs(head);
        let lost = runs(base).into_iter().flat_map(|(invocation, before)| {
            // A run that is gone altogether is judged as that.
            let after = after.get(&invocation).filter(|after| after.len() < before.len());
            after.map_or(Vec::new(), |after| self.lost_among(&before, after))
        });
        lost.collect()
    }

    fn lost_among(&self, before: &[&'a Check], after: &[&'a Check]) -> Vec<Weakening<'a>> {
        let [was, is] = [before, after].map(|runs| {
            runs.iter().map(|run| (telling_variables(run), *run)).collect::<BTreeMap<_, _>>()
        });
        let lost = was.iter().filter(|_| is.len() < was.len()).filter_map(|(own, old)| {
            let is_told_apart = |name: &str| {
                is.iter().any(|(theirs, new)| {
                    new.job().key() == old.job().key() || theirs.iter().any(|it| it.0 == name)
                })
            };
            // It may have moved to a matrix, or to a run with other arguments.
            let is_kept = |(name, value): &(&str, &str)| {
                let runs = self.head.live(&old.name).filter(|new| self.is_fresh(new));
                after.iter().copied().chain(runs).any(|new| {
                    new.context
                        .variables
                        .get(*name)
                        .is_some_and(|it| it == value || it.contains("${"))
                })
            };
            let (name, value) = own.iter().find(|it| is_told_apart(it.0) && !is_kept(it))?;
            let value = value.lines().next().unwrap_or_default();
            let shortfall = Shortfall::new(format!("no longer runs with `{name}={value}`"), None);
            self.has_anything_at_stake(old).then(|| Weakening {
                before: old,
                after: None,
                shortfall: shortfall.at_most(Standing::Probable),
            })
        });
        lost.collect()
    }
}
