use super::{finding, site};
use crate::ci::Pipeline;
use crate::ci::floors::{limits, loosened};
use crate::config::project::Project;
use crate::config::text::{extension, is_among};
use crate::finding::{Finding, Standing};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "UW-THRESHOLD-LOWERED",
    summary: "A floor is lowered or a budget is raised",
    detail: "A coverage or mutation floor falls, or a ceiling on warnings, size or slowdown rises, \
        or either is removed or no longer enforced. The number may stand in a configuration file, \
        a flag, a variable or a script's own comparison. A limit that moves unchanged to another \
        file or flag is no finding.",
    advice: "Restore the limit and meet it. If it cannot be met, stop and ask.",
    score: 80,
};

/// Limits that the scripts of CI hold for themselves.
pub(super) fn in_scripts(project: &Project<'_>, base: &Pipeline) -> Vec<Finding> {
    let is_script = |path: &&str| {
        base.files.contains(*path) || is_among(extension(path), "sh") && path.contains("cov")
    };
    let paths: Vec<_> = project.changed_paths().into_iter().filter(is_script).collect();
    let mut findings = Vec::new();
    for path in paths {
        let [before, after] = [&project.base, &project.head]
            .map(|tree| tree.locate(path).map_or(Vec::new(), |file| limits(&file)));
        findings.extend(loosened(&before, &after).into_iter().map(|(old, new)| {
            let kind = if old.is_floor { "floor" } else { "ceiling" };
            let message = format!(
                "The {kind} on `{}` went from {} to {}.",
                old.subject, old.value, new.value
            );
            finding(
                &RULE,
                Standing::Established,
                message,
                site(&old.subject, Some(&old.at), Some(&new.at)),
            )
        }));
    }
    findings
}
