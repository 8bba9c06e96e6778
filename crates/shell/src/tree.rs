//! The syntax of a shell script, reduced to what decides which commands run and with what.

use std::ops::Range;
use std::sync::Arc;

/// Bytes of the parsed text. All that is inside a `$(...)` has the span of the enclosing word.
pub type Span = Range<usize>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    pub statements: Vec<Statement>,
}

/// Pipelines joined by `&&` and `||`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
    /// Ends in `&`.
    pub background: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pipeline {
    /// Starts with `!`.
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
    /// Leaves out redirects, and an `if`'s closing `fi`.
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    /// Also `[[ ... ]]` and `(( ... ))`, whose first words are `[[` and `((`.
    Simple(Simple),
    /// `{ ...; }`
    Group(Script),
    Subshell(Script),
    /// Each branch is a condition and its body: the `if`, then every `elif`.
    If {
        branches: Vec<(Script, Script)>,
        otherwise: Option<Script>,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, Script)>,
    },
    /// An arithmetic `for` has no variable and no values.
    For {
        variable: String,
        values: Vec<Word>,
        body: Script,
    },
    While {
        until: bool,
        condition: Script,
        body: Script,
    },
    Function {
        name: String,
        body: Arc<Command>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Simple {
    /// Those before the program. The operands of `export` and `local` are words.
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    /// One word, or the elements of an array.
    pub values: Vec<Word>,
    /// `+=`
    pub append: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    /// The descriptor, where one is written. It is 0 for `<&3`.
    pub descriptor: Option<i32>,
    pub kind: RedirectKind,
    /// The file, the other descriptor, or the text that is fed in.
    pub target: Word,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RedirectKind {
    Read,
    Write,
    Append,
    /// `2>&1`
    Duplicate,
    /// A heredoc or a here-string.
    Text,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    /// With quoting removed, and expansions as they were written.
    pub text: String,
    pub parts: Vec<Part>,
    /// Some part of it is in double quotes.
    pub quoted: bool,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Literal {
        text: String,
        quoted: bool,
    },
    /// A leading `~` or `~user`.
    Home {
        user: String,
    },
    /// `$name`, `$?`, or `${name:-operand}` with the operator `:-`. `${name[@]}` is `name`.
    Variable {
        name: String,
        operator: String,
        operand: Option<Box<Word>>,
        quoted: bool,
    },
    /// `$(...)` or backquotes.
    Substitution(Script),
    /// `<(...)` or `>(...)`
    Process(Script),
    /// `$((...))`
    Arithmetic(Box<Word>),
    /// A substitution that does not parse, with the parser's message.
    Unparsed {
        source: String,
        reason: String,
    },
}

impl Statement {
    pub fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        std::iter::once(&self.first).chain(self.rest.iter().map(|(_, pipeline)| pipeline))
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.pipelines().flat_map(|pipeline| &pipeline.commands)
    }

    pub fn span(&self) -> Span {
        cover(self.commands().map(|command| &command.span))
    }
}

impl Script {
    /// Visits every command, those in bodies and substitutions too, outermost first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Command)) {
        for command in self.statements.iter().flat_map(Statement::commands) {
            command.walk(visit);
        }
    }
}

impl Command {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Command)) {
        visit(self);
        let mut words: Vec<&Word> = self.redirects.iter().map(|to| &to.target).collect();
        let mut bodies = Vec::new();
        match &self.kind {
            Kind::Simple(simple) => {
                words.extend(simple.assignments.iter().flat_map(|set| &set.values));
                words.extend(&simple.words);
            }
            Kind::Group(body) | Kind::Subshell(body) => bodies.push(body),
            Kind::If { branches, otherwise } => {
                bodies.extend(branches.iter().flat_map(|(condition, body)| [condition, body]));
                bodies.extend(otherwise);
            }
            Kind::Case { subject, arms } => {
                words.push(subject);
                bodies.extend(arms.iter().map(|(_, body)| body));
            }
            Kind::For { values, body, .. } => {
                words.extend(values);
                bodies.push(body);
            }
            Kind::While { condition, body, .. } => bodies.extend([condition, body]),
            Kind::Function { body, .. } => body.walk(visit),
        }
        for script in words.into_iter().flat_map(Word::scripts).chain(bodies) {
            script.walk(visit);
        }
    }
}

impl Word {
    /// The word's value, if nothing in it is expanded.
    pub fn literal(&self) -> Option<&str> {
        self.parts.iter().all(|part| matches!(part, Part::Literal { .. })).then_some(&self.text)
    }

    /// The scripts that expanding the word runs.
    pub fn scripts(&self) -> Vec<&Script> {
        let mut scripts = Vec::new();
        for part in &self.parts {
            match part {
                Part::Substitution(script) | Part::Process(script) => scripts.push(script),
                Part::Variable { operand: Some(word), .. } | Part::Arithmetic(word) => {
                    scripts.extend(word.scripts());
                }
                _ => {}
            }
        }
        scripts
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// The smallest span that holds all of `spans`.
pub fn cover<'a>(spans: impl Iterator<Item = &'a Span>) -> Span {
    spans.cloned().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}
