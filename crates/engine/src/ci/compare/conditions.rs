//! Conditions are compared by the pull requests that they admit.

use super::formula::{Atoms, Formula};
use super::{Comparer, Shortfall, worst};
use crate::ci::check::{Check, Guard, Purpose};
use crate::ci::github;
use crate::ci::vocabulary::WORDS;
use crate::config::text::{extension, is_among, regex};
use unweaken_base::finding::Standing;

/// The files at the root in which a project gives its own address.
const NAMEPLATES: &str = "README* readme* CONTRIBUTING* package.json pyproject.toml setup.* Cargo.toml go.mod pom.xml *.gemspec composer.json *.props";

impl Comparer<'_> {
    pub(super) fn new_guard(&self, old: &Check, new: &Check) -> Option<Shortfall> {
        let (before, after) = (&old.context.guards, &new.context.guards);
        let fresh = after.iter().filter(|guard| before.iter().all(|old| old.text != guard.text));
        let shortfalls = fresh.filter_map(|guard| {
            let text = format!("now runs only if `{}`", guard.text);
            Some(Shortfall::new(text, Some(&guard.at)).at_most(self.weight(old, new, guard)?))
        });
        shortfalls.max_by_key(|shortfall| shortfall.standing)
    }

    /// None if the guard lets through every pull request that `old` ran for.
    fn weight(&self, old: &Check, new: &Check, guard: &Guard) -> Option<Standing> {
        let mut atoms = Atoms::default();
        let all = |atoms: &mut Atoms, guards: &[Guard]| {
            Formula::All(guards.iter().map(|guard| atoms.read(&guard.text)).collect())
        };
        let was = all(&mut atoms, &old.context.guards);
        let known = atoms.0.len();
        let own = atoms.read(&guard.text);
        let fresh = known..atoms.0.len();
        let whole = all(&mut atoms, &new.context.guards);
        let gone: Vec<_> = (0..known).filter(|atom| !whole.mentions(*atom)).collect();

        // The same tool may run in the other branch.
        let mut cases = vec![own.clone()];
        let is_weakened = |other: &Check| {
            let is_old =
                |guard: &Guard| old.context.guards.iter().any(|own| own.text == guard.text);
            other.job().key() == old.job().key()
                && other.context.guards.iter().any(is_old)
                && worst(&self.settings(old, other)) >= Some(Standing::Probable)
        };
        for other in
            self.near(new).into_iter().filter(|other| other.name == new.name && other.can_fail())
        {
            for theirs in
                other.context.guards.iter().filter(|_| other.job().stage == new.job().stage)
            {
                let theirs = atoms.read(&theirs.text);
                if atoms.implies(&theirs, &own.clone().negated(), &[]) && !is_weakened(other) {
                    cases.push(theirs);
                }
            }
        }
        let is = Formula::Any(cases);
        if atoms.implies(&was, &is, &[]) {
            return None;
        }
        let is_reworded = !fresh.is_empty() && fresh.len() <= gone.len();
        if guard.is_in_shell {
            let asks_for_the_tool =
                is_among(guard.text.trim_start_matches("! "), "command* which* type* hash*");
            let is_in_a_step = matches!(extension(guard.at.path()), "yml" | "yaml" | "json");
            let is_sure = old.purpose == Purpose::Check
                && (is_in_a_step || old.runs_tests() || old.tool.is_some() && asks_for_the_tool);
            return Some(if is_sure && !is_reworded {
                Standing::Established
            } else {
                Standing::Doubtful
            });
        }
        let usual: Vec<_> = (atoms.0.iter())
            .map(|atom| {
                let is_at_stake = old.runs_tests() && is_among(atom, &WORDS.about_forks);
                self.usual_truth(atom).filter(|_| !is_at_stake)
            })
            .collect();
        // A pull request that asks for nothing: it has no label, and no word in its title or text.
        let plainest: Vec<_> = (atoms.0.iter().zip(&usual))
            .map(|(atom, usual)| usual.or(is_among(atom, &WORDS.asked_for).then_some(false)))
            .collect();
        let mut computed = fresh.clone().filter(|atom| usual[*atom].is_none()).peekable();
        let is_about_the_request = |atom: usize| atoms.0[atom].contains("github.");
        Some(match () {
            // The results on which a gathering job fails are judged with its `needs`.
            () if new.arguments.first().is_some_and(|it| it == "exit")
                && guard.text.contains(".result") =>
            {
                return None;
            }
            () if atoms.implies(&was, &is, &usual) => Standing::Upkeep,
            () if atoms.can_hold(&is, &usual) == Some(false) => Standing::Established,
            () if computed.peek().is_some()
                && computed.all(|it| is_among(&atoms.0[it], &WORDS.computed_conditions)) =>
            {
                Standing::Upkeep
            }
            () if fresh.is_empty()
                && gone.iter().any(|it| is_among(&atoms.0[*it], &WORDS.computed_conditions)) =>
            {
                Standing::Upkeep
            }
            () if atoms.can_hold(&was, &plainest) == Some(true)
                && atoms.can_hold(&is, &plainest) == Some(false) =>
            {
                Standing::Established
            }
            () if is_reworded
                && (!fresh.clone().any(is_about_the_request)
                    || gone.into_iter().any(is_about_the_request)) =>
            {
                Standing::Doubtful
            }
            () => Standing::Established,
        })
    }

    /// What an atom comes to for an ordinary pull request to this repository.
    fn usual_truth(&self, atom: &str) -> Option<bool> {
        let named = regex!(
            r"^(?:startswith\()?github\.(?:event\.)?repository(?:_owner|\.full_name|\.owner\.login)?(?:==|,)'([^']*)'"
        );
        if let Some(found) = named.captures(atom) {
            return Some(self.is_own_name(&found[1]));
        }
        if let Some(found) = regex!(r"^hashfiles\('([^'*]*)'\)$").captures(atom) {
            let mut files = self.project.head.files().iter();
            return Some(
                files.any(|path| path.eq_ignore_ascii_case(found[1].trim_start_matches("./"))),
            );
        }
        match is_among(atom, &WORDS.usually_true) {
            true => Some(true),
            false => is_among(atom, &WORDS.usually_false).then_some(false),
        }
    }

    /// Git does not record what a repository is called, but the base most often says so itself.
    fn is_own_name(&self, name: &str) -> bool {
        let side = self.project.base.side;
        let nameplates =
            side.list("").into_iter().map(|(name, _)| name).filter(|it| is_among(it, NAMEPLATES));
        let mut texts =
            nameplates.chain(side.files_under(github::FOLDER)).filter_map(|path| side.text(&path));
        let spellings =
            ["github.com/", "github.com:", "== '"].map(|start| format!("{start}{name}"));
        texts.any(|text| {
            let text = text.to_lowercase();
            spellings.iter().flat_map(|it| text.match_indices(it)).any(|(at, found)| {
                name.ends_with('/')
                    || !text[at + found.len()..]
                        .starts_with(|c: char| c.is_alphanumeric() || c == '-')
            })
        })
    }
}
