//! A POM as Maven sees it: properties filled in, and active profiles merged into the project.

use std::collections::HashMap;

use crate::config::document::{Node, Value};
use crate::config::text::{is_among, substitute};

/// Off unless something sets them, and that is judged where it is written.
const SKIP_SWITCHES: &str = "skipTests skipITs maven.test.skip";

pub fn evaluate(mut project: Node) -> Node {
    let profiles = project.entries_at("profiles").iter().map(|(_, profile)| profile);
    let active: Vec<_> = profiles
        .filter(|profile| is_active_in_ci(profile))
        .flat_map(|profile| profile.entries().iter().cloned())
        .collect();
    if let Value::Map(entries) = &mut project.value {
        entries.extend(active);
    }
    // A property may be given in terms of another.
    for _ in 0..2 {
        let groups = project.entries().iter().filter(|(key, _)| key == "properties");
        let properties = groups.flat_map(|(_, group)| group.entries()).cloned().collect();
        fill(&mut project, &properties);
    }
    complete_coverage_rules(&mut project);
    lift_werror(&mut project);
    project
}

/// Writes `-Werror` as the switch `Werror`, which then stands in the place of `failOnWarning`.
fn lift_werror(node: &mut Node) {
    let listed = node.entries_at("compilerArgs").iter().map(|(_, argument)| argument);
    let werror = listed.chain(node.get("compilerArgument")).find(|argument| {
        argument.as_text().is_some_and(|text| text.split_whitespace().any(|it| it == "-Werror"))
    });
    let switch = werror.map(|argument| Node::text("true", argument.span.clone()));
    let Value::Map(entries) = &mut node.value else { return };
    entries.iter_mut().for_each(|(_, child)| lift_werror(child));
    if let Some(switch) = switch {
        entries.retain(|(key, _)| key != "failOnWarning");
        entries.push(("Werror".to_owned(), switch));
    }
}

/// Active by default, on some JDK or system, unless a property is given, or by a variable that CI sets.
fn is_active_in_ci(profile: &Node) -> bool {
    let is_only_condition = profile.entries_at("activation").len() == 1;
    let name = profile.text_at("activation/property/name").filter(|_| is_only_condition);
    let is_true = profile.text_at("activation/property/value").is_none_or(|value| value == "true");
    let is_set_in_ci = |name| matches!(name, "env.CI" | "env.GITHUB_ACTIONS");
    profile.text_at("activation/activeByDefault") == Some("true")
        || is_only_condition
            && profile.at("activation/jdk").or(profile.at("activation/os")).is_some()
        || name.is_some_and(|name| match name.strip_prefix('!') {
            Some(absent) => !is_set_in_ci(absent),
            None => is_set_in_ci(name) && is_true,
        })
}

/// Gives JaCoCo's rules one spelling: defaults written out, ratios as fractions, `includes` as a
/// list. Gradle's rules have the same shape, and can be disabled.
pub(super) fn complete_coverage_rules(node: &mut Node) {
    let Value::Map(entries) = &mut node.value else { return };
    entries.retain(|(key, child)| key != "rule" || child.text_at("enabled") != Some("false"));
    for (key, child) in entries {
        complete_coverage_rules(child);
        let Value::Map(fields) = &mut child.value else { continue };
        let defaults: &[_] = match key.as_str() {
            "rule" => &[("element", "BUNDLE")],
            "limit" => &[("counter", "INSTRUCTION"), ("value", "COVEREDRATIO")],
            _ => continue,
        };
        for (name, field) in fields.iter_mut() {
            let percent = field.as_text().and_then(|text| text.strip_suffix('%'));
            if let Some(ratio) = percent.and_then(|n| format!("{n}e-2").parse::<f64>().ok()) {
                field.value = Value::Text(ratio.to_string());
            } else if name == "includes" && !field.entries().is_empty() {
                let patterns = field.entries().iter().map(|(_, pattern)| pattern.clone());
                field.value = Value::List(patterns.collect());
            }
        }
        // The last entry of a name is the one that counts.
        let defaults = defaults.iter().map(|&(name, value)| (name.into(), Node::text(value, 0..0)));
        fields.splice(..0, defaults);
    }
}

fn fill(node: &mut Node, properties: &HashMap<String, Node>) {
    match &mut node.value {
        Value::Map(entries) => entries.iter_mut().for_each(|(_, child)| fill(child, properties)),
        Value::Text(text) => {
            // A value that is one property is shown where that property is set.
            let name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            if let Some(property) = name.and_then(|name| properties.get(name)) {
                node.span = property.span.clone();
            }
            *text = substitute(text, "${", "}", |name| {
                let unset = is_among(name, SKIP_SWITCHES).then_some("false");
                properties.get(name).map_or(unset, Node::as_text).map(str::to_owned)
            });
        }
        _ => {}
    }
}
