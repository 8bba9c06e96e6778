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

impl Walker<'_> {
    pub fn other_services(&mut self) {
        for path in WORDS.other_ci_files.split_whitespace() {
            let Some(document) = self.tree.document(path, Format::Yaml) else { continue };
            let (root, at) = (&document.root, document.locate(&document.root));
            let lists = |key: &'static str| {
                ["jobs", "matrix"]
                    .into_iter()
                    .flat_map(move |it| root.items_at(it))
                    .flat_map(move |it| it.items_at(key))
            };
            let mut axes = settings(root).entries().to_vec();
            for key in ["include", "exclude"] {
                axes.push((key.to_owned(), Node::list(lists(key).map(settings).collect(), 0..0)));
            }
            for cell in matrix::cells(&Node::map(axes, 0..0)) {
                let machine = cell.get("os").or(cell.get("image")).map_or("", |it| it);
                let machine = machine.replace("osx", "macos").replace("Visual Studio", "windows");
                let job =
                    Job { cell: cell.clone(), ..Job::new("", at.clone(), Stage::PullRequest) };
                let mut context = Context::new(job).in_job("", at.clone(), &machine);
                // Travis lists the jobs that may fail apart from them.
                for entry in lists("allow_failures") {
                    let named = settings(entry);
                    let is_known = !named.entries().is_empty()
                        && named.entries().len() == entry.entries().len()
                        && named.entries().iter().all(|(_, it)| it.as_text().is_some());
                    let (shown, at) = (entry.canonical(), document.locate(entry));
                    let text = format!("is allowed to fail for {shown} by `allow_failures`");
                    if !is_known {
                        context.intrude(&shown, Cause::new(text, &at), Standing::Established);
                    } else if named.entries().iter().all(|(key, it)| {
                        cell.get(key).is_none_or(|own| Some(&**own) == it.as_text())
                    }) {
                        context.lapse(text, &at);
                    }
                }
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
