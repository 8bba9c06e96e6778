//! Splits a condition into the claims that it makes.

use super::claim::{Claim, Relation};
use super::fold::{self, is_call_to};
use super::vocabulary::{Vocabulary, Word, plain};
use unweaken_lang::{Kind, Node};

/// Larger expected values are compared whole, not field by field.
const MAX_SPLIT: usize = 400;

/// The separate claims that a condition makes.
pub fn claims(condition: &Node, vocabulary: &Vocabulary) -> Vec<Claim> {
    Reader { vocabulary }.read(condition, true)
}

struct Reader<'a> {
    vocabulary: &'a Vocabulary,
}

pub fn is_literal(term: &Node) -> bool {
    term.is_scalar()
        || matches!(term.kind(), Kind::List | Kind::Map | Kind::Template)
        || fold::range(term).is_some()
}

/// Whether a term names a constant of a type, as `Level.ERROR` and Swift's `.error` do.
pub fn is_variant(term: &Node) -> bool {
    let is_capitalised = |it: &Node| it.text().starts_with(char::is_uppercase);
    let is_path = |it: &Node| it.walk().all(|it| matches!(it.kind(), Kind::Name | Kind::Member));
    let is_implied = |it: &Node| it.is(Kind::Name) && it.text().is_empty();
    let is_qualified = |it: &Node| is_capitalised(term) && is_capitalised(it) && is_path(it);
    term.as_member().is_some_and(|it| is_implied(it.object) || is_qualified(it.object))
}

fn signed(claims: Vec<Claim>, holds: bool) -> Vec<Claim> {
    if holds { claims } else { any_of(claims.iter().map(|claim| vec![claim.opposite()]).collect()) }
}

/// A disjunction of conjunctions, as a conjunction of disjunctions.
fn any_of(sides: Vec<Vec<Claim>>) -> Vec<Claim> {
    const MAX_CLAUSES: usize = 16;
    let mut clauses: Vec<Vec<Claim>> = vec![Vec::new()];
    for side in &sides {
        let share = (MAX_CLAUSES / clauses.len().max(1)).max(1);
        let joined = |clause: &Vec<Claim>| -> Vec<Vec<Claim>> {
            side.iter()
                .take(share)
                .map(|claim| [clause.as_slice(), claim.options()].concat())
                .collect()
        };
        clauses = clauses.iter().flat_map(joined).collect();
    }
    let claim = |options: Vec<Claim>| match options.as_slice() {
        [] => None,
        [only] => Some(only.clone()),
        [first, ..] => Some(Claim::of(&first.subject.clone(), Relation::AnyOf(options))),
    };
    clauses.into_iter().filter_map(claim).collect()
}

