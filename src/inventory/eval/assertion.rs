//! Assertion functions and fluent matchers, rewritten as conditions by the framework tables.

use super::Run;
use super::chain::{Step, steps_of};
use crate::inventory::claim::{Relation, claims, is_literal};
use crate::inventory::fold::{self, error_of};
use crate::inventory::template::Template;
use crate::inventory::vocabulary::{Vocabulary, Word, plain};
use crate::syntax::{Kind, Node};

const NEUTRAL_PREFIXES: &[&str] =
    &["to", "been", "be", "is", "are", "has", "have", "does", "should", "with"];
const NEGATING_PREFIXES: &[&str] = &["not", "no"];

/// The template for a name, and whether the name affirms it.
fn lookup(
    words: &'static Vocabulary,
    key: &str,
    is_function: bool,
) -> Option<(&'static Template, bool)> {
    if let Some(template) =
        words.assertions.get(key).filter(|_| is_function).or(words.relations.get(key))
    {
        return Some((template, true));
    }
    let without = |prefix: &&str| {
        lookup(words, key.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, is_function)
    };
    let negated =
        || NEGATING_PREFIXES.iter().find_map(without).map(|(template, holds)| (template, !holds));
    NEUTRAL_PREFIXES.iter().find_map(without).or_else(negated)
}

fn signed(condition: Node, holds: bool) -> Node {
    if holds { condition } else { Node::negation(condition) }
}

/// A matcher that no table describes is compared by its name and arguments.
fn opaque(name: &str, arguments: &[Node]) -> Node {
    let mut rest = arguments.to_vec();
    let subject =
        rest.iter().position(|it| !is_literal(it)).map_or_else(Node::empty, |at| rest.remove(at));
    Node::call("opaque", vec![Node::leaf(Kind::Str, &plain(name)), subject, Node::list(rest)])
}

