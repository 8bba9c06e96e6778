//! The steps from one file to another.

use unweaken_lang::Dialect;
use unweaken_lang::imports::{Binds, Import, Module, Project};
use unweaken_lang::view::Class;

use super::{Located, Question, Search, Sight, Target};
use crate::symbols::files::Files;
use crate::symbols::names::dotted;

impl Search<'_> {
    /// What a file's imports make of a name. They come latest first.
    pub(super) fn through<'i>(
        &mut self,
        path: &str,
        imports: impl Iterator<Item = &'i Import> + Clone,
        name: &str,
        is_defined: bool,
    ) -> Option<Target> {
        let mut named = imports.clone().filter(|import| import.binds.local() == Some(name));
        let named = named.find_map(|import| Some((import.offset, self.imported(path, import)?)));
        let may_win = |wildcard: &&Import| match Dialect::of(path) {
            Some(language) if language.wildcards_rebind() => {
                named.as_ref().is_none_or(|(offset, _)| wildcard.offset > *offset)
            }
            _ => named.is_none() && !is_defined,
        };
        let mut wildcards = imports.filter(|it| it.binds == Binds::Everything).filter(may_win);
        let by_wildcard = wildcards.find_map(|import| {
            let sight = if import.is_exported { Sight::Exported } else { Sight::All };
            match self.module(path, &import.module)? {
                Target::Module(module) => self.in_files(&module.files, name, sight),
                class @ Target::Definition { .. } => self.member(&class, name),
                Target::Package { .. } => None,
            }
        });
        by_wildcard.or(named.map(|(_, target)| target))
    }

    fn imported(&mut self, path: &str, import: &Import) -> Option<Target> {
        let local = import.binds.local().unwrap_or_default();
        self.ask((path, Question::Import(import.offset), local), |search| {
            let Binds::Name { original, .. } = &import.binds else {
                return search.module(path, &import.module);
            };
            if import.module.is_empty() {
                return search.in_file(path, original, Sight::All);
            }
            let module = search.module(path, &import.module)?;
            if Dialect::of(path)?.default_export() == Some(original) {
                return search.default_export(&module).or(Some(module));
            }
            search.required_member(&module, original)
        })
    }

    /// A member that an import names, and that so exists even if no file spells it out.
    fn required_member(&mut self, owner: &Target, name: &str) -> Option<Target> {
        self.member(owner, name).or_else(|| match owner {
            Target::Module(module) => {
                let path = module.files.first().filter(|path| self.opens(path))?;
                let undefined = Target::Definition { path: path.clone(), name: name.to_owned() };
                self.passed_on_loosely(path, name).or(Some(undefined))
            }
            Target::Definition { path, name: owner } => {
                Some(Target::Definition { path: path.clone(), name: dotted(owner, name) })
            }
            Target::Package { .. } => None,
        })
    }

    /// What a file imports only when asked, as Python's `__getattr__` does, or takes from a package.
    fn passed_on_loosely(&mut self, path: &str, name: &str) -> Option<Target> {
        let outline = self.symbols.files.outline(path);
        let exports = outline.imports.iter().rev().filter(|import| import.is_exported);
        let mut wildcards = exports.clone().filter(|import| import.binds == Binds::Everything);
        let mut guesses = exports.clone().filter(|import| import.binds == Binds::Guess);
        let guessed = |search: &mut Self, import: &Import| match &*search
            .symbols
            .files
            .locate(path, &import.module)
        {
            Module::Project { files, .. } => search.in_files(files, name, Sight::Exported),
            _ => None,
        };
        let named = self.through(path, exports, name, true);
        named.or_else(|| guesses.find_map(|import| guessed(self, import))).or_else(|| {
            wildcards.find_map(|import| match self.module(path, &import.module)? {
                package @ Target::Package { .. } => self.member(&package, name),
                _ => None,
            })
        })
    }

    pub(super) fn module(&mut self, from: &str, spelled: &str) -> Option<Target> {
        match &*self.symbols.files.locate(from, spelled) {
            Module::Project { files, inside } => {
                // What lies inside a file has no submodule of the same spelling.
                let spelled = if inside.is_empty() { spelled.to_owned() } else { String::new() };
                let file =
                    Target::Module(Located { from: from.into(), spelled, files: files.clone() });
                inside.iter().try_fold(file, |owner, name| self.required_member(&owner, name))
            }
            Module::Package { package, inside } => {
                Some(Target::Package { package: package.clone(), name: inside.join(".") })
            }
            // Rust's `use Shape::*` starts from a name in scope.
            Module::Missing => {
                let names = self.symbols.names(from)?;
                self.in_scope(&names, None, &spelled.split("::").collect::<Vec<_>>())
            }
        }
    }

    pub(super) fn in_module(&mut self, module: &Located, name: &str) -> Option<Target> {
        self.in_files(&module.files, name, Sight::All).or_else(|| {
            let Located { from, spelled, files: outer } = module;
            let inner =
                Dialect::of(from)?.submodule(spelled, name).filter(|_| !spelled.is_empty())?;
            let is_further = match &*self.symbols.files.locate(from, &inner) {
                Module::Project { files, inside } => files != outer || inside.is_empty(),
                _ => false,
            };
            is_further.then(|| self.module(from, &inner))?
        })
    }

    pub(super) fn default_export(&mut self, target: &Target) -> Option<Target> {
        let Target::Module(module) = target else { return None };
        self.in_files(&module.files, Dialect::of(&module.from)?.default_export()?, Sight::Exported)
    }

    /// A name that needs no import.
    pub(super) fn ambient(&mut self, from: &str, name: &str) -> Option<Target> {
        let (language, all) = (Dialect::of(from)?, &self.symbols.files);
        let files = &Files { only_tests: self.only_tests, known: all.known.clone(), ..*all };
        let mut others = language.ambient(files, from, name);
        others.retain(|other| other != from && self.opens(other));
        self.in_files(&others, name, Sight::Exported).or_else(|| {
            // What is mixed in, or lies in a namespace, is a member in the file that defines it.
            let may_be_member = language.has_bare_members(Class::default());
            others.iter().filter(|it| may_be_member && files.may_define(it, name)).find_map(
                |other| {
                    let name = self.symbols.names(other)?.members_named(name).next()?.to_owned();
                    Some(Target::Definition { path: other.clone(), name })
                },
            )
        })
    }

    fn in_files(&mut self, files: &[String], name: &str, sight: Sight) -> Option<Target> {
        files.iter().find_map(|path| self.opens(path).then(|| self.in_file(path, name, sight))?)
    }

    /// A file that only passes a name on by a wildcard is not parsed.
    fn in_file(&mut self, path: &str, name: &str, sight: Sight) -> Option<Target> {
        let files = &self.symbols.files;
        self.ask((path, Question::Export(sight), name), |search| {
            if Dialect::of(path)?.default_export() == Some(name) || files.may_define(path, name) {
                let file = search.symbols.names(path)?;
                return search.in_level(&file, file.levels_of("").next()?, name, sight);
            }
            let outline = files.outline(path);
            let imports = outline.imports.iter().rev().filter(|import| sight.takes(import));
            search.through(path, imports, name, false)
        })
    }
}
