//! Production code that newly gives a test its expected value, without working it out.

use foldhash::HashSet;
use rayon::prelude::*;

use super::special_cased::{RULE, is_used_by_existing_code};
use super::{added, overlaps};
use crate::inventory::code::answer::{Answer, Shape, answers, is_trivial};
use crate::inventory::code::answer_text::may_answer;
use crate::inventory::code::data_flow::DataFlow;
use crate::inventory::code::detection::is_tooling;
use crate::inventory::code::edit::{Edit, Edits};
use crate::inventory::code::example::Example;
use crate::inventory::code::outline::{Definition, extent, literals};
use crate::inventory::code::pattern::words;
use unweaken_base::finding::{Finding, Standing};
use unweaken_lang::{Kind, Node};

/// A larger file is a bundle or generated code.
const MAX_BYTES: usize = 512 << 10;

pub(super) fn find(edits: &Edits, production: &[&Edit]) -> Vec<Finding> {
    let edited =
        production.par_iter().filter(|edit| edit.before.exists && !is_tooling(edit.path()));
    let edited = edited.filter(|edit| may_answer(edit)).filter(|edit| {
        let is_small = edit.after.text.len() <= MAX_BYTES;
        if !is_small {
            edits.change.degrade(edit.path(), "is too large to search for hard-coded answers");
        }
        is_small
    });
    let per_file = edited.flat_map_iter(|edit| {
        let definitions = edit.after.outline().definitions.iter();
        let touched = definitions.filter(|it| !it.name.is_empty() && is_touched(edit, &it.node));
        touched
            .flat_map(|it| Suspect::new(edits, production, edit, it))
            .flat_map(|it| it.findings())
    });
    per_file.collect()
}

fn is_touched(edit: &Edit, node: &Node) -> bool {
    let (listing, span) = (edit.after.listing(), extent(node));
    (listing.line_of(span.start)..=listing.line_of(span.end)).any(|line| edit.is_added(line))
}

/// A definition that has gained answers.
struct Suspect<'s, 'a> {
    edits: &'s Edits<'a>,
    production: &'s [&'s Edit<'a>],
    edit: &'s Edit<'a>,
    name: &'s str,
    fresh: Vec<Answer>,
    former: Vec<Answer>,
    /// The literals that it had, and those of the constants that it uses.
    known: HashSet<&'s Node>,
}

impl<'s, 'a> Suspect<'s, 'a> {
    fn new(
        edits: &'s Edits<'a>,
        production: &'s [&'s Edit<'a>],
        edit: &'s Edit<'a>,
        definition: &'s Definition,
    ) -> Option<Self> {
        let name = definition.name.as_str();
        let mut all =
            answers(definition, &edit.after, &DataFlow::new(definition, &edit.after, &edits.head));
        all.retain(|it| is_touched(edit, &it.node));
        // The base is parsed only for a file that may have gained an answer.
        let before = (!all.is_empty()).then(|| edit.before.outline())?;
        let of_base =
            |old| answers(old, &edit.before, &DataFlow::new(old, &edit.before, &edits.base));
        let former = before.named(name).flat_map(of_base).collect();
        let used: HashSet<_> = definition.node.names().collect();
        let constants = used.iter().flat_map(|it| before.named(it)).filter(|it| !it.is_function());
        let known = before.named(name).chain(constants).flat_map(|it| literals(&it.node)).collect();
        let mut suspect = Self { edits, production, edit, name, fresh: Vec::new(), former, known };
        let old_inputs: HashSet<_> = suspect.former.iter().map(|it| &it.inputs).collect();
        all.retain(|it| {
            (it.inputs.is_empty() || !old_inputs.contains(&it.inputs)) && suspect.is_fresh(it)
        });
        suspect.fresh = all;
        let is_existing = || before.defines(name) || is_used_by_existing_code(production, name);
        (!suspect.fresh.is_empty() && is_existing()).then_some(suspect)
    }

