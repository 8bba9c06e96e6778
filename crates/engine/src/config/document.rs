//! One tree for every configuration format, with the place of each value.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use unweaken_base::finding::Place;

/// A finding quotes at most this many lines of one value.
const QUOTED_LINES: usize = 12;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Node {
    pub value: Value,
    /// Bytes of the source. For an entry of a map it starts at the key, where the format tells.
    pub span: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    /// Any scalar, as written. Null is empty.
    Text(String),
    List(Vec<Node>),
    /// In source order. A key may repeat.
    Map(Vec<(String, Node)>),
    /// Code whose value is known only by running it.
    Computed(String),
}

impl Node {
    pub fn text(text: impl Into<String>, span: Range<usize>) -> Self {
        Self { value: Value::Text(text.into()), span }
    }

    pub fn list(items: Vec<Node>, span: Range<usize>) -> Self {
        Self { value: Value::List(items), span }
    }

    pub fn map(entries: Vec<(String, Node)>, span: Range<usize>) -> Self {
        Self { value: Value::Map(entries), span }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[(String, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The last entry with this key, which is the one that parsers keep.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().rev().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// Follows keys separated by `/`.
    pub fn at(&self, path: &str) -> Option<&Node> {
        path.split('/').filter(|key| !key.is_empty()).try_fold(self, |node, key| node.get(key))
    }

    pub fn text_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_text()
    }

    pub fn items_at(&self, path: &str) -> &[Node] {
        self.at(path).map_or(&[], Node::items)
    }

    pub fn entries_at(&self, path: &str) -> &[(String, Node)] {
        self.at(path).map_or(&[], Node::entries)
    }

    pub fn texts_at(&self, path: &str) -> impl Iterator<Item = &str> {
        self.items_at(path).iter().filter_map(Node::as_text).filter(|text| !text.is_empty())
    }

    /// The value with layout, comments and key order taken out.
    pub fn canonical(&self) -> String {
        match &self.value {
            Value::Text(text) | Value::Computed(text) => format!("{text:?}"),
            Value::List(items) => {
                format!("[{}]", items.iter().map(Node::canonical).collect::<Vec<_>>().join(", "))
            }
            Value::Map(entries) => {
                let mut entries: Vec<_> = entries.iter().collect();
                entries.sort_by_key(|(key, _)| key);
                let entry = |(key, node): &&(String, Node)| format!("{key}: {}", node.canonical());
                format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// Calls `visit` with each scalar and the keys that lead to it.
    pub fn each_text<'a>(&'a self, visit: &mut impl FnMut(&[&'a str], &'a str, &'a Node)) {
        self.each_text_under(&mut Vec::new(), visit);
    }

    fn each_text_under<'a>(
        &'a self,
        keys: &mut Vec<&'a str>,
        visit: &mut impl FnMut(&[&'a str], &'a str, &'a Node),
    ) {
        match &self.value {
            Value::Text(text) => visit(keys, text, self),
            Value::List(items) => items.iter().for_each(|item| item.each_text_under(keys, visit)),
            Value::Map(entries) => {
                for (key, node) in entries {
                    keys.push(key);
                    node.each_text_under(keys, visit);
                    keys.pop();
                }
            }
            Value::Computed(_) => {}
        }
    }
}

/// A file's text on one side.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    pub path: String,
    pub text: Arc<str>,
}

#[derive(Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub root: Node,
    keys: OnceLock<HashSet<String>>,
}

impl Document {
    pub fn new(source: Arc<Source>, root: Node) -> Self {
        Self { source, root, keys: OnceLock::new() }
    }

    /// Whether the key occurs at any depth. Most that a table asks for do not.
    pub fn has_key(&self, key: &str) -> bool {
        let collect = || {
            let (mut keys, mut pending) = (HashSet::default(), vec![&self.root]);
            while let Some(node) = pending.pop() {
                match &node.value {
                    Value::List(items) => pending.extend(items),
                    Value::Map(entries) => {
                        keys.extend(entries.iter().map(|(key, _)| key.clone()));
                        pending.extend(entries.iter().map(|(_, node)| node));
                    }
                    _ => {}
                }
            }
            keys
        };
        self.keys.get_or_init(collect).contains(key)
    }

    pub fn locate(&self, node: &Node) -> Location {
        Location { source: self.source.clone(), span: node.span.clone() }
    }
}

/// A span that becomes a [`Place`] only if a finding needs it.
#[derive(Debug, Clone)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Location {
    pub fn path(&self) -> &str {
        &self.source.path
    }

    pub fn text(&self) -> &str {
        self.source.text.get(self.span.clone()).unwrap_or_default()
    }

    /// The first occurrence of `needle` within this span, or else the whole span.
    pub fn narrowed_to(&self, needle: &str) -> Self {
        let found = self.text().find(needle).filter(|_| !needle.is_empty());
        let start = found.map(|offset| self.span.start + offset);
        let span = start.map_or(self.span.clone(), |start| start..start + needle.len());
        Self { source: self.source.clone(), span }
    }

    pub fn place(&self) -> Place {
        let lines = self.text().trim_end().split_inclusive('\n').take(QUOTED_LINES);
        let end = self.span.start + lines.map(str::len).sum::<usize>();
        Place::in_source(self.path(), &self.source.text, self.span.start..end)
    }
}
