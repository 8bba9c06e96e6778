//! What the test's variables stand for at one point of the walk.

use foldhash::{HashMap, HashSet};

use crate::inventory::scope::Definition;
use unweaken_lang::{Kind, Node, View};

#[derive(Clone)]
pub struct Binding {
    pub name: String,
    pub value: Node,
    /// The function that the name stands for, which is expanded where it is used.
    pub closure: Option<Definition>,
}

#[derive(Default)]
pub struct Names {
    /// A later binding hides an earlier one.
    bindings: Vec<Binding>,
    /// Names that change behind the walk's back, so that their first value says nothing.
    volatile: HashSet<String>,
    /// How often each name is written in the functions entered so far.
    mentions: HashMap<Node, usize>,
    /// Names of empty collections that nothing has had the chance to fill.
    pub unfilled: HashSet<String>,
    /// The fields that the test has set, with how many actions there had been.
    pub overwritten: HashMap<Node, usize>,
}

impl Names {
    pub fn bind(&mut self, name: &str, value: Node) {
        self.bindings.push(Binding { name: name.to_owned(), value, closure: None });
    }

    pub fn bind_closure(&mut self, name: &str, value: Node, closure: Definition) {
        self.bindings.push(Binding { name: name.to_owned(), value, closure: Some(closure) });
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.bindings.iter().rev().find(|binding| binding.name == name)
    }

    /// Helpers that hand a closure on tend to give it the same name, which would hide these.
    pub fn closures(&self) -> Vec<Binding> {
        let mut seen = HashSet::default();
        let visible = self.bindings.iter().rev().filter(|it| seen.insert(&it.name));
        visible.filter(|it| it.closure.is_some()).cloned().collect()
    }

    /// A point to come back to.
    pub fn depth(&self) -> usize {
        self.bindings.len()
    }

    /// Takes out what was bound since that point.
    pub fn unwind(&mut self, depth: usize) -> Vec<Binding> {
        self.bindings.split_off(depth.min(self.bindings.len()))
    }

    pub fn restore(&mut self, bindings: impl IntoIterator<Item = Binding>) {
        self.bindings.extend(bindings);
    }

    /// Otherwise each row of a table would search the bindings of all the rows before it.
    pub fn forget_hidden(&mut self, depth: usize) {
        let mut seen = HashSet::default();
        let inner = self.unwind(depth).into_iter().rev();
        let kept: Vec<_> = inner.filter(|binding| seen.insert(binding.name.clone())).collect();
        self.restore(kept.into_iter().rev());
    }

    pub fn is_volatile(&self, name: &str) -> bool {
        self.volatile.contains(name)
    }

    /// Whether a name is written only where it is assigned.
    pub fn is_unread(&self, name: &Node) -> bool {
        self.mentions.get(name) == Some(&1)
    }

    /// Notes what a function's body does with its names, before it is walked.
    pub fn survey(&mut self, body: &Node) {
        self.survey_within(body, false);
    }

    fn survey_within(&mut self, node: &Node, is_deferred: bool) {
        // A loop, a callback or a pointer changes a name at a time that the walk does not know.
        let changed = match node.view() {
            View::Assign(it) if it.operator != "let" && (is_deferred || it.operator != "=") => {
                it.target
            }
            View::Unary(it) if it.operator == "&" => it.operand,
            _ => Node::absent(),
        };
        if changed.is(Kind::Name) {
            self.volatile.insert(changed.text().to_owned());
        }
        if node.is(Kind::Name) {
            *self.mentions.entry(node.clone()).or_default() += 1;
        }
        let defers =
            matches!(node.kind(), Kind::Lambda | Kind::Function | Kind::Class | Kind::While);
        node.kids().iter().for_each(|kid| self.survey_within(kid, is_deferred || defers));
    }
}

/// The name under which a field of the test's own object is bound.
pub fn own_field(name: &str) -> String {
    format!("{OWN}{name}")
}

pub fn is_own_field(name: &str) -> bool {
    name.starts_with(OWN)
}

const OWN: &str = "self.";
