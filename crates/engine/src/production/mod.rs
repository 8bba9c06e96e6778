//! What a change does to production code, definition by definition. The ledger takes its evidence from here.

mod definitions;
mod edit;
mod matching;
mod names;
mod normal;
pub mod packages;
pub mod prose;
mod reach;
mod words;

use rayon::prelude::*;

pub use self::definitions::Definition;
pub use self::edit::{Edit, Role as TokenRole, Token};
pub use self::names::NAMES;
pub use self::normal::{Aliases, Effect};
pub use self::reach::{Graph, Reach};
pub use self::words::{Tally, has_identifier, identifiers, whole_matches, words};
use crate::inventory::sources::Sources;
use unweaken_lang::role::{Role, Roles};
use unweaken_snapshot::{Change, Entry, FileChange, Side};

/// An edit of this many tokens or words is new behaviour by itself. Respelling an expression takes far fewer.
pub const SUBSTANTIAL: usize = 12;

#[derive(Default)]
pub struct Production {
    /// Every definition of every changed production file, in a fixed order.
    pub definitions: Vec<Definition>,
    pub aliases: Aliases,
}

impl Production {
    /// A file that is no production code counts as such where `is_tested` says that tests read it.
    pub fn read(
        change: &Change,
        roles: &Roles,
        sources: &Sources,
        is_tested: impl Fn(&str) -> bool,
    ) -> Self {
        let is_production = |entry: &Entry| match roles.of(&entry.path) {
            Role::Other => is_tested(&entry.path),
            role => role == Role::Production && !NAMES.build_scripts.ends(&entry.path),
        };
        let files: Vec<&FileChange> =
            change.files.iter().filter(|file| file.entries().all(is_production)).collect();
        let read = |side: &Side, entry: Option<&Entry>| {
            entry.map(|it| definitions::in_file(side, &it.path, sources)).unwrap_or_default()
        };
        let in_file = |file: &&FileChange| {
            matching::by_name(
                read(&change.base, file.before.as_ref()),
                read(&change.head, file.after.as_ref()),
            )
        };
        let mut definitions: Vec<Definition> = files.par_iter().flat_map_iter(in_file).collect();
        let aliases = matching::across_files(&mut definitions);
        definitions.par_iter_mut().for_each(|it| it.edit = Edit::of(it, &aliases));
        Self { definitions, aliases }
    }

    /// The definitions that now do something else, with their indices.
    pub fn edited(&self) -> impl Iterator<Item = (usize, &Definition)> {
        self.definitions.iter().enumerate().filter(|(_, it)| it.edit.effect != Effect::None)
    }
}
