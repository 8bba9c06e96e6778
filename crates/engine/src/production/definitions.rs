//! The functions, types, fields and constants of a production file.

use super::edit::Edit;
use super::names::NAMES;
use crate::inventory::inline::is_test_item;
use crate::inventory::library::stem_of;
use crate::inventory::sources::Sources;
use unweaken_lang::{Kind, Node, View};
use unweaken_snapshot::Side;

const MAX_LINES: usize = 20_000;
const COMMENT_STARTS: &[&str] = &["//", "# ", "-- ", "<!--", "/*", "* "];

/// One definition, on each side that has it. Overloads are one, and so is a file that is read as text.
#[derive(Default)]
pub struct Definition {
    /// Empty for the statements that run when a file or class is loaded.
    pub name: String,
    /// The class or type that it belongs to.
    pub owner: String,
    pub path: String,
    /// Where the base has it.
    pub former_path: String,
    /// What its owner inherits from, or implements.
    pub bases: Vec<String>,
    pub before: Vec<Node>,
    pub after: Vec<Node>,
    /// Its source on each side. Types are in no node.
    pub texts: [String; 2],
    /// Runs without being named: a constructor, an operator, a registered handler.
    pub is_implicit: bool,
    /// A template, a data file, or source in a language that is not parsed.
    pub is_text: bool,
    pub edit: Edit,
}

impl Definition {
    pub fn title(&self) -> String {
        match (self.owner.as_str(), self.name.as_str()) {
            (_, "") => self.path.clone(),
            ("", name) => format!("{name} in {}", self.path),
            (owner, name) => format!("{owner}.{name} in {}", self.path),
        }
    }

    pub fn is_new(&self) -> bool {
        self.before.is_empty()
    }

    pub fn is_deleted(&self) -> bool {
        self.after.is_empty()
    }
}

/// What a file defines, with its nodes and text under `after`.
pub fn in_file(side: &Side, path: &str, sources: &Sources) -> Vec<Definition> {
    let mut found = Vec::new();
    match sources.get(side, path) {
        Some(source) => {
            collect(&source.syntax.root, Node::absent(), stem_of(path), &mut found);
            for definition in &mut found {
                let span = definition.after.first().map(Node::span).unwrap_or_default();
                definition.texts[1] = source.text.get(span).unwrap_or_default().to_owned();
            }
        }
        None => found.push(as_text(&side.text(path).unwrap_or_default(), path)),
    }
    for definition in &mut found {
        (definition.path, definition.former_path) = (path.to_owned(), path.to_owned());
    }
    found
}

fn as_text(text: &str, path: &str) -> Definition {
    let is_prose = NAMES.prose.ends(path);
    let is_content = |line: &&str| {
        !line.is_empty() && (is_prose || !COMMENT_STARTS.iter().any(|it| line.starts_with(it)))
    };
    // Elixir documents its code in strings.
    let mut is_in_manual = false;
    let is_outside_manual = |line: &&str| {
        let was_inside = is_in_manual;
        is_in_manual = match was_inside {
            true => *line != "\"\"\"",
            false => line.starts_with('@') && line.contains("doc ") && line.ends_with("\"\"\""),
        };
        !was_inside && !is_in_manual
    };
    let lines =
        text.lines().map(str::trim).filter(is_outside_manual).filter(is_content).take(MAX_LINES);
    Definition {
        owner: stem_of(path).to_owned(),
        after: vec![Node::list(lines.map(|line| Node::leaf(Kind::Str, line)).collect())],
        is_implicit: true,
        is_text: true,
        ..Definition::default()
    }
}

fn collect(block: &Node, class: &Node, module: &str, found: &mut Vec<Definition>) {
    for item in block.kids().iter().filter(|item| !is_test_item(item)) {
        // A method that is declared beside its type names that type in an attribute.
        let receiver = item.attributes().first().filter(|it| it.last_name() == "receiver");
        let owner = receiver.map_or(class.text(), |receiver| receiver.argument(1).text());
        let define = |owner: &str, name: &str, node: &Node, is_implicit: bool| Definition {
            name: name.to_owned(),
            owner: owner.to_owned(),
            bases: class.bases().iter().map(|base| base.last_name().to_owned()).collect(),
            after: vec![node.clone()],
            is_implicit,
            ..Definition::default()
        };
        match item.view() {
            View::Import(_) => {}
            View::Class(inner) => {
                let heading = vec![inner.attributes.clone(), inner.bases.clone()];
                found.push(define("", inner.name, &Node::new(Kind::Class, "", heading), false));
                collect(inner.body, item, module, found);
            }
            View::Function(function) if item.is(Kind::Function) => {
                let is_decorated = item
                    .attributes()
                    .iter()
                    .any(|it| it.is(Kind::Member) || it.is(Kind::Call) && Some(it) != receiver);
                // What a type inherits from, or implements, can call its methods.
                let is_implicit = is_decorated
                    || !class.bases().is_empty()
                    || function.name == owner
                    || function.name.starts_with("__")
                    || NAMES.implicit.has(function.name);
                found.push(define(owner, function.name, item, is_implicit));
            }
            View::Assign(assign) if matches!(assign.target.kind(), Kind::Name | Kind::Member) => {
                let node = if assign.value.is(Kind::Lambda) { assign.value } else { item };
                found.push(define(owner, assign.target.text(), node, !owner.is_empty()));
            }
            View::Pair(field) => found.push(define(owner, field.key, item, true)),
            _ => match item.kind() {
                Kind::Empty | Kind::Str => {}
                Kind::Block => collect(item, class, module, found),
                // A type alias, or a variant.
                Kind::Other if item.first().is(Kind::Name) => {
                    found.push(define(owner, item.first().text(), item, false));
                }
                _ => {
                    let statement = Node::new(Kind::Block, "", vec![item.clone()]);
                    found.push(define(
                        if owner.is_empty() { module } else { owner },
                        "",
                        &statement,
                        true,
                    ));
                }
            },
        }
    }
}
