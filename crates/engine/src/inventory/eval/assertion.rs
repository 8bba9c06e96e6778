//! Assertion functions, rewritten as conditions by the framework tables.

use super::Run;
use super::chain::Step;
use super::enclosure::{EXPECTED_TO_RAISE, NEVER_CALLED, Passage, described};
use super::record::Mark;
use crate::inventory::claim::Relation;
use crate::inventory::condition::{claims, is_literal};
use crate::inventory::fold;
use crate::inventory::fold::error_of;
use crate::inventory::model::Rescue;
use crate::inventory::template::Template;
use crate::inventory::vocabulary::{Vocabulary, Word, plain};
use unweaken_lang::{Kind, Node};

/// The template for a name, and whether the name affirms it.
pub(super) fn lookup(
    words: &'static Vocabulary,
    key: &str,
    is_function: bool,
) -> Option<(&'static Template, bool)> {
    if let Some(template) =
        words.assertions.get(key).filter(|_| is_function).or(words.relations.get(key))
    {
        return Some((template, true));
    }
    let without = |word| {
        let rests = words.words(word).iter().filter_map(|prefix| key.strip_prefix(prefix.as_str()));
        rests.filter(|rest| !rest.is_empty()).find_map(|rest| lookup(words, rest, is_function))
    };
    let negated = || without(Word::DenyingPrefix).map(|(template, holds)| (template, !holds));
    without(Word::AffirmingPrefix).or_else(negated)
}

pub(super) fn signed(condition: Node, holds: bool) -> Node {
    if holds { condition } else { Node::negation(condition) }
}

/// A matcher that no table describes is compared by its name and arguments.
pub(super) fn opaque(name: &str, arguments: &[Node]) -> Node {
    let mut rest = arguments.to_vec();
    let subject =
        rest.iter().position(|it| !is_literal(it)).map_or_else(Node::empty, |at| rest.remove(at));
    Node::call("opaque", vec![Node::leaf(Kind::Str, &plain(name)), subject, Node::list(rest)])
}

/// What a call's spelling says that it asserts.
pub struct Assertion {
    relation: String,
    holds: bool,
    pub is_known: bool,
    /// Whether its receiver is what it is about, as in `sender.assert_called()`.
    is_on_subject: bool,
}

