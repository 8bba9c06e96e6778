//! Finds the tests and helpers that a file declares, without expanding them.

use std::sync::Arc;

use super::inline::is_test_item;
use super::model::Spot;
use super::role::Role;
use super::scope::{Scope, has_marker};
use super::sources::Source;
use super::vocabulary::{Marker, Vocabulary, Word};
use crate::syntax::{Kind, Language, Node};

/// Something around a test that decides whether, and with what, it runs.
#[derive(Clone)]
pub enum Frame {
    /// Attributes or modifiers, and the parameters that their rows fill.
    Marked {
        markers: Vec<Node>,
        parameters: Node,
    },
    When(Node),
    /// A loop with its body left out.
    Each(Node),
    /// Another test, marked here, is the only one to run.
    Unfocused(Node),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unit {
    Test,
    /// Looks like a test, but the runner does not collect it.
    Uncollected,
    Helper,
    /// The statements of a file or group that are in no test.
    Loose,
}

#[derive(Clone)]
pub struct Declared {
    pub unit: Unit,
    pub name: String,
    /// The classes and groups around it.
    pub group: String,
    pub function: Node,
    pub frames: Vec<Frame>,
    pub scope: Arc<Scope>,
    pub spot: Spot,
}

impl Declared {
    /// All the syntax outside its own body that its meaning depends on, definitions aside.
    pub fn surroundings(&self) -> impl Iterator<Item = &Node> {
        let framed = self.frames.iter().flat_map(|frame| match frame {
            Frame::Marked { markers, .. } => markers.as_slice(),
            Frame::When(node) | Frame::Each(node) | Frame::Unfocused(node) => {
                std::slice::from_ref(node)
            }
        });
        let scopes = self.scope.outwards().filter(|_| self.unit == Unit::Test);
        framed.chain(scopes.flat_map(|scope| scope.hooks.iter().chain(&scope.bases)))
    }
}

pub struct TestFile {
    pub source: Arc<Source>,
    pub units: Vec<Declared>,
    pub scopes: Vec<Arc<Scope>>,
}

impl TestFile {
    /// `is_collected` is false where the file's name keeps the runner from loading it.
    pub fn read(source: &Arc<Source>, role: Role, is_collected: bool) -> Self {
        let mut finder = Finder {
            vocabulary: Vocabulary::of(source.language),
            file: Self { source: source.clone(), units: Vec::new(), scopes: Vec::new() },
            frames: Vec::new(),
            group: Vec::new(),
            is_collected,
            in_tests: role.is_test_code(),
        };
        let scope = if role == Role::Production && source.language == Language::Rust {
            Scope::of_inline_tests(source)
        } else {
            Scope::of_file(source)
        };
        finder.enter(scope, &source.syntax.root);
        finder.apply_focus();
        finder.file
    }
}

struct Finder {
    vocabulary: &'static Vocabulary,
    file: TestFile,
    frames: Vec<Frame>,
    group: Vec<String>,
    is_collected: bool,
    /// False in the production part of a file with inline tests.
    in_tests: bool,
}

impl Finder {
    fn enter(&mut self, scope: Arc<Scope>, body: &Node) {
        let outer = (self.frames.len(), self.is_collected);
        let opts_out = scope.own("__test__").iter().any(|it| it.kid(1).as_bool() == Some(false));
        self.is_collected &= !opts_out;
        let mut loose = Vec::new();
        if self.in_tests {
            self.file.scopes.push(scope.clone());
            loose.extend(
                scope.loose.iter().filter(|statement| !self.declares_tests(statement)).cloned(),
            );
            loose.extend(self.inherited(&scope));
        }
        let block = Node::at(Kind::Block, "", loose, body.span());
        self.frames
            .push(Frame::Marked { markers: scope.markers.clone(), parameters: Node::empty() });
        if !block.kids().is_empty() {
            let function = Node::at(
                Kind::Lambda,
                "",
                vec![Node::empty(), Node::empty(), block.clone()],
                block.kid(0).span(),
            );
            self.declare(Unit::Loose, "(outside any test)", &function, &function, &scope);
            let setting = Node::new(
                Kind::Block,
                "",
                block.kids().iter().filter(|it| self.is_setting(it)).cloned().collect(),
            );
            self.frames.push(Frame::Marked { markers: vec![setting], parameters: Node::empty() });
        }
        for hook in scope
            .hooks
            .iter()
            .filter(|hook| scope.own(hook.text()).is_empty() && self.in_tests)
            .cloned()
            .collect::<Vec<_>>()
        {
            self.declare(Unit::Helper, hook.text(), &hook, &hook, &scope);
        }
        self.visit(body, &scope);
        self.frames.truncate(outer.0);
        self.is_collected = outer.1;
    }

