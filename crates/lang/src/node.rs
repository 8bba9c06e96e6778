//! The language-neutral tree. It serves both as syntax and as a symbolic value.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use compact_str::CompactString;
use smallvec::{SmallVec, smallvec};
use unweaken_base::hash::SEEDED;

/// Each variant's comment gives its text, then its children. An absent child is `Empty`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Empty,
    /// The identifier; type arguments.
    Name,
    /// The decoded string, or a Ruby symbol.
    Str,
    /// The number in decimal.
    Num,
    /// `true` or `false`.
    Bool,
    Null,
    /// The pattern.
    Regex,
    /// Pieces of an interpolated string.
    Template,
    /// The member's name; object, type arguments.
    Member,
    /// Object, index.
    Index,
    /// Callee, arguments. A trailing block is the last argument.
    Call,
    /// The key of a map entry, field or named argument; value, and the key if it is computed.
    Pair,
    /// Items of a list, tuple or set.
    List,
    /// The type's name, if any; pairs.
    Map,
    /// The operator, spelled as in C; left, right.
    Binary,
    /// The operator; operand.
    Unary,
    /// Operand.
    Await,
    /// Attributes, parameters, body.
    Lambda,
    /// The name; attributes, parameters, body.
    Function,
    /// Pattern, default, attributes.
    Param,
    /// The name of a class, type or module; attributes, bases, body.
    Class,
    /// The module; a pair of local name and original for each import.
    Import,
    /// An attribute of the enclosing file or block; expression.
    Attribute,
    /// `attributed` when it only joins attributes to a statement; statements. Its value is the last one's.
    Block,
    /// `let` for a declaration, else the operator; target, value.
    Assign,
    /// Condition, then, else.
    If,
    /// `keyed` when the pattern starts with the index; pattern, iterable, body.
    Loop,
    /// Condition, body.
    While,
    /// Body, finally, catches.
    Try,
    /// Types, binding, body.
    Catch,
    /// Resource, binding, body.
    With,
    /// Value.
    Return,
    /// `break`, `continue` or `goto`.
    Jump,
    /// Value.
    Throw,
    /// Any one of the children. Only evaluation makes these.
    Choice,
    /// The grammar's name for it, with its keywords; children.
    Other,
}

#[derive(Debug)]
struct Inner {
    kind: Kind,
    text: CompactString,
    kids: Box<[Node]>,
    span: (u32, u32),
    hash: u64,
    size: u32,
}

/// Equality is structural and ignores position, layout and the order of a map's entries.
#[derive(Debug, Clone)]
pub struct Node(Arc<Inner>);

static EMPTY: LazyLock<Node> = LazyLock::new(|| Node::leaf(Kind::Empty, ""));

impl Node {
    pub fn at(kind: Kind, text: &str, kids: Vec<Node>, span: Range<usize>) -> Self {
        let mut hasher = SEEDED.build_hasher();
        (kind, text).hash(&mut hasher);
        if kind == Kind::Map {
            hasher.write_u64(kids.iter().fold(0, |sum, kid| sum.wrapping_add(kid.id())));
        } else {
            kids.iter().for_each(|kid| hasher.write_u64(kid.id()));
        }
        Self(Arc::new(Inner {
            kind,
            text: text.into(),
            size: kids.iter().fold(1, |sum, kid| sum.saturating_add(kid.0.size)),
            kids: kids.into(),
            span: (span.start as u32, span.end as u32),
            hash: hasher.finish(),
        }))
    }

    pub fn new(kind: Kind, text: &str, kids: Vec<Node>) -> Self {
        Self::at(kind, text, kids, 0..0)
    }

    pub fn leaf(kind: Kind, text: &str) -> Self {
        Self::new(kind, text, Vec::new())
    }

    pub fn empty() -> Self {
        EMPTY.clone()
    }

