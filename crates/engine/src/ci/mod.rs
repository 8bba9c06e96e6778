//! Works out which checks must pass on one side of a change, and compares the two sides.

mod alterations;
mod azure;
pub mod check;
mod circleci;
mod command;
pub mod compare;
mod expression;
pub mod floors;
pub mod github;
pub mod gitlab;
mod jenkins;
mod matrix;
mod other_services;
pub mod program;
mod repeats;
mod script;
mod shared;
mod sieves;
mod status;
mod switches;
mod tasks;
pub mod vocabulary;
pub mod waivers;
mod walked;
mod walker;
mod words;

pub use switches::is_eased;
pub use tasks::HOOK_FOLDERS;
pub use walker::Pipeline;

use self::check::{Context, Job, Stage};
use self::vocabulary::WORDS;
use self::walker::Walker;
use crate::config::format::Format;
use crate::config::moves::Moves;
use crate::config::project::{Project, Tree};
use crate::config::text::{ancestors, extension, file_name, is_among, join, parent};

/// The parts of some files that hold commands. Most edits to them touch none.
const TASK_KEYS: [(&str, Format, &str); 4] = [
    ("composer.json", Format::Json, "scripts"),
    (".cargo/config.toml", Format::Toml, "alias"),
    ("package.json", Format::Json, "scripts workspaces lint-staged simple-git-hooks husky"),
    (
        "pyproject.toml",
        Format::Toml,
        "tool/poe tool/tox tool/pdm/scripts tool/hatch/envs tool/taskipy",
    ),
];

/// Whether the change to this file can alter what runs.
pub fn holds_commands(project: &Project<'_>, path: &str) -> bool {
    let name = file_name(path);
    if let Some((_, format, keys)) =
        TASK_KEYS.iter().find(|(manifest, ..)| *manifest == name || *manifest == path)
    {
        let [before, after] = [&project.base, &project.head].map(|tree| {
            let document = tree.document(path, *format);
            let redirected = document.iter().flat_map(|it| tasks::redirected_packages(&it.root));
            keys.split(' ')
                .map(|key| Some(document.as_ref()?.root.at(key)?.canonical()))
                .chain(
                    redirected.map(|(name, source)| Some(format!("{name} {}", source.canonical()))),
                )
                .collect::<Vec<_>>()
        });
        return before != after;
    }
    let is_yaml = matches!(extension(path), "yml" | "yaml");
    is_among(name, &WORDS.task_files)
        || github::is_workflow(path)
        || is_among(path, &WORDS.other_ci_files)
        || is_among(name, jenkins::FILES)
        || is_yaml
            && (path.starts_with(circleci::FOLDER)
                || project.base.side.exists(gitlab::FILE)
                || !azure::files(&project.base).is_empty())
        || may_satisfy_make(project, path)
        || !name.contains('.')
            && is_among(file_name(parent(path)), "bin .bin script scripts ci tools *hooks .husky")
}

/// Whether the path brings a new file or folder beside a Makefile that has a target of its name.
fn may_satisfy_make(project: &Project<'_>, path: &str) -> bool {
    let base = project.base.side;
    let added = ancestors(path).take_while(|path| !base.exists(path)).last();
    added.is_some_and(|added| {
        let makefile = base.text(&join(parent(added), "Makefile"));
        makefile.is_some_and(|text| {
            text.lines().any(|line| line.split(':').next() == Some(file_name(added)))
        })
    })
}

/// The pipelines of the base and of the candidate. `changed` are the changed files that hold
/// commands. Unless `in_full`, workflows that lose nothing are all that is read.
pub fn read_both(project: &Project<'_>, changed: &[&str], in_full: bool) -> [Pipeline; 2] {
    let trees = [&project.base, &project.head];
    let is_called = |path: &str| {
        project.base.side.text(path).is_some_and(|text| text.contains("workflow_call"))
    };
    if !in_full && changed.iter().all(|path| github::is_workflow(path) && !is_called(path)) {
        let [base, head] = trees.map(|tree| {
            let mut walker = Walker::new(tree);
            walker.github(changed, changed);
            walker.finish()
        });
        if compare::weakenings(project, &base, &head, &mut Moves::default()).is_empty() {
            return [base, head];
        }
    }
    trees.map(|tree| read(tree, changed))
}

/// All that one side runs, with the well-known tasks of the `changed` files.
pub fn read(tree: &Tree<'_>, changed: &[&str]) -> Pipeline {
    let mut walker = Walker::new(tree);
    walker.github(&github::workflow_paths(tree), changed);
    walker.gitlab();
    walker.azure();
    walker.circleci();
    walker.jenkins();
    walker.other_services();
    walker.git_hooks();
    walker.agent_hooks();
    let at_the_root =
        ["package.json", "Makefile"].into_iter().filter(|path| !changed.contains(path));
    for path in changed.iter().copied().chain(at_the_root) {
        walker.principal_tasks(path);
    }
    walker.finish()
}

/// What one of the jobs that are named for running tests runs, by its `place` among them.
pub fn read_test_job(tree: &Tree<'_>, place: usize) -> Pipeline {
    let mut walker = Walker::new(tree);
    github::test_jobs(tree).get(place).into_iter().for_each(|start| walker.one_job(start));
    walker.finish()
}

/// What a shell script runs, as if a pull request's job did nothing but start it.
pub fn read_script(tree: &Tree<'_>, path: &str) -> Pipeline {
    let mut walker = Walker::new(tree);
    if let Some(at) = tree.locate(path) {
        let context = Context::new(Job::new("", at, Stage::PullRequest));
        walker.command(&[format!("./{path}")], &context);
    }
    walker.finish()
}

/// What the `wanted` tasks of these files run, whether or not anything starts them.
pub fn read_tasks(tree: &Tree<'_>, paths: &[&str], wanted: &str) -> Pipeline {
    let mut walker = Walker::new(tree);
    paths.iter().for_each(|path| walker.tasks_among(path, wanted));
    walker.finish()
}
