//! Filters between a list and the check that is given it: `ls tests | grep -v slow | xargs pytest`.

use crate::config::text::is_among;
use unweaken_shell::tree::Command;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sieve {
    /// Leaves out the lines that a regular expression matches, which may be files or findings.
    Lines(String),
    /// Leaves out the files that a regular expression matches.
    Files(String),
    /// Keeps only the files that a pull request changes.
    Unchanged,
}

/// What the commands among these words leave out.
pub fn left_out(words: &[&str]) -> Vec<Sieve> {
    let mut patterns = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let rest = &words[at + 1..];
        match (*word, rest) {
            ("grep" | "egrep" | "rg", _) => {
                let own = rest.iter().take_while(|word| **word != "|");
                let spared = own.filter_map(|word| {
                    ["--exclude=", "--exclude-dir=", "--glob=!", "!"]
                        .iter()
                        .find_map(|it| word.strip_prefix(it))
                });
                patterns.extend(
                    spared.filter(|glob| !glob.is_empty()).map(of_glob).chain(inverted(rest)),
                );
            }
            ("-not" | "!", ["-path" | "-name" | "-wholename", glob, ..])
            | ("-path" | "-name", [glob, "-prune", ..]) => patterns.push(of_glob(glob)),
            ("git", ["diff", flags @ ..]) if flags.contains(&"--name-only") => {
                patterns.push(Sieve::Unchanged);
            }
            _ => {
                let pathspec =
                    [":!", ":^", ":(exclude)"].iter().find_map(|it| word.strip_prefix(it));
                patterns.extend(pathspec.map(of_glob));
            }
        }
    }
    patterns
}

/// The same for a command, with all that it runs.
pub fn left_out_by(command: &Command) -> Vec<Sieve> {
    let mut patterns = Vec::new();
    command.walk(&mut |command| {
        let words = super::status::simple(command).map_or(&[][..], |it| &it.words);
        if words
            .iter()
            .take(2)
            .any(|it| matches!(&*it.text, "grep" | "egrep" | "rg" | "find" | "git"))
        {
            patterns.extend(left_out(&words.iter().map(|it| &*it.text).collect::<Vec<_>>()));
        }
    });
    patterns
}

/// The patterns of a `grep` that is given `-v`.
fn inverted(arguments: &[&str]) -> Vec<Sieve> {
    let own: Vec<_> = arguments.iter().copied().take_while(|word| *word != "|").collect();
    let inverts = |word: &&str| {
        *word == "--invert-match" || is_among(word, "-*v*") && !word.starts_with("--")
    };
    if !own.iter().any(inverts) {
        return Vec::new();
    }
    let first = own.iter().copied().find(|word| !word.starts_with('-'));
    let further = own.windows(2).filter(|pair| pair[0] == "-e" && Some(pair[1]) != first);
    let choices = first.into_iter().chain(further.map(|pair| pair[1])).flat_map(|it| it.split('|'));
    let bare = choices.map(|choice| choice.trim_end_matches('\\').replace(['(', ')'], ""));
    // Blank lines and comments are no files and no findings.
    bare.filter(|choice| choice.replace("\\s", "").contains(char::is_alphanumeric))
        .map(Sieve::Lines)
        .collect()
}

/// Make writes `%` where others write `*`.
pub fn of_glob(glob: &str) -> Sieve {
    let glob = glob.trim_start_matches("./").trim_start_matches("**/").trim_start_matches("*/");
    let parts: Vec<_> = glob.trim_end_matches('/').split(['*', '%']).map(regex::escape).collect();
    Sieve::Files(format!("(^|/){}($|/)", parts.join(".*")))
}
