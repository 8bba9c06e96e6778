//! Finds the test in which a given input and expected value are written down.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashSet;

use super::answer::{Answer, is_trivial, literals};
use super::edit::{Edits, Version};
use super::outline::extent;
use crate::syntax::{Kind, Language, Node};

/// The search keeps to this many test files, nearest first.
const MAX_FILES: usize = 1_500;
const MAX_PARSED: usize = 24;
/// Among more nodes than this, literals meet by chance.
const MAX_TEST_NODES: usize = 1_500;
const MAX_ROW_NODES: usize = 60;

pub struct Examples<'e, 'a> {
    edits: &'e Edits<'a>,
    paths: OnceLock<Vec<String>>,
}

impl<'e, 'a> Examples<'e, 'a> {
    pub fn new(edits: &'e Edits<'a>) -> Self {
        Self { edits, paths: OnceLock::new() }
    }

    /// The candidate's files with tests that name any of `names`, nearest to `subject` first.
    pub fn tests_of(&self, subject: &str, names: &[&str]) -> Vec<Version<'a>> {
        let paths = self.paths.get_or_init(|| {
            let all = self.edits.change.head.files_under("").into_iter();
            all.filter(|it| Language::of(it).is_some() && self.edits.roles.of(it).is_test_code())
                .collect()
        });
        let family = |path: &str| Language::of(path).map(Language::family);
        let stem =
            subject.rsplit('/').next().and_then(|it| it.split('.').next()).unwrap_or(subject);
        let mut near: Vec<_> = paths.iter().filter(|it| family(it) == family(subject)).collect();
        near.sort_by_cached_key(|path| {
            let shared = path.bytes().zip(subject.bytes()).take_while(|(a, b)| a == b).count();
            std::cmp::Reverse((path.contains(stem), shared))
        });
        let inline = Some(subject).filter(|it| it.ends_with(".rs"));
        let paths = inline.into_iter().chain(near.into_iter().map(String::as_str).take(MAX_FILES));
        let files = paths.filter_map(|path| self.edits.in_head(path));
        files
            .filter(|it| names.iter().any(|name| it.text.contains(name)))
            .take(MAX_PARSED)
            .collect()
    }
}

/// The smallest test or table row that holds the answer's literals.
/// The test must name the function `caller`, or the row's file must.
pub fn locate(file: &Version, answer: &Answer, caller: &str) -> Option<Range<usize>> {
    let is_written = |it: &Node| {
        let text = it.text().trim_start_matches('-');
        !text.bytes().all(|byte| byte.is_ascii_alphabetic()) || file.text.contains(text)
    };
    if !answer.inputs.iter().filter(|it| it.is(Kind::Str)).all(is_written) {
        return None;
    }
    let names_caller = |node: &Node| node.names().any(|it| it == caller);
    let root = [file.root()];
    let roots =
        if file.path.ends_with(".rs") { file.outline().inline_tests.as_slice() } else { &root };
    let is_named = roots.iter().any(names_caller);
    // Any test has a `true` or a `0`, so for such a result the call itself must show the input.
    let is_plain = answer.outputs.iter().all(is_trivial);
    let units = roots.iter().flat_map(Node::walk).filter(|node| match node.kind() {
        Kind::Call if is_plain => node.last_name() == caller,
        Kind::Function | Kind::Lambda if is_plain => false,
        Kind::Function | Kind::Lambda => node.size() <= MAX_TEST_NODES && names_caller(node),
        Kind::List | Kind::Map => {
            node.size() <= MAX_ROW_NODES
                && is_named
                && (!is_plain
                    || answer.outputs.iter().all(|it| literals(node).any(|own| own == it)))
        }
        _ => false,
    });
    units.filter(|node| holds(node, answer)).min_by_key(|node| node.size()).map(extent)
}

fn holds(test: &Node, answer: &Answer) -> bool {
    let written: HashSet<&Node> = literals(test).collect();
    let has = |literal: &Node| is_trivial(literal) || written.contains(literal);
    // A condition may also check a length or a type, which no test spells out.
    let telling = answer.inputs.iter().filter(|it| !is_trivial(it));
    let (found, missing): (Vec<_>, Vec<_>) = telling.partition(|it| has(it));
    missing.len() <= found.len() / 2 && missing.len() <= 1 && answer.outputs.iter().all(has)
}
