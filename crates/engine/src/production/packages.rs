//! The packages whose version a change moves.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::names::NAMES;
use crate::inventory::vocabulary::plain;
use unweaken_snapshot::{Change, FileChange};

/// The names on manifest lines that differ in their numbers alone.
pub fn bumped(change: &Change) -> Vec<String> {
    let manifests = change.files.iter().filter(|file| NAMES.manifests.ends(file.path()));
    let names: BTreeSet<String> =
        manifests.filter_map(|file| in_file(change, file)).flatten().collect();
    // A package of types holds no code.
    names
        .into_iter()
        .filter(|name| !name.contains("types/") && !name.starts_with("types-"))
        .collect()
}

fn in_file(change: &Change, file: &FileChange) -> Option<Vec<String>> {
    let (old, new) = change.base.text(file.path()).zip(change.head.text(file.path()))?;
    let (old, new) = (lines_with_previous(&old), lines_with_previous(&new));
    let known: HashSet<_> = old.iter().collect();
    let known_lines: HashSet<&str> = old.iter().map(|(_, line)| *line).collect();
    let shapes: HashSet<String> = old.iter().map(|(_, line)| without_numbers(line)).collect();
    let is_renumbered = |it: &&(&str, &str)| {
        !known.contains(it) && it.1.contains('.') && shapes.contains(&without_numbers(it.1))
    };
    // A lock file gives the version on the line after the name.
    let names_above = file.path().contains("lock") || file.path().ends_with(".xml");
    let package = |(previous, line): &(&str, &str)| match package_on(line) {
        None if names_above && line.contains("version") => package_on(previous),
        name => name.filter(|_| !known_lines.contains(line)),
    };
    Some(new.iter().filter(is_renumbered).filter_map(package).collect())
}

/// Each line without its comment, after the one before it.
fn lines_with_previous(text: &str) -> Vec<(&str, &str)> {
    let code = |line| {
        ["#", "// ", "<!--"]
            .iter()
            .fold(line, |line: &str, it| line.split(it).next().unwrap_or(line))
    };
    let lines = text.lines().map(code).map(str::trim);
    std::iter::once("").chain(lines.clone()).zip(lines).collect()
}

fn package_on(line: &str) -> Option<String> {
    let words = line.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_' | '.' | '/'));
    let mut words = words.map(|word| word.trim_matches(['-', '.']));
    let name =
        words.find(|it| it.starts_with(char::is_alphabetic) && !NAMES.manifest_words.has(it))?;
    (name.len() > 1).then(|| name.to_owned())
}

fn without_numbers(line: &str) -> String {
    line.chars().filter(|c| !c.is_ascii_digit()).collect()
}

/// Whether a manifest's name for a package can be the one that code imports, as `jackson-databind`
/// is `com.fasterxml.jackson`.
pub fn is_imported_as(package: &str, imported: &str) -> bool {
    let parts = |name: &str| -> Vec<String> {
        let parts = name.split(['/', '.', ':']).chain(name.split(['/', '.', ':', '-', '_']));
        let telling = parts.filter(|part| part.len() > 1 && !NAMES.manifest_words.has(part));
        telling.map(|part| plain(part.trim_start_matches('@')).into_string()).collect()
    };
    let own = parts(package);
    parts(imported).iter().any(|part| own.contains(part))
}