    /// A class that only inherits its tests still runs them.
    fn inherited(&self, scope: &Scope) -> Option<Node> {
        let has_own = scope.definitions().any(|(_, node)| self.is_test_function(node));
        let is_suite = |base: &&Node| {
            base.text().ends_with("Tests") || base.text().ends_with("Test") && !has_own
        };
        let base = scope.bases.iter().find(is_suite).filter(|_| scope.name.contains("Test"))?;
        let arguments =
            vec![Node::name("it_behaves_like"), Node::name(base.text()), Node::name(&scope.name)];
        Some(Node::at(Kind::Call, "inherited", arguments, base.span()))
    }

    /// A statement outside any test that skips, retries or mocks for all of them.
    fn is_setting(&self, statement: &Node) -> bool {
        let words = self.vocabulary;
        let exits = |node: &Node| node.is(Kind::Return) || node.is(Kind::Throw);
        statement.is(Kind::Assign)
            || statement.is(Kind::If) && statement.kid(1).walk().take(8).any(exits)
            || statement.walk().filter(|node| node.is(Kind::Call)).take(8).any(|call| {
                let name = call.last_name();
                words.marker(name).is_some() || name == "configure" || words.names(Word::Mock, name)
            })
    }

    fn declares_tests(&self, statement: &Node) -> bool {
        statement.walk().any(|node| {
            node.is(Kind::Call) && self.declaration(node).is_some() || self.is_test_function(node)
        })
    }

    fn declare(
        &mut self,
        unit: Unit,
        name: &str,
        function: &Node,
        whole: &Node,
        scope: &Arc<Scope>,
    ) {
        let unit = if self.is_collected || unit == Unit::Helper { unit } else { Unit::Uncollected };
        self.file.units.push(Declared {
            unit,
            name: name.to_owned(),
            group: self.group.join(" › "),
            function: function.clone(),
            frames: if unit == Unit::Helper {
                self.frames.last().cloned().into_iter().collect()
            } else {
                self.frames.clone()
            },
            scope: scope.clone(),
            spot: Spot { source: scope.source.clone(), span: whole.span() },
        });
    }

    fn framed(&mut self, frame: Frame, visit: impl FnOnce(&mut Self)) {
        self.frames.push(frame);
        visit(self);
        self.frames.pop();
    }

    fn visit(&mut self, node: &Node, scope: &Arc<Scope>) {
        match node.kind() {
            Kind::Function => self.function(node, scope),
            Kind::Class => self.class(node, scope),
            Kind::Call => self.call(node, scope),
            Kind::Assign if node.kid(1).is(Kind::Lambda) => {
                let named = Node::at(
                    Kind::Function,
                    node.kid(0).text(),
                    node.kid(1).kids().to_vec(),
                    node.span(),
                );
                self.helper(&named, scope);
            }
            Kind::If => {
                let condition = node.kid(0);
                self.framed(Frame::When(condition.clone()), |this| this.nested(node.kid(1), scope));
                let otherwise =
                    Node::at(Kind::Unary, "!", vec![condition.clone()], condition.span());
                self.framed(Frame::When(otherwise), |this| this.nested(node.kid(2), scope));
            }
            Kind::Loop => {
                let head = node.with_kids(node.kids().iter().take(2).cloned().collect());
                self.framed(Frame::Each(head), |this| this.nested(node.kid(2), scope));
            }
            Kind::Block | Kind::Try | Kind::With | Kind::While | Kind::Await | Kind::Other => {
                node.kids().iter().for_each(|kid| self.visit(kid, scope));
            }
            _ => {}
        }
    }

