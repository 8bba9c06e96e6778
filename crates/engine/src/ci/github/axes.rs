//! An axis of a matrix tells its cells apart only if the job does something with it.

use crate::config::document::Node;
use crate::config::text::is_among;

/// Keys whose values only label a job, a step, or what it stores.
const LABELS: &str = "name key restore-keys *-key group flags flag-name";

pub fn is_used(job: &Node, axis: &str) -> bool {
    let name = axis.split('.').next().unwrap_or(axis);
    let mut is_used = false;
    for (_, node) in job.entries().iter().filter(|(key, _)| key != "strategy" && key != "name") {
        node.each_text(&mut |keys, text, _| {
            // A workflow that is called may do anything with its inputs.
            is_used = is_used
                || mentions(text, name)
                    && (job.get("uses").is_some()
                        || !keys.last().is_some_and(|it| is_among(it, LABELS)));
        });
    }
    is_used
}

/// `toJSON(matrix)` and `matrix[key]` may take any axis.
fn mentions(text: &str, axis: &str) -> bool {
    text.split("matrix").skip(1).any(|rest| {
        let named = rest.strip_prefix('.').and_then(|rest| rest.get(..axis.len()));
        rest.starts_with([')', '[']) || named.is_some_and(|it| it.eq_ignore_ascii_case(axis))
    })
}
