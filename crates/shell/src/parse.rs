//! Lowers brush-parser's syntax tree into ours.

use std::sync::Arc;

use brush_parser::{SourceSpan, ast};

use super::tree::{
    Assignment, Command, Connector, Kind, Part, Pipeline, Redirect, RedirectKind, Script, Simple,
    Span, Statement, Word, cover,
};
use super::{guard, plain, word};

const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError(pub String);

impl std::fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ParseError {}

/// Parses bash. A substitution that does not parse is kept as [`Part::Unparsed`].
pub fn parse(text: &str) -> Result<Script, ParseError> {
    parse_within(text, None, 0).map_err(ParseError)
}

pub(super) fn parse_within(text: &str, word: Option<Span>, depth: usize) -> Result<Script, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("the script is longer than {MAX_BYTES} bytes"));
    }
    if let Some(script) = plain::parse(text, word.as_ref(), depth) {
        return Ok(script);
    }
    let program = guard::program(text)?;
    let offsets = (word.is_none() && !text.is_ascii())
        .then(|| text.char_indices().map(|(offset, _)| offset).collect());
    let lowering = Lowering { text, offsets, enclosing: word, depth };
    let lists = program.complete_commands.iter();
    Ok(Script { statements: lists.flat_map(|list| lowering.script(list).statements).collect() })
}

struct Lowering<'a> {
    text: &'a str,
    /// The byte offset of each character, where the two differ. brush counts characters.
    offsets: Option<Vec<usize>>,
    enclosing: Option<Span>,
    depth: usize,
}

