//! An MSBuild project as a map of its evaluated properties.
//!
//! Values set under a condition are listed under `when`, each with its `Condition`. A test
//! project's target frameworks are given again as `TestFrameworks`.

use std::collections::BTreeMap;

use super::xml;
use crate::config::document::Node;
use crate::config::text::substitute;

/// `imports` are the Directory.Build.props files above the project, outermost first.
pub fn evaluate(path: &str, project: &Node, imports: &[Node]) -> Node {
    let mut values: BTreeMap<&str, String> = BTreeMap::new();
    let mut entries: Vec<(String, Node)> = Vec::new();
    for file in imports.iter().chain([project]) {
        let groups = file.entries().iter().filter(|(key, _)| key == "PropertyGroup");
        for (_, group) in groups {
            for (name, property) in group.entries().iter().filter(|(key, _)| key != "Condition") {
                let written = property.as_text().or(property.text_at(xml::TEXT));
                let value = substitute(written.unwrap_or_default(), "$(", ")", |name| {
                    Some(values.get(name).cloned().unwrap_or_default())
                });
                let condition = property.text_at("Condition").or(group.text_at("Condition"));
                let condition = condition.filter(|condition| !holds_in_ci(condition));
                if condition.is_none() {
                    values.insert(name, value.clone());
                }
                if !std::ptr::eq(file, project) {
                    continue;
                }
                let span = property.span.clone();
                let entry = (name.clone(), Node::text(value, span.clone()));
                match condition {
                    Some(condition) => {
                        let condition = ("Condition".to_owned(), Node::text(condition, 0..0));
                        entries.push(("when".to_owned(), Node::map(vec![condition, entry], span)));
                    }
                    None => {
                        entries.retain(|(key, _)| key != name);
                        entries.push(entry);
                    }
                }
            }
        }
    }
    let frameworks = entries.iter().rfind(|(key, _)| key.starts_with("TargetFramework"));
    if let Some((_, frameworks)) = frameworks.filter(|_| path.to_lowercase().contains("test")) {
        entries.push(("TestFrameworks".to_owned(), frameworks.clone()));
    }
    Node::map(entries, project.span.clone())
}

/// Whether the condition only says "in CI" or "unless a property is set".
fn holds_in_ci(condition: &str) -> bool {
    let condition = condition.replace([' ', '\''], "");
    let in_ci = ["CI", "GITHUB_ACTIONS", "TF_BUILD", "ContinuousIntegrationBuild"];
    condition.ends_with(")==") && condition.matches("==").count() == 1
        || in_ci.iter().any(|name| condition.eq_ignore_ascii_case(&format!("$({name})==true")))
}
