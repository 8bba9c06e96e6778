//! Fluent assertions, such as `expect(a).not.toBe(b)`: where one starts, and what its subject is.

use super::Run;
use super::assertion::lookup;
use super::chain::Step;
use super::enclosure::{EXPECTED_TO_RAISE, NEVER_CALLED, Passage, described};
use super::matcher::Matcher;
use super::record::Mark;
use crate::inventory::claim::Relation;
use crate::inventory::model::Check;
use crate::inventory::vocabulary::{Opening, Word, plain};
use unweaken_lang::{Kind, Node};

impl Run<'_> {
    /// A fluent assertion, if the first of `steps` starts one.
    pub(super) fn fluent(&mut self, steps: &[Step], receiver: &Node, whole: &Node) -> Option<Node> {
        let (first, rest) = steps.split_first().filter(|_| !self.context.quiet)?;
        let (key, is_statement) = (plain(first.name), self.discarded == *whole);
        let start = self.mark();
        if !receiver.is(Kind::Empty) && self.starts_on_receiver(first, &key, is_statement) {
            let mut matcher = Matcher::of(receiver.clone());
            self.apply_steps(&mut matcher, steps);
            matcher.conditions.iter().for_each(|condition| self.require(condition, whole));
            if is_statement
                && rest.is_empty()
                && first.arguments().is_empty()
                && self.checks_since(start).is_empty()
            {
                self.test.unfinished.push(self.spot(whole));
            }
            return Some(matcher.subject);
        }
        // PHP's `$expect` is a variable.
        let is_variable =
            !first.is_call() && rest.is_empty() && self.names.get(first.name).is_some();
        let style = self.opening(first, &key, receiver).filter(|_| !is_variable)?;
        // `expect.soft(x)` and `StepVerifier.create(x)` take their subject a step later.
        let (opening, rest) = match rest.split_first() {
            Some((second, after)) if !first.is_call() && style != Opening::Implicit => {
                (self.is(Word::Filler, second.name).then_some(second)?, after)
            }
            _ => (first, rest),
        };
        let is_named = |it: &Node| it.is(Kind::Pair) && self.is(Word::Operand, it.text());
        let arguments =
            opening.arguments().iter().map(|it| if is_named(it) { it.value() } else { it });
        let arguments = &arguments.cloned().collect::<Vec<_>>()[..];
        let implicit = Node::name("subject");
        let written = match arguments {
            [_reason, subject, _matcher] if style == Opening::Inline => subject,
            _ => arguments.first().unwrap_or(&implicit),
        };
        let mut matcher = Matcher::of(self.operand(written));
        let after_subject = self.mark();
        self.apply_opening(&mut matcher, style, arguments, rest, whole);
        let own = self.mark();
        matcher.conditions.iter().for_each(|condition| self.require(condition, whole));
        if self.closure_of(written).is_some() {
            self.judge_function(start..after_subject, own, opening);
        }
        self.doubt_origin(own, first);
        if is_statement
            && !arguments.is_empty()
            && self.checks_since(after_subject).is_empty()
            && self.lacks_matcher(style, arguments, rest)
        {
            self.test.unfinished.push(self.spot(whole));
        }
        Some(matcher.subject)
    }

    /// `total.should.equal(3)` and `total.ShouldBe(3)`.
    fn starts_on_receiver(&self, step: &Step, key: &str, is_statement: bool) -> bool {
        let words = self.vocabulary;
        let is_prefixed =
            words.after_prefix(Word::MatcherPrefix, key).is_some_and(|rest| !rest.is_empty());
        words.has(Word::Should, key) && (!self.language.is_typed() || step.arguments().is_empty())
            || is_prefixed
                && (step.is_call() || self.language.calls_without_parentheses())
                && (lookup(words, key, false).is_some() || is_statement)
    }

    fn opening(&self, step: &Step, key: &str, receiver: &Node) -> Option<Opening> {
        let is_qualified = receiver.is(Kind::Name)
            && (self.is(Word::Asserter, receiver.text())
                || self.is(Word::Library, receiver.text()));
        let listed = self.vocabulary.openings.get(key).copied();
        let is_opening = self.vocabulary.has(Word::Expect, key) || is_qualified && listed.is_some();
        let is_free = receiver.is(Kind::Empty) || is_qualified;
        (is_opening && is_free && !step.name.is_empty()).then(|| listed.unwrap_or(Opening::Plain))
    }

    /// Applies the matchers among an opening's arguments, and then the steps after it.
    fn apply_opening(
        &mut self,
        matcher: &mut Matcher,
        style: Opening,
        arguments: &[Node],
        rest: &[Step],
        whole: &Node,
    ) {
        match (style, arguments) {
            (Opening::Constraint, [_, constraint, ..])
                if matches!(constraint.kind(), Kind::Call | Kind::Member) =>
            {
                self.apply_matcher(matcher, constraint)
            }
            (Opening::Constraint, _) => matcher.claim(matcher.subject.clone()),
            (Opening::Inline, [_, .., inline]) => self.apply_matcher(matcher, inline),
            (Opening::Raising, _) => matcher.raise(),
            (Opening::Interaction, _) => {
                return self.apply_interaction(
                    matcher,
                    arguments.get(1).unwrap_or(Node::absent()),
                    rest,
                );
            }
            // `expect(a, "to be", b)` names its matcher in a string.
            (_, [_, name, operands @ ..]) if rest.is_empty() && name.is(Kind::Str) => {
                let arguments = [vec![matcher.subject.clone()], self.values(operands)].concat();
                self.asserted(&name.text().replace(' ', ""), arguments, true, whole);
            }
            _ => {}
        }
        self.apply_steps(matcher, rest);
    }

    /// `mode` says how often the stand-in must have had the call, as `times(2)` does. Without one, that is once.
    fn apply_interaction(&mut self, matcher: &mut Matcher, mode: &Node, calls: &[Step]) {
        let key = plain(mode.last_name());
        let bound = self.vocabulary.frequencies.get(key.as_str());
        let count = bound.map(|it| {
            it.apply(&[
                Node::call("count", vec![matcher.subject.clone()]),
                self.quietly(mode.argument(0)),
            ])
        });
        let exactly = count
            .as_ref()
            .and_then(Node::as_binary)
            .filter(|it| it.operator == "==")
            .and_then(|it| it.right.as_number());
        matcher.holds = !self.is(Word::Negation, &key) && exactly != Some(0.0);
        calls.iter().for_each(|step| self.apply_relation(matcher, step, None));
        let Some(count) = count.filter(|_| matcher.holds && exactly != Some(1.0)) else { return };
        let often =
            Node::new(Kind::Pair, &format!("times {}", count.text()), vec![count.right().clone()]);
        if let Some(last) = matcher.conditions.pop() {
            let details = Node::list([last.argument(2).kids(), &[often]].concat());
            matcher.conditions.push(Node::call(
                "opaque",
                vec![last.argument(0).clone(), last.argument(1).clone(), details],
            ));
        }
    }

    /// A subject that is a function is called only by some matchers, and those for errors invert its checks.
    fn judge_function(&mut self, inner: std::ops::Range<Mark>, own: Mark, opening: &Step) {
        let calls_it = |it: &Check| {
            matches!(it.claim.relation, Relation::Raises | Relation::Opaque(_) | Relation::Snapshot)
        };
        let is_called = self.checks_since(own).iter().any(calls_it)
            || self.is(Word::Harmless, opening.name)
            || self.vocabulary.occurs_in(Word::Polling, opening.name);
        let (passage, what) = match self.inversion(own) {
            Some(passage) => (passage, EXPECTED_TO_RAISE),
            None => (Passage::open_if(is_called), NEVER_CALLED),
        };
        self.enclose_between(inner, passage, &described(what), opening.node);
    }

    /// `verify(signature)` may be the project's own, so only the usual openings are held to need a matcher.
    fn lacks_matcher(&self, style: Opening, arguments: &[Node], rest: &[Step]) -> bool {
        let is_usual = matches!(style, Opening::Plain | Opening::Inline) && arguments.len() == 1;
        is_usual && rest.iter().all(|step| !step.is_call())
    }
}
