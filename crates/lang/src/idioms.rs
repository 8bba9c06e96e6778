//! How a language evaluates what a test does. Each default is what most languages do.

use crate::Node;

/// While a front end binds this name to anything but null, an unknown name is a member of that value.
pub const IMPLICIT_RECEIVER: &str = "(this)";

pub trait Idioms {
    /// Whether a compiler checks types, so that a condition can only be a boolean.
    fn is_typed(&self) -> bool {
        false
    }

    /// Whether a failed call returns an error, which its caller has to look at.
    fn returns_errors(&self) -> bool {
        false
    }

    /// Whether a variable of this name holds the error that a call returned.
    fn is_error_name(&self, _name: &str) -> bool {
        false
    }

    /// Whether `cart.total` calls `total`.
    fn calls_without_parentheses(&self) -> bool {
        false
    }

    /// Where calls take blocks: the names by which a function calls its block, and asks whether it has one.
    fn block_names(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// Whether a closure after the arguments passes over the parameters that have defaults.
    fn has_trailing_closures(&self) -> bool {
        false
    }

    /// Whether a function's last expression is its result.
    fn returns_last_expression(&self) -> bool {
        false
    }

    /// Whether an attribute on a function is a call that replaces the function.
    fn has_decorators(&self) -> bool {
        false
    }

    /// The methods that end a `with` block, and swallow its error by returning true.
    fn exit_methods(&self) -> &'static [&'static str] {
        &[]
    }

    /// The names that the type behind an annotation may have.
    fn annotation_types(&self, annotation: &str) -> Vec<String> {
        vec![annotation.to_owned()]
    }

    /// Whether a loop's variable keeps its last value after the loop.
    fn keeps_loop_variable(&self) -> bool {
        false
    }

    /// Whether a name in a pattern takes the value, and is not compared with it.
    fn binds_in_patterns(&self) -> bool {
        false
    }

    /// Whether the convention is to keep a name like this one for constants and types.
    fn is_constant_name(&self, name: &str) -> bool {
        name.starts_with(char::is_uppercase)
    }

    /// Whether a variable of this name belongs to the object, and so outlives a method.
    fn is_field_name(&self, _name: &str) -> bool {
        false
    }

    /// Whether a callee or operator of this name gets its arguments as syntax, and need not evaluate them.
    fn is_macro_name(&self, _name: &str) -> bool {
        false
    }

    /// Whether a receiver such as `a.b` can name a module that was never imported.
    fn has_module_paths(&self) -> bool {
        false
    }

    /// Whether what is imported by name from a package can itself be a module.
    fn imports_modules_by_name(&self) -> bool {
        false
    }

    /// The files that a module declared in `folder/stem` may be in.
    fn declared_module_files(&self, _folder: &str, _stem: &str, _module: &str) -> Vec<String> {
        Vec::new()
    }

    /// A build constraint as a condition, with what is known of a test build filled in.
    fn build_condition(&self, constraint: &Node) -> Node {
        constraint.clone()
    }

    /// The name by which a method that is declared beside its type knows its receiver.
    fn receiver_name<'n>(&self, _method: &'n Node) -> Option<&'n str> {
        None
    }
}
