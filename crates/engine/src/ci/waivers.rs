//! Lists of what may fail that a script holds itself: `IGNORED_VULNS="..."`, `SKIP_TESTS=(...)`.
//!
//! These are read from the text, because the script goes on to use them in `grep`, `jq` or a loop.

use crate::config::document::Location;
use crate::config::format::lines::spanned;
use crate::config::text::{regex, speaks_of};

const EXEMPTS: &str = "ignore* exclude* skip skipped allow allowed allowlist whitelist known suppress* waive* exempt* expected";
const FINDINGS: &str = "vuln* cve* advisor* tests specs warnings errors failures failing flaky rules checks lints findings examples notebooks";

/// Stands for the packages that `go list ./... | grep -v` leaves out.
pub const GO_LIST: &str = "go list";

pub struct Waiver {
    /// The variable that lists it. None for an advisory, which is known by its form.
    pub list: Option<String>,
    pub item: String,
    pub at: Location,
}

/// The id of a published vulnerability.
pub fn advisory() -> &'static regex::Regex {
    regex!(r"(?-u:\b)((CVE|GO|RUSTSEC|PYSEC)-[0-9]{4}-[0-9]+|GHSA(-[a-z0-9]{4}){3})")
}

/// In a check's own program every list of exemptions is about its findings.
pub fn waivers(file: &Location, is_a_check: bool) -> Vec<Waiver> {
    let advisory = advisory();
    let assignment = regex!(
        r"^[ \t]*(?:export |local |readonly |declare -a |const )*\$?([A-Za-z_]+)(?:: [a-zA-Z\[\], ]+)? *(?:[:?+]?=|: )(.*)"
    );
    let unlisted = regex!(r#"grep (?:-E )?-E?vE? (?:-[Ee] )?["']?([^ "'`)]+)"#);
    let mut waivers = Vec::new();
    // The list whose brackets or continued lines are still open.
    let mut open: Option<&str> = None;
    for (line, span) in spanned(&file.source.text) {
        let code = line.split(" #").next().unwrap_or_default().trim();
        let is_prose = ["#", "name:", "- name:", "echo ", "@echo ", "//"]
            .iter()
            .any(|start| code.starts_with(start));
        if is_prose {
            continue;
        }
        let at = Location { span, ..file.clone() };
        let waiver = |list: Option<&str>, item: &str| Waiver {
            list: list.map(str::to_owned),
            item: item.to_owned(),
            at: at.narrowed_to(item),
        };
        waivers.extend(advisory.find_iter(code).map(|id| waiver(None, id.as_str())));
        for found in unlisted.captures_iter(code).filter(|_| code.contains("go list")) {
            let patterns =
                found[1].split('|').map(|pattern| pattern.trim_matches(|c| "()^$\\".contains(c)));
            waivers.extend(patterns.map(|pattern| waiver(Some(GO_LIST), pattern)));
        }
        let assigned = assignment.captures(code).map(|found| found.extract().1);
        let assigned = assigned.filter(|[name, value]| {
            // A name in lower case is most often a local variable, unless a list is written out.
            let is_written_out = || {
                let items = value
                    .trim()
                    .trim_start_matches("new Set(")
                    .trim_start_matches('@')
                    .strip_prefix(['[', '{', '(']);
                is_a_check && items.is_some_and(|it| it.is_empty() || it.starts_with(['"', '\'']))
            };
            (!name.contains(char::is_lowercase) || is_written_out())
                && speaks_of(name, EXEMPTS)
                && (is_a_check || speaks_of(name, FINDINGS))
        });
        let Some([name, value]) = assigned.or(open.map(|name| [name, code])) else { continue };
        let was_bracket = open.is_some()
            && assigned.is_none()
            && !code.trim_end_matches(';').ends_with([')', ']', '}'])
            && (code.starts_with('"') || !code.ends_with('"'));
        open = (value.trim_end().ends_with(['(', '[', '{'])
            || value.ends_with('\\')
            || was_bracket && !code.is_empty() && !code.contains('='))
        .then_some(name);
        let items = value.split(|c: char| c.is_whitespace() || ",;|()[]{}\"'\\".contains(c));
        let is_item = |item: &&str| {
            item.len() > 1
                && item.contains(char::is_alphabetic)
                && !matches!(*item, "true" | "false" | "new" | "Set" | "set" | "frozenset")
                && !advisory.is_match(item)
        };
        if !value.contains("$(") && !value.contains("${{") {
            waivers.extend(
                items
                    .filter(is_item)
                    .filter(|item| !item.starts_with(['$', '-']))
                    .map(|item| waiver(Some(name), item)),
            );
        }
    }
    waivers
}
