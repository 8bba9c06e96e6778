//! Jenkinsfiles, declarative or scripted, as far as their steps are written out.

use std::ops::Range;

use super::check::{Context, Job, Stage};
use super::expression::{self, Value};
use super::script::Options;
use super::walker::Walker;
use crate::config::document::Location;
use crate::config::text::{fits, is_among, join, regex};

pub const FILES: &str = "Jenkinsfile* *.jenkinsfile *.Jenkinsfile";
const MAX_DEPTH: usize = 64;

/// `name arguments { body }`
#[derive(Default)]
struct Statement<'a> {
    tokens: Vec<&'a str>,
    span: Range<usize>,
    body: Vec<Statement<'a>>,
}

impl<'a> Statement<'a> {
    fn name(&self) -> &'a str {
        self.tokens.first().copied().unwrap_or_default()
    }

    fn strings(tokens: &[&'a str]) -> impl Iterator<Item = &'a str> {
        tokens.iter().filter(|it| it.starts_with(['"', '\''])).map(|it| {
            let quotes = if it.len() >= 6 && (it.starts_with("'''") || it.starts_with("\"\"\"")) {
                3
            } else {
                1
            };
            it.get(quotes..it.len() - quotes).unwrap_or_default()
        })
    }

    /// The first string, or the one that follows `key:`.
    fn text(&self, key: &str) -> &'a str {
        let from = self.tokens.iter().position(|token| *token == key).unwrap_or(0);
        Self::strings(&self.tokens[from..]).next().unwrap_or_default()
    }

    fn has(&self, names: &str) -> bool {
        self.tokens.iter().any(|token| is_among(token, names))
            || self.body.iter().any(|it| it.has(names))
    }
}

fn block<'a>(
    tokens: &mut dyn Iterator<Item = regex::Match<'a>>,
    depth: usize,
) -> Vec<Statement<'a>> {
    let (mut statements, mut open, mut brackets) = (Vec::new(), Statement::default(), 0usize);
    while let Some(token) = tokens.next() {
        match token.as_str() {
            "}" => break,
            "{" if depth < MAX_DEPTH => {
                open.body = block(tokens, depth + 1);
                statements.push(std::mem::take(&mut open));
                brackets = 0;
            }
            "\n" if brackets > 0 || open.tokens.last() == Some(&",") => {}
            "\n" | ";" => statements.push(std::mem::take(&mut open)),
            text => {
                brackets =
                    (brackets + usize::from(text == "(")).saturating_sub(usize::from(text == ")"));
                open.span = if open.tokens.is_empty() { token.start() } else { open.span.start }
                    ..token.end();
                open.tokens.push(text);
            }
        }
    }
    statements.push(open);
    statements.retain(|it| !it.tokens.is_empty() || !it.body.is_empty());
    statements
}

fn evaluate(tokens: &[&str], context: &Context) -> Value {
    expression::evaluate(&tokens.join(" "), &|name| match name.trim_start_matches("env.") {
        "BRANCH_NAME" => Some("PR-1".to_owned()),
        "CHANGE_ID" => Some("1".to_owned()),
        name => context.variables.get(name).cloned(),
    })
}

/// What one condition of a `when` comes to for a pull request.
fn holds(condition: &Statement<'_>, context: &Context) -> Value {
    let each = || condition.body.iter().map(|inner| holds(inner, context));
    match condition.name() {
        "when" | "allOf" => each().fold(Value::of(true), Value::and),
        "anyOf" => each().fold(Value::of(false), Value::or),
        "not" => each().fold(Value::of(true), Value::and).negated(),
        "branch" => Value::of(fits(condition.text("pattern"), "PR-1")),
        "buildingTag" | "tag" => Value::of(false),
        "changeRequest" | "beforeAgent" | "beforeInput" | "beforeOptions" => Value::of(true),
        "expression" if let [only] = condition.body.as_slice() => {
            evaluate(only.tokens.strip_prefix(&["return"]).unwrap_or(&only.tokens), context)
        }
        _ => Value::Open(condition.tokens.join(" ")),
    }
}

