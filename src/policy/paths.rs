//! Matches repository paths against the patterns in a policy.

use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;

use crate::snapshot::{parse_patterns, pattern_matches};

const BUILT_IN: &str = include_str!("../../protected-paths");

/// Whether a pattern, taken from the repository's root, names `path` or a folder above it.
/// `*` stays within one name, and `**` crosses folders.
pub fn glob_matches(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let matches = |path: &str| {
        gix::glob::wildmatch(pattern.into(), path.into(), Mode::NO_MATCH_SLASH_LITERAL)
    };
    pattern == path
        || matches(path)
        || (!pattern.ends_with('*') && folders_above(path).any(matches))
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// The built-in list and then the project's, in gitignore syntax.
#[derive(Debug, Clone)]
pub struct ProtectedPaths {
    patterns: Vec<gix::glob::Pattern>,
}

impl Default for ProtectedPaths {
    fn default() -> Self {
        Self::extended("")
    }
}

impl ProtectedPaths {
    pub(super) fn extended(own: &str) -> Self {
        Self { patterns: parse_patterns(&format!("{BUILT_IN}{own}")) }
    }

    /// The pattern that protects `path`. Case is ignored, as some file systems ignore it.
    pub fn protecting(&self, path: &str) -> Option<String> {
        let folders = folders_above(path).map(|folder| (folder, true));
        let covers = |pattern: &&gix::glob::Pattern| {
            folders
                .clone()
                .chain([(path, false)])
                .any(|(path, is_folder)| pattern_matches(pattern, path, is_folder, Case::Fold))
        };
        let last = self.patterns.iter().rev().find(covers)?;
        (!last.is_negative()).then(|| last.to_string())
    }
}
