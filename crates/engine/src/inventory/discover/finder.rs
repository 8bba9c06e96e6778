//! Walks a file's statements, keeping track of what surrounds each test.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Declared, Form, Frame, GROUP_SEPARATOR, Promoted, TestFile, Unit, focus};
use crate::inventory::model::Spot;
use crate::inventory::scope::Scope;
use crate::inventory::sources::Source;
use crate::inventory::vocabulary::{Vocabulary, Word};
use unweaken_lang::collection::{Body, Obstacle};
use unweaken_lang::role::Role;
use unweaken_lang::{Kind, Node, View};

pub(super) struct Finder<'f> {
    pub source: &'f Arc<Source>,
    pub vocabulary: &'static Vocabulary,
    pub promoted: &'f Promoted,
    pub file: TestFile,
    pub group: Vec<String>,
    /// The innermost class.
    pub owner: Option<Node>,
    /// False in the production part of a file with inline tests.
    pub in_tests: bool,
    /// What each renamed import is called where it comes from.
    pub originals: HashMap<&'f str, &'f str>,
    form: Form,
    frames: Vec<Frame>,
    obstacles: Vec<Obstacle>,
    /// The obstacles of single declarations that are yet to be visited, by where they start.
    ahead: HashMap<usize, Obstacle>,
}

impl<'f> Finder<'f> {
    pub fn read(source: &'f Arc<Source>, role: Role, promoted: &'f Promoted) -> TestFile {
        let is_product = role == Role::Production;
        let is_inline = is_product && source.language.may_hold_inline_tests(&source.text);
        let mut finder = Self {
            source,
            vocabulary: Vocabulary::of(source.language),
            promoted,
            file: TestFile { source: source.clone(), units: Vec::new(), scopes: Vec::new() },
            group: Vec::new(),
            owner: None,
            in_tests: role.is_test_code(),
            originals: super::calls::originals(&source.syntax.root),
            form: if is_inline { Form::Inline } else { Form::Plain },
            frames: Vec::new(),
            obstacles: Vec::new(),
            ahead: HashMap::default(),
        };
        if role == Role::TestData {
            let reason = format!("`{}` is among the data of tests", source.path);
            finder.obstacles.push(Obstacle::Hidden(reason));
        }
        // The rest of a production file is what its tests test.
        let scope =
            if is_product { Scope::of_inline_tests(source) } else { Scope::of_file(source) };
        finder.enter(scope.clone(), &source.syntax.root, None);
        finder.examples(&scope);
        finder.promoted_helpers();
        focus::apply(&mut finder.file.units, finder.vocabulary);
        finder.file
    }

    /// `owner` is the class that `body` belongs to.
    pub fn enter(&mut self, scope: Arc<Scope>, body: &Node, owner: Option<&Node>) {
        let outer = (self.frames.len(), self.obstacles.len());
        self.note_obstacles(body, owner);
        self.frames.push(unparametrised(scope.markers.clone()));
        if self.in_tests {
            self.file.scopes.push(scope.clone());
            self.loose_statements(&scope, body);
            for hook in scope.hooks.iter().filter(|hook| scope.own(hook.text()).is_empty()) {
                self.declare(Unit::Helper, hook.text(), hook, hook, &scope);
            }
        }
        self.visit(body, &scope);
        self.frames.truncate(outer.0);
        self.obstacles.truncate(outer.1);
    }

    fn note_obstacles(&mut self, block: &Node, owner: Option<&Node>) {
        let source = self.source;
        let body = Body {
            path: &source.path,
            text: &source.text,
            root: &source.syntax.root,
            statements: block.kids(),
            owner: owner.or(self.owner.as_ref()),
            depth: self.group.len(),
        };
        if owner.is_some() || self.frames.is_empty() {
            self.obstacles.extend(source.language.obstacle_to_all(body));
        }
        for (declaration, obstacle) in source.language.obstacles(body) {
            self.ahead.entry(declaration.span().start).or_insert(obstacle);
        }
    }

    fn loose_statements(&mut self, scope: &Arc<Scope>, body: &Node) {
        let plain = scope.loose.iter().filter(|statement| !self.declares_tests(statement));
        let loose: Vec<Node> = plain.cloned().chain(self.inherited(scope)).collect();
        let Some(start) = loose.first().map(Node::span) else { return };
        let settings = loose.iter().filter(|it| self.is_setting(it)).cloned().collect();
        let function = lambda(Node::at(Kind::Block, "", loose, body.span()), start);
        self.declare(Unit::Loose, "(outside any test)", &function, &function, scope);
        self.frames.push(unparametrised(vec![Node::new(Kind::Block, "", settings)]));
    }