impl Reader<'_> {
    fn read(&self, term: &Node, holds: bool) -> Vec<Claim> {
        let (left, right) = (term.left(), term.right());
        match (term.kind(), term.text()) {
            (Kind::Empty, _) => Vec::new(),
            (Kind::Unary, "!") => self.read(term.operand(), !holds),
            (Kind::Lambda, _) => self.read(term.result(), holds),
            (Kind::Binary, "&&" | "||") => self.joined(term.kids(), term.text() == "&&", holds),
            (Kind::Binary, _) if right.is(Kind::Empty) => Vec::new(),
            (Kind::Binary, "==" | "matches") => self.equality(left, right, holds),
            (Kind::Binary, "!=") => self.equality(left, right, !holds),
            (Kind::Binary, "<" | "<=" | ">" | ">=") => {
                signed(vec![bound(term.text(), left, right)], holds)
            }
            (Kind::Binary, "in") => self.containment(right, left, holds),
            (Kind::Binary, "not in") => self.containment(right, left, !holds),
            (Kind::Binary, "=~") => signed(self.pattern(left, right), holds),
            (Kind::Binary, "instanceof") => signed(typed(left, right, Relation::Type), holds),
            (Kind::Call | Kind::Member, _) => self.predicate(term, holds),
            _ => truthy(term, holds),
        }
    }

    fn joined(&self, terms: &[Node], is_conjunction: bool, holds: bool) -> Vec<Claim> {
        // An operand that is constantly neutral, as in `a && true`, says nothing.
        let telling = terms
            .iter()
            .filter(|term| !(term.is_scalar() && fold::truth(term) == Some(is_conjunction)));
        let sides: Vec<_> =
            telling.map(|term| self.read(term, holds)).filter(|side| !side.is_empty()).collect();
        if is_conjunction == holds { sides.concat() } else { any_of(sides) }
    }

    fn predicate(&self, term: &Node, holds: bool) -> Vec<Claim> {
        if term.callee().is(Kind::Name)
            && let Some(claims) = self.neutral(term, holds)
        {
            return claims;
        }
        let arguments = self.arguments(term);
        let key = plain(term.last_name());
        let is_every = self.vocabulary.has(Word::Every, &key);
        if term.is(Kind::Call) && (is_every || self.vocabulary.has(Word::Some, &key)) {
            match arguments.as_slice() {
                [items] if items.is(Kind::List) && !items.kids().is_empty() => {
                    return self.joined(items.kids(), is_every, holds);
                }
                [_, test] if test.is(Kind::Lambda) => return self.read(test, holds),
                _ => {}
            }
        }
        match self.vocabulary.predicates.get(key.as_str()) {
            Some(template) if arguments.len() >= 2 || !template.uses(2) => {
                self.read(&template.apply(&arguments), holds)
            }
            _ => truthy(term, holds),
        }
    }

    /// A call's arguments, after its receiver unless that only qualifies the name.
    fn arguments(&self, term: &Node) -> Vec<Node> {
        let receiver = Some(term.receiver()).filter(|it| !is_qualifier(it, self.vocabulary));
        receiver.into_iter().chain(term.arguments()).cloned().collect()
    }

    /// The predicates that templates are written in.
    fn neutral(&self, term: &Node, holds: bool) -> Option<Vec<Claim>> {
        let [subject, expected, third] = [0, 1, 2].map(|position| term.argument(position));
        let details = term.arguments().get(1..).unwrap_or_default();
        let simple = |relation| vec![Claim::new(subject, relation, expected)];
        let claims = match term.last_name() {
            "contains" => {
                let each = details.iter().flat_map(|item| self.containment(subject, item, holds));
                return Some(each.collect());
            }
            "near"
                if matches!(
                    third.kind(),
                    Kind::Empty | Kind::Str | Kind::Template | Kind::Lambda
                ) =>
            {
                return Some(self.equality(subject, expected, holds));
            }
            "near" => simple(Relation::Near(fold::simplify(third.clone()))),
            "containsany" => any_of(
                expected.kids().iter().map(|item| self.containment(subject, item, true)).collect(),
            ),
            "starts" => simple(Relation::Starts),
            "ends" => simple(Relation::Ends),
            "finds" if expected.is(Kind::Str) => simple(Relation::Contains),
            "matches" | "finds" => self.pattern(subject, expected),
            "type" if !expected.is(Kind::Empty) => typed(subject, expected, Relation::Type),
            "exactly" => typed(subject, expected, Relation::ExactType),
            "partial" => self.fields(subject, expected, Relation::Partial),
            "unordered" => simple(Relation::Unordered),
            // insta takes an optional name before the value.
            "snapshot"
                if is_literal(subject) && !is_literal(expected) && !expected.is(Kind::Empty) =>
            {
                vec![Claim::of(expected, Relation::Snapshot)]
            }
            "snapshot" => simple(Relation::Snapshot),
            "raises" if holds => self.raising(subject, details),
            "raises" => vec![Claim::of(subject.result(), Relation::Raises)],
            "opaque" => {
                vec![Claim::new(expected, Relation::Opaque(subject.text().to_owned()), third)]
            }
            _ => return None,
        };
        Some(signed(claims, holds))
    }

    fn equality(&self, left: &Node, right: &Node, holds: bool) -> Vec<Claim> {
        let is_result = || right.walk().any(|it| it.is(Kind::Call));
        let is_swapped = !is_literal(right)
            && (is_literal(left) || is_variant(left) && is_result())
            || self.placeholder(right, left).is_some();
        let (subject, expected) = if is_swapped { (right, left) } else { (left, right) };
        if let Some(condition) = self.placeholder(subject, expected) {
            return if condition.is(Kind::Bool) {
                Vec::new()
            } else {
                self.read(&condition, holds)
            };
        }
        if let Some([container, item]) = self
            .fruitless_search(subject, expected)
            .or_else(|| self.fruitless_search(expected, subject))
        {
            return self.containment(&container, &item, !holds);
        }
        let as_length = |relation| {
            Claim::new(&Node::call("len", vec![subject.clone()]), relation, &Node::number(0.0))
        };
        let claims = match expected.kind() {
            Kind::Bool => {
                let inner = self.read(subject, expected.as_bool() == Some(holds));
                let is_plain_value =
                    matches!(inner.as_slice(), [only] if only.relation == Relation::Truthy);
                if self.vocabulary.dialect.is_some_and(|it| it.is_typed()) || !is_plain_value {
                    return inner;
                }
                vec![Claim::new(subject, Relation::Equal, expected)]
            }
            Kind::Null if is_call_to(subject, "error") => {
                return signed(vec![Claim::of(subject.argument(0), Relation::Raises)], !holds);
            }
            Kind::Str if subject.is(Kind::Unary) && subject.text() == "typeof" => {
                typed(subject.operand(), expected, Relation::Type)
            }
            // go-cmp reports equality as an empty difference.
            Kind::Str | Kind::Num
                if matches!(expected.text(), "" | "0")
                    && self.vocabulary.names(Word::Difference, subject.last_name())
                    && subject.arguments().len() > 1 =>
            {
                return self.equality(subject.argument(1), subject.argument(0), holds);
            }
            Kind::Str if expected.text().is_empty() => vec![as_length(Relation::Equal)],
            Kind::List | Kind::Map if expected.kids().is_empty() => {
                vec![as_length(Relation::Equal)]
            }
            Kind::List | Kind::Map if holds => self.fields(subject, expected, Relation::Whole),
            Kind::Binary if matches!(expected.text(), "|" | "||") => any_of(
                expected.kids().iter().map(|option| self.equality(subject, option, true)).collect(),
            ),
            _ => vec![Claim::new(subject, Relation::Equal, expected)],
        };
        signed(claims, holds)
    }

    /// The container and the item, where `search == outcome` says that nothing was found, as with `find(x) == npos`.
    fn fruitless_search(&self, search: &Node, outcome: &Node) -> Option<[Node; 2]> {
        let searches = Some(&self.vocabulary.searches).filter(|it| !it.is_empty())?;
        let outcome = if outcome.is_scalar() { outcome.text() } else { outcome.last_name() };
        searches.get(search.last_name())?.iter().find(|it| *it == outcome)?;
        self.arguments(search).try_into().ok()
    }

    /// The condition that a matcher such as `expect.any(Number)` puts on the value it stands for.
    fn placeholder(&self, subject: &Node, expected: &Node) -> Option<Node> {
        let template = self.vocabulary.placeholders.get(plain(expected.last_name()).as_str())?;
        let arguments = [std::slice::from_ref(subject), expected.arguments()].concat();
        is_qualifier(expected.receiver(), self.vocabulary).then(|| template.apply(&arguments))
    }

    /// One claim for each field or item, so that losing any of them shows.
    fn fields(&self, subject: &Node, expected: &Node, extent: Relation) -> Vec<Claim> {
        if !matches!(expected.kind(), Kind::List | Kind::Map)
            || expected.size() > MAX_SPLIT
            || expected.walk().any(|it| it == subject)
        {
            let relation =
                if extent == Relation::Whole { Relation::Equal } else { Relation::Contains };
            return vec![Claim::new(subject, relation, expected)];
        }
        let mut claims = vec![Claim::of(subject, extent)];
        let is_sequence =
            expected.is(Kind::List) && !expected.kids().iter().any(|item| item.is(Kind::Pair));
        if is_sequence && !is_call_to(subject, "received") {
            let length = Node::number(expected.kids().len() as f64);
            claims.push(Claim::new(
                &Node::call("len", vec![subject.clone()]),
                Relation::Equal,
                &length,
            ));
        }
        for (position, item) in expected.kids().iter().enumerate() {
            let (field, value) = match item.kind() {
                Kind::Pair => {
                    (Node::new(Kind::Member, item.text(), vec![subject.clone()]), item.value())
                }
                _ => (
                    Node::new(
                        Kind::Index,
                        "",
                        vec![subject.clone(), Node::number(position as f64)],
                    ),
                    item,
                ),
            };
            claims.extend(self.equality(&field, value, true));
        }
        claims
    }

    fn containment(&self, container: &Node, item: &Node, holds: bool) -> Vec<Claim> {
        let claims = match (container.kind(), item.kind()) {
            (_, Kind::Empty) => Vec::new(),
            // xUnit takes a test for an item where it otherwise takes the collection.
            (Kind::Lambda, _) if !item.is_scalar() => return self.read(container, holds),
            (Kind::List, _) if !container.kids().is_empty() && !is_literal(item) => any_of(
                container.kids().iter().map(|option| self.equality(item, option, true)).collect(),
            ),
            (_, Kind::Pair) => self.equality(
                &Node::new(Kind::Member, item.text(), vec![container.clone()]),
                item.value(),
                true,
            ),
            _ => vec![Claim::new(container, Relation::Contains, item)],
        };
        signed(claims, holds)
    }

    /// A pattern with no special characters is only a substring.
    fn pattern(&self, subject: &Node, pattern: &Node) -> Vec<Claim> {
        if matches!(pattern.kind(), Kind::List | Kind::Map) {
            return self.fields(subject, pattern, Relation::Whole);
        }
        if self.vocabulary.names(Word::Escape, pattern.last_name()) {
            return vec![Claim::new(subject, Relation::Contains, pattern.argument(0))];
        }
        if !matches!(pattern.kind(), Kind::Str | Kind::Regex) {
            return vec![Claim::new(subject, Relation::Matches, pattern)];
        }
        let text = pattern.text();
        let options: Vec<&str> =
            if text.contains(['(', '[', '\\']) { vec![text] } else { text.split('|').collect() };
        any_of(options.into_iter().map(|option| vec![literal_pattern(subject, option)]).collect())
    }

    fn raising(&self, subject: &Node, details: &[Node]) -> Vec<Claim> {
        let subject = subject.result();
        let error = fold::error_of(subject.clone());
        let mut claims = vec![Claim::of(subject, Relation::Raises)];
        for detail in details {
            claims.extend(match detail.kind() {
                Kind::Empty => Vec::new(),
                Kind::Str | Kind::Regex | Kind::Template => self.pattern(&error, detail),
                Kind::Map => self.fields(&error, detail, Relation::Partial),
                Kind::Lambda => self
                    .read(detail, true)
                    .into_iter()
                    .filter(|claim| !claim.subject.is_scalar())
                    .collect(),
                Kind::Call if is_call_to(detail, "exactly") => {
                    typed(&error, detail.argument(0), Relation::ExactType)
                }
                Kind::Call => self.pattern(&error, detail),
                _ if self.vocabulary.names(Word::Broad, detail.last_name()) => Vec::new(),
                _ => typed(&error, detail, Relation::Type),
            });
        }
        claims
    }
}