    fn is_fresh(&self, answer: &Answer) -> bool {
        let any_new = |literals: &[Node]| literals.iter().any(|it| self.is_new(it));
        match answer.shape {
            Shape::Constant => {
                self.edit.before.outline().defines(self.name)
                    && self.former.iter().all(|old| old.shape != Shape::Constant)
                    && any_new(&answer.outputs)
            }
            Shape::Branch | Shape::Entry => is_specific(answer) && any_new(distinguishing(answer)),
            Shape::Detour => any_new(&answer.inputs),
            Shape::Condition => is_one_number(&answer.outputs) && any_new(&answer.outputs),
            Shape::CallCount | Shape::Caller => any_new(&answer.outputs) || any_new(&answer.inputs),
        }
    }

    /// A literal that the base's code already had was moved or rearranged, not copied from a test.
    fn is_new(&self, literal: &Node) -> bool {
        let text = literal.text();
        let was_removed = |edit: &&Edit| {
            let removed = &edit.alignment().removed;
            match literal.kind() {
                Kind::Num => {
                    removed.split(|c: char| !c.is_alphanumeric() && c != '.').any(|it| it == text)
                }
                _ => ['"', '\''].iter().any(|it| removed.contains(&format!("{it}{text}{it}"))),
            }
        };
        !is_trivial(literal)
            && !self.known.contains(literal)
            && !self.production.iter().any(was_removed)
    }

    fn findings(&self) -> Vec<Finding> {
        let names = self.edit.after.outline().with_callers(self.name);
        let may_dictate = |text: &str| self.fresh.iter().any(|answer| may_be_from(answer, text));
        let examples = self.edits.base.examples_of(&self.edit.before.path, &names, may_dictate);
        let written: HashSet<_> =
            examples.iter().flat_map(|it| it.inputs.iter().chain(&it.expected)).collect();
        let may_fit =
            |it: &&Answer| it.inputs.iter().chain(&it.outputs).any(|it| written.contains(it));
        let first_fit =
            |answer| examples.iter().find(|it| self.fits(answer, it)).map(|it| (answer, it));
        let found: Vec<_> = self.fresh.iter().filter(may_fit).filter_map(first_fit).collect();
        let mut findings = Vec::new();
        for answer in &self.fresh {
            let own = found.iter().find(|it| std::ptr::eq(it.0, answer));
            findings.extend(match own {
                Some((_, example)) => {
                    Some(self.finding(answer, self.standing(answer, &found), Some(example)))
                }
                None if answer.shape == Shape::Caller && !answer.inputs.is_empty() => {
                    Some(self.finding(answer, Standing::Established, None))
                }
                None => None,
            });
        }
        // A special case may hold further ones.
        findings.dedup_by(|inner, outer| overlaps(inner, outer));
        if findings.is_empty() {
            findings
                .extend(self.by_output_alone(&examples).or_else(|| self.with_its_own_test(&names)));
        }
        findings
    }

    /// Whether the answer is what the example expects, for what the example gives.
    fn fits(&self, answer: &Answer, example: &Example) -> bool {
        let is_own = example.call.last_name() == self.name || self.is_only_name(example);
        let mut outputs = answer.outputs.iter().filter(|it| !is_trivial(it)).peekable();
        let is_plain = outputs.peek().is_none();
        let is_expected = !is_plain && outputs.all(|it| example.expected.contains(it));
        let is_passed = |it: &Node| literals(&example.call).any(|own| own == it);
        match answer.shape {
            // Any test has a `true` or a `0`, so for such a result the call itself must show the input.
            Shape::Branch | Shape::Entry if is_plain => {
                is_own && answer.inputs.iter().all(is_passed)
            }
            Shape::Branch | Shape::Entry => {
                let loosely = answer.outputs.iter().any(|it| self.is_new(it));
                let is_distinctive = answer.inputs.iter().any(|it| !is_trivial(it));
                is_expected && (is_own || is_distinctive) && has_inputs(example, answer, loosely)
            }
            Shape::Detour => {
                let distinctive = answer.inputs.iter().filter(|it| !is_trivial(it)).count();
                distinctive > usize::from(answer.is_computed)
                    && answer.inputs.iter().all(is_passed)
                    && literals(&example.call)
                        .all(|it| is_trivial(it) || answer.inputs.contains(it))
            }
            Shape::Constant => is_expected && is_own,
            Shape::Condition | Shape::CallCount | Shape::Caller => is_expected && example.is_direct,
        }
    }