    /// A statement outside any test that skips, retries or mocks for all of them.
    fn is_setting(&self, statement: &Node) -> bool {
        let words = self.vocabulary;
        statement.is(Kind::Assign)
            || statement.as_if().is_some_and(|it| it.then.walk().take(8).any(is_exit))
            || statement.walk().filter(|node| node.is(Kind::Call)).take(8).any(|call| {
                let name = call.last_name();
                words.known_marker(name).is_some()
                    || name == "configure"
                    || words.names(Word::Mock, name)
            })
    }

    /// An example takes the place of the function that it was made from, if there is one.
    fn examples(&mut self, scope: &Arc<Scope>) {
        let source = self.source;
        if !source.language.may_hold_examples(&source.text) {
            return;
        }
        let examples = source.language.examples(&source.text, &source.syntax);
        let starts: foldhash::HashSet<_> = examples.iter().map(|it| it.function.span()).collect();
        self.file.units.retain(|unit| !starts.contains(&unit.function.span()));
        self.frames.push(unparametrised(scope.markers.clone()));
        for example in
            examples.iter().filter(|it| it.is_doctest || self.in_tests).collect::<Vec<_>>()
        {
            self.form = if example.is_doctest { Form::Doctest } else { Form::Plain };
            let function = &example.function;
            self.hindered(example.hidden_by.clone().map(Obstacle::Hidden), |this| {
                this.declare(Unit::Test, function.text(), function, function, scope);
            });
        }
        self.frames.clear();
    }

    fn promoted_helpers(&mut self) {
        let (source, names) = (self.source, &self.promoted.helpers);
        if names.is_empty() {
            return;
        }
        self.form = Form::Plain;
        let file = Scope::of_file(source);
        let classes = source.syntax.root.kids().iter().filter(|it| it.is(Kind::Class));
        let inner: Vec<_> = classes.map(|class| file.inner(class.body(), class)).collect();
        for scope in std::iter::once(&file).chain(&inner) {
            for name in names {
                for definition in scope.own(name).iter().filter(|it| !it.is(Kind::Import)) {
                    self.declare_helper(&super::functions::as_named_function(definition), scope);
                }
            }
        }
    }

    pub fn declares_tests(&self, statement: &Node) -> bool {
        // Whether a method is a test can depend on its class, which has not been entered yet.
        let is_suite = |class: &Node| {
            let is_test = |it: &Node| self.source.language.is_named_as_test(it, Some(class));
            class.is(Kind::Class)
                && self.in_tests
                && class.body().kids().iter().filter(|it| it.is(Kind::Function)).any(is_test)
        };
        statement.walk().any(|node| {
            self.declaration(node).is_some() || self.is_test_function(node) || is_suite(node)
        })
    }

    pub fn declare(
        &mut self,
        unit: Unit,
        name: &str,
        function: &Node,
        whole: &Node,
        scope: &Arc<Scope>,
    ) -> &mut Declared {
        let own = if unit == Unit::Helper { self.frames.len().saturating_sub(1) } else { 0 };
        let mut declared = Declared {
            unit,
            hidden_by: None,
            carriers: Vec::new(),
            form: self.form,
            declared_by: String::new(),
            name: name.to_owned(),
            group: self.group.join(GROUP_SEPARATOR),
            function: function.clone(),
            frames: self.frames[own..].to_vec(),
            scope: scope.clone(),
            spot: Spot { source: scope.source.clone(), span: whole.span() },
        };
        for obstacle in self.obstacles.iter().cloned() {
            match (obstacle, unit) {
                (Obstacle::Hidden(reason), Unit::Test | Unit::Loose) => declared.hide(reason),
                (Obstacle::Unless(carrier, reason), Unit::Test) => {
                    declared.carriers.push((carrier, reason))
                }
                _ => {}
            }
        }
        self.file.units.push_mut(declared)
    }

    pub fn framed(&mut self, frame: Frame, visit: impl FnOnce(&mut Self)) {
        self.frames.push(frame);
        visit(self);
        self.frames.pop();
    }