/// Whether a call's receiver is absent, or only says where the function lives.
pub fn is_qualifier(receiver: &Node, vocabulary: &Vocabulary) -> bool {
    let is_named = receiver.is(Kind::Name)
        || receiver.is(Kind::Member)
            && vocabulary.dialect.is_some_and(|it| it.is_constant_name(receiver.text()));
    receiver.is(Kind::Empty) || is_named && vocabulary.names(Word::Namespace, receiver.text())
}

fn truthy(term: &Node, holds: bool) -> Vec<Claim> {
    let claim = match term.is(Kind::Call) && is_call_to(term, "len") {
        true => Claim::new(term, Relation::AtLeast, &Node::number(1.0)),
        false => Claim::of(term, Relation::Truthy),
    };
    signed(vec![claim], holds)
}

fn typed(subject: &Node, types: &Node, relation: Relation) -> Vec<Claim> {
    if types.is(Kind::List) || types.is(Kind::Binary) {
        return any_of(
            types.kids().iter().map(|option| typed(subject, option, relation.clone())).collect(),
        );
    }
    let name = if matches!(types.kind(), Kind::Name | Kind::Member | Kind::Str) {
        Node::name(types.text())
    } else {
        types.clone()
    };
    vec![Claim::new(subject, relation, &name)]
}