impl Run<'_> {
    /// An assertion function such as `assertEqual(a, b)` or `assert.equal(a, b)`.
    pub(super) fn assertion(&mut self, step: &Step, receiver: &Node) -> Option<Node> {
        let words = self.vocabulary;
        let key = plain(step.name);
        let owner = plain(step.receiver().last_name());
        let is_asserter = words.has(Word::Asserter, &owner)
            && !receiver.is(Kind::Map)
            && (owner.len() > 5 || !receiver.is(Kind::Call));
        let is_imported = || {
            self.scope
                .outwards()
                .flat_map(|scope| scope.own(step.name))
                .any(|it| it.is(Kind::Import) && it.text().contains("assert"))
        };
        let is_asserter = is_asserter || receiver.is(Kind::Empty) && !words.typed && is_imported();
        if words.has(Word::Logging, &owner) {
            return None;
        }
        let prefixed = ["assert", "debugassert", "propassert", "refute"]
            .iter()
            .find_map(|prefix| key.strip_prefix(prefix));
        let is_own = self.library.horizon.assertions.iter().any(|name| name == step.name);
        let is_named_check = ["verify", "expect", "check", "require"]
            .iter()
            .any(|word| key.starts_with(word) && key.len() > word.len())
            && self.discarded.walk().take(2).any(|statement| statement == step.node);
        let name = match prefixed {
            Some(rest) => rest,
            None if is_asserter || is_own || is_named_check || words.has(Word::Raising, &key) => {
                &key
            }
            None => return None,
        };
        let name = name
            .strip_suffix('f')
            .filter(|rest| words.error_values && lookup(words, rest, true).is_some())
            .unwrap_or(name);
        let is_known = lookup(words, name, true).is_some();
        if words.has(Word::Inert, name) && !is_known
            || !is_known && is_asserter && words.error_values && owner.len() <= 5
        {
            return None;
        }
        let written: Vec<Node> = step
            .arguments()
            .iter()
            .filter(|it| !(words.error_values && words.names(Word::Handle, it.last_name())))
            .cloned()
            .collect();
        if written.is_empty() && words.error_values && !is_known {
            return None;
        }
        let mut arguments = self.values(&written);
        let is_on_subject = !is_asserter
            && !receiver.is(Kind::Empty)
            && !words.has(Word::Own, &owner)
            && !words.has(Word::Handle, &owner);
        if is_on_subject && (!is_known || ["call", "await"].iter().any(|word| name.contains(word)))
        {
            arguments.insert(0, receiver.clone());
        }
        arguments.extend_from_slice(step.types);
        let arguments =
            if is_known { arguments } else { self.without_waits(step.name, arguments, step.node) };
        Some(self.asserted(name, arguments, !key.starts_with("refute"), step.node))
    }

    /// Records the assertion of this name, and gives what it returns.
    pub(super) fn asserted(
        &mut self,
        name: &str,
        arguments: Vec<Node>,
        holds: bool,
        at: &Node,
    ) -> Node {
        let condition = match lookup(self.vocabulary, &plain(name), true) {
            Some((template, affirms)) => signed(template.apply(&arguments), holds == affirms),
            None => signed(opaque(name, &arguments), holds),
        };
        if fold::truth(&condition) == Some(false) && at.kid(1).is_scalar() {
            self.fail(at);
            return Node::empty();
        }
        let claims = claims(&condition, self.vocabulary);
        let returned = match claims.first() {
            Some(first) if first.relation == Relation::Raises && !first.negated => {
                error_of(first.subject.clone())
            }
            _ if name == "single" => fold::index(
                arguments.first().cloned().unwrap_or_else(Node::empty),
                Node::number(0.0),
            ),
            first => first.map_or_else(Node::empty, |first| first.subject.clone()),
        };
        claims.into_iter().for_each(|claim| self.record(claim, at));
        returned
    }

    /// A fluent assertion such as `expect(a).toBe(b)`, if the first of `steps` starts one.
    pub(super) fn fluent(&mut self, steps: &[Step], receiver: &Node, whole: &Node) -> Option<Node> {
        let words = self.vocabulary;
        let (first, mut rest) = steps.split_first().filter(|_| !self.context.quiet)?;
        let key = plain(first.name);
        let is_free = receiver.is(Kind::Empty)
            || receiver.is(Kind::Name)
                && (words.names(Word::Asserter, receiver.text())
                    || matches!(receiver.text(), "Mockito" | "chai"));
        let mut opening = first;
        let subject = if words.has(Word::Should, &key)
            && !receiver.is(Kind::Empty)
            && (!words.typed || first.arguments().is_empty())
        {
            rest = steps;
            receiver.clone()
        } else if key.starts_with("must") && words.bare_calls && !receiver.is(Kind::Empty) {
            rest = steps;
            receiver.clone()
        } else if is_free
            && !first.name.is_empty()
            && (words.has(Word::Expect, &key) || key == "that" && receiver.is(Kind::Name))
        {
            // `expect.soft(x)` and `StepVerifier.create(x)` take their subject a step later.
            if !first.is_call()
                && let Some((second, after)) = rest.split_first().filter(|_| key != "isexpected")
            {
                (opening, rest) =
                    (words.names(Word::Filler, second.name).then_some(second)?, after);
            }
            let has_reason = key == "assertthat" && opening.arguments().len() == 3;
            let implicit = Node::name("subject");
            self.value(opening.arguments().get(usize::from(has_reason)).unwrap_or(&implicit))
        } else {
            return None;
        };
        let mut matcher = Matcher { subject, holds: true, tolerance: None, conditions: Vec::new() };
        let inline = opening
            .arguments()
            .last()
            .filter(|_| opening.arguments().len() > 1 && key.ends_with("that"));
        match (key.as_ref(), inline) {
            ("that", _)
                if !opening.node.kid(2).is(Kind::Call) && !opening.node.kid(2).is(Kind::Member) =>
            {
                matcher.conditions.push(matcher.subject.clone())
            }
            ("that", _) => self.apply_matcher(&mut matcher, opening.node.kid(2)),
            (_, Some(inline)) => self.apply_matcher(&mut matcher, inline),
            ("assertthatthrownby", _) => matcher.raise(),
            _ => {}
        }
        let times = opening.node.kid(2);
        matcher.holds &= !(key == "verify" && times.last_name() == "never");
        self.apply_steps(&mut matcher, rest, key == "verify");
        matcher.conditions.iter().for_each(|condition| self.require(condition, whole));
        Some(matcher.subject)
    }

    /// A matcher that is passed as a value, as in `to eq(1)` or `assertThat(a, is(1))`.
    fn apply_matcher(&mut self, matcher: &mut Matcher, written: &Node) {
        match written.kind() {
            Kind::Binary if written.kid(0).text() == "be" => {
                let limit = self.value(written.kid(1));
                matcher.claim(Node::binary(written.text(), matcher.subject.clone(), limit));
            }
            Kind::Name | Kind::Member | Kind::Call => {
                self.apply_steps(matcher, &steps_of(written).1, false)
            }
            _ => _ = self.value(written),
        }
    }

    fn is_matcher(&self, written: &Node) -> bool {
        let steps = steps_of(written).1;
        let key = plain(steps.first().map_or("", |step| step.name));
        let is_known = lookup(self.vocabulary, &key, false).is_some()
            || matches!(key.as_ref(), "not" | "anyof" | "allof");
        written.is(Kind::Call) && steps.len() == 1 && is_known
    }

    fn apply_steps(&mut self, matcher: &mut Matcher, steps: &[Step], is_literal: bool) {
        let words = self.vocabulary;
        for (index, step) in steps.iter().enumerate() {
            let key = plain(step.name);
            let key = key.strip_prefix("must").unwrap_or(&key);
            let first = step.node.kid(1);
            let introduces = step.is_call()
                && (matches!(key, "to" | "notto" | "tonot" | "and" | "should" | "shouldnot")
                    || matches!(key, "is" | "not") && self.is_matcher(first));
            matcher.holds ^=
                words.has(Word::Negation, key) && (introduces || step.arguments().is_empty());
            match key {
                _ if is_literal => self.apply_relation(matcher, step, None),
                "or" | "anyof" => {
                    let mut options = if key == "or" {
                        Vec::from_iter(matcher.conditions.pop())
                    } else {
                        Vec::new()
                    };
                    let before = matcher.conditions.len();
                    step.arguments().iter().for_each(|option| self.apply_matcher(matcher, option));
                    options.extend(matcher.conditions.split_off(before));
                    matcher.conditions.extend(
                        options.into_iter().take(64).reduce(|a, b| Node::binary("||", a, b)),
                    );
                }
                "allof" => {
                    step.arguments().iter().for_each(|part| self.apply_matcher(matcher, part))
                }
                _ if introduces => step
                    .arguments()
                    .iter()
                    .enumerate()
                    .filter(|(at, it)| *at == 0 || it.is(Kind::Lambda))
                    .for_each(|(_, it)| self.apply_matcher(matcher, it)),
                "all" if words.bare_calls => {
                    matcher.subject = Node::call("each", vec![matcher.subject.clone()]);
                    self.apply_matcher(matcher, first);
                }
                "rejects" => matcher.raise(),
                "extracting" => {
                    matcher.subject = fold::index(matcher.subject.clone(), self.value(first))
                }
                "length" | "count" if !step.is_call() && index + 1 < steps.len() => {
                    matcher.subject = Node::call("len", vec![matcher.subject.clone()])
                }
                "bewithin" => matcher.tolerance = Some(self.value(first)),
                "within" | "of" | "percentof" if step.arguments().len() == 1 => {
                    let given = self.value(first);
                    let (expected, tolerance) = match matcher.tolerance.take() {
                        Some(percent) if key == "percentof" => (
                            given.clone(),
                            Node::binary(
                                "*",
                                given,
                                Node::binary("/", percent, Node::number(100.0)),
                            ),
                        ),
                        Some(tolerance) => (given, tolerance),
                        None => (
                            matcher
                                .conditions
                                .pop()
                                .map_or_else(Node::empty, |equal| equal.kid(1).clone()),
                            given,
                        ),
                    };
                    matcher.claim(Node::call(
                        "near",
                        vec![matcher.subject.clone(), expected, tolerance],
                    ));
                }
                "not" if step.is_call() => {
                    let other = self.value(first);
                    matcher.claim(Node::binary("!=", matcher.subject.clone(), other));
                }
                _ if words.has(Word::Negation, key) || words.has(Word::Should, key) => {}
                _ if words.has(Word::Filler, key)
                    && !(matches!(key, "be" | "is" | "with") && !step.arguments().is_empty()) =>
                {
                    step.arguments()
                        .iter()
                        .filter(|it| it.is(Kind::Lambda))
                        .for_each(|block| self.inspect(matcher, block));
                }
                // `expect(a).toBe`, never called, checks nothing.
                _ if !step.is_call() && key.starts_with("to") && !words.bare_calls => {}
                _ => self.apply_relation(matcher, step, lookup(words, key, false)),
            }
        }
    }

    /// A block that goes on to check the subject.
    fn inspect(&mut self, matcher: &Matcher, block: &Node) {
        self.callback(&self.closure(block), &[matcher.subject.clone().into()]);
    }

    fn apply_relation(
        &mut self,
        matcher: &mut Matcher,
        step: &Step,
        known: Option<(&Template, bool)>,
    ) {
        let mut arguments = vec![matcher.subject.clone()];
        for argument in step.arguments() {
            arguments.push(match argument.kind() {
                Kind::Lambda => {
                    self.callback(&self.closure(argument), &[matcher.subject.clone().into()])
                }
                _ => self.value(argument),
            });
        }
        arguments.extend_from_slice(step.types);
        self.note_mock(step, &Node::empty(), &arguments[1..]);
        let Some((template, affirms)) = known else {
            let arguments = self.without_waits(step.name, arguments, step.node);
            let data: Vec<Node> = arguments
                .into_iter()
                .enumerate()
                .filter(|(at, it)| *at == 0 || !it.is(Kind::Lambda))
                .map(|it| it.1)
                .collect();
            return matcher.claim(opaque(step.name, &data));
        };
        // Named arguments to a matcher, as in `eq(a: 1)`, are a map.
        if arguments.len() > 1
            && arguments[1..].iter().all(|it| it.is(Kind::Pair))
            && !template.uses(9)
        {
            let entries = arguments.split_off(1);
            arguments.push(Node::new(Kind::Map, "", entries));
        }
        let condition = template.apply(&arguments);
        if fold::is_call_to(&condition, "raises") && matcher.holds && affirms {
            let subject = if fold::is_call_to(&matcher.subject, "error") {
                matcher.subject.kid(1).clone()
            } else {
                matcher.subject.clone()
            };
            matcher.conditions.retain(|earlier| !fold::is_call_to(earlier, "raises"));
            matcher
                .claim(Node::call("raises", [&[subject.clone()], condition.kids_from(2)].concat()));
            matcher.subject =
                error_of(if subject.is(Kind::Lambda) { subject.kid(0).clone() } else { subject });
            return;
        }
        matcher.claim(signed(condition, affirms));
    }
}

/// A fluent assertion as far as it has been read.
struct Matcher {
    subject: Node,
    holds: bool,
    tolerance: Option<Node>,
    conditions: Vec<Node>,
}

impl Matcher {
    fn claim(&mut self, condition: Node) {
        self.conditions.push(signed(condition, self.holds));
    }

    /// From here on, the subject is the error that it raises.
    fn raise(&mut self) {
        let subject = if self.subject.is(Kind::Lambda) {
            self.subject.kid(0).clone()
        } else {
            self.subject.clone()
        };
        self.conditions.push(Node::call("raises", vec![subject.clone()]));
        self.subject = error_of(subject);
    }
}
