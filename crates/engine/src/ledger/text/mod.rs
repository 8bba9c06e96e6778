//! The ledger for tests in a language that has no front end, which are compared by their tokens.

mod claims;
mod comparison;
mod edits;
mod evidence;
mod language;
mod outline;
mod pairing;
mod shape;
mod spelling;
mod statements;

use std::sync::{Arc, LazyLock};

use self::comparison::Comparison;
use self::evidence::Evidence;
pub use self::language::Language;
use self::outline::Test;
use super::{Justification, Ledger, Lost};
use crate::production::Production;
use unweaken_base::finding::Place;
use unweaken_snapshot::{Entry, Side};

/// An obligation, with what closes it.
pub struct Loss {
    pub lost: Lost,
    /// The test's title, which is empty outside every test.
    pub title: String,
    pub before: Place,
    pub after: Option<Place>,
    pub justification: Option<Justification>,
}

struct File<'f> {
    path: &'f str,
    text: Arc<str>,
    language: &'static Language,
}

impl File<'_> {
    fn tests(&self) -> Vec<Test<'_>> {
        outline::tests(self.path, &self.text, self.language)
    }
}

pub fn losses(ledger: &Ledger) -> Vec<Loss> {
    let Ledger { change, roles, sources, .. } = *ledger;
    let old_files = read(ledger, &change.base, change.files.iter().flat_map(|it| &it.before));
    if old_files.is_empty() {
        return Vec::new();
    }
    let new_files = read(ledger, &change.head, change.files.iter().flat_map(|it| &it.after));
    let with_language = old_files.iter().flat_map(|file| {
        let tests = file.tests();
        if tests.iter().any(|it| !it.checks.is_empty()) {
            change.degrade(file.path, "its language is not parsed, so it was compared as text");
        }
        tests.into_iter().map(|test| (test, file.language))
    });
    let (old, languages): (Vec<Test>, Vec<&'static Language>) = with_language.unzip();
    let new: Vec<Test> = new_files.iter().flat_map(File::tests).collect();
    let successors = pairing::successors(&old, &new);
    let everywhere = comparison::index(&old, &new, &successors);
    // Production code is parsed only where there is something for it to account for.
    let production = LazyLock::new(|| {
        let mut production = Production::read(change, roles, sources, |_| false);
        // dbt declares tests in files that are otherwise production code.
        production.definitions.retain(|it| old_files.iter().all(|file| file.path != it.path));
        production
    });
    let evidence = LazyLock::new(|| Evidence::new(&production, &old, &new));
    let mut losses = Vec::new();
    for ((old, language), successor) in old.iter().zip(languages).zip(successors) {
        let new = successor.map(|index| &new[index]);
        losses.extend(
            Comparison { old, new, language, everywhere: &everywhere, evidence: &|| &*evidence }
                .losses(),
        );
    }
    losses
}

fn read<'f>(
    ledger: &Ledger,
    side: &Side,
    entries: impl Iterator<Item = &'f Entry>,
) -> Vec<File<'f>> {
    let file = |entry: &'f Entry| {
        let language = Language::of(&entry.path, side, ledger.roles)?;
        Some(File { path: &entry.path, text: side.text(&entry.path)?, language })
    };
    entries.filter_map(file).collect()
}
