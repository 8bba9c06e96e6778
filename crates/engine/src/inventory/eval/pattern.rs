//! Pattern tests, as the conditions that they make. They bind the pattern's names.

use super::Run;
use crate::inventory::fold;
use crate::inventory::vocabulary::plain;
use unweaken_lang::view::Binary;
use unweaken_lang::{Kind, Node};

impl Run<'_> {
    pub(super) fn destructured(&mut self, node: &Node, test: Binary) -> Node {
        let subject = self.value(test.left);
        if test.operator != "instanceof" {
            return self.pattern_condition(&subject, test.right);
        }
        // Java's `shape instanceof Circle circle` names the subject again.
        if let [_, _, name] = node.kids() {
            self.destructure(name, &subject);
        }
        Node::binary("instanceof", subject, self.quietly(test.right))
    }

    fn pattern_condition(&mut self, subject: &Node, pattern: &Node) -> Node {
        let binds = self.language.binds_in_patterns();
        let is_a = |name| Node::binary("instanceof", subject.clone(), Node::name(name));
        let known = self.vocabulary.patterns.get(plain(pattern.last_name()).as_str());
        let (head, parts): (Node, Vec<(Node, &Node)>) = match pattern.kind() {
            Kind::Name if binds && !self.language.is_constant_name(pattern.text()) => {
                self.names.bind(pattern.text(), subject.clone());
                return Node::boolean(true);
            }
            Kind::Binary if matches!(pattern.text(), "|" | "||") => {
                let [left, right] = [pattern.left(), pattern.right()]
                    .map(|side| self.pattern_condition(subject, side));
                return Node::binary("||", left, right);
            }
            Kind::Call if let Some(known) = known => {
                let [test, held] = known
                    .each_ref()
                    .map(|it| fold::simplify(it.apply(std::slice::from_ref(subject))));
                (test, vec![(held, pattern.argument(0))])
            }
            Kind::Call if binds => {
                let item =
                    |(at, part)| (fold::index(subject.clone(), Node::number(at as f64)), part);
                (
                    is_a(pattern.last_name()),
                    pattern.arguments().iter().enumerate().map(item).collect(),
                )
            }
            Kind::Map if binds => {
                let fields = pattern.kids().iter();
                let fields =
                    fields.map(|pair| (fold::member(subject.clone(), pair.text()), pair.value()));
                (is_a(pattern.text()), fields.collect())
            }
            Kind::Empty | Kind::Other if binds => return Node::boolean(true),
            _ => return Node::binary("==", subject.clone(), self.quietly(pattern)),
        };
        parts.iter().fold(head, |all, (part, pattern)| {
            Node::binary("&&", all, self.pattern_condition(part, pattern))
        })
    }
}
