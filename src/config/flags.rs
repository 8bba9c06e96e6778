//! Reads a tool's settings from its command line.

use std::sync::Arc;

use super::document::Location;
use super::reading::Reading;
use super::table::{Setting, Tool, Weaker};
use super::text::{fits, speaks_of};

/// How a table names the words that are not flags.
pub const OPERAND: &str = "OPERAND";
/// A flag with one of these in its name takes a path that selects nothing.
const NAMES_A_FILE: &str = "c o p r cov* config* output* out report* dir* *file* path* junit* log* \
    root* project require import loader setup* results* target* settings html xml json baseline";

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
        let mut is_known = false;
        let mut takes_next = false;
        for setting in &tool.settings {
            for spec in setting.flag.iter() {
                let is_additive = spec.starts_with('+');
                let spec = spec.trim_start_matches('+');
                let (flag, implied) =
                    spec.split_once("=>").map_or((spec, None), |(f, v)| (f, Some(v)));
                let value =
                    match attached_value(flag, word, implied.is_none() && !setting.is_switch()) {
                        None => continue,
                        Some(Some(value)) if implied.is_none() => value,
                        Some(Some("false")) => continue,
                        Some(_) if setting.is_switch() => implied.unwrap_or("true"),
                        Some(_) => implied.unwrap_or_else(|| {
                            takes_next = words.peek().is_some_and(|next| !next.starts_with("--"));
                            words.peek().copied().filter(|_| takes_next).unwrap_or_default()
                        }),
                    };
                is_known = true;
                let template = Reading::new(setting, flag, folder, Some(at.clone()));
                readings.extend(Reading { is_additive, ..template }.with_text(value));
            }
        }
        if takes_next {
            words.next();
        } else if is_known || word.is_empty() {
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
    let glued = Some(rest).filter(|_| may_be_glued && flag.len() == 2);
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
            _ if word.contains("${") => None,
            _ if setting.of.are_paths() => Some(path).filter(|path| {
                is_path(path) && !preceding_flag.is_some_and(|flag| speaks_of(flag, NAMES_A_FILE))
            }),
            _ if tool.settings.iter().filter(takes_operands).count() > 1 => {
                Some(word).filter(|_| !selection.is_empty())
            }
            _ => Some(word).filter(|_| preceding_flag.is_none()),
        };
        let template = Reading::new(setting, "the arguments", folder, Some(at.clone()));
        value.map(|value| template.with_text(value)).unwrap_or_default()
    });
    readings.collect()
}
