//! Whether a piece of harness code can affect tests that the base had.

use super::tags::selects_only_new_tests;
use crate::config::text::{join, parent};
use crate::inventory::code::edit::{Edit, Edits, Version};
use crate::inventory::code::example::Example;
use crate::inventory::code::guards::{Context, visit};
use crate::inventory::code::harness::{Effect, Names, TABLE, Tampering, spell};
use crate::inventory::code::outline::literals;
use unweaken_lang::Kind;
use unweaken_lang::role::Role;
use unweaken_lang::source::Isolation;

/// Nothing if it is no tampering at all.
pub(super) fn reaches_existing_tests(
    edit: &Edit,
    tampering: &Tampering,
    edits: &Edits,
) -> Option<bool> {
    let (technique, folder) = (tampering.technique, parent(edit.path()));
    let child = TABLE
        .child_process
        .get(&edit.after.format.name)
        .filter(|_| technique.effect == Effect::Exits);
    match technique.names {
        _ if child.is_some_and(|it| it.is_all_that_ends(edit, tampering, edits)) => None,
        _ if technique.effect == Effect::Scripts => {
            is_in_existing_test(edit, tampering).then_some(true)
        }
        _ if is_confined_to_new_suite(edit, tampering, edits) => Some(false),
        Names::Paths => {
            let strings =
                literals(&tampering.node).filter(|it| it.is(Kind::Str)).map(|it| it.text());
            let fresh: Vec<_> = strings.filter(|it| !edit.before.text.contains(it)).collect();
            let has_tests = |name: &&str| {
                let path = join(folder, name);
                name.contains('*')
                    || edits.change.base.exists(&path) && edits.roles.of(&path) != Role::Production
            };
            Some(fresh.is_empty() || fresh.iter().any(has_tests))
        }
        Names::Tags => Some(!selects_only_new_tests(edit, tampering, edits, folder)),
        Names::Anything => Some(true),
    }
}

/// Where one process runs all tests, only what deselects stays within its file or folder.
fn is_confined_to_new_suite(edit: &Edit, tampering: &Tampering, edits: &Edits) -> bool {
    let folder = parent(edit.path());
    let is_new_folder =
        !folder.is_empty() && !edits.change.base.exists(folder) && edit.role.is_test_code();
    let is_new_test = edit.role == Role::Test && !edit.before.exists;
    match edit.language().map(|it| it.isolation()) {
        Some(Isolation::File) => is_new_test || is_new_folder,
        Some(Isolation::Folder) => is_new_folder,
        _ => tampering.technique.effect == Effect::Deselects && (is_new_test || is_new_folder),
    }
}

/// Whether the base's file has the innermost test or function around the statement.
fn is_in_existing_test(edit: &Edit, tampering: &Tampering) -> bool {
    let titled = tampering.scopes.iter().rev().find_map(|scope| match scope.as_function() {
        Some(function) => Some(edit.before.outline().defines(function.name)),
        None if tampering.technique.is_within(scope) => None,
        None => {
            let title = Some(scope.argument(0)).filter(|it| it.is(Kind::Str))?;
            Some(literals(&edit.before.root()).any(|it| it == title))
        }
    });
    titled.unwrap_or(edit.before.exists)
}

/// An existing test that runs a statement of production code, and does not expect the process to end.
pub(super) fn test_that_runs(edit: &Edit, tampering: &Tampering, edits: &Edits) -> Option<Example> {
    let outline = edit.after.outline();
    let function = outline.around(tampering.node.span().start).filter(|it| it.is_function());
    let names = function.map(|it| outline.with_callers(&it.name)).unwrap_or_default();
    let is_exit = tampering.technique.effect == Effect::Exits;
    let knows_exits = |file: &Version| is_exit && TABLE.exits.is_match(&file.text);
    let is_unaware = |it: &Example| {
        it.is_direct && edits.in_base(&it.place.path).is_some_and(|it| !knows_exits(&it))
    };
    let is_at_top = tampering.scopes.iter().all(|it| it.is(Kind::Class));
    if is_at_top || TABLE.unasked.is_match(&tampering.scope) || is_installed(&edit.after, &names) {
        return examples_that_load(edit.path(), edits).find(is_unaware);
    }
    // A program that already had exits may gain one more, as for a new `--version`.
    if knows_exits(&edit.before) && !tampering.guards.is_empty() || names.is_empty() {
        return None;
    }
    let existing = names
        .into_iter()
        .filter(|it| edit.before.outline().defines(it) && !TABLE.program.is_match(it));
    edits
        .base
        .examples_of(&edit.before.path, &Vec::from_iter(existing), |_| true)
        .into_iter()
        .find(is_unaware)
}

/// Whether loading the file makes one of the functions a hook for the end of the process.
fn is_installed(file: &Version, functions: &[&str]) -> bool {
    let mut found = false;
    visit(&file.root(), &mut Context::default(), &mut |node, context| {
        found |= context.scopes.iter().all(|it| it.is(Kind::Class))
            && !context.guards.iter().any(|it| TABLE.is_own_process(it))
            && matches!(node.kind(), Kind::Call | Kind::Assign)
            && file
                .language()
                .and_then(|it| spell(node, it))
                .is_some_and(|it| TABLE.unasked.is_match(&it))
            && node.names().any(|it| functions.contains(&it));
    });
    found
}

/// What existing tests check of the file, or of one that imports it.
fn examples_that_load<'e>(path: &'e str, edits: &'e Edits) -> impl Iterator<Item = Example> + 'e {
    let loads = move |file: &str| file == path || edits.head.imports(file, path);
    let tests = edits.base.files(path, |test| {
        loads(&test.path)
            || edits.base.symbols.dependencies(&test.path).files.iter().any(|it| loads(it))
    });
    let is_production = |path: &str| edits.roles.of(path) == Role::Production;
    let examples = move |test: Version| {
        edits.base.examples(&test, |it| it.path().is_some_and(|it| is_production(it) && loads(it)))
    };
    tests.into_iter().flat_map(examples)
}
