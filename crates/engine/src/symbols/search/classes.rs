//! The members of a class: its own, inherited, and added by other files.

use unweaken_lang::Dialect;
use unweaken_lang::imports::Project;

use super::{Question, Search, Sight, Target};
use crate::symbols::last_name;
use crate::symbols::names::{Names, dotted, spelling};

impl Search<'_> {
    pub(super) fn in_class(&mut self, path: &str, class: &str, name: &str) -> Option<Target> {
        let (file, member) = (self.parsed(path)?, dotted(class, name));
        self.ask((path, Question::Member, &member), |search| {
            let mut blocks = file.levels_of(class);
            let own = blocks.find_map(|block| search.in_level(&file, block, name, Sight::All));
            own.or_else(|| {
                Some(search.defined(&file, member.clone(), file.definitions(&member).last()?))
            })
            .or_else(|| search.inherited(&file, class, name))
            .or_else(|| search.in_other_parts(path, last_name(class), name))
        })
    }

    pub(super) fn inherited(&mut self, file: &Names, class: &str, name: &str) -> Option<Target> {
        file.definitions(class).iter().find_map(|node| {
            let bases = node.as_class()?.bases.kids().iter().filter_map(spelling);
            // A base is named from outside its class.
            let outside = node.span().start.saturating_sub(1);
            bases.filter(|base| base != name).find_map(|base| {
                let base = self.path(file, Some(outside), &base)?;
                matches!(base, Target::Definition { .. }).then(|| self.member(&base, name))?
            })
        })
    }

    fn in_other_parts(&mut self, path: &str, class: &str, name: &str) -> Option<Target> {
        let files = &self.symbols.files;
        let mut others = Dialect::of(path)?.other_parts(files, path, class, name);
        others.retain(|other| other != path && self.opens(other));
        let mentions = |other: &String| {
            files.text(other).is_some_and(|it| it.contains(class) && it.contains(name))
        };
        others.into_iter().filter(mentions).find_map(|other| {
            let file = self.symbols.names(&other)?;
            let is_owned = |member: &&str| member.rsplit('.').nth(1) == Some(class);
            let name = file.members_named(name).find(is_owned)?.to_owned();
            Some(Target::Definition { path: other, name })
        })
    }
}