    fn nested(&mut self, body: &Node, scope: &Arc<Scope>) {
        if self.declares_tests(body) {
            self.enter(scope.inner(body, &Node::empty()), body);
        }
    }

    fn is_test_function(&self, node: &Node) -> bool {
        if !node.is(Kind::Function) {
            return false;
        }
        let Some(prefix) = &self.vocabulary.test_prefix else {
            let mut attributes = node.kid(0).kids().iter();
            let is_test = |attribute: &Node| {
                attribute.names().take(2).any(|name| self.vocabulary.names(Word::Test, name))
            };
            return attributes.any(is_test);
        };
        let is_go = self.file.source.language == Language::Go;
        let rest =
            node.text().strip_prefix(prefix).or(node.text().strip_prefix("Fuzz").filter(|_| is_go));
        rest.is_some_and(|rest| !is_go || rest != "Main" && !rest.starts_with(char::is_lowercase))
            && !has_marker(node, Marker::Fixture, self.vocabulary)
    }

    fn function(&mut self, function: &Node, scope: &Arc<Scope>) {
        if !self.is_test_function(function) {
            return self.helper(function, scope);
        }
        let attributes = function.kid(0).kids();
        let is_redefined = !self.vocabulary.typed
            && scope.own(function.text()).last().is_some_and(|last| last.span() != function.span());
        let is_hidden = self.file.source.language == Language::Java
            && attributes
                .iter()
                .any(|it| it.is(Kind::Name) && matches!(it.text(), "private" | "static"));
        let unit = if is_redefined || is_hidden { Unit::Uncollected } else { Unit::Test };
        let frame =
            Frame::Marked { markers: attributes.to_vec(), parameters: function.kid(1).clone() };
        self.framed(frame, |this| this.declare(unit, function.text(), function, function, scope));
    }

    /// A function that is no test: a helper, or one that declares tests when it is called.
    fn helper(&mut self, function: &Node, scope: &Arc<Scope>) {
        if !self.in_tests {
            return;
        }
        if !self.vocabulary.typed
            && self.vocabulary.test_class.is_none()
            && self.declares_tests(function.kid(2))
        {
            self.group.push(function.text().to_owned());
            self.nested(function.kid(2), scope);
            self.group.pop();
            return;
        }
        // A build condition on a helper skips nothing: its callers need the same one.
        let is_fixture = has_marker(function, Marker::Fixture, self.vocabulary);
        let markers = if is_fixture { function.kid(0).kids().to_vec() } else { Vec::new() };
        let frame = Frame::Marked { markers, parameters: function.kid(1).clone() };
        self.framed(frame, |this| {
            this.declare(Unit::Helper, function.text(), function, function, scope)
        });
    }

    fn class(&mut self, class: &Node, scope: &Arc<Scope>) {
        let outer = (self.is_collected, self.in_tests);
        self.in_tests |= is_test_item(class);
        let inner = scope.inner(class.kid(2), class);
        if let Some(prefix) = &self.vocabulary.test_class {
            let is_redefined =
                scope.own(class.text()).last().is_some_and(|last| last.span() != class.span());
            let is_plain = inner.bases.is_empty();
            let is_mixin = ["Mixin", "Base", "Suite", "Contract"]
                .iter()
                .any(|word| class.text().contains(word));
            let is_named = class.text().starts_with(prefix) && inner.own("__init__").is_empty();
            self.is_collected &= !is_redefined && (is_named || is_mixin || !is_plain);
        }
        let is_inner = self.file.source.language == Language::Java && !self.group.is_empty();
        self.is_collected &= !is_inner
            || class.kid(0).names().any(|name| matches!(name, "Nested" | "static" | "abstract"));
        self.group.push(class.text().to_owned());
        let frame =
            Frame::Marked { markers: class.kid(0).kids().to_vec(), parameters: Node::empty() };
        self.framed(frame, |this| match class.kid(2).kind() {
            Kind::Empty if this.in_tests && class.kid(0).names().any(|name| name == "mod") => {
                this.module(class, scope)
            }
            _ => this.enter(inner, class.kid(2)),
        });
        self.group.pop();
        (self.is_collected, self.in_tests) = outer;
    }

