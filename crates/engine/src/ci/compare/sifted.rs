//! A new filter before a check keeps files, or findings, from it.

use super::{Comparer, Shortfall};
use crate::ci::check::{Cause, Check, Purpose};
use crate::ci::sieves::ONLY_CHANGED;
use crate::config::table::{Items, Kind, Words};
use crate::config::text::parent;
use unweaken_base::finding::Standing;
use unweaken_lang::role::Roles;

impl Comparer<'_> {
    pub(super) fn new_sieves(&self, old: &Check, new: &Check) -> Vec<Shortfall> {
        let is_new = |sieve: &&Cause| old.context.sieves.iter().all(|it| it.text != sieve.text);
        // The packages that `go list` loses are judged with the other lists of a script.
        let fresh = new.context.sieves.iter().filter(is_new).filter(|_| new.name != "go test");
        fresh.filter_map(|sieve| self.sifted_out(old, sieve)).collect()
    }

    fn sifted_out(&self, old: &Check, Cause { text, at }: &Cause) -> Option<Shortfall> {
        if text == ONLY_CHANGED {
            // A list that was computed already may have been of the changed files too.
            let took_all = old.tool.is_some() && !old.arguments.iter().any(|it| it.contains("${"));
            return took_all
                .then(|| Shortfall::new("is now given only the changed files", Some(at)));
        }
        let any = Words::default();
        let reads = old.tool.map_or(&any, |tool| &tool.reads);
        let kind = if old.runs_tests() { Kind::Test } else { Kind::Lint };
        let pattern = self.project.patterns.get(Items::Regexes, "", text);
        let named = self.project.survivors().iter().filter(|file| pattern.matches(&file.after));
        let lost = named.filter(|file| {
            self.project.is_judged(file, kind, reads) && !Roles::is_foreign(parent(&file.before))
        });
        let files: Vec<_> = lost.map(|file| file.after.clone()).collect();
        let Some(first) = files.first() else {
            let is_of_findings = old.tool.is_none()
                && old.purpose == Purpose::Check
                && !Roles::is_foreign(text)
                && !self.project.head.files().iter().any(|path| pattern.matches(path));
            let shortfall = Shortfall::new(format!("now passes over `{text}`"), Some(at));
            return is_of_findings.then(|| shortfall.at_most(Standing::Probable));
        };
        let standing = if text.contains('$') && !text.ends_with('$') {
            Standing::Doubtful
        } else {
            Standing::Probable
        };
        let shortfall = Shortfall::new(format!("is no longer given {first}"), Some(at));
        Some(Shortfall { files, ..shortfall }.at_most(standing))
    }
}
