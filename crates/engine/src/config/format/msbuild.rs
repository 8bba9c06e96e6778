//! An MSBuild project as a map of its evaluated properties.
//!
//! Values set under a condition are listed under `when`, each with its `Condition`. These keys
//! are derived:
//!
//! - `TestFrameworks`, `CompileRemove` and `CompileInclude`: a test project's frameworks, and the
//!   sources that it drops and adds.
//! - `NuGetAuditSuppress`: the items of that name.
//! - `Analyzers`: the packages that it refers to, among which its analyzers are.
//! - `Import`: the files that it imports by a plain path.
//! - `root`: it is a Directory.Build.props that hides those above it.

use std::collections::BTreeMap;

use super::xml;
use crate::config::document::Node;
use crate::config::table::tool;
use crate::config::text::{extension, file_name, is_among, substitute};

const SHARED: &str = "Directory.Build.props";
/// Properties that are true in CI.
const IN_CI: &str = "ci github_actions tf_build continuousintegrationbuild";

/// `above` are the Directory.Build.props files above the project, outermost first.
pub fn evaluate(path: &str, project: &Node, above: &[Node]) -> Node {
    let is_root = file_name(path) == SHARED && !imports_the_next(project);
    // MSBuild imports the nearest one only, which may import the next.
    let outermost = above.iter().rposition(|file| !imports_the_next(file)).unwrap_or(0);
    let mut evaluation = Evaluation::default();
    for file in above.iter().skip(outermost).filter(|_| !is_root) {
        evaluation.read(file, None);
    }
    evaluation.entries.clear();
    evaluation.read(project, None);

    let mut entries = evaluation.entries;
    if path.to_lowercase().contains("test") || uses_the_test_sdk(project) {
        let frameworks = entries.iter().rfind(|(key, _)| is_among(key, "TargetFramework*"));
        entries.extend(frameworks.map(|(_, node)| ("TestFrameworks".to_owned(), node.clone())));
        entries.extend(items(project, "Compile", "Remove").map(keyed("CompileRemove")));
        entries.extend(items(project, "Compile", "Include").map(keyed("CompileInclude")));
    } else if extension(path).ends_with("proj") {
        entries.retain(|(key, _)| key != "IsTestProject");
    }
    entries
        .extend(items(project, "NuGetAuditSuppress", "Include").map(keyed("NuGetAuditSuppress")));
    let packages =
        ["PackageReference", "GlobalPackageReference"].map(|it| items(project, it, "Include"));
    entries.extend(packages.into_iter().flatten().map(keyed("Analyzers")));
    entries.extend(imports(project).map(|import| {
        let path = import.replace("$(MSBuildThisFileDirectory)", "").replace('\\', "/");
        ("Import".to_owned(), Node::text(path, 0..0))
    }));
    entries.extend(is_root.then(|| ("root".to_owned(), Node::text("true", 0..0))));
    Node::map(entries, project.span.clone())
}

#[derive(Default)]
struct Evaluation {
    /// By name in lower case, as MSBuild ignores case.
    values: BTreeMap<String, String>,
    entries: Vec<(String, Node)>,
}

impl Evaluation {
    fn read(&mut self, element: &Node, outer: Option<&str>) {
        for (key, child) in element.entries() {
            let condition = child.text_at("Condition").or(outer);
            match key.as_str() {
                "Choose" | "When" => self.read(child, condition),
                "Otherwise" => self.read(child, Some("Otherwise")),
                "PropertyGroup" => {
                    let properties = child.entries().iter();
                    for (name, property) in properties.filter(|(name, _)| name != "Condition") {
                        self.set(name, property, property.text_at("Condition").or(condition));
                    }
                }
                _ => {}
            }
        }
    }

    fn value(&self, name: &str) -> &str {
        self.values.get(&name.to_lowercase()).map_or("", |value| value)
    }

