//! UW-CONFIG-RELAXED for a file of tests that CMake or SwiftPM listed, and no longer does.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::{config_relaxed, finding, site};
use crate::config::document::Location;
use crate::config::format::cmake;
use crate::config::project::Project;
use crate::config::text::{ancestors, file_name, is_among, join, parent, regex, relative};
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::imports::paths::stem_of;

const BUILD_FILES: &str = "CMakeLists.txt *.cmake Package.swift";
/// Stands for every file, where a build lists them by a pattern.
const ANY: &str = "*";

pub(super) fn find(project: &Project<'_>) -> Vec<Finding> {
    let mut paths = project.changed_paths();
    paths.retain(|path| is_among(file_name(path), BUILD_FILES));
    let [before, after] = [&project.base, &project.head]
        .map(|tree| paths.iter().filter_map(|it| tree.locate(it)).collect::<Vec<_>>());
    let kept: HashSet<String> = after.iter().flat_map(listed).map(|(name, _)| name).collect();
    let had_pattern = before.iter().flat_map(listed).any(|(name, _)| name == ANY);
    if kept.contains(ANY) && !had_pattern {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for build in &before {
        let lost: HashMap<_, _> =
            listed(build).into_iter().filter(|it| !kept.contains(&it.0)).collect();
        if lost.is_empty() {
            continue;
        }
        for file in project.survivors() {
            let is_below = build.path().ends_with(".cmake")
                || relative(&file.before, parent(build.path())).is_some();
            if is_below
                && let Some(span) = names_of(&file.before).find_map(|name| lost.get(&name))
                && (file.before == file.after
                    || !names_of(&file.after).any(|it| kept.contains(&it)))
                && !kept.contains(file_name(&file.after))
                && project
                    .head
                    .side
                    .searched_text(&file.after)
                    .is_some_and(|text| declares_tests(&text))
            {
                let message =
                    format!("{} no longer builds the tests of {}.", build.path(), file.after);
                let at = Location { span: span.clone(), ..build.clone() };
                let site = site(&format!("build {}", file.after), Some(&at), None);
                findings.push(finding(&config_relaxed::RULE, Standing::Probable, message, site));
            }
        }
    }
    findings
}

/// What a build file may call a source file: by its name, with or without its extension, or by its folder.
fn names_of(path: &str) -> impl Iterator<Item = String> {
    let folders = ancestors(parent(path)).map(|folder| format!("{folder}/"));
    [file_name(path), stem_of(path)].map(str::to_owned).into_iter().chain(folders)
}

fn listed(build: &Location) -> Vec<(String, Range<usize>)> {
    let (text, folder) = (&*build.source.text, parent(build.path()));
    if build.path().ends_with(".swift") {
        let targets =
            regex!(r#"(?m)^[^/\n]*\.testTarget\(\s*name:\s*"([^"]+)""#).captures_iter(text);
        let names = targets.filter_map(|it| it.get(1));
        return names
            .map(|it| (format!("{}/", join(folder, &format!("Tests/{}", it.as_str()))), it.range()))
            .collect();
    }
    let words = cmake::commands(text).into_iter().flat_map(|command| {
        let is_folder = command.name == "add_subdirectory";
        command.words.into_iter().map(move |word| match word.as_str() {
            path if is_folder => (format!("{}/", join(folder, path)), word.range()),
            "GLOB" | "GLOB_RECURSE" => (ANY.to_owned(), word.range()),
            path => (file_name(path).to_owned(), word.range()),
        })
    });
    words.collect()
}

fn declares_tests(text: &str) -> bool {
    regex!(r"(?m-u)^\s*(\w*TEST(_F|_P|_CASE\w*)?\s*\(|SCENARIO\s*\(|@Test\b|func test)")
        .is_match(text)
}