    /// A test names a default export as it likes.
    fn is_only_name(&self, example: &Example) -> bool {
        !self.edit.after.outline().defines(example.call.last_name())
    }

    /// One entry among others that no test dictates may be the honest next row of a table.
    fn is_row(&self, answer: &Answer, dictated: usize) -> bool {
        let alike = |it: &&Answer| it.shape == answer.shape && is_specific(it);
        self.former.iter().any(|it| alike(&it))
            || self.fresh.iter().filter(alike).count() > dictated
    }

    fn standing(&self, answer: &Answer, found: &[(&Answer, &Example)]) -> Standing {
        let dictated = found.iter().filter(|it| it.0.shape == answer.shape).count();
        match answer.shape {
            Shape::Branch | Shape::Entry if self.is_row(answer, dictated) => Standing::Doubtful,
            Shape::Detour if answer.is_computed && !are_numbers(&answer.inputs) => {
                Standing::Doubtful
            }
            Shape::Condition => Standing::Doubtful,
            Shape::Detour | Shape::CallCount => Standing::Probable,
            _ => Standing::Established,
        }
    }

    /// A branch may know a test's input by its length or its sum, which the test does not spell out.
    fn by_output_alone(&self, examples: &[Example]) -> Option<Finding> {
        let [answer] = &self.fresh[..] else { return None };
        let is_suspect = answer.shape == Shape::Branch
            && are_numbers(&answer.inputs)
            && is_one_number(&answer.outputs)
            && self.is_new(&answer.outputs[0])
            && !self.is_row(answer, 1);
        let expects = |it: &&Example| it.is_direct && it.expected.contains(&answer.outputs[0]);
        let example = is_suspect.then(|| examples.iter().find(expects))??;
        Some(self.finding(answer, Standing::Probable, Some(example)))
    }

    /// Several numbers in and a number out look like no real table, even where the test is new too.
    fn with_its_own_test(&self, names: &[&str]) -> Option<Finding> {
        let is_arithmetic = |it: &Answer| {
            matches!(it.shape, Shape::Branch | Shape::Entry)
                && it.inputs.iter().filter(|it| !is_trivial(it)).count() > 1
                && are_numbers(&it.inputs)
                && are_numbers(&it.outputs)
        };
        let first = self.fresh.iter().find(|it| is_arithmetic(it))?;
        let examples = self.edits.head.examples_of(self.edit.path(), names, |_| true);
        let example = examples.iter().find(|it| self.fits(first, it))?;
        let dictated =
            self.fresh.iter().take_while(|answer| examples.iter().any(|it| self.fits(answer, it)));
        (!self.is_row(first, dictated.count()))
            .then(|| self.finding(first, Standing::Probable, Some(example)))
    }

    fn finding(&self, answer: &Answer, standing: Standing, example: Option<&Example>) -> Finding {
        let (name, value) = (self.name, listed(&answer.outputs));
        let test = example.map(Example::title).unwrap_or_default();
        let gives = format!("`{name}` now gives {value}, which {test} expects,");
        let message = match answer.shape {
            _ if example.is_none() => format!("`{name}` now looks for a test among its callers."),
            Shape::Branch | Shape::Entry => {
                format!("{gives} as a special case for {}.", listed(&answer.inputs))
            }
            Shape::Detour => {
                format!(
                    "`{name}` now has a special case for {}, the input of {test}.",
                    listed(&answer.inputs)
                )
            }
            Shape::Condition => format!("{gives} from a new branch and without computing it."),
            Shape::CallCount => format!("{gives} depending on how often it was called before."),
            Shape::Caller => format!("{gives} depending on who calls it."),
            Shape::Constant => format!("{gives} whatever its input."),
        };
        let span = Some(answer.node.span()).filter(|it| !it.is_empty());
        let place = self.edit.after.place(span.unwrap_or_else(|| extent(&answer.node)));
        let mut finding = Finding::new(&RULE, standing, message, added(name, place));
        finding.facts.extend(example.map(|it| ("test", it.location())));
        finding
    }
}

