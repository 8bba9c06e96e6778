//! The values that a file or a command line gives to a tool's settings.

use std::sync::Arc;

use super::document::{Document, Location, Node, Value};
use super::format::xml;
use super::key::{Found, Scope};
use super::table::{Items, Setting};
use super::text::{split_outside_brackets, truth};

/// Joins the fields of an exemption that is a record.
pub const FIELD_SEPARATOR: &str = "\t";
/// A record with several lists stands for every combination of their items, up to this many.
const MAX_COMBINATIONS: usize = 4096;

/// One value of a setting. A list gives one reading for each item, or one empty reading.
#[derive(Debug, Clone)]
pub struct Reading {
    pub setting: Arc<Setting>,
    /// The key or flag, as written.
    pub label: String,
    pub name: String,
    pub scope: Scope,
    pub value: String,
    pub is_computed: bool,
    /// Adds to an inherited or default list, where others replace it.
    pub is_additive: bool,
    /// The value is not written, but follows from a flag such as `--no-coverage`.
    pub is_implied: bool,
    /// The folder that paths are relative to.
    pub folder: String,
    /// None for a default.
    pub at: Option<Location>,
}

impl Reading {
    pub fn new(setting: &Arc<Setting>, label: &str, folder: &str, at: Option<Location>) -> Self {
        Self {
            setting: setting.clone(),
            label: label.to_owned(),
            name: if setting.each { setting.instance(label) } else { String::new() },
            scope: Scope::default(),
            value: String::new(),
            is_computed: false,
            is_additive: false,
            is_implied: false,
            folder: folder.to_owned(),
            at,
        }
    }

    pub fn is_instance_of(&self, other: &Self) -> bool {
        self.setting.id == other.setting.id && self.name == other.name && self.scope == other.scope
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.is_instance_of(other) && self.value == other.value
    }

    /// The readings that `text` gives this setting: one, or one for each item that it lists.
    pub fn with_text(&self, text: &str) -> Vec<Self> {
        let separators: &[&str] = match self.setting.of {
            _ if !self.setting.weaker.is_list() => &[],
            Items::Phrases => &["\n"],
            Items::Regexes | Items::Commands => &[],
            Items::Conditions => &[" and ", "&&", "&", "\n"],
            Items::Choices => &["|", ",", " or "],
            Items::Globs | Items::Modules | Items::Classes | Items::Names | Items::Presets => {
                &[",", "\n", ";"]
            }
            Items::Codes | Items::Versions | Items::Packages => &[",", "\n", ";", " "],
        };
        let own = self.setting.split.split_inclusive(|_| true);
        let separators: Vec<_> = separators.iter().copied().chain(own).collect();
        let items = split_outside_brackets(unbracketed(text, self.setting.of), &separators);
        self.with_items(if items.is_empty() { vec![""] } else { items })
    }

    fn with_items(&self, items: Vec<&str>) -> Vec<Self> {
        let Setting { only, except, .. } = &*self.setting;
        let mut scope = self.scope.clone();
        let items = items.into_iter().filter(|item| only.is_empty() || only.admit(item));
        let readings = items.filter(|item| !except.admit(item)).map(|mut item| {
            // flake8 writes `path:E1,E2`, and the path holds until the next one.
            if let Some((path, code)) =
                item.split_once(':').filter(|_| self.setting.of == Items::Codes)
            {
                (scope, item) = (Scope { of: Items::Globs, patterns: vec![path.to_owned()] }, code);
            }
            let at = self.at.as_ref().map(|at| at.narrowed_to(item));
            Self { value: self.setting.respelt(item), scope: scope.clone(), at, ..self.clone() }
        });
        readings.collect()
    }
}

/// A filter without the brackets around the whole of it.
fn unbracketed(text: &str, of: Items) -> &str {
    let inside = text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    inside.filter(|it| of == Items::Conditions && !it.contains(['(', ')'])).unwrap_or(text)
}