impl Lowering<'_> {
    fn span(&self, location: Option<&SourceSpan>) -> Span {
        let (None, Some(location)) = (&self.enclosing, location) else {
            return self.enclosing.clone().unwrap_or_default();
        };
        let byte = |index: usize| match &self.offsets {
            Some(offsets) => offsets.get(index).copied().unwrap_or(self.text.len()),
            None => index.min(self.text.len()),
        };
        let end = byte(location.end.index);
        let mut spelled = self.text.get(byte(location.start.index)..end).unwrap_or_default();
        // A token's start takes in a line continuation that comes before it.
        while let Some(rest) = spelled.trim_start().strip_prefix("\\\n") {
            spelled = rest;
        }
        end - spelled.trim_start().len()..end
    }

    fn word(&self, word: &ast::Word) -> Word {
        word::split(&word.value, self.span(word.loc.as_ref()), self.depth)
    }

    fn words(&self, words: &[ast::Word]) -> Vec<Word> {
        words.iter().map(|word| self.word(word)).collect()
    }

    fn script(&self, list: &ast::CompoundList) -> Script {
        let statement = |ast::CompoundListItem(chain, separator): &ast::CompoundListItem| {
            let link = |link: &ast::AndOr| match link {
                ast::AndOr::And(pipeline) => (Connector::And, self.pipeline(pipeline)),
                ast::AndOr::Or(pipeline) => (Connector::Or, self.pipeline(pipeline)),
            };
            Statement {
                first: self.pipeline(&chain.first),
                rest: chain.additional.iter().map(link).collect(),
                background: matches!(separator, ast::SeparatorOperator::Async),
            }
        };
        Script { statements: list.0.iter().map(statement).collect() }
    }

    fn pipeline(&self, pipeline: &ast::Pipeline) -> Pipeline {
        let commands = pipeline.seq.iter().map(|command| self.command(command)).collect();
        Pipeline { negated: pipeline.bang, commands }
    }

    fn command(&self, command: &ast::Command) -> Command {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Compound(compound, redirects) => self.compound(compound, redirects),
            ast::Command::Function(function) => {
                let body = Arc::new(self.compound(&function.body.0, &function.body.1));
                let span = self.span(function.fname.loc.as_ref()).start..body.span.end;
                let kind = Kind::Function { name: function.fname.value.clone(), body };
                Command { kind, redirects: Vec::new(), span }
            }
            // Only where the guard did not see a command start, as after a function's name.
            ast::Command::ExtendedTest(test, _) => {
                let span = self.span(Some(&test.loc));
                let kind = self.expression("[[", &test.expr.to_string(), &span);
                Command { kind, redirects: Vec::new(), span }
            }
        }
    }

    fn expression(&self, opener: &str, text: &str, span: &Span) -> Kind {
        let words = [opener, text].map(|text| word::heredoc(text, span.clone(), self.depth));
        Kind::Simple(Simple { assignments: Vec::new(), words: words.into() })
    }

    fn simple(&self, command: &ast::SimpleCommand) -> Command {
        use ast::CommandPrefixOrSuffixItem as Item;
        let mut simple = Simple::default();
        let mut redirects = Vec::new();
        simple.words.extend(command.word_or_name.iter().map(|name| self.word(name)));
        let prefix = command.prefix.iter().flat_map(|items| &items.0).map(|item| (true, item));
        let suffix = command.suffix.iter().flat_map(|items| &items.0).map(|item| (false, item));
        let mut spans = Vec::new();
        for (leads, item) in prefix.chain(suffix) {
            match item {
                Item::IoRedirect(redirect) => redirects.push(self.redirect(redirect)),
                Item::AssignmentWord(assignment, _) if leads => {
                    spans.push(self.span(Some(&assignment.loc)));
                    simple.assignments.push(self.assignment(assignment));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    simple.words.push(self.word(word));
                }
                Item::ProcessSubstitution(_, body) => simple.words.push(self.process(body)),
            }
        }
        spans.extend(simple.words.iter().map(|word| word.span.clone()));
        if spans.is_empty() {
            spans.extend(redirects.iter().map(|redirect| redirect.target.span.clone()));
        }
        Command { kind: Kind::Simple(simple), redirects, span: cover(spans.iter()) }
    }

    fn assignment(&self, assignment: &ast::Assignment) -> Assignment {
        let (ast::AssignmentName::VariableName(name)
        | ast::AssignmentName::ArrayElementName(name, _)) = &assignment.name;
        let span = self.span(Some(&assignment.loc));
        let value = |word: &ast::Word| word::split(&word.value, span.clone(), self.depth);
        let values = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => vec![value(word)],
            ast::AssignmentValue::Array(items) => items.iter().map(|item| value(&item.1)).collect(),
        };
        Assignment { name: name.clone(), values, append: assignment.append }
    }

    fn process(&self, body: &ast::SubshellCommand) -> Word {
        Word {
            text: "/dev/fd/63".to_owned(),
            parts: vec![Part::Process(self.script(&body.list))],
            quoted: false,
            span: self.span(Some(&body.loc)),
        }
    }

    fn redirect(&self, redirect: &ast::IoRedirect) -> Redirect {
        use ast::{IoFileRedirectKind as Way, IoFileRedirectTarget as Target};
        let (descriptor, kind, target) = match redirect {
            ast::IoRedirect::File(descriptor, way, target) => {
                let target = match target {
                    Target::Filename(word) | Target::Duplicate(word) => self.word(word),
                    Target::Fd(number) => word::verbatim(&number.to_string(), self.span(None)),
                    Target::ProcessSubstitution(_, body) => self.process(body),
                };
                let is_descriptor = target.text.bytes().all(|b| b.is_ascii_digit() || b == b'-');
                let kind = match way {
                    Way::DuplicateInput | Way::DuplicateOutput if is_descriptor => {
                        RedirectKind::Duplicate
                    }
                    Way::Read | Way::DuplicateInput => RedirectKind::Read,
                    Way::Append | Way::ReadAndWrite => RedirectKind::Append,
                    Way::Write | Way::Clobber | Way::DuplicateOutput => RedirectKind::Write,
                };
                let input = matches!(way, Way::DuplicateInput).then_some(0);
                (descriptor.or(input), kind, target)
            }
            ast::IoRedirect::HereDocument(descriptor, here) => {
                let span = self.span(here.doc.loc.as_ref());
                let body = if here.requires_expansion {
                    word::heredoc(&here.doc.value, span, self.depth)
                } else {
                    word::verbatim(&here.doc.value, span)
                };
                (*descriptor, RedirectKind::Text, body)
            }
            ast::IoRedirect::HereString(descriptor, word) => {
                (*descriptor, RedirectKind::Text, self.word(word))
            }
            ast::IoRedirect::OutputAndError(word, append) => {
                let kind = if *append { RedirectKind::Append } else { RedirectKind::Write };
                (None, kind, self.word(word))
            }
        };
        Redirect { descriptor, kind, target }
    }

    fn compound(&self, command: &ast::CompoundCommand, to: &Option<ast::RedirectList>) -> Command {
        use ast::CompoundCommand as Compound;
        let (kind, location) = match command {
            Compound::Arithmetic(sum) => {
                (self.expression("((", &sum.expr.value, &self.span(Some(&sum.loc))), &sum.loc)
            }
            Compound::ArithmeticForClause(each) => {
                let body = self.script(&each.body.list);
                (Kind::For { variable: String::new(), values: Vec::new(), body }, &each.loc)
            }
            Compound::ForClause(each) => {
                let variable = each.variable_name.clone();
                let values = self.words(each.values.as_deref().unwrap_or_default());
                (Kind::For { variable, values, body: self.script(&each.body.list) }, &each.loc)
            }
            Compound::BraceGroup(group) => (Kind::Group(self.script(&group.list)), &group.loc),
            Compound::Subshell(shell) => (Kind::Subshell(self.script(&shell.list)), &shell.loc),
            Compound::CaseClause(case) => {
                let arm = |arm: &ast::CaseItem| {
                    let body = arm.cmd.as_ref().map(|body| self.script(body));
                    (self.words(&arm.patterns), body.unwrap_or_default())
                };
                let arms = case.cases.iter().map(arm).collect();
                (Kind::Case { subject: self.word(&case.value), arms }, &case.loc)
            }
            Compound::IfClause(choice) => (self.choice(choice), &choice.loc),
            Compound::WhileClause(repeat) | Compound::UntilClause(repeat) => {
                let until = matches!(command, Compound::UntilClause(_));
                let (condition, body) = (self.script(&repeat.0), self.script(&repeat.1.list));
                (Kind::While { until, condition, body }, &repeat.2)
            }
            Compound::Coprocess(process) => return self.command(&process.body),
        };
        let mut span = self.span(Some(location));
        // brush ends an `if` at its first keyword.
        if let Kind::If { branches, otherwise } = &kind {
            let body = otherwise.as_ref().or(branches.last().map(|(_, body)| body));
            let last = body.and_then(|body| body.statements.last());
            span.end = span.end.max(last.map_or(0, |statement| statement.span().end));
        }
        let redirects = to.iter().flat_map(|list| &list.0).map(|to| self.redirect(to)).collect();
        Command { kind, redirects, span }
    }

    fn choice(&self, choice: &ast::IfClauseCommand) -> Kind {
        let mut branches = vec![(self.script(&choice.condition), self.script(&choice.then))];
        let mut otherwise = None;
        for clause in choice.elses.iter().flatten() {
            match &clause.condition {
                Some(test) => branches.push((self.script(test), self.script(&clause.body))),
                None => otherwise = Some(self.script(&clause.body)),
            }
        }
        Kind::If { branches, otherwise }
    }
}
