//! A later release of a linter reports things that the base's release did not.

use super::project::{Project, Tree};
use super::text::{file_name, is_among, regex};

/// The files in which a project chooses its tools' releases. A lock file changes too easily.
const MANIFESTS: &str = "package.json pyproject.toml requirements*.txt Gemfile *.gemspec composer.json \
    Directory.Packages.props libs.versions.toml Makefile mise.toml .tool-versions";

/// Whether a line that names the tool asks for a later major or minor release than it did.
pub fn is_upgraded(project: &Project<'_>, is_its_name: impl Fn(&str) -> bool) -> bool {
    let mut manifests =
        project.changed_paths().into_iter().filter(|path| is_among(file_name(path), MANIFESTS));
    manifests.any(|path| {
        let [before, after] =
            [&project.base, &project.head].map(|tree| releases(tree, path, &is_its_name));
        after.iter().any(|(name, is)| {
            let mut earlier = before.iter().filter(|(own, _)| own == name).peekable();
            earlier.peek().is_some() && earlier.all(|(_, was)| was < is)
        })
    })
}

fn releases(
    tree: &Tree<'_>,
    path: &str,
    is_its_name: &impl Fn(&str) -> bool,
) -> Vec<(String, [u32; 2])> {
    let requirement =
        regex!(r#"([A-Za-z][A-Za-z0-9_-]*)["',: =<>~^@]+(?:Version=")?v?([0-9]+)\.([0-9]+)"#);
    let text = tree.side.text(path).unwrap_or_default();
    let found = requirement.captures_iter(&text).filter(|it| is_its_name(&it[1]));
    found
        .filter_map(|it| Some((it[1].to_owned(), [it[2].parse().ok()?, it[3].parse().ok()?])))
        .collect()
}
