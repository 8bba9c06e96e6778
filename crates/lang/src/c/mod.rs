//! All that is particular to C and C++, which share their frameworks and their headers.

mod assertions;
mod declarations;
mod imports;
mod lower;
mod macros;
mod respelling;
mod suites;
mod tests;
mod ut;

use std::borrow::Cow;

use crate::collection::{Collection, has_attribute, strings};
use crate::idioms::Idioms;
use crate::parts::Parts;
use crate::source::SourceIdioms;
use crate::{Language, Node};

pub struct C;

/// By convention, only macros are written in capitals.
fn is_macro(name: &str) -> bool {
    name.len() > 2
        && name.starts_with(|it: char| it.is_ascii_uppercase())
        && !name.contains(|it: char| it.is_ascii_lowercase())
}

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn line_ends(&self) -> &'static [&'static str] {
        &["\r"]
    }

    fn respelled<'t>(&self, text: &'t str) -> Cow<'t, [u8]> {
        respelling::for_grammar(text).into()
    }

    fn lower(&self, parts: &mut Parts) -> Node {
        lower::lower(parts)
    }
}

impl Collection for C {
    fn is_named_as_test(&self, function: &Node, _owner: Option<&Node>) -> bool {
        has_attribute(function, tests::TEST)
    }

    fn declares_in_functions(&self) -> bool {
        true
    }

    fn tags(&self, marker: &Node) -> Vec<String> {
        if marker.last_name() == "tag" { strings(marker) } else { Vec::new() }
    }
}

impl Idioms for C {
    fn is_typed(&self) -> bool {
        true
    }

    fn is_macro_name(&self, name: &str) -> bool {
        is_macro(name)
    }
}

impl SourceIdioms for C {}