    /// Rust's `mod name;` is all that makes the tests of another file run.
    fn module(&mut self, module: &Node, scope: &Arc<Scope>) {
        let runs = Node::at(
            Kind::Call,
            "module",
            vec![Node::name("mod"), Node::name(module.text())],
            module.span(),
        );
        let function =
            Node::at(Kind::Lambda, "", vec![Node::empty(), Node::empty(), runs], module.span());
        self.declare(Unit::Loose, &format!("mod {}", module.text()), &function, module, scope);
    }

    /// Whether a call declares a test or a group, judged by the first of its names that says so.
    fn declaration(&self, call: &Node) -> Option<Word> {
        if self.vocabulary.typed || self.vocabulary.test_class.is_some() {
            return None;
        }
        let mut names = Vec::new();
        let mut callee = call.kid(0);
        while matches!(callee.kind(), Kind::Member | Kind::Call) {
            names.push(callee.text());
            callee = callee.kid(0);
        }
        names.extend(callee.names());
        let has = |word| names.iter().any(|name| self.vocabulary.names(word, name));
        let has_block = call.arguments().iter().any(|argument| argument.is(Kind::Lambda));
        let is_titled = matches!(call.kid(1).kind(), Kind::Str | Kind::Template);
        let is_test = has(Word::Test)
            && !has(Word::Hook)
            && !names.contains(&"extend")
            && !names.contains(&"step");
        if has(Word::Group) && has_block {
            Some(Word::Group)
        } else if is_test && (has_block || is_titled && call.arguments().len() > 1) {
            Some(Word::Test)
        } else {
            let is_alias =
                callee.text().starts_with("it") || callee.text().to_lowercase().contains("test");
            (is_alias && names.len() == 1 && is_titled && has_block).then_some(Word::Test)
        }
    }

    fn call(&mut self, call: &Node, scope: &Arc<Scope>) {
        let block = call.arguments().iter().rfind(|argument| argument.is(Kind::Lambda));
        let Some(word) = self.declaration(call).or_else(|| self.aliased(call, scope)) else {
            let is_loop =
                self.vocabulary.names(Word::Iterate, call.last_name()) || call.last_name() == "map";
            match block {
                Some(block) if is_loop => {
                    let head = Node::at(
                        Kind::Loop,
                        "",
                        vec![pattern_of(block), call.receiver().clone()],
                        call.span(),
                    );
                    self.framed(Frame::Each(head), |this| this.nested(block.kid(2), scope));
                }
                Some(block) => self.nested(block.kid(2), scope),
                None => call
                    .arguments()
                    .iter()
                    .filter(|it| it.is(Kind::Block))
                    .for_each(|it| self.visit(it, scope)),
            }
            return;
        };
        let title = match call.kid(1) {
            title if title.is(Kind::Str) => title.text().to_owned(),
            title if title.is(Kind::Lambda) => String::new(),
            title => scope
                .source
                .text
                .get(title.span())
                .unwrap_or_default()
                .trim_matches(['"', '`'])
                .to_owned(),
        };
        let options = call
            .kids_from(2)
            .iter()
            .filter(|it| matches!(it.kind(), Kind::Map | Kind::Pair | Kind::Str));
        let markers = std::iter::once(call.kid(0)).chain(options).cloned().collect();
        // A body that is passed by name, or wrapped, is evaluated as a call.
        let indirect = || {
            let body = Node::at(
                Kind::Call,
                "",
                call.arguments().iter().rev().take(1).cloned().collect(),
                call.span(),
            );
            Node::at(Kind::Lambda, "", vec![Node::empty(), Node::empty(), body], call.span())
        };
        let function = block.cloned().unwrap_or_else(indirect);
        self.framed(Frame::Marked { markers, parameters: function.kid(1).clone() }, |this| {
            if word == Word::Test {
                return this.declare(Unit::Test, &title, &function, call, scope);
            }
            this.group.push(title);
            let described = Some(call.kid(1)).filter(|it| {
                matches!(it.kind(), Kind::Name | Kind::Member) && this.vocabulary.bare_calls
            });
            let define = |name, value| Node::new(Kind::Assign, "=", vec![Node::name(name), value]);
            let implied = |it: &Node| {
                [
                    define("described_class", it.clone()),
                    define("subject", Node::call("described_class", Vec::new())),
                ]
            };
            let described = described.into_iter().flat_map(implied);
            let body =
                Node::new(Kind::Block, "", described.chain([function.kid(2).clone()]).collect());
            let inner = scope.inner(&body, &Node::empty());
            match this.uses_of_shared(call, &function) {
                Some(uses) => {
                    this.framed(Frame::Each(uses), |this| this.enter(inner, function.kid(2)))
                }
                None => this.enter(inner, function.kid(2)),
            }
            this.group.pop();
        });
    }