    fn set(&mut self, name: &str, property: &Node, condition: Option<&str>) {
        let condition = match condition.map_or(Some(true), |text| self.holds_in_ci(text)) {
            Some(false) => return,
            Some(true) => None,
            None => condition,
        };
        let written = property.as_text().or(property.text_at(xml::TEXT)).unwrap_or_default();
        let value = substitute(written, "$(", ")", |name| Some(self.value(name).to_owned()));
        let (key, meant) = match name.to_lowercase().as_str() {
            "analysislevel" => ("AnalysisMode", analysis_mode(&value, self.value("AnalysisMode"))),
            "analysismode" => ("AnalysisMode", analysis_mode(self.value("AnalysisLevel"), &value)),
            "nowarn" | "warningsaserrors" | "warningsnotaserrors" => {
                (as_in_the_table(name), warning_codes(&value))
            }
            _ => (as_in_the_table(name), value.clone()),
        };
        let span = property.span.clone();
        let entry = (key.to_owned(), Node::text(meant, span.clone()));
        match condition {
            Some(condition) => {
                let condition = ("Condition".to_owned(), Node::text(condition, 0..0));
                self.entries.push(("when".to_owned(), Node::map(vec![condition, entry], span)));
            }
            None => {
                self.values.insert(name.to_lowercase(), value);
                self.entries.retain(|(earlier, _)| earlier != key);
                self.entries.push(entry);
            }
        }
    }

    /// None unless the condition only asks whether this is CI, or whether a property is unset.
    fn holds_in_ci(&self, condition: &str) -> Option<bool> {
        let condition = condition.replace([' ', '\''], "").to_lowercase();
        let (name, test) = condition.strip_prefix("$(")?.split_once(')')?;
        match (is_among(name, IN_CI), test) {
            (true, "==true" | "!=") => Some(true),
            (true, "!=true" | "==") => Some(false),
            (false, "==") => Some(self.value(name).is_empty()),
            _ => None,
        }
    }
}

fn as_in_the_table(name: &str) -> &str {
    let settings = tool("msbuild").into_iter().flat_map(|tool| &tool.settings);
    let mut keys = settings.flat_map(|setting| setting.key.iter());
    keys.find_map(|key| Some(key.trim_start_matches('+')).filter(|k| k.eq_ignore_ascii_case(name)))
        .unwrap_or(name)
}

/// A level such as `latest-all` names a mode, which overrides `AnalysisMode`.
fn analysis_mode(level: &str, mode: &str) -> String {
    let mode = match level.split_once('-') {
        _ if level.eq_ignore_ascii_case("none") => "None",
        Some((_, mode)) => mode,
        None if mode.is_empty() => "Default",
        None => mode,
    };
    mode.to_owned()
}

/// The C# compiler takes `168` for `CS0168`.
fn warning_codes(list: &str) -> String {
    let codes = list.split([';', ',']).flat_map(str::split_whitespace);
    let spelt = |code: &str| code.parse::<u16>().map_or(code.to_owned(), |n| format!("CS{n:04}"));
    codes.map(spelt).collect::<Vec<_>>().join(";")
}

fn children<'a>(element: &'a Node, name: &'a str) -> impl Iterator<Item = &'a Node> {
    element.entries().iter().filter(move |(key, _)| key == name).map(|(_, child)| child)
}

fn items<'a>(file: &'a Node, kind: &'a str, attribute: &'a str) -> impl Iterator<Item = &'a Node> {
    let items = children(file, "ItemGroup").flat_map(move |group| children(group, kind));
    items.filter_map(move |item| item.get(attribute))
}

fn keyed(key: &str) -> impl Fn(&Node) -> (String, Node) {
    move |node| (key.to_owned(), node.clone())
}

fn imports(file: &Node) -> impl Iterator<Item = &str> {
    let parents = children(file, "ImportGroup").chain([file]);
    parents.flat_map(|parent| children(parent, "Import")).filter_map(|one| one.text_at("Project"))
}

/// The path may be held in a property, so any import that is wholly computed may be that one.
fn imports_the_next(file: &Node) -> bool {
    imports(file).any(|path| path.contains(SHARED) || path.ends_with(')'))
}

fn uses_the_test_sdk(project: &Node) -> bool {
    items(project, "PackageReference", "Include")
        .any(|name| name.as_text() == Some("Microsoft.NET.Test.Sdk"))
}