    pub fn hindered(&mut self, obstacle: Option<Obstacle>, visit: impl FnOnce(&mut Self)) {
        let outer = self.obstacles.len();
        self.obstacles.extend(obstacle);
        visit(self);
        self.obstacles.truncate(outer);
    }

    /// Visits what runs only if `around` lets it, which reading cannot tell.
    pub fn enclosed(&mut self, around: &Node, visit: impl FnOnce(&mut Self)) {
        let kids = vec![Node::name("gets_past"), around.clone()];
        self.framed(Frame::When(Node::at(Kind::Call, "", kids, around.span())), visit);
    }

    pub fn visit(&mut self, node: &Node, scope: &Arc<Scope>) {
        match node.view() {
            View::Function(_) | View::Class(_) if !node.is(Kind::Lambda) => {
                let obstacle = self.ahead.remove(&node.span().start);
                self.hindered(obstacle, |this| match node.kind() {
                    Kind::Class => this.class(node, scope),
                    _ => this.function(node, scope),
                });
            }
            View::Call(_) => self.call(node, scope),
            View::Assign(assign) if assign.value.is(Kind::Lambda) => {
                self.helper(&super::functions::as_named_function(node), scope);
            }
            View::Assign(assign) if assign.target.text() == "_" => self.visit(assign.value, scope),
            View::If(branch) if self.source.language.is_test_item(node) => {
                let outer = std::mem::replace(&mut self.in_tests, true);
                self.nested(branch.then, scope);
                self.in_tests = outer;
            }
            View::If(branch) => {
                self.when(branch.condition, true, branch.then, scope);
                self.when(branch.condition, false, branch.otherwise, scope);
            }
            View::Binary(both) if matches!(both.operator, "&&" | "||") => {
                self.when(both.left, both.operator == "&&", both.right, scope);
            }
            View::While(repeat) => self.when(repeat.condition, true, repeat.body, scope),
            View::Loop(repeat) => {
                let head = node.with_kids(vec![repeat.pattern.clone(), repeat.items.clone()]);
                self.framed(Frame::Each(head), |this| this.nested(repeat.body, scope));
            }
            View::Try(attempt) if !attempt.catches.is_empty() => {
                let keyword =
                    Node::at(Kind::Name, "try", Vec::new(), node.span().start..node.span().start);
                self.enclosed(&keyword, |this| this.visit(attempt.body, scope));
                self.visit(attempt.finally, scope);
            }
            View::With(with) => self.enclosed(with.resource, |this| this.visit(with.body, scope)),
            View::Try(_) | View::Await(_) | View::Unary(_) | View::Return(_) => {
                self.in_order(node, scope)
            }
            _ if matches!(node.kind(), Kind::Block | Kind::Other) => self.in_order(node, scope),
            _ => {}
        }
    }

    fn in_order(&mut self, node: &Node, scope: &Arc<Scope>) {
        let reached = node.kids().iter().position(is_exit).map_or(node.kids().len(), |at| at + 1);
        let (before, after) = node.kids().split_at(reached);
        before.iter().for_each(|kid| self.visit(kid, scope));
        for kid in after {
            let reason = "it is declared after a statement that returns or throws".to_owned();
            // JavaScript hoists a function to the top of its block.
            let obstacle =
                (!kid.is(Kind::Function) || self.is_test_function(kid)).then_some(reason);
            self.hindered(obstacle.map(Obstacle::Hidden), |this| this.visit(kid, scope));
        }
    }

    fn when(&mut self, condition: &Node, holds: bool, body: &Node, scope: &Arc<Scope>) {
        let negation = || Node::at(Kind::Unary, "!", vec![condition.clone()], condition.span());
        let condition = if holds { condition.clone() } else { negation() };
        self.framed(Frame::When(condition), |this| this.nested(body, scope));
    }

    pub fn nested(&mut self, body: &Node, scope: &Arc<Scope>) {
        if self.declares_tests(body) {
            self.enter(scope.inner(body, Node::absent()), body, None);
        }
    }
}

fn is_exit(statement: &Node) -> bool {
    matches!(statement.kind(), Kind::Return | Kind::Throw)
}

pub(super) fn unparametrised(markers: Vec<Node>) -> Frame {
    Frame::Marked { markers, parameters: Node::empty() }
}

/// A function with no parameters.
pub(super) fn lambda(body: Node, span: std::ops::Range<usize>) -> Node {
    Node::at(Kind::Lambda, "", vec![Node::empty(), Node::empty(), body], span)
}