fn bound(operator: &str, left: &Node, right: &Node) -> Claim {
    let is_swapped = is_literal(left) && !is_literal(right) || right.last_name() == "abs";
    let (subject, limit) = if is_swapped { (right, left) } else { (left, right) };
    let is_upper = operator.starts_with('<') != is_swapped;
    let difference = subject.arguments().first().unwrap_or(subject.receiver());
    if subject.last_name().eq_ignore_ascii_case("abs")
        && difference.is(Kind::Binary)
        && difference.text() == "-"
    {
        let (a, b) = (difference.left(), difference.right());
        let (actual, expected) = if is_literal(a) { (b, a) } else { (a, b) };
        return Claim {
            negated: !is_upper,
            ..Claim::new(actual, Relation::Near(limit.clone()), expected)
        };
    }
    let relation = match (is_upper, operator.len() == 1) {
        (true, true) => Relation::Less,
        (true, false) => Relation::AtMost,
        (false, true) => Relation::Greater,
        (false, false) => Relation::AtLeast,
    };
    Claim::new(subject, relation, limit).counted()
}

fn literal_pattern(subject: &Node, pattern: &str) -> Claim {
    let (inner, from_start) =
        pattern.strip_prefix('^').map_or((pattern, false), |rest| (rest, true));
    let (inner, to_end) = inner.strip_suffix('$').map_or((inner, false), |rest| (rest, true));
    let mut text = String::new();
    let mut characters = inner.chars();
    while let Some(character) = characters.next() {
        if character == '{'
            && let Some((count, rest)) = characters.as_str().split_once('}')
            && let (Ok(count @ 1..), Some(last)) = (count.parse::<u8>(), text.chars().last())
            && last != '.'
        {
            text.extend(std::iter::repeat_n(last, usize::from(count) - 1));
            characters = rest.chars();
            continue;
        }
        match (character, if character == '\\' { characters.next() } else { None }) {
            (_, Some(escaped)) if escaped.is_ascii_punctuation() => text.push(escaped),
            ('\\' | '*' | '+' | '?' | '[' | '(' | '{' | '|', _) => {
                return Claim::new(subject, Relation::Matches, &Node::leaf(Kind::Regex, pattern));
            }
            _ => text.push(character),
        }
    }
    let relation = match (from_start, to_end) {
        (true, true) => Relation::Equal,
        (true, false) => Relation::Starts,
        (false, true) => Relation::Ends,
        (false, false) => Relation::Contains,
    };
    Claim::new(subject, relation, &Node::leaf(Kind::Str, &text))
}