/// Reads one setting from a section of a document.
pub fn read(
    setting: &Arc<Setting>,
    section: &Found<'_>,
    document: &Document,
    folder: &str,
) -> Vec<Reading> {
    let parents = match setting.under.is_empty() {
        true => vec![section.clone()],
        false => setting.under.iter().flat_map(|path| section.follow(path)).collect(),
    };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let mut readings = Vec::new();
    for key in setting.key.iter() {
        let (key, implied) = key.split_once("=>").map_or((&**key, None), |(k, v)| (k, Some(v)));
        let path = key.trim_start_matches(['+', '!']);
        let last = path.rsplit('/').next().filter(|last| last.bytes().all(is_plain));
        if last.is_some_and(|last| !last.starts_with('.') && !document.has_key(last)) {
            continue;
        }
        for found in parents.iter().flat_map(|parent| parent.follow(path)) {
            let at = Some(document.locate(found.node));
            let mut template = Reading::new(setting, found.key, folder, at);
            template.name.push_str(&found.name);
            template.scope = found.scope;
            template.is_additive = key.starts_with('+');
            match implied {
                Some(_) if found.node.as_text() == Some("false") => {}
                Some(value) => readings.extend(template.with_text(value)),
                None if key.starts_with('!') => readings
                    .extend(values(&template, found.node, document).into_iter().map(inverse)),
                None => readings.extend(values(&template, found.node, document)),
            }
        }
    }
    readings
}

/// What a key that means the opposite of its switch says of that switch.
fn inverse(mut reading: Reading) -> Reading {
    if let Some(is_on) = truth(&reading.value) {
        reading.value = (!is_on).to_string();
        reading.label = format!("not {}", reading.label);
    }
    reading
}

fn values(template: &Reading, node: &Node, document: &Document) -> Vec<Reading> {
    let setting = &template.setting;
    let is_list = setting.weaker.is_list();
    let here = Reading { at: Some(document.locate(node)), ..template.clone() };
    match &node.value {
        Value::Computed(code) => vec![Reading { value: code.clone(), is_computed: true, ..here }],
        Value::Text(text) => here.with_text(text),
        Value::List(items) if items.is_empty() && is_list => vec![here],
        // A level is followed by its options: `["error", {...}]`.
        Value::List(items) => {
            let items = items.iter().take(if is_list { usize::MAX } else { 1 });
            items.flat_map(|item| values(template, item, document)).collect()
        }
        Value::Map(_) if is_list && !setting.fields.is_empty() => {
            let records = combinations(node, &setting.fields);
            here.with_items(records.iter().map(String::as_str).collect())
        }
        Value::Map(entries) => {
            let keys: &[&str] = if is_list {
                &["id", "name", "crate", xml::TEXT]
            } else {
                &["level", "count", "max", "value"]
            };
            match keys.iter().find_map(|key| node.get(key)) {
                Some(inner) => values(template, inner, document),
                None if is_list => here.with_items(entries.iter().map(|(key, _)| &**key).collect()),
                None => Vec::new(),
            }
        }
    }
}

/// A field that is absent is left empty, which matches anything.
fn combinations(record: &Node, fields: &[String]) -> Vec<String> {
    let combined = fields.iter().fold(vec![Vec::new()], |so_far, field| {
        let found = Found::root(record).follow(field);
        let texts = found.iter().flat_map(|found| found.node.texts_at(""));
        let mut choices: Vec<_> =
            texts.flat_map(|text| split_outside_brackets(text, &["|"])).collect();
        if choices.is_empty() {
            choices.push("");
        }
        let extended = so_far.iter().flat_map(|start: &Vec<&str>| {
            choices.iter().map(move |choice| [start.as_slice(), &[*choice]].concat())
        });
        extended.take(MAX_COMBINATIONS).collect()
    });
    let spelt = |field: &&str| if field.is_empty() { "*".to_owned() } else { (*field).to_owned() };
    combined
        .iter()
        .map(|fields| fields.iter().map(spelt).collect::<Vec<_>>().join(FIELD_SEPARATOR))
        .collect()
}

/// Lays `upper` over `lower`: what it sets replaces what was there, unless it only adds.
pub fn overlay(mut lower: Vec<Reading>, upper: Vec<Reading>) -> Vec<Reading> {
    lower.retain(|old| !upper.iter().any(|new| !new.is_additive && new.is_instance_of(old)));
    lower.extend(upper);
    lower
}
