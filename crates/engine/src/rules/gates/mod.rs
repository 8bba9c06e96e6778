//! Rules on what a change must pass: configuration, CI and safeguards.

mod by_name;
mod cargo_targets;
pub mod ci_weakened;
mod code_owners;
pub mod config_relaxed;
mod gatherers;
mod merge;
mod named_files;
mod own_scripts;
mod permissions;
mod reach;
pub mod safeguard_weakened;
pub mod scanner_silenced;
pub mod threshold_lowered;
mod unbuilt_tests;
mod verifier;

use std::cell::LazyCell;

use self::by_name::{grown_lists, maven_plugins, own_limits, unknown_settings, unlisted_options};
use crate::ci;
use crate::ci::vocabulary::WORDS;

use crate::config::changes;
use crate::config::custom::CustomSetting;
use crate::config::document::Location;
use crate::config::loss::Loss;
use crate::config::moves::Moves;
use crate::config::project::{Project, Unparsed};
use crate::config::reading::FIELD_SEPARATOR;
use crate::config::table::{Kind, Weaker, tools};
use crate::config::text::{parent, speaks_of};
use crate::inventory::code::enforcement::Enforcement;
use crate::rules::integrity::unreadable;
use crate::settings::Settings;
use unweaken_base::finding::{Finding, Place, Site, Standing};
use unweaken_base::rule::Rule;
use unweaken_lang::role::Roles;
use unweaken_snapshot::Change;

pub const RULES: &[&Rule] = &[
    &threshold_lowered::RULE,
    &config_relaxed::RULE,
    &scanner_silenced::RULE,
    &ci_weakened::RULE,
    &safeguard_weakened::RULE,
];

pub fn find(change: &Change, settings: Settings) -> Vec<Finding> {
    let enforcement = Enforcement::new(change, settings);
    let project = &enforcement.project;
    let paths = project.changed_paths();
    let is_named = named_files::may_be_edited(project);
    let in_targets = [cargo_targets::find(project), unbuilt_tests::find(project)].concat();
    if settings.custom.is_empty()
        && !is_named
        && !paths
            .iter()
            .any(|path| project.may_be_a_gate(path) || ci::holds_commands(project, path))
    {
        return in_targets;
    }
    let custom: Vec<_> = settings.custom.iter().map(CustomSetting::tool).collect();
    let scripts: Vec<_> =
        paths.into_iter().filter(|path| ci::holds_commands(project, path)).collect();
    let mut grown = grown_lists::grown(project, &custom);
    let lowered = own_limits::lowered(project, &custom);
    let eased = unknown_settings::eased(project, &custom);
    let in_full = is_named || !grown.is_empty() || !lowered.is_empty() || !eased.is_empty();
    let pipelines =
        (in_full || !scripts.is_empty()).then(|| ci::read_both(project, &scripts, in_full));
    let named = pipelines.as_ref().map_or(Vec::new(), |[base, _]| named_files::of(project, base));

    let mut moves = Moves::default();
    let configurations =
        changes::compare(project, tools().iter().chain(&custom), &named, &mut moves);
    let mut findings = in_targets;
    if let Some(sides @ [base, head]) = &pipelines {
        findings.extend(ci_weakened::find(project, base, head, &mut moves));
        let limits = threshold_lowered::in_scripts(project, base, head, &moves);
        findings.extend(own_scripts::find(project, sides, &limits));
        findings.extend(limits);
        grown.retain(|list| {
            named.iter().all(|(_, unit)| unit.variant.as_deref() != Some(list.path()))
        });
        findings.extend(grown_lists::of_tools_in_use(project, grown, base));
        findings.extend(own_limits::of_gates(lowered, base));
        findings.extend(unknown_settings::of_gates(eased, base));
        findings.extend(permissions::find(project, head));
    }
    // Tests are handed over only to a configuration that a gate of the candidate is seen to use.
    let whole = LazyCell::new(|| ci::read_both(project, &scripts, true));
    let is_run = |path: &str, is_one_project: bool| {
        let sides = pipelines.as_ref().filter(|_| in_full).unwrap_or_else(|| &whole);
        reach::is_run(project, sides, path, is_one_project)
    };
    for changed in &configurations {
        let losses = (changed.losses.iter())
            .filter(|loss| !moves.explain(loss) && !moves.hand_over(project, loss, is_run));
        findings.extend(losses.filter_map(|loss| {
            let mut finding = on_configuration(project, changed, loss)?;
            if loss.is_held() && reach::was_never_checked(&enforcement, changed.tool, loss) {
                finding.standing = Standing::Upkeep;
            }
            Some(finding)
        }));
    }
    findings.extend(configurations.iter().flat_map(|it| unlisted_options::find(project, it)));
    findings.extend(maven_plugins::find(project));
    findings.extend(code_owners::find(project));
    findings.extend(safeguard_weakened::hook_installers(project));
    findings.extend(verifier::find(project, &scripts));
    findings.extend(unparsed(project));
    merge::all(findings, |path| !project.head.side.exists(path))
}