    /// A shared group with parameters runs once for each use of it in the file.
    fn uses_of_shared(&self, group: &Node, block: &Node) -> Option<Node> {
        if !group.last_name().starts_with("shared") || block.kid(1).kids().is_empty() {
            return None;
        }
        let is_use = |it: &&Node| {
            it.is(Kind::Call)
                && it.kid(1) == group.kid(1)
                && self.vocabulary.names(Word::Shared, it.last_name())
        };
        let uses = self.file.source.syntax.root.walk().filter(is_use);
        let rows: Vec<Node> =
            uses.map(|it| Node::at(Kind::List, "", it.kids_from(2).to_vec(), it.span())).collect();
        let parameters =
            Node::list(block.kid(1).kids().iter().map(|it| it.kid(0).clone()).collect());
        (!rows.is_empty()).then(|| Node::new(Kind::Loop, "", vec![parameters, Node::list(rows)]))
    }

    /// `const maybe = ready ? it : it.skip` makes `maybe` declare tests.
    fn aliased(&self, call: &Node, scope: &Arc<Scope>) -> Option<Word> {
        let definition = scope.outwards().find_map(|scope| scope.own(call.kid(0).text()).last())?;
        let value = Some(definition.kid(1))
            .filter(|value| definition.is(Kind::Assign) && !value.is(Kind::Lambda))?;
        self.declaration(&call.with_kids([std::slice::from_ref(value), call.arguments()].concat()))
    }

    fn apply_focus(&mut self) {
        let focus_of = |unit: &Declared| {
            let markers = unit.frames.iter().flat_map(|frame| match frame {
                Frame::Marked { markers, .. } => markers.as_slice(),
                _ => &[],
            });
            let is_focus = |node: &&Node| {
                matches!(node.kind(), Kind::Name | Kind::Member | Kind::Pair | Kind::Str)
                    && node.kid(0).as_bool() != Some(false)
                    && self.vocabulary.marker(node.text()) == Some(Marker::Focus)
            };
            let own = |marker: &Node| -> Vec<Node> {
                let steps = std::iter::successors(Some(marker), |it| it.kids().first());
                let options = marker.kids().iter().filter(|_| marker.is(Kind::Map));
                steps.take(4).chain(options).filter(is_focus).cloned().collect()
            };
            markers.filter(|marker| !marker.is(Kind::Block)).flat_map(own).next()
        };
        let focused: Vec<_> = self
            .file
            .units
            .iter()
            .map(|unit| focus_of(unit).filter(|_| unit.unit == Unit::Test))
            .collect();
        let Some(first) = focused.iter().flatten().next() else { return };
        let others = self
            .file
            .units
            .iter_mut()
            .zip(&focused)
            .filter(|(unit, own)| own.is_none() && unit.unit == Unit::Test);
        others.for_each(|(unit, _)| unit.frames.push(Frame::Unfocused(first.clone())));
    }
}

/// What a block's parameters take from each item.
pub fn pattern_of(block: &Node) -> Node {
    match block.kid(1).kids() {
        [only] => only.kid(0).clone(),
        several => Node::new(
            Kind::List,
            "parameters",
            several.iter().map(|it| it.kid(0).clone()).collect(),
        ),
    }
}
