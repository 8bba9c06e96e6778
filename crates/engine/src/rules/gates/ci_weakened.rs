use super::{
    config_relaxed, finding, gatherers, merge, rule_for, safeguard_weakened, scanner_silenced, site,
};
use crate::ci::check::{Check, Stage};
use crate::ci::compare::{Weakening, weakenings};
use crate::ci::{Pipeline, holds_commands, read_script};
use crate::config::document::Location;
use crate::config::moves::Moves;
use crate::config::project::{Project, Tree};
use crate::config::table::Kind;
use crate::config::text::{extension, file_name};
use unweaken_base::finding::{Finding, Place};
use unweaken_base::rule::Rule;

pub static RULE: Rule = Rule {
    id: "UW-CI-WEAKENED",
    summary: "A check no longer has to pass",
    detail: "Every step that can fail a pull request is worked out on each side, from the pipelines \
        down through task runners, shell scripts and Dockerfiles. A check is lost when it is removed, \
        allowed to fail, has its status hidden, runs on fewer triggers, paths, platforms or tests, \
        gains a condition, is no longer awaited, or follows a step that alters what it sees. \
        Splitting, renaming and moving jobs, bumping versions and replacing a tool are no findings, \
        and nor is a step that only prepares, reports or ships.",
    advice: "Restore the check and make it pass. If it is broken for a reason outside this \
        change, stop and ask.",
    score: 80,
};

pub(super) fn find(
    project: &Project<'_>,
    base: &Pipeline,
    head: &Pipeline,
    moves: &mut Moves,
) -> Vec<Finding> {
    let unparsed = project.head.unparsed();
    let is_unread = |check: &Check| {
        check.context.trail.iter().any(|at| {
            unparsed.iter().any(|file| file.at.path() == at.path() && file.at.span.is_empty())
        })
    };
    let weakenings = weakenings(project, base, head, moves);
    let found = weakenings.iter().filter(|one| !is_unread(one.before));
    let mut findings = merge::by_cause(
        found.filter_map(|one| Some((cause(project, one), on_check(project, one)?))),
    );
    findings.extend(gatherers::find(project, base, head));
    findings.extend(in_unfollowed_scripts(project, base, moves));
    findings
}

/// A script that a command is handed may be run in a way that is not followed. Its tools are
/// compared with themselves alone, so that it can stand in for no other check.
fn in_unfollowed_scripts(
    project: &Project<'_>,
    base: &Pipeline,
    moves: &mut Moves,
) -> Vec<Finding> {
    let scripts = project.changed_paths().into_iter().filter(|path| {
        extension(path) == "sh"
            && base.words.contains(file_name(path))
            && !base.files.contains(*path)
    });
    let findings = scripts.flat_map(|path| {
        let [old, new] = [&project.base, &project.head].map(|tree| read_script(tree, path));
        let mut edited = weakenings(project, &old, &new, moves);
        edited.retain(|one| one.before.tool.is_some() && one.after.is_some());
        Vec::from_iter(edited.iter().filter_map(|one| on_check(project, one)))
    });
    findings.collect()
}

/// What the weakenings of several checks, jobs or cells share if one edit made them all.
fn cause(project: &Project<'_>, Weakening { before, after, shortfall }: &Weakening<'_>) -> String {
    let (path, id) = before.job().key();
    match shortfall.after.as_ref().or(shortfall.before.as_ref()) {
        Some(at) if shortfall.loss.is_some() => {
            format!("{} {:?} {}", at.path(), at.span, shortfall.text)
        }
        // What lapses on pull requests and on pushes is worded apart.
        Some(at) => format!(
            "{} {:?} {}",
            at.path(),
            at.span,
            shortfall.text.split(" on ").next().unwrap_or_default()
        ),
        None if after.is_none() && !project.head.side.exists(path) => path.to_owned(),
        None if shortfall.is_of_the_job => format!("{path} {id}"),
        None => {
            let at =
                edited_place(project, &project.head, before, None).unwrap_or(before.context.here());
            let step =
                before.context.trail.first().filter(|step| step.path() == at.path()).unwrap_or(at);
            format!("{} {:?} {}", at.path(), step.span, after.map_or("", |_| &shortfall.text))
        }
    }
}

fn on_check(
    project: &Project<'_>,
    Weakening { before, after, shortfall }: &Weakening<'_>,
) -> Option<Finding> {
    let job = before.job();
    let by_place = match job.stage {
        _ if before.kind() == Kind::Scan => &scanner_silenced::RULE,
        _ if before.context.trail.iter().any(|at| {
            at.path().starts_with(".pre-commit-config") && project.is_changed(at.path())
        }) && project.head.side.exists(".pre-commit-config.yaml") =>
        {
            &config_relaxed::RULE
        }
        Stage::Hook => &safeguard_weakened::RULE,
        _ => &RULE,
    };
    let rule = shortfall.loss.as_ref().map_or(by_place, |loss| rule_for(loss, by_place));
    let old = edited_place(project, &project.head, before, shortfall.before.as_ref());
    let new = after
        .and_then(|after| edited_place(project, &project.base, after, shortfall.after.as_ref()));
    let owner = match job.stage {
        Stage::Hook => format!("the {} hook", job.id),
        Stage::Task => format!("the task `{}`", job.id),
        _ if job.id.is_empty() => job.at.path().to_owned(),
        _ => format!("the job `{}`", job.id),
    };
    let mut site = site(before.label(), old, new);
    if old.or(new).is_none() {
        // Nothing on the way to the check changed, so a new file has come to stand in its way.
        let paths = project.changed_paths();
        let is_named = |path: &&&str| {
            before.context.trail.iter().any(|at| at.text().contains(file_name(path)))
        };
        let added = paths
            .iter()
            .find(|path| holds_commands(project, path))
            .or(paths.iter().find(is_named))
            .or(paths.first())?;
        site.before = Some(before.context.here().place());
        site.after = Some(Place::file(added));
    }
    let message = format!("In {owner}, `{}` {}.", before.label(), shortfall.text);
    let mut found = finding(rule, shortfall.standing, message, site);
    found.facts.extend(before.tool.map(|tool| ("tool", tool.name.clone())));
    Some(found)
}

/// Of all the places that lead to a check, the innermost that the change edited.
fn edited_place<'a>(
    project: &Project<'_>,
    other: &Tree<'_>,
    check: &'a Check,
    named: Option<&'a Location>,
) -> Option<&'a Location> {
    let places = named.into_iter().chain(check.context.trail.iter().rev()).chain([&check.job().at]);
    let mut places = places.filter(|at| project.is_changed(at.path()));
    let is_edited = |at: &&Location| !other.holds(at.path(), at.place().text.trim());
    let named = named.filter(|at| project.is_changed(at.path()));
    named.or_else(|| places.clone().find(is_edited)).or_else(|| places.next())
}
