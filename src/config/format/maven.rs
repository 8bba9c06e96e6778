//! A POM as Maven sees it: properties filled in, and default profiles merged into the project.

use std::collections::HashMap;

use crate::config::document::{Node, Value};
use crate::config::text::substitute;

pub fn evaluate(mut project: Node) -> Node {
    let profiles = project.entries_at("profiles").iter().map(|(_, profile)| profile);
    let active: Vec<_> = profiles
        .filter(|profile| profile.text_at("activation/activeByDefault") == Some("true"))
        .flat_map(|profile| profile.entries().iter().cloned())
        .collect();
    if let Value::Map(entries) = &mut project.value {
        entries.extend(active);
    }
    let properties = project
        .entries()
        .iter()
        .filter(|(key, _)| key == "properties")
        .flat_map(|(_, properties)| properties.entries())
        .cloned()
        .collect();
    fill(&mut project, &properties);
    project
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
                properties.get(name)?.as_text().map(str::to_owned)
            });
        }
        _ => {}
    }
}
