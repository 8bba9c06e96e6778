//! Typed views of the neutral tree, so that code asks a call for its callee and never for child 0.

use crate::{Kind, Node};

/// Declares a view for each kind: a name for its text, for each fixed child, and for the rest.
macro_rules! views {
    ($(
        $(#[$doc:meta])*
        $view:ident, $getter:ident, $kinds:pat,
        $(text $text:ident,)? [$($part:ident $index:literal),*] $(, rest $rest:ident $from:literal)?;
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, Copy)]
            pub struct $view<'n> {
                $(pub $text: &'n str,)?
                $(pub $part: &'n Node,)*
                $(pub $rest: &'n [Node],)?
            }

            impl<'n> $view<'n> {
                #[inline]
                fn of(node: &'n Node) -> Self {
                    Self {
                        $($text: node.text(),)?
                        $($part: node.kid($index),)*
                        $($rest: node.kids_from($from),)?
                    }
                }
            }

            /// Every part is empty.
            impl Default for $view<'_> {
                fn default() -> Self {
                    Self::of(Node::absent())
                }
            }
        )*

        /// A node by its kind, to match on.
        #[derive(Debug, Clone, Copy)]
        pub enum View<'n> {
            $($view($view<'n>),)*
            /// A kind whose children are all alike, or that has none.
            Plain,
        }

        impl Node {
            #[inline]
            pub fn view(&self) -> View<'_> {
                match self.kind() {
                    $($kinds => View::$view($view::of(self)),)*
                    _ => View::Plain,
                }
            }

            $(
                #[inline]
                pub fn $getter(&self) -> Option<$view<'_>> {
                    matches!(self.kind(), $kinds).then(|| $view::of(self))
                }
            )*
        }
    };
}

views! {
    Member, as_member, Kind::Member, text name, [object 0], rest types 1;
    Index, as_index, Kind::Index, [object 0, key 1];
    /// A trailing block is the last argument.
    Call, as_call, Kind::Call, [callee 0], rest arguments 1;
    /// A map entry, a field or a named argument.
    Pair, as_pair, Kind::Pair, text key, [value 0, computed_key 1];
    Binary, as_binary, Kind::Binary, text operator, [left 0, right 1];
    Unary, as_unary, Kind::Unary, text operator, [operand 0];
    Await, as_await, Kind::Await, [operand 0];
    /// A named function, or a lambda with an empty name. Attributes and parameters are lists.
    Function, as_function, Kind::Function | Kind::Lambda, text name, [attributes 0, parameters 1, body 2];
    Param, as_param, Kind::Param, [pattern 0, default 1], rest attributes 2;
    /// A class, type or module. Attributes and bases are lists.
    Class, as_class, Kind::Class, text name, [attributes 0, bases 1, body 2];
    /// Each of `names` is a pair of the local name and the original.
    Import, as_import, Kind::Import, text module, [], rest names 0;
    Attribute, as_attribute, Kind::Attribute, [expression 0];
    /// The operator of a declaration is `let`.
    Assign, as_assign, Kind::Assign, text operator, [target 0, value 1];
    If, as_if, Kind::If, [condition 0, then 1, otherwise 2];
    /// The style is `keyed` where the pattern starts with the index, and `collect` in a comprehension.
    Loop, as_loop, Kind::Loop, text style, [pattern 0, items 1, body 2];
    While, as_while, Kind::While, [condition 0, body 1];
    Try, as_try, Kind::Try, [body 0, finally 1], rest catches 2;
    Catch, as_catch, Kind::Catch, [types 0, binding 1, body 2];
    With, as_with, Kind::With, [resource 0, binding 1, body 2];
    Return, as_return, Kind::Return, [value 0];
    Throw, as_throw, Kind::Throw, [value 0];
}

impl Node {
    /// A call's argument at a position counted from 0, or an empty node.
    #[inline]
    pub fn argument(&self, position: usize) -> &Node {
        self.arguments().get(position).unwrap_or(Node::absent())
    }
}

/// Single parts, for code that needs only one. Each is empty where the node's kind has no such part.
impl Node {
    /// The first item of a list, or statement of a block.
    pub fn first(&self) -> &Node {
        self.kid(0)
    }

    #[inline]
    pub fn callee(&self) -> &Node {
        if self.is(Kind::Call) { self.kid(0) } else { Node::absent() }
    }

    /// What an operator, `await`, `return`, `throw` or attribute applies to.
    pub fn operand(&self) -> &Node {
        match self.kind() {
            Kind::Unary | Kind::Await | Kind::Return | Kind::Throw | Kind::Attribute => self.kid(0),
            _ => Node::absent(),
        }
    }

    pub fn left(&self) -> &Node {
        self.as_binary().unwrap_or_default().left
    }

    pub fn right(&self) -> &Node {
        self.as_binary().unwrap_or_default().right
    }

    /// What an assignment assigns to.
    pub fn target(&self) -> &Node {
        self.as_assign().unwrap_or_default().target
    }

    /// The value of an assignment or a pair.
    pub fn value(&self) -> &Node {
        match self.view() {
            View::Assign(assign) => assign.value,
            View::Pair(pair) => pair.value,
            _ => Node::absent(),
        }
    }

    /// An argument without its name, if it has one.
    pub fn unnamed(&self) -> &Node {
        self.as_pair().map_or(self, |pair| pair.value)
    }

    /// What a parameter or a loop binds.
    pub fn pattern(&self) -> &Node {
        match self.view() {
            View::Param(parameter) => parameter.pattern,
            View::Loop(repeat) => repeat.pattern,
            _ => Node::absent(),
        }
    }

    pub fn body(&self) -> &Node {
        match self.view() {
            View::Function(Function { body, .. })
            | View::Class(Class { body, .. })
            | View::Loop(Loop { body, .. })
            | View::While(While { body, .. })
            | View::Try(Try { body, .. })
            | View::Catch(Catch { body, .. })
            | View::With(With { body, .. }) => body,
            _ => Node::absent(),
        }
    }

    /// The attributes of a function, class or parameter.
    pub fn attributes(&self) -> &[Node] {
        match self.view() {
            View::Function(Function { attributes, .. }) | View::Class(Class { attributes, .. }) => {
                attributes.kids()
            }
            View::Param(parameter) => parameter.attributes,
            _ => &[],
        }
    }

    pub fn parameters(&self) -> &[Node] {
        self.as_function().unwrap_or_default().parameters.kids()
    }

    pub fn bases(&self) -> &[Node] {
        self.as_class().unwrap_or_default().bases.kids()
    }

    pub fn is_async(&self) -> bool {
        self.attributes().iter().any(|attribute| attribute.text() == "async")
    }

    /// Evaluation leaves of a lambda only what it returns. Any other term is its own result.
    pub fn result(&self) -> &Node {
        if self.is(Kind::Lambda) { self.kid(0) } else { self }
    }
}
