//! Dockerfiles that CI builds, and the Compose services that it runs.

use std::collections::BTreeSet;

use super::{operands, quoted};
use crate::ci::check::{Cause, Check, Context};
use crate::ci::github::anchored;
use crate::ci::script::Options;
use crate::ci::walker::Walker;
use crate::config::document::{Location, Node};
use crate::config::effective::split_arguments;
use crate::config::flags::{value_of, values_of};
use crate::config::format::Format;
use crate::config::format::lines::spanned;
use crate::config::patterns::{Patterns, selecting};
use crate::config::table::Items;
use crate::config::text::{alternatives, is_among, join, parent};
use unweaken_base::finding::Standing;
use unweaken_lang::role::Roles;
use unweaken_snapshot::Side;

const VALUED: &str = "-f --file -t --tag --target --build-arg --platform --cache-from --cache-to --label --secret \
    --output -o --progress --network -e --env -v --volume -w --workdir -p --name -u --user --env-file --profile \
    --exit-code-from --entrypoint --project-name";

struct Instruction {
    keyword: String,
    text: String,
    at: Location,
}

/// Each stage starts with its `FROM`.
fn instructions(file: &Location) -> Vec<Instruction> {
    let mut found = Vec::new();
    let mut lines = spanned(file.text())
        .filter(|(line, _)| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    while let Some((first, mut span)) = lines.next() {
        let mut line = first.trim().to_owned();
        let document = line
            .split_once("<<")
            .map(|(_, end)| end.trim_matches(['-', '"', '\'', ' ']).to_owned());
        let mut end = document.filter(|end| end.chars().all(|c| c.is_ascii_alphabetic()));
        while (line.ends_with('\\') || end.is_some())
            && let Some((next, more)) = lines.next()
        {
            end.take_if(|end| end == next.trim());
            line = format!("{line}\n{}", next.trim());
            span.end = more.end;
        }
        let (keyword, text) = line.split_once([' ', '\t']).unwrap_or((&line, ""));
        let text = text.replace("\\\n", " ").trim().to_owned();
        found.push(Instruction {
            keyword: keyword.to_uppercase(),
            text,
            at: Location { span, ..file.clone() },
        });
    }
    found
}

/// An instruction's command as shell text, whichever form it is written in.
fn command(text: &str) -> String {
    let mut text = text;
    while let Some((_, rest)) = text.split_once(' ').filter(|_| text.starts_with("--")) {
        text = rest.trim_start();
    }
    match serde_json::from_str::<Vec<String>>(text) {
        Ok(words) => quoted(&words),
        Err(_) if text.starts_with("<<") => format!("sh {text}\n"),
        Err(_) => text.to_owned(),
    }
}

impl Walker<'_> {
    /// False if the command builds and starts nothing that the repository describes.
    pub(in crate::ci) fn container(
        &mut self,
        program: &str,
        arguments: &[String],
        context: &Context,
    ) -> bool {
        if !is_among(program, "docker podman docker-compose buildah") {
            return false;
        }
        let words: Vec<_> = operands(arguments, VALUED).into_iter().map(|(_, word)| word).collect();
        match words.as_slice() {
            _ if program == "docker-compose" => self.compose(&words, arguments, context),
            ["compose", rest @ ..] => self.compose(rest, arguments, context),
            ["build" | "bud", .., folder] | ["buildx" | "image", "build", .., folder] => {
                let folder = self.folder(&context.folder, folder);
                let named =
                    value_of(&["-f", "--file"], arguments).map(|it| join(&context.folder, it));
                let path = named.unwrap_or_else(|| join(&folder, "Dockerfile"));
                let name = format!("{program} build");
                self.opaque(Check::opaque(&name, &[name.clone(), path.clone()], context));
                let mut context = Context { folder, ..context.clone() };
                for (name, value) in values_of(&["--build-arg"], arguments)
                    .into_iter()
                    .filter_map(|it| it.split_once('='))
                {
                    context.set(name, value);
                }
                let start = self.dockerfile(&path, value_of(&["--target"], arguments), &context);
                let tags = values_of(&["-t", "--tag", "--tags"], arguments).into_iter();
                self.alterations
                    .images
                    .extend(tags.filter_map(|tag| Some((tag.to_owned(), start.clone()?))));
                true
            }
            ["run", image]
                if let Some((text, at)) = self.alterations.images.get(*image).cloned() =>
            {
                let mut context = context.clone();
                if arguments.iter().any(|word| is_among(word, "-d --detach --entrypoint*")) {
                    context.lapse(
                        "is started in a way that does not pass its status on",
                        &context.here().clone(),
                    );
                }
                self.script(&text, Options::default(), &context.through(at));
                true
            }
            _ => false,
        }
    }

    /// Follows the stages that the target needs, and gives the command that starts the image.
    fn dockerfile(
        &mut self,
        path: &str,
        target: Option<&str>,
        outer: &Context,
    ) -> Option<(String, Location)> {
        let all = instructions(&self.tree.locate(path)?);
        let stages: Vec<_> = all.chunk_by(|_, next| next.keyword != "FROM").collect();
        let name = |stage: &[Instruction]| {
            let from = stage.first()?.text.to_lowercase();
            from.split_once(" as ").map(|(_, name)| name.trim().to_owned())
        };
        let last = stages
            .iter()
            .rposition(|stage| target.is_none() || name(stage).as_deref() == target)?;
        let mut needed = vec![last];
        for (index, stage) in stages.iter().enumerate().take(last).rev() {
            let names = [name(stage).unwrap_or_default(), index.to_string()];
            let uses_it = |it: &Instruction| {
                it.text.to_lowercase().split([' ', ',']).any(|word| {
                    let source = word.split_once("from=").map(|(_, source)| source);
                    source
                        .or((it.keyword == "FROM").then_some(word))
                        .is_some_and(|it| names.iter().any(|name| name == it) || it.contains('$'))
                })
            };
            if stage[0].keyword != "FROM"
                || needed.iter().any(|later| stages[*later].iter().any(uses_it))
            {
                needed.push(index);
            }
        }
        let first = self.pipeline.checks.len();
        let mut context = outer.clone();
        let mut environment = Vec::new();
        let (mut shell, mut entry, mut start) = (None, None, None);
        for Instruction { keyword, text, at } in
            needed.iter().rev().flat_map(|index| stages[*index])
        {
            match keyword.as_str() {
                "ENV" | "ARG" => {
                    let words = split_arguments(text);
                    environment.extend(words.iter().filter(|_| keyword == "ENV").cloned());
                    let pairs = words.iter().filter_map(|word| word.split_once('='));
                    for (name, value) in pairs.filter(|(name, _)| {
                        keyword == "ENV" || !outer.variables.contains_key(*name)
                    }) {
                        context.set(name, value);
                    }
                }
                "SHELL" => shell = Some((command(text), at)),
                "RUN" => {
                    let (shell, shell_at) = shell.clone().unwrap_or(("sh".to_owned(), at));
                    let context = context.through(at.clone());
                    // Most of what a Dockerfile runs puts the image together.
                    self.as_chore(|walker| {
                        walker.in_shell(
                            shell.trim(),
                            shell_at,
                            &command(text),
                            Options::default(),
                            &context,
                        )
                    });
                }
                "ENTRYPOINT" => entry = Some((command(text), at.clone())),
                "CMD" => start = Some((command(text), at.clone())),
                _ => {}
            }
        }
        self.keep_out_ignored(path, &outer.folder, first);
        let (text, at) = entry
            .into_iter()
            .chain(start)
            .reduce(|(entry, _), (rest, at)| (format!("{entry} {rest}"), at))?;
        Some((format!("export{}; {text}", quoted(&environment)), at))
    }

    /// Tells the test runs from the `first` on which tests never reach the image.
    fn keep_out_ignored(&mut self, dockerfile: &str, folder: &str, first: usize) {
        let mut runs =
            self.pipeline.checks[first..].iter_mut().filter(|it| it.runs_tests()).peekable();
        let paths = [format!("{dockerfile}.dockerignore"), join(folder, ".dockerignore")];
        let Some(file) = runs.peek().and_then(|_| paths.iter().find_map(|it| self.tree.locate(it)))
        else {
            return;
        };
        let ignoring =
            self.tree.side.ask("tests ignored", &format!("{folder}\0{}", file.text()), {
                let (folder, text) = (folder.to_owned(), file.source.text.clone());
                move |side, _| lines_ignoring_tests(side, &folder, &text)
            });
        for check in runs {
            for line in &ignoring {
                let text = format!("runs in an image that is built without the tests in `{line}`");
                check.context.intrude(
                    line,
                    Cause::new(text, &file.narrowed_to(line)),
                    Standing::Established,
                );
            }
        }
    }

    fn compose(&mut self, words: &[&str], arguments: &[String], context: &Context) -> bool {
        let usual = alternatives("{,docker-}compose.{yaml,yml}");
        let mut names = value_of(&["-f", "--file"], arguments)
            .into_iter()
            .chain(usual.iter().map(String::as_str));
        let Some(file) = names
            .find_map(|name| self.tree.try_document(&join(&context.folder, name), Format::Yaml))
        else {
            return false;
        };
        let (verb, chosen) = match words {
            [verb @ ("build" | "up"), chosen @ ..] => (*verb, chosen),
            ["run", _, ..] => ("run", &words[1..2]),
            _ => return false,
        };
        let services = file.root.entries_at("services").iter();
        for (name, service) in
            services.filter(|(name, _)| chosen.is_empty() || chosen.contains(&name.as_str()))
        {
            let mut context = context.clone();
            let start = service.get("build").and_then(|build| {
                let folder = build.as_text().or(build.text_at("context")).unwrap_or(".");
                context.folder = join(parent(&file.source.path), folder);
                let path =
                    join(&context.folder, build.text_at("dockerfile").unwrap_or("Dockerfile"));
                self.dockerfile(&path, build.text_at("target"), &context)
            });
            let written = |node: &Node| {
                let words: Vec<_> = node.texts_at("").map(str::to_owned).collect();
                (node.as_text().map_or_else(|| quoted(&words), str::to_owned), file.locate(node))
            };
            let Some((text, at)) = service.get("command").map(written).or(start) else { continue };
            let is_awaited = value_of(&["--exit-code-from"], arguments) == Some(name)
                || arguments.iter().any(|word| word.starts_with("--abort-on-container"));
            if verb == "up" && !is_awaited {
                context.lapse(
                    "is started by `compose up` without `--exit-code-from`",
                    &context.here().clone(),
                );
            }
            if verb == "up" || verb == "run" && words.len() == 2 {
                self.script(&text, Options::default(), &context.through(at));
            }
        }
        verb != "run" || words.len() == 2
    }
}

/// The lines of a `.dockerignore` that keep tests out of an image that is built from `folder`.
fn lines_ignoring_tests(side: &Side, folder: &str, text: &str) -> Vec<String> {
    let lines = text.lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let (compiled, roles, files) = (Patterns::default(), Roles::new(&[]), side.all_files());
    let pattern = |line: &&str| compiled.get(Items::Globs, folder, &anchored(line));
    let patterns: Vec<_> = lines.iter().map(pattern).collect();
    let tests = files.iter().filter(|path| roles.is_likely_collected(path));
    let ignoring: BTreeSet<_> = tests.filter_map(|path| selecting(&patterns, path)).collect();
    ignoring.into_iter().map(|at| lines[at].to_owned()).collect()
}