impl Run<'_> {
    /// Reads the name of a call such as `assertEqual(a, b)` or `assert.equal(a, b)`.
    pub(super) fn spelled_assertion(&self, step: &Step, receiver: &Node) -> Option<Assertion> {
        let words = self.vocabulary;
        let key = plain(step.name);
        let owner = plain(step.receiver().last_name());
        let is_ambiguous = words.has(Word::Ambiguous, &owner);
        let is_imported = || {
            let mut imports = self.scope.outwards().flat_map(|scope| scope.own(step.name));
            imports
                .any(|it| it.is(Kind::Import) && words.occurs_in(Word::AssertionPrefix, it.text()))
        };
        let is_asserter = words.has(Word::Asserter, &owner)
            && !receiver.is(Kind::Map)
            && !(is_ambiguous && receiver.is(Kind::Call))
            || receiver.is(Kind::Empty) && !self.language.is_typed() && is_imported();
        if words.has(Word::Logging, &owner) {
            return None;
        }
        let refuted = words.after_prefix(Word::RefutingPrefix, &key);
        let is_own = self.library.horizon.assertions.iter().any(|name| name == step.name);
        // A project's own macro, such as `cmd_snapshot!`, has a body that is not read.
        let is_checking_macro =
            self.language.is_macro_name(step.name) && words.occurs_in(Word::Checking, step.name);
        // The prefix is a word of its own: `checkout` and `required` check nothing.
        let starts_with_check = || {
            let rest = words.after_prefix(Word::CheckPrefix, &key).filter(|rest| !rest.is_empty());
            let after = rest
                .and_then(|rest| step.name.trim_start_matches('_').get(key.len() - rest.len()..));
            after.is_some_and(|it| !it.starts_with(char::is_lowercase))
        };
        let is_named_check = (is_checking_macro || starts_with_check())
            && self.discarded.walk().take(2).any(|statement| statement == step.node);
        let is_whole = is_asserter || is_own || is_named_check || words.has(Word::Raising, &key);
        let name = words
            .after_prefix(Word::AssertionPrefix, &key)
            .or(words
                .after_prefix(Word::MacroPrefix, &key)
                .filter(|_| self.language.is_macro_name(step.name)))
            .or(refuted)
            .or(is_whole.then_some(&*key))?;
        let unformatted =
            words.words(Word::FormatSuffix).iter().find_map(|it| name.strip_suffix(it.as_str()));
        let name = unformatted.filter(|rest| lookup(words, rest, true).is_some()).unwrap_or(name);
        let is_known = lookup(words, name, true).is_some();
        // Where a test reports through a handle, a suite's other methods are its own, and a check takes arguments.
        let is_other_method = self.language.returns_errors()
            && (is_asserter && is_ambiguous
                || step.arguments().iter().all(|it| self.is_handle(it)));
        if !is_known && (words.has(Word::Inert, name) || is_other_method) {
            return None;
        }
        // `response.assertOk()` has no other subject.
        let lacks_subject = lookup(words, name, true).is_some_and(|(template, _)| {
            step.arguments().len() + step.types.len() < 1 + usize::from(template.uses(2))
        });
        let is_on_subject = !is_asserter
            && !receiver.is(Kind::Empty)
            && !words.has(Word::Own, &owner)
            && !words.has(Word::Handle, &owner)
            && (!is_known || lacks_subject || words.has(Word::Spying, name));
        Some(Assertion {
            relation: name.to_owned(),
            holds: refuted.is_none(),
            is_known,
            is_on_subject,
        })
    }

    /// Whether an argument is the handle through which a check reports.
    pub(super) fn is_handle(&self, argument: &Node) -> bool {
        let bound = self.names.get(argument.text()).filter(|_| argument.is(Kind::Name));
        self.language.returns_errors()
            && (self.is(Word::Handle, argument.last_name())
                || bound.is_some_and(|it| {
                    it.value.is(Kind::Name) && self.is(Word::Handle, it.value.text())
                }))
    }

    pub(super) fn assertion(&mut self, step: &Step, receiver: &Node) -> Option<Node> {
        let assertion = self.spelled_assertion(step, receiver)?;
        let start = self.mark();
        let mut arguments = Vec::from_iter(assertion.is_on_subject.then(|| receiver.clone()));
        let mut function = None;
        for argument in step.arguments() {
            if !self.is_handle(argument) {
                let mark = self.mark();
                arguments.push(self.operand(argument));
                function = function.or(self.closure_of(argument).map(|_| mark..self.mark()));
            }
        }
        let mut arguments = fold::spread(arguments);
        arguments.extend_from_slice(step.types);
        if !assertion.is_known {
            arguments = self.without_waits(step.name, arguments, step.node);
        }
        // A function is true whatever it would return.
        let tests_function = arguments.first().is_some_and(|it| it.is(Kind::Lambda))
            && self.vocabulary.has(Word::Truth, &assertion.relation)
            && self.language.block_names().is_none();
        let own = self.mark();
        let value = self.asserted(&assertion.relation, arguments, assertion.holds, step.node);
        if let Some((inner, passage)) = function.zip(self.inversion(own)) {
            self.enclose_between(inner, passage, &described(EXPECTED_TO_RAISE), step.node);
        }
        if tests_function {
            self.enclose(start, Passage::Unknown, &described(NEVER_CALLED), step.node);
        }
        self.doubt_origin(own, step);
        // Such a method gives its receiver, so that another can follow.
        Some(if assertion.is_on_subject && assertion.is_known { receiver.clone() } else { value })
    }

    /// Where the checks since `own` want an error, a check that fails inside their subject can be that error.
    pub(super) fn inversion(&self, own: Mark) -> Option<Passage> {
        let claims = || self.checks_since(own).iter().map(|check| &check.claim);
        let is_narrow = claims()
            .any(|it| matches!(it.relation, Relation::Type | Relation::ExactType))
            && !claims().any(|it| self.is(Word::Broad, it.expected.text()));
        let passage = if is_narrow { Passage::Unknown } else { Passage::Swallowed(Rescue::Caught) };
        claims().any(|it| it.relation == Relation::Raises && !it.negated).then_some(passage)
    }

    /// Records the assertion of this name, and gives what it returns.
    pub(super) fn asserted(
        &mut self,
        name: &str,
        arguments: Vec<Node>,
        holds: bool,
        at: &Node,
    ) -> Node {
        let key = plain(name);
        let condition = match lookup(self.vocabulary, &key, true) {
            Some((template, affirms)) => {
                let is_remark = |name: &str| self.is(Word::Reason, name);
                signed(template.apply(&template.placed(&arguments, is_remark)), holds == affirms)
            }
            None => signed(opaque(name, &arguments), holds),
        };
        if fold::truth(&condition) == Some(false) && at.argument(0).is_scalar() {
            self.fail(at);
            return Node::empty();
        }
        let claims = claims(&condition, self.vocabulary);
        let restated = self.vocabulary.values.get(key.as_str()).filter(|it| !it.uses(2));
        let returned = match (claims.first(), restated) {
            (Some(first), _) if first.relation == Relation::Raises && !first.negated => {
                error_of(first.subject.clone())
            }
            (_, Some(template)) => template.apply(&arguments),
            (first, None) => first.map_or_else(Node::empty, |first| first.subject.clone()),
        };
        claims.into_iter().for_each(|claim| self.record(claim, at));
        returned
    }
}
