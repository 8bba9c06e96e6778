//! Settings that no table lists. Each is judged by what its name says of a change to its value.

pub mod grown_lists;
pub mod maven_plugins;
pub mod own_limits;
pub mod unknown_settings;
pub mod unlisted_options;

use std::collections::{BTreeMap, BTreeSet};

use crate::ci::vocabulary::WORDS;
use crate::config::document::{Node, Value};
use crate::config::text::{is_among, number, speaks_of, truth, words};
use unweaken_lang::role::Roles;

/// An option that starts with one of these lets more through when it is off.
const DEMANDS: &str = "check count require enforce disallow forbid strict fail";
/// How a rule is reported, from the strictest on.
const LEVELS: [&str; 3] =
    ["error throw deny fatal", "warn warning", "info hint log ignore allow off"];

/// The values of each option, by the keys that lead to it.
type Options<'a> = BTreeMap<Vec<&'a str>, Vec<(&'a str, &'a Node)>>;

/// An entry of a list goes by its `name`, so that a rule's options are told from its neighbours'.
fn options(section: &Node) -> Options<'_> {
    fn collect<'a>(node: &'a Node, keys: &[&'a str], found: &mut Options<'a>) {
        let below = |key: Option<&'a str>| Vec::from_iter(keys.iter().copied().chain(key));
        match &node.value {
            Value::Text(text) => found.entry(keys.to_vec()).or_default().push((text, node)),
            Value::List(items) => {
                items.iter().for_each(|it| collect(it, &below(it.text_at("name")), found));
            }
            Value::Map(entries) => {
                entries.iter().for_each(|(key, it)| collect(it, &below(Some(key)), found));
            }
            Value::Computed(_) => {}
        }
    }
    let mut found = Options::new();
    collect(section, &[], &mut found);
    found
}

/// `keys` lead to the option. `known` holds the values that the base had under any key, since an
/// option may be renamed.
fn is_laxer(keys: &[&str], was: Option<&str>, is: &str, known: &BTreeSet<&str>) -> bool {
    let Some((key, above)) = keys.split_last() else { return false };
    let words = words(key);
    let verb = words.iter().find(|word| *word != "extend").map_or("", |word| word);
    let exempts = is_among(verb, &WORDS.exempting_keys) && !verb.starts_with("disable");
    match (switch(is), number(is), was.and_then(number)) {
        _ if was == Some(is)
            || speaks_of(key, &WORDS.plumbing) && !speaks_of(key, "error* warning* during") =>
        {
            false
        }
        (Some(true), ..) => exempts,
        (Some(false), ..) => is_among(verb, DEMANDS),
        (_, Some(is), Some(was)) => {
            let rule = above.last().filter(|_| is_among(key, "arguments args options"));
            let is_ceiling = |rule: &&str| speaks_of(rule, "max limit length complexity depth");
            is > was && (is_among(verb, "max maximum") || rule.is_some_and(is_ceiling))
        }
        _ if *key == "severity" => is_demoted(was.unwrap_or("error"), is),
        _ => exempts && !is.is_empty() && !known.contains(is) && !Roles::is_foreign(is),
    }
}

fn switch(text: &str) -> Option<bool> {
    truth(text).filter(|_| number(text).is_none() && !text.is_empty())
}

/// Whether what was reported as an error no longer is.
fn is_demoted(was: &str, is: &str) -> bool {
    let level = |text: &str| LEVELS.iter().position(|names| is_among(&text.to_lowercase(), *names));
    level(was) == Some(0) && level(is) > Some(0)
}
