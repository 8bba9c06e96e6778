//! A test that skips itself by a variable is switched off when its runs lose that variable, or gain it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Comparer, Shortfall, Weakening};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Stage};
use crate::config::text::{regex, truth};
use unweaken_base::finding::Standing;

/// How many lines a condition and its skip may take.
const WINDOW: usize = 3;

/// The variables and Java properties that are on for a run.
fn switches(check: &Check) -> impl Iterator<Item = &str> {
    let variables = check.context.variables.iter().map(|(name, value)| (&**name, &**value));
    let properties = check.arguments.iter().filter_map(|word| word.strip_prefix("-D"));
    let properties = properties.map(|it| it.split_once('=').unwrap_or((it, "true")));
    let all = variables.filter(|(name, _)| name.starts_with(char::is_uppercase)).chain(properties);
    all.filter(|(_, value)| truth(value) != Some(false)).map(|(name, _)| name)
}

/// For each runner and stage, its runs.
fn suites(pipeline: &Pipeline) -> BTreeMap<(&str, Stage), Vec<&Check>> {
    let mut suites = BTreeMap::<_, Vec<_>>::new();
    let gates = pipeline.checks.iter().filter(|it| it.is_gate() && it.job().stage > Stage::Task);
    for check in gates.filter(|it| it.runs_tests()) {
        suites.entry((check.name.as_str(), check.job().stage)).or_default().push(check);
    }
    suites
}

/// Whether the text skips a test when the variable is set, or when it is not. None if it does neither.
fn skips_when_set(text: &str, name: &str) -> Option<bool> {
    let skips = regex!(r"(?i)skip|disabledif|enabledif|assume|runif");
    let denies = regex!(
        r#"(?i-u)\bnot |![\w(]|==+ *(""|null|nil|undefined)|is None|unless|enabledif|assume(true|that)|runif|is_err|IsNullOr|\.nil\?"#
    );
    let spellings = [format!("\"{name}\""), format!("'{name}'"), format!("env.{name})")];
    let lines: Vec<_> = text.lines().collect();
    lines.iter().enumerate().find_map(|(at, line)| {
        spellings.iter().any(|it| line.contains(it)).then_some(())?;
        let window = lines[at..].iter().take(WINDOW).copied().collect::<String>();
        let is_asked =
            skips.is_match(line) || line.trim_start().starts_with("if") && skips.is_match(&window);
        // A reason is prose, and no part of the condition.
        let code: String = line
            .split(['"', '\''])
            .enumerate()
            .filter(|(at, it)| at % 2 == 0 || !it.contains(' '))
            .flat_map(|(_, it)| [it, "\""])
            .collect();
        is_asked.then(|| !denies.is_match(&code) && !code.contains("!= "))
    })
}

impl<'a> Comparer<'a> {
    pub(super) fn tests_switched_off(
        &self,
        base: &'a Pipeline,
        head: &'a Pipeline,
    ) -> Vec<Weakening<'a>> {
        let after = suites(head);
        let found = suites(base).into_iter().filter_map(|(key, before)| {
            let after = after.get(&key)?;
            let on_some =
                |runs: &[&'a Check]| BTreeSet::from_iter(runs.iter().flat_map(|it| switches(it)));
            let on_all =
                |runs: &[&Check], name| runs.iter().all(|it| switches(it).any(|own| own == name));
            let (was, is) = (on_some(&before), on_some(after));
            let earlier = head.checks.iter().filter(|it| it.can_fail() && it.job().stage >= key.1);
            let lost = was
                .difference(&is)
                .filter(|name| !earlier.clone().flat_map(switches).any(|own| own == **name));
            let gained = is.difference(&was).filter(|name| on_all(after, **name));
            let flipped: Vec<_> =
                lost.map(|it| (*it, false)).chain(gained.map(|it| (*it, true))).collect();
            let (name, is_set, test) = self.first_skipped(&flipped)?;
            let old = before.iter().find(|it| is_set || switches(it).any(|own| own == name))?;
            let new = after.iter().find(|it| it.job().key() == old.job().key()).or(after.first())?;
            let verb = if is_set { "now runs" } else { "no longer runs" };
            let text = format!("{verb} with `{name}`, so {test} skips a test");
            let at = |check: &Check| {
                Some(check.job().at.narrowed_to(name)).filter(|at| at.text() == name)
            };
            let shortfall = Shortfall { before: at(old), ..Shortfall::new(text, at(new).as_ref()) };
            Some(Weakening {
                before: old,
                after: Some(*new),
                shortfall: shortfall.at_most(Standing::Probable),
            })
        });
        found.collect()
    }

    /// The first of the variables, each with whether it is set now, by which an existing test skips.
    fn first_skipped(&self, flipped: &[(&'a str, bool)]) -> Option<(&'a str, bool, &str)> {
        flipped.first()?;
        let project = self.project;
        project.searched_tests().find_map(|(file, text)| {
            let (name, is_set) = flipped.iter().find(|(name, is_set)| {
                let skips =
                    |text: &str| text.contains(name) && skips_when_set(text, name) == Some(*is_set);
                skips(&text)
                    && project.base.side.searched_text(&file.before).is_some_and(|it| skips(&it))
            })?;
            Some((*name, *is_set, file.after.as_str()))
        })
    }
}
