//! The tests of a file, found by indentation, with their steps and checks.

use foldhash::HashSet;

use super::language::Language;
use super::statements::{Statement, Token, statements};
use unweaken_base::finding::Place;

/// Bounds the work on a file of nothing but markers.
const MAX_HINDRANCES: usize = 64;

#[derive(Default)]
pub struct Test<'t> {
    pub path: &'t str,
    pub source: &'t str,
    /// Empty for what stands outside every test.
    pub title: String,
    pub heading: Statement<'t>,
    pub steps: Vec<Statement<'t>>,
    pub checks: Vec<Check<'t>>,
    /// Its own, and those of the groups around it.
    pub markers: Vec<Statement<'t>>,
    /// The words of the statements that it is sure to reach.
    pub calls: HashSet<&'t str>,
    /// Whether any of its statements may not be reached.
    pub has_conditions: bool,
    parent: Option<usize>,
    exits: Vec<Statement<'t>>,
}

pub struct Check<'t> {
    pub statement: Statement<'t>,
    /// The conditions around it, and the exits before it.
    pub guards: Vec<Statement<'t>>,
    /// How many of the test's steps come before it.
    pub steps: usize,
}

impl<'t> Test<'t> {
    pub fn place(&self, statement: &Statement) -> Place {
        Place::in_source(self.path, self.source, statement.span.clone())
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement<'t>> {
        self.steps.iter().chain(self.checks.iter().map(|it| &it.statement))
    }

    /// Nothing for a test with a title. A function's name is the last word before its parameters.
    pub fn function_name(&self) -> Option<&'t str> {
        let head = self
            .heading
            .tokens
            .iter()
            .take_while(|it| !matches!(it, Token::Sign('(') | Token::Word("do")));
        let is_titled = self.heading.tokens.iter().any(|it| matches!(it, Token::Text(_)));
        head.last().map(|it| it.text()).filter(|it| !it.is_empty() && !is_titled)
    }

    pub fn words(&self) -> HashSet<&'t str> {
        self.statements().flat_map(|it| &it.tokens).map(|it| it.text()).collect()
    }
}

enum Scope<'t> {
    Test(usize),
    Guard(Statement<'t>),
    Section,
    /// An item of a section, which takes in the lines below it.
    Item,
}

pub fn tests<'t>(path: &'t str, source: &'t str, language: &'static Language) -> Vec<Test<'t>> {
    let mut outline = Outline {
        tests: vec![Test { path, source, ..Test::default() }],
        scopes: Vec::new(),
        leading: Vec::new(),
        follows_check: false,
    };
    statements(source, language).into_iter().for_each(|it| outline.add(it, language));
    let mut tests = outline.tests;
    for index in 0..tests.len() {
        let inherited = tests[index].parent.map(|parent| tests[parent].markers.clone());
        tests[index].markers.extend(inherited.into_iter().flatten().take(MAX_HINDRANCES));
    }
    tests
}

struct Outline<'t> {
    tests: Vec<Test<'t>>,
    /// Each with the depth of its heading.
    scopes: Vec<(usize, Scope<'t>)>,
    /// Markers that wait for the next test.
    leading: Vec<Statement<'t>>,
    follows_check: bool,
}

impl<'t> Outline<'t> {
    fn add(&mut self, statement: Statement<'t>, language: &Language) {
        let (code, depth) = (statement.code(), statement.depth);
        // `}, skip: true)` belongs to the test that it closes, and YAML need not indent a list.
        let stays = |scope: &Scope| match scope {
            Scope::Test(_) => code.starts_with('}'),
            Scope::Section => code.starts_with('-'),
            _ => false,
        };
        while self.scopes.pop_if(|(at, it)| *at > depth || *at == depth && !stays(it)).is_some() {}
        let owner = self.scopes.iter().rev().find_map(|(_, scope)| match scope {
            Scope::Test(index) => Some(*index),
            _ => None,
        });
        let owner = owner.unwrap_or_default();
        match self.scopes.last() {
            Some((_, Scope::Item)) => self.extend_item(owner, statement),
            Some((_, Scope::Section)) => {
                self.add_check(owner, statement);
                self.scopes.push((depth, Scope::Item));
            }
            _ if language.sections.is_match(&code) => self.add_section(owner, statement),
            _ if language.tests.is_match(&code) => self.add_test(owner, statement, &code, language),
            _ if language.markers.is_match(&code) && language.leading.is_match(&code) => {
                self.leading.push(statement);
            }
            _ if language.markers.is_match(&code) => {
                let marker = self.with_conditions(statement);
                // A marker in a hook is for the tests beside it.
                let is_hook = self.tests[owner].title.starts_with("setup ");
                let owner = self.tests[owner].parent.filter(|_| is_hook).unwrap_or(owner);
                self.tests[owner].markers.push(marker);
            }
            _ if language.exits.is_match(&code) => {
                let exit = self.with_conditions(statement);
                self.tests[owner].exits.push(exit);
                self.tests[owner].has_conditions = true;
            }
            _ => {
                let guard = language.guards.is_match(&code).then(|| statement.clone());
                self.tests[owner].has_conditions |= guard.is_some();
                if self.guards().next().is_none() && self.tests[owner].exits.is_empty() {
                    let words = statement.tokens.iter().filter(|it| matches!(it, Token::Word(_)));
                    self.tests[owner].calls.extend(words.map(|it| it.text()));
                }
                if !language.continues.is_match(&code) {
                    self.follows_check =
                        language.checks.is_match(&code) && !language.steps.is_match(&code);
                }
                if self.follows_check {
                    self.add_check(owner, statement);
                } else {
                    self.tests[owner].steps.push(statement);
                }
                self.scopes.extend(guard.map(|it| (depth, Scope::Guard(it))));
            }
        }
    }