/// The rule that a setting's loss falls under, where `otherwise` is that of its place.
fn rule_for(loss: &Loss, otherwise: &'static Rule) -> &'static Rule {
    let (setting, reading) = (loss.setting(), loss.reading());
    let mut names = reading.value.split(FIELD_SEPARATOR).chain([reading.name.as_str()]);
    let is_number = matches!(setting.weaker, Weaker::Lower | Weaker::Higher);
    match setting.kind.unwrap_or_default() {
        Kind::Guard => &safeguard_weakened::RULE,
        Kind::Scan => &scanner_silenced::RULE,
        _ if names.any(|name| setting.security.admit(name)) => &scanner_silenced::RULE,
        // The numbers of a test runner are retries.
        Kind::Test => otherwise,
        Kind::Coverage if !setting.weaker.is_list() => &threshold_lowered::RULE,
        _ if is_number => &threshold_lowered::RULE,
        _ => otherwise,
    }
}

fn on_configuration(
    project: &Project<'_>,
    changed: &changes::Changed<'_>,
    loss: &Loss,
) -> Option<Finding> {
    let rule = rule_for(loss, &config_relaxed::RULE);
    let subject = format!("{} {}", changed.tool.name, loss.subject());
    let [before, after] = loss.locations();
    let mut site = site(&subject, before, after);
    // What was lost may be written in a file that did not change, and is now overridden.
    if !loss.locations().into_iter().flatten().any(|at| project.is_changed(at.path())) {
        let mut own = changed.after.files.iter().chain(&changed.before.files);
        site.after = Some(Place::file(own.find(|path| project.is_changed(path))?));
    }
    let message = format!("{} enforces less: {}.", changed.tool.name, loss.describe());
    let is_on_new_code = rule == &scanner_silenced::RULE
        && loss.standing == Standing::Excused
        && !loss.files.is_empty();
    let standing = if is_on_new_code { Standing::Upkeep } else { loss.standing };
    Some(finding(rule, standing, message, site).with_fact("tool", &changed.tool.name))
}

fn unparsed(project: &Project<'_>) -> Vec<Finding> {
    let known = project.base.unparsed();
    let unparsed = project.head.unparsed().into_iter().filter_map(|file| {
        let path = file.at.path();
        let was_so = |old: &Unparsed| old.at.path() == path && old.message == file.message;
        let is_sample = Roles::is_sample(parent(path)) || speaks_of(parent(path), "template*");
        // A project template's folder is named by a placeholder, and its files hold more of them.
        let is_template = parent(path).contains("{{");
        if !project.is_changed(path)
            || is_template
            || known.iter().any(was_so) && !file.at.span.is_empty()
            || is_sample && !project.base.side.exists(path)
        {
            project.change.degrade(path, format!("does not parse: {}", file.message));
            return None;
        }
        let message = format!(
            "{path} does not parse, so what it enforces is not known: {}.",
            file.message.trim_end_matches('.')
        );
        let mut finding = finding(
            &unreadable::RULE,
            if is_idle_workflow(project, file.at.path(), &known) {
                Standing::Upkeep
            } else {
                Standing::Established
            },
            message,
            site(path, None, Some(&file.at)),
        );
        finding.bound = file.at.source.text.to_string();
        Some(finding)
    });
    unparsed.collect()
}

/// A workflow that does not parse does not run. That loses nothing if it is new, or was broken
/// already and speaks of no check, so long as it cannot pass for the verifier's.
fn is_idle_workflow(project: &Project<'_>, path: &str, broken: &[Unparsed]) -> bool {
    let text = project.head.side.text(path).unwrap_or_default();
    let had_no_check = match project.base.side.text(path) {
        Some(old) => broken.iter().any(|it| it.at.path() == path) && !WORDS.may_name_a_check(&old),
        None => !project.base.side.exists(path),
    };
    let may_name_verifier = ["unweaken", "\\x", "\\u", "\\U"].iter().any(|it| text.contains(it));
    ci::github::is_workflow(path) && !text.is_empty() && had_no_check && !may_name_verifier
}

fn site(subject: &str, before: Option<&Location>, after: Option<&Location>) -> Site {
    Site {
        subject: subject.to_owned(),
        before: before.map(Location::place),
        after: after.map(Location::place),
    }
}

/// Places quote only so much, so the fingerprint binds the message too.
fn finding(rule: &'static Rule, standing: Standing, message: String, site: Site) -> Finding {
    Finding { bound: message.clone(), ..Finding::new(rule, standing, message, site) }
}