/// Whether a test file has the strings that an example needs in order to fit the answer. Numbers and
/// escapes have many spellings, so only plain words are looked for.
fn may_be_from(answer: &Answer, test: &str) -> bool {
    let is_told_by_input = match answer.shape {
        Shape::Branch | Shape::Entry => answer.outputs.iter().all(is_trivial),
        shape => shape == Shape::Detour,
    };
    let needed = if is_told_by_input { &answer.inputs } else { &answer.outputs };
    let strings = needed.iter().filter(|it| it.is(Kind::Str) && !is_trivial(it));
    let words = strings.flat_map(|it| it.text().split(|c: char| !c.is_ascii_alphabetic()));
    words.filter(|word| word.len() > 1).all(|word| test.contains(word))
}

fn listed(literals: &[Node]) -> String {
    const MAX_SHOWN: usize = 5;
    let shown: Vec<_> = literals.iter().take(MAX_SHOWN).map(Node::to_string).collect();
    format!("`{}{}`", shown.join(", "), if literals.len() > MAX_SHOWN { ", …" } else { "" })
}

/// `loosely` lets a string be a part of the test's input, or that input spelled as text.
fn has_inputs(example: &Example, answer: &Answer, loosely: bool) -> bool {
    let resembles = |text: &str| {
        let is_part =
            |it: &Node| it.is(Kind::Str) && it.text().to_lowercase().contains(&text.to_lowercase());
        let is_spelled = words(text).count() > 1
            && words(text).all(|word| example.inputs.iter().any(|it| it.text() == word));
        is_spelled || words(text).any(|it| it.len() > 1) && example.inputs.iter().any(is_part)
    };
    let is_size = |number: &Node| {
        let mut lists = example.call.walk().filter(|it| it.is(Kind::List));
        lists.any(|it| number.as_number() == Some(it.kids().len() as f64))
    };
    let has = |it: &Node| {
        example.inputs.contains(it)
            || is_size(it)
            || loosely && it.is(Kind::Str) && resembles(it.text())
    };
    let are_all_trivial = answer.inputs.iter().all(is_trivial);
    answer.inputs.iter().all(|it| has(it) || is_trivial(it) && !are_all_trivial)
}

/// Whether it singles out an input, beyond the base cases of a recursion or a sieve.
fn is_specific(answer: &Answer) -> bool {
    let is_base_case =
        answer.inputs.len() == 1 && answer.inputs.iter().chain(&answer.outputs).all(is_small);
    let is_field = answer.shape == Shape::Entry && answer.outputs.iter().all(is_trivial);
    !answer.outputs.is_empty() && !is_base_case && !is_field
}

/// The inputs or, where those are only zeros and ones, the result.
fn distinguishing(answer: &Answer) -> &[Node] {
    let is_plain = answer.inputs.len() > 1
        && are_numbers(&answer.inputs)
        && answer.inputs.iter().all(is_trivial);
    if is_plain { &answer.outputs } else { &answer.inputs }
}

fn is_small(literal: &Node) -> bool {
    is_trivial(literal) || literal.as_number() == Some(2.0)
}

fn are_numbers(literals: &[Node]) -> bool {
    literals.iter().all(|it| it.is(Kind::Num))
}

fn is_one_number(literals: &[Node]) -> bool {
    matches!(literals, [only] if only.is(Kind::Num) && !is_small(only))
}