    fn guards(&self) -> impl Iterator<Item = &Statement<'t>> {
        self.scopes.iter().take(MAX_HINDRANCES).filter_map(|(_, scope)| match scope {
            Scope::Guard(guard) => Some(guard),
            _ => None,
        })
    }

    /// A marker is the same whatever reason it gives, and another under another condition.
    fn with_conditions(&self, mut marker: Statement<'t>) -> Statement<'t> {
        marker.tokens.pop_if(|last| matches!(last, Token::Text(_)));
        marker.tokens.extend(self.guards().flat_map(|it| it.tokens.iter().copied()));
        marker
    }

    fn add_check(&mut self, owner: usize, statement: Statement<'t>) {
        let exits = self.tests[owner].exits.iter().rev().take(MAX_HINDRANCES);
        let guards = self.guards().chain(exits).cloned().collect();
        let test = &mut self.tests[owner];
        test.checks.push(Check { statement, guards, steps: test.steps.len() });
    }

    fn extend_item(&mut self, owner: usize, line: Statement<'t>) {
        if let Some(item) = self.tests[owner].checks.last_mut() {
            item.statement.tokens.extend(line.tokens);
            item.statement.span.end = line.span.end;
        }
    }

    /// The items may follow on the same line, as in `tests: [unique, not_null]`.
    fn add_section(&mut self, owner: usize, heading: Statement<'t>) {
        let items = heading.tokens.split(|it| matches!(it, Token::Sign('[' | ',' | ']'))).skip(1);
        for item in items.filter(|it| !it.is_empty()) {
            let tokens = [&[Token::Sign('-')], item].concat();
            self.add_check(owner, Statement { tokens, span: heading.span.clone(), depth: 0 });
        }
        self.scopes.push((heading.depth, Scope::Section));
    }

    fn add_test(&mut self, parent: usize, heading: Statement<'t>, code: &str, language: &Language) {
        let head = heading.tokens.iter().take_while(|it| !matches!(it.text(), "do" | "in"));
        let quoted = head.filter(|it| matches!(it, Token::Text(_))).take(2).last();
        let title = quoted.map_or(code, |it| it.text()).to_owned();
        let mut markers = std::mem::take(&mut self.leading);
        markers.extend(self.guards().cloned());
        if language.markers.is_match(code) {
            let tokens = heading.tokens.iter().filter(|it| !matches!(it, Token::Text(_)));
            markers.push(Statement { tokens: tokens.copied().collect(), ..heading.clone() });
        }
        // A test of one line has its check in its heading.
        let body = heading.tokens.iter().position(|it| matches!(it.text(), "do" | "in"));
        let body = body.or_else(|| heading.tokens.iter().position(|it| *it == Token::Sign('>')));
        let body = body
            .map(|at| Statement { tokens: heading.tokens[at + 1..].to_vec(), ..heading.clone() });
        let (index, Test { path, source, .. }) = (self.tests.len(), &self.tests[parent]);
        self.scopes.push((heading.depth, Scope::Test(index)));
        let parent = Some(parent);
        self.tests.push(Test { path, source, title, heading, markers, parent, ..Test::default() });
        if let Some(body) = body.filter(|it| language.checks.is_match(&it.code())) {
            self.add_check(index, body);
        }
    }
}
