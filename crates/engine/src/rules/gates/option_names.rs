//! What the name of an option that no table lists says of a change to its value.

use std::collections::{BTreeMap, BTreeSet};

use crate::ci::vocabulary::WORDS;
use crate::config::document::Node;
use crate::config::text::{is_among, number, speaks_of, truth, words};
use unweaken_lang::role::Roles;

/// An option that starts with one of these lets more through when it is on, or longer.
const EXEMPTS: &str = "ignore ignored ignores exclude excluded excludes allow allowed allowlist whitelist skip exempt exceptions except";
/// One that starts with one of these does so when it is off.
const DEMANDS: &str = "check count require enforce disallow forbid strict fail";
/// How a rule is reported, from the strictest on. `a=b` are equal.
const LEVELS: [&str; 3] =
    ["error throw deny fatal", "warn warning", "info hint log ignore allow off"];

/// The values of each option, by the keys that lead to it.
pub type Options<'a> = BTreeMap<Vec<&'a str>, Vec<(&'a str, &'a Node)>>;

/// `known` holds the values that the base had under any key, since an option may be renamed.
pub fn is_laxer(key: &str, was: Option<&str>, is: &str, known: &BTreeSet<&str>) -> bool {
    let words = words(key);
    let verb = words.iter().find(|word| *word != "extend").map_or("", |word| word);
    match (switch(is), number(is), was.and_then(number)) {
        _ if was == Some(is)
            || speaks_of(key, &WORDS.plumbing) && !speaks_of(key, "error* warning* during") =>
        {
            false
        }
        (Some(is_on), ..) => is_among(verb, if is_on { EXEMPTS } else { DEMANDS }),
        (_, Some(is), Some(was)) => is_among(verb, "max maximum") && is > was,
        _ => {
            is_among(verb, EXEMPTS)
                && !is.is_empty()
                && !known.contains(is)
                && !Roles::is_foreign(is)
        }
    }
}

pub fn switch(text: &str) -> Option<bool> {
    truth(text).filter(|_| number(text).is_none() && !text.is_empty())
}

/// Whether what was reported as an error no longer is.
pub fn is_demoted(was: &str, is: &str) -> bool {
    let level = |text: &str| LEVELS.iter().position(|names| is_among(&text.to_lowercase(), *names));
    level(was) == Some(0) && level(is) > Some(0)
}
