//! A new filter before a check keeps files, or findings, from it.

use super::{Comparer, Shortfall};
use crate::ci::check::{Check, Purpose};
use crate::ci::sieves::Sieve;
use crate::config::document::Location;
use crate::config::table::{Items, Kind, Words};
use crate::config::text::parent;
use unweaken_base::finding::Standing;
use unweaken_lang::role::{Role, Roles};

impl Comparer<'_> {
    pub(super) fn new_sieves(&self, old: &Check, new: &Check) -> Vec<Shortfall> {
        let is_new = |sieve: &Sieve| old.context.sieves.iter().all(|(known, _)| known != sieve);
        // The packages that `go list` loses are judged with the other lists of a script.
        let fresh = new.context.sieves.iter().filter(|it| is_new(&it.0) && new.name != "go test");
        fresh.filter_map(|(sieve, at)| self.sifted_out(old, sieve, at)).collect()
    }

    fn sifted_out(&self, old: &Check, sieve: &Sieve, at: &Location) -> Option<Shortfall> {
        let (Sieve::Lines(text) | Sieve::Files(text)) = sieve else {
            // A list that was computed already may have been of the changed files too.
            let took_all = old.tool.is_some() && !old.arguments.iter().any(|it| it.contains("${"));
            return took_all
                .then(|| Shortfall::new("is now given only the changed files", Some(at)));
        };
        let any = Words::default();
        let reads = old.tool.map_or(&any, |tool| &tool.reads);
        let kind = if old.runs_tests() { Kind::Test } else { Kind::Lint };
        let pattern = self.project.patterns.get(Items::Regexes, "", text);
        let named = self.project.survivors().iter().filter(|file| pattern.matches(&file.after));
        let lost: Vec<_> = named
            .filter(|file| {
                self.project.is_judged(file, kind, reads)
                    && !Roles::is_foreign(parent(&file.before))
            })
            .collect();
        let Some(first) = lost.first() else {
            let is_of_findings = matches!(sieve, Sieve::Lines(_))
                && old.tool.is_none()
                && old.purpose == Purpose::Check
                && !Roles::is_foreign(text)
                && !self.project.head.files().iter().any(|path| pattern.matches(path));
            let shortfall = Shortfall::new(format!("now passes over `{text}`"), Some(at));
            return is_of_findings.then(|| shortfall.at_most(Standing::Probable));
        };
        // Nothing says whether a check with no table has anything to say on prose or data.
        let takes_code =
            old.tool.is_some() || lost.iter().any(|file| self.project.role(file) != Role::Other);
        let standing = if takes_code { Standing::Probable } else { Standing::Doubtful };
        let shortfall = Shortfall::new(format!("is no longer given {}", first.after), Some(at));
        let files = lost.iter().map(|file| file.after.clone()).collect();
        Some(Shortfall { files, ..shortfall }.at_most(standing))
    }
}