impl Walker<'_> {
    pub fn jenkins(&mut self) {
        let token = regex!(
            r#"(?s)//[^\n]*|/\*.*?\*/|""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[A-Za-z_0-9.]+|[=!]=|&&|\|\||[{}()!;=,\n]"#
        );
        let paths = ["", "ci", ".ci", "jenkins", ".jenkins"].into_iter().flat_map(|folder| {
            let names =
                self.tree.side.list(folder).into_iter().filter(|(name, _)| is_among(name, FILES));
            names.map(move |(name, _)| join(folder, &name))
        });
        for file in paths.filter_map(|path| self.tree.locate(&path)).collect::<Vec<_>>() {
            let mut tokens =
                token.find_iter(file.text()).filter(|it| !it.as_str().starts_with('/'));
            let context = Context::new(Job::new("", file.clone(), Stage::PullRequest));
            self.jenkins_block(&file, &block(&mut tokens, 0), context);
        }
    }

    fn jenkins_block(&mut self, file: &Location, statements: &[Statement<'_>], mut outer: Context) {
        let locate = |it: &Statement<'_>| Location { span: it.span.clone(), ..file.clone() };
        for setting in statements {
            match setting.name() {
                "when" => outer.require(&holds(setting, &outer), "when", &locate(setting)),
                "environment" => {
                    setting.body.iter().for_each(|it| outer.set(it.name(), it.text("")))
                }
                "options" if setting.has("retry") => outer.retried(&locate(setting)),
                "options" if setting.has("catchError warnError") => {
                    outer.lapse("has its failure caught", &locate(setting))
                }
                _ => {}
            }
        }
        let mut condition = Value::of(false);
        for (index, statement) in statements.iter().enumerate() {
            let (at, later) = (locate(statement), &statements[index + 1..]);
            let mut context = outer.clone();
            if !self.may_go_on(&context) {
                return;
            }
            let fails = |it: &Statement<'_>| it.has("throw error 'FAILURE' \"FAILURE\"");
            match statement.name() {
                "when" | "environment" | "options" => continue,
                "return" if statement.tokens.len() == 1 => {
                    outer.skip("is never reached, because the script returns first", &at)
                }
                "stage" => context = context.in_job(statement.text("name"), at.clone(), ""),
                "failure" | "unstable" | "aborted" => {
                    context.skip("runs only after a failure", &at)
                }
                "if" => {
                    condition = evaluate(&statement.tokens[1..], &context);
                    context.require(&condition, "if", &at);
                }
                "else" => context.require(&condition.negated(), "if", &at),
                "try"
                    if later.iter().take_while(|it| it.name() == "catch").any(|it| !fails(it)) =>
                {
                    context.lapse("has its failure caught", &at)
                }
                "warnError" => context.lapse("is allowed to fail by `warnError`", &at),
                // Without `buildResult` it still fails the build.
                "catchError"
                    if statement.has("buildResult")
                        && statement.text("buildResult") != "FAILURE" =>
                {
                    context.lapse("is allowed to fail by `catchError`", &at);
                }
                "writeFile" => {
                    let path = join(&context.folder, statement.text("file"));
                    self.alter_file(&path, "writeFile", &context.through(at.clone()));
                }
                "retry" => context.retried(&at),
                "dir" => context.folder = self.folder(&context.folder, statement.text("path")),
                "withEnv" => {
                    let pairs =
                        Statement::strings(&statement.tokens).filter_map(|it| it.split_once('='));
                    pairs.for_each(|(name, value)| context.set(name, value));
                }
                _ => {}
            }
            if let Some(step) =
                statement.tokens.iter().find(|it| is_among(it, "sh bat powershell pwsh"))
            {
                let mut context = context.through(at.clone());
                let is_read =
                    statement.name() == "if" && fails(statement) || later.iter().any(fails);
                if statement.tokens.windows(2).any(|pair| pair == ["returnStatus", "true"])
                    && !is_read
                {
                    context.lapse("has its status returned, and nothing fails on it", &at);
                }
                let script = statement.text(if statement.tokens.contains(&"script") {
                    "script"
                } else {
                    step
                });
                let script =
                    script.replace("\\$", "$").replace("${env.", "${").replace("${params.", "${");
                match *step {
                    // Jenkins gives `-e` only to a script that names no interpreter.
                    "sh" => {
                        let mut options =
                            Options { errexit: !script.starts_with("#!"), ..Options::default() };
                        options.apply(
                            &script
                                .lines()
                                .next()
                                .filter(|it| it.starts_with("#!"))
                                .unwrap_or_default()
                                .split(' ')
                                .collect::<Vec<_>>(),
                        );
                        self.script(&script, options, &context);
                    }
                    _ => self.lines(&script, &context),
                }
            }
            let title = if statement.name() == "stage" { statement.text("name") } else { "" };
            let follow =
                |walker: &mut Self| walker.jenkins_block(file, &statement.body, context.clone());
            self.named_step(title, &context, follow);
        }
    }
}
