//! Outputs of steps and jobs that can have only one value, so that a condition on them is decided.

use crate::config::document::{Document, Node};
use crate::config::text::regex;

/// The value of `steps.id.outputs.name` or `needs.id.outputs.name`. One that nothing sets is empty.
pub fn constant(workflow: &Document, reference: &str) -> Option<String> {
    let [source, id, "outputs", name] = reference.split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    let jobs = workflow.root.get("jobs")?;
    match source {
        "steps" => of_step(jobs.entries().iter().map(|(_, job)| job), id, name),
        "needs" => {
            let Some(job) = jobs.get(id) else { return Some(String::new()) };
            job.get("uses").is_none().then_some(())?;
            let value = job.get("outputs").and_then(|all| all.text_at(name)).unwrap_or_default();
            let from_step =
                regex!(r"^\$\{\{ *steps\.([A-Za-z0-9_-]+)\.outputs\.([A-Za-z0-9_-]+) *\}\}$");
            match from_step.captures(value).map(|found| found.extract().1) {
                Some([step, name]) => of_step([job].into_iter(), step, name),
                None => Some(value.to_owned()).filter(|value| !value.contains("${{")),
            }
        }
        _ => None,
    }
}

fn of_step<'a>(jobs: impl Iterator<Item = &'a Node>, id: &str, name: &str) -> Option<String> {
    let steps = jobs.flat_map(|job| job.items_at("steps"));
    let steps = steps.flat_map(|step| step.get("parallel").unwrap_or(step).items());
    let step = match steps.filter(|step| step.text_at("id") == Some(id)).collect::<Vec<_>>()[..] {
        [] => return Some(String::new()),
        [step] if step.get("if").is_none() => step,
        _ => return None,
    };
    let echo = regex!(
        r#"^echo ("[A-Za-z0-9_-]+=(?:[^"$`\\]|\\")*"|'[A-Za-z0-9_-]+=[^'$]*'|[A-Za-z0-9_-]+=[A-Za-z0-9]*) *>> *[^ ]*GITHUB_OUTPUT[^ ]*$"#
    );
    let lines = step.text_at("run")?.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut value = String::new();
    for line in lines {
        let [written] = echo.captures(line)?.extract().1;
        let bare = written.strip_prefix(['"', '\'']).map_or(written, |it| &it[..it.len() - 1]);
        if let Some((_, own)) = bare.split_once('=').filter(|(own, _)| *own == name) {
            value = own.replace("\\\"", "\"");
        }
    }
    Some(value)
}
