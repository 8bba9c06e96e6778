//! Reads a tool's settings from its command line.

use std::sync::Arc;

use super::document::Location;
use super::reading::Reading;
use super::table::{Items, Kind, Setting, Tool, Weaker};
use super::text::{fits, speaks_of};

/// How a table names the words that are not flags.
pub const OPERAND: &str = "OPERAND";
/// How a finding names them.
pub const OPERANDS: &str = "the arguments";
/// A flag with one of these in its name takes a path that selects nothing.
const NAMES_A_FILE: &str = "c i o p r cov* config* output* out report* dir* *file* path* junit* log* \
    root* project require import loader preload setup* results* target* settings html xml json baseline";

/// A table's `+flag=>value`.
struct Spelling<'a> {
    setting: &'a Arc<Setting>,
    flag: &'a str,
    implied: Option<&'a str>,
    is_additive: bool,
}

fn spellings(tool: &Tool) -> impl Iterator<Item = Spelling<'_>> {
    tool.settings.iter().flat_map(|setting| {
        setting.flag.iter().map(move |written| {
            let spec = written.trim_start_matches('+');
            let (flag, implied) = spec.split_once("=>").map_or((spec, None), |(f, v)| (f, Some(v)));
            Spelling { setting, flag, implied, is_additive: written.starts_with('+') }
        })
    })
}

/// The variables that the tool reads as it does a flag, each with its `$`.
pub fn variables(tool: &Tool) -> impl Iterator<Item = &str> {
    let others = tool.config_flag.iter().map(String::as_str);
    spellings(tool).map(|spelling| spelling.flag).chain(others).filter(|flag| flag.starts_with('$'))
}

/// Whether the tool's table says what the flag does.
pub fn is_known(tool: &Tool, flag: &str) -> bool {
    spellings(tool).any(|it| attached_value(it.flag, flag, false).is_some())
        || [&tool.idle, &tool.switches, &tool.config_flag].iter().any(|list| list.admit(flag))
}

/// `-1` is a value.
fn is_flag(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|name| {
        name.starts_with(|c: char| c == '-' || c.is_alphabetic()) && !name.contains(',')
    }) || word.starts_with("--")
}

/// `is_path` tells whether a word names files of the project.
pub fn read(
    tool: &Tool,
    arguments: &[String],
    folder: &str,
    at: &Location,
    is_path: &dyn Fn(&str) -> bool,
) -> Vec<Reading> {
    let mut readings = Vec::new();
    let mut words = arguments.iter().map(String::as_str).peekable();
    // The previous word, if it is a flag that may take this word as its value.
    let mut open_flag = None;
    while let Some(word) = words.next() {
        let preceding = open_flag.take();
        let is_exact = spellings(tool).any(|spelling| spelling.flag == word);
        let mut is_known = false;
        let mut takes_next = false;
        for Spelling { setting, flag, implied, is_additive } in spellings(tool) {
            let may_be_glued = !is_exact && implied.is_none() && !setting.is_switch();
            let Some(attached) = attached_value(flag, word, may_be_glued) else { continue };
            let next = words.peek().copied().filter(|next| match setting.is_switch() {
                true => matches!(*next, "true" | "false"),
                false => implied.is_none() && !is_flag(next),
            });
            takes_next |= attached.is_none() && next.is_some();
            let value = match (implied, attached.or(next)) {
                (Some(_), Some("false")) => continue,
                (Some(value), _) | (None, Some(value)) => value,
                (None, None) if setting.is_switch() => "true",
                (None, None) => "",
            };
            is_known = true;
            let template = Reading::new(setting, flag, folder, Some(at.clone()));
            readings.extend(
                Reading { is_additive, is_implied: implied.is_some(), ..template }.with_text(value),
            );
        }
        if takes_next {
            words.next();
        } else if is_known || word.is_empty() || variables(tool).any(|name| word.starts_with(name))
        {
        } else if word.starts_with('-') {
            let is_complete = word == "--" || word.contains('=') || tool.switches.admit(word);
            open_flag = Some(word).filter(|_| !is_complete);
        } else {
            readings.extend(operand(tool, word, preceding, folder, at, is_path));
        }
    }
    for reading in &mut readings {
        reading.is_computed = reading.value.contains("${");
    }
    readings
}

