//! Travis, Bitbucket, Buildkite and their like, whose files share a shape: nested steps with commands.

use super::check::{Cause, Context, Job, Stage};
use super::expression::evaluate;
use super::matrix;
use super::script::Options;
use super::vocabulary::WORDS;
use super::walker::Walker;
use crate::config::document::{Document, Node};
use crate::config::format::Format;
use crate::config::text::{is_among, truth};
use unweaken_base::finding::Standing;

/// The entries that choose a machine or a toolchain.
fn settings(node: &Node) -> Node {
    let entries = node.entries().iter().filter(|(key, _)| is_among(key, &WORDS.matrix_keys));
    Node::map(entries.cloned().collect(), node.span.clone())
}

/// The entries under `key`, which Travis takes in `jobs` or in `matrix`.
fn listed<'a>(root: &'a Node, key: &'a str) -> impl Iterator<Item = &'a Node> {
    let sections = ["jobs", "matrix"].into_iter().flat_map(|it| root.items_at(it));
    sections.flat_map(move |it| it.items_at(key))
}

/// The axes and their exceptions, in the form of a workflow's matrix.
fn matrix_of(root: &Node) -> Node {
    let mut axes = settings(root).entries().to_vec();
    for key in ["include", "exclude"] {
        axes.push((key.to_owned(), Node::list(listed(root, key).map(settings).collect(), 0..0)));
    }
    Node::map(axes, 0..0)
}

/// Travis lists the jobs that may fail apart from them.
fn allow_failures(document: &Document, context: &mut Context) {
    for entry in listed(&document.root, "allow_failures") {
        let named = entry.entries();
        let is_known = !named.is_empty()
            && named
                .iter()
                .all(|(key, it)| is_among(key, &WORDS.matrix_keys) && it.as_text().is_some());
        let fits = |(key, value): &(String, Node)| {
            context.job.cell.get(key).is_none_or(|own| Some(&**own) == value.as_text())
        };
        let (shown, at) = (entry.canonical(), document.locate(entry));
        let text = format!("is allowed to fail for {shown} by `allow_failures`");
        if !is_known {
            context.intrude(&shown, Cause::new(text, &at), Standing::Established);
        } else if named.iter().all(fits) {
            context.lapse(text, &at);
        }
    }
}

impl Walker<'_> {
    pub fn other_services(&mut self) {
        for path in WORDS.other_ci_files.split_whitespace() {
            let Some(document) = self.tree.document(path, Format::Yaml) else { continue };
            let (root, at) = (&document.root, document.locate(&document.root));
            for cell in matrix::cells(&matrix_of(root)) {
                let machine = cell.get("os").or(cell.get("image")).map_or("", |it| it);
                let machine = machine.replace("osx", "macos").replace("Visual Studio", "windows");
                let job = Job { cell, ..Job::new("", at.clone(), Stage::PullRequest) };
                let mut context = Context::new(job).in_job("", at.clone(), &machine);
                allow_failures(&document, &mut context);
                self.nested_steps(&document, root, context);
            }
        }
    }

    fn nested_steps(&mut self, document: &Document, node: &Node, mut context: Context) {
        for (key, value) in node.entries() {
            let (text, at) = (value.as_text().unwrap_or("true"), document.locate(value));
            let is_set = |settings: &str| {
                is_among(&format!("{key}={text}"), settings) && truth(text) != Some(false)
            };
            match key.as_str() {
                _ if is_set(&WORDS.tolerating_keys) => {
                    context.lapse(format!("is allowed to fail by `{key}`"), &at)
                }
                _ if is_set(&WORDS.skipping_keys) => {
                    context.skip(format!("is kept from running by `{key}`"), &at)
                }
                "if" => context.require(&evaluate(text, &|_| None), "if:", &at),
                "env" | "environment" => {
                    value.each_text(&mut |keys, text, _| match text
                        .split_once('=')
                        .filter(|_| keys.last().is_none_or(|it| *it == "global"))
                    {
                        Some((name, value)) => context.set(name, value.trim_matches(['"', '\''])),
                        None => keys.last().into_iter().for_each(|name| context.set(name, text)),
                    });
                }
                _ => {}
            }
        }
        let title = node.text_at("name").or(node.text_at("label")).unwrap_or_default();
        self.named(title, |walker| {
            for (key, value) in
                node.entries().iter().filter(|(key, _)| !is_among(key, &WORDS.late_keys))
            {
                for item in value.items() {
                    match item.as_text().filter(|_| is_among(key, &WORDS.script_keys)) {
                        Some(text) => walker.script(
                            text,
                            Options::ERREXIT,
                            &context.through(document.locate(item)),
                        ),
                        None => walker.nested_steps(document, item, context.clone()),
                    }
                }
            }
        });
    }
}