    pub fn absent() -> &'static Self {
        &EMPTY
    }

    pub fn name(text: &str) -> Self {
        Self::leaf(Kind::Name, text)
    }

    pub fn boolean(value: bool) -> Self {
        Self::leaf(Kind::Bool, if value { "true" } else { "false" })
    }

    pub fn number(value: f64) -> Self {
        Self::leaf(Kind::Num, &value.to_string())
    }

    pub fn list(items: Vec<Node>) -> Self {
        Self::new(Kind::List, "", items)
    }

    pub fn binary(operator: &str, left: Node, right: Node) -> Self {
        Self::new(Kind::Binary, operator, vec![left, right])
    }

    pub fn negation(operand: Node) -> Self {
        Self::new(Kind::Unary, "!", vec![operand])
    }

    pub fn call(name: &str, mut arguments: Vec<Node>) -> Self {
        arguments.insert(0, Self::name(name));
        Self::new(Kind::Call, "", arguments)
    }

    /// This node with other children.
    pub fn with_kids(&self, kids: Vec<Node>) -> Self {
        Self::at(self.kind(), self.text(), kids, self.span())
    }

    /// This tree, so many bytes further on in its file. What has no place there is given none.
    pub(crate) fn moved(&self, by: i32) -> Self {
        let Inner { kind, text, kids, span, hash, size } = &*self.0;
        let is_placed = *span != (0, 0);
        if by == 0 || !is_placed && kids.is_empty() {
            return self.clone();
        }
        let moved = |at: u32| if is_placed { at.wrapping_add_signed(by) } else { at };
        let (kids, span) =
            (kids.iter().map(|kid| kid.moved(by)).collect(), (moved(span.0), moved(span.1)));
        Self(Arc::new(Inner {
            kind: *kind,
            text: text.clone(),
            kids,
            span,
            hash: *hash,
            size: *size,
        }))
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    #[inline]
    pub fn is(&self, kind: Kind) -> bool {
        self.0.kind == kind
    }

    #[inline]
    pub fn text(&self) -> &str {
        &self.0.text
    }

    #[inline]
    pub fn kids(&self) -> &[Node] {
        &self.0.kids
    }

    #[inline]
    pub(crate) fn kid(&self, index: usize) -> &Node {
        self.0.kids.get(index).unwrap_or(&EMPTY)
    }

    #[inline]
    pub(crate) fn kids_from(&self, index: usize) -> &[Node] {
        self.0.kids.get(index..).unwrap_or_default()
    }

    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.0.span.0 as usize..self.0.span.1 as usize
    }

    /// The structural hash. It differs between runs, so no output may depend on its order.
    #[inline]
    pub fn id(&self) -> u64 {
        self.0.hash
    }

    /// The number of nodes in this tree.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.size as usize
    }

    /// This node and everything under it, parents first.
    pub fn walk(&self) -> impl Iterator<Item = &Node> {
        let mut stack: SmallVec<[&Node; 24]> = smallvec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(node.kids().iter().rev());
            Some(node)
        })
    }

    /// Everything in some trees, in no order. A large part that they share, as the steps of a test
    /// share its set-up, comes once.
    pub fn walk_all<'n>(
        trees: impl IntoIterator<Item = &'n Node>,
    ) -> impl Iterator<Item = &'n Node> {
        const MIN_SHARED: usize = 8;
        let (mut pending, mut seen) = (Vec::from_iter(trees), foldhash::HashSet::default());
        std::iter::from_fn(move || {
            let mut popped = std::iter::from_fn(|| pending.pop());
            let node = popped.find(|it| it.size() < MIN_SHARED || seen.insert(it.id()))?;
            pending.extend(node.kids());
            Some(node)
        })
    }

    /// Every identifier and member name in this tree.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.walk().filter(|node| matches!(node.kind(), Kind::Name | Kind::Member)).map(Node::text)
    }

    /// The final name of a name, a member or what a call calls.
    pub fn last_name(&self) -> &str {
        match self.kind() {
            Kind::Name | Kind::Member => self.text(),
            Kind::Call | Kind::Await => self.kid(0).last_name(),
            _ => "",
        }
    }

    /// What a method call or member access applies to.
    #[inline]
    pub fn receiver(&self) -> &Node {
        match self.kind() {
            Kind::Member => self.kid(0),
            Kind::Call => self.kid(0).receiver(),
            _ => &EMPTY,
        }
    }

    /// A call's arguments.
    #[inline]
    pub fn arguments(&self) -> &[Node] {
        if self.is(Kind::Call) { self.kids_from(1) } else { &[] }
    }

    /// The value of the named entry of a map, or named argument of a call.
    pub fn entry(&self, key: &str) -> Option<&Node> {
        let pair = self.kids().iter().find(|kid| kid.is(Kind::Pair) && kid.text() == key)?;
        Some(pair.kid(0))
    }

    #[inline]
    pub fn is_scalar(&self) -> bool {
        matches!(self.kind(), Kind::Str | Kind::Num | Kind::Bool | Kind::Null | Kind::Regex)
    }

    pub fn as_number(&self) -> Option<f64> {
        self.is(Kind::Num).then(|| self.text().parse().ok())?
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.is(Kind::Bool).then(|| self.text() == "true")
    }
}

impl PartialEq for Node {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Node {}

impl Hash for Node {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.id());
    }
}

/// A compact, C-like spelling for messages.
impl std::fmt::Display for Node {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let joined = |nodes: &[Node], separator: &str| {
            nodes.iter().map(Node::to_string).collect::<Vec<_>>().join(separator)
        };
        let (text, first) = (self.text(), self.kid(0));
        match self.kind() {
            Kind::Str => write!(out, "{text:?}"),
            Kind::Null => write!(out, "null"),
            Kind::Regex => write!(out, "/{text}/"),
            Kind::Member => write!(out, "{first}.{text}"),
            Kind::Index => write!(out, "{first}[{}]", self.kid(1)),
            Kind::Call => write!(out, "{first}({})", joined(self.arguments(), ", ")),
            Kind::Pair => write!(out, "{text}: {first}"),
            Kind::List => write!(out, "[{}]", joined(self.kids(), ", ")),
            Kind::Map => write!(out, "{text}{{{}}}", joined(self.kids(), ", ")),
            Kind::Binary => write!(out, "{first} {text} {}", self.kid(1)),
            Kind::Unary if first.is(Kind::Binary) => write!(out, "{text}({first})"),
            Kind::Unary => write!(out, "{text}{first}"),
            Kind::Choice => write!(out, "({})", joined(self.kids(), " or ")),
            _ if self.kids().is_empty() => write!(out, "{text}"),
            _ => write!(out, "({})", joined(self.kids(), " ")),
        }
    }
}