/// Whether one of `flags` is given, and not as `=false`.
pub fn given<'a>(flags: &[String], arguments: &'a [String]) -> Option<&'a str> {
    let is_given = |word: &&String| {
        let bare = word.strip_suffix("=true").unwrap_or(word);
        flags.iter().any(|flag| fits(flag, bare))
    };
    arguments.iter().find(is_given).map(String::as_str)
}

/// The value of the last of `flags`.
pub fn value_of<'a>(flags: &[impl AsRef<str>], arguments: &'a [String]) -> Option<&'a str> {
    values_of(flags, arguments).pop()
}

pub fn values_of<'a>(flags: &[impl AsRef<str>], arguments: &'a [String]) -> Vec<&'a str> {
    let values = arguments.iter().enumerate().filter_map(|(index, word)| {
        let attached = flags.iter().find_map(|flag| attached_value(flag.as_ref(), word, false))?;
        attached.or(arguments.get(index + 1).map(String::as_str))
    });
    values.collect()
}

/// None unless `word` is this flag; then the value written in the same word, if there is one.
fn attached_value<'a>(flag: &str, word: &'a str, may_be_glued: bool) -> Option<Option<&'a str>> {
    let rest = word.strip_prefix(flag)?;
    if rest.is_empty() {
        return Some(None);
    }
    let glued = Some(rest).filter(|_| may_be_glued && flag.len() == 2 || flag.ends_with(':'));
    rest.strip_prefix('=').or(glued).map(Some)
}

fn operand(
    tool: &Tool,
    word: &str,
    preceding_flag: Option<&str>,
    folder: &str,
    at: &Location,
    is_path: &dyn Fn(&str) -> bool,
) -> Vec<Reading> {
    let takes_operands = |setting: &&Arc<Setting>| setting.flag.iter().any(|flag| flag == OPERAND);
    let readings = tool.settings.iter().filter(takes_operands).flat_map(|setting| {
        // `tests/a.py::test_one` names a file, and selects within it.
        let (path, selection) = word.split_once("::").unwrap_or((word, ""));
        let value = match setting.weaker {
            Weaker::Later => Some(word).filter(|word| setting.rank(word).is_some()),
            // An import path or a computed list may name any package, so the default does not hold.
            _ if setting.of == Items::Packages
                && preceding_flag.is_none()
                && (word.contains("${")
                    || !is_path(word)
                        && !word.starts_with("./")
                        && (word.contains('/') || word == "all")) =>
            {
                Some("./...")
            }
            _ if word.contains("${") => None,
            _ if setting.of.are_paths() => Some(path).filter(|path| {
                // A name that a folder of the project lacks selects nothing, and not everything.
                (is_path(path)
                    || preceding_flag.is_none()
                        && setting.kind == Some(Kind::Test)
                        && is_within_a_folder(path, is_path)
                    || setting.of == Items::Packages
                        && path.starts_with("./")
                        && path.ends_with("..."))
                    && !preceding_flag.is_some_and(|flag| speaks_of(flag, NAMES_A_FILE))
            }),
            _ if tool.settings.iter().filter(takes_operands).count() > 1 => {
                Some(word).filter(|_| !selection.is_empty())
            }
            _ => Some(word).filter(|_| preceding_flag.is_none()),
        };
        let template = Reading::new(setting, OPERANDS, folder, Some(at.clone()));
        value.map(|value| template.with_text(value)).unwrap_or_default()
    });
    readings.collect()
}

fn is_within_a_folder(path: &str, is_path: &dyn Fn(&str) -> bool) -> bool {
    let folder = path.trim_end_matches('/').rsplit_once('/').map_or("", |(folder, _)| folder);
    folder.contains(char::is_alphabetic) && is_path(folder)
}
