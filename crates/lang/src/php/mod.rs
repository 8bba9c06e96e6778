//! All that is particular to PHP.

mod collection;
mod doc_comments;
mod imports;
mod laravel;
mod lower;
mod mocks;
mod pest;
mod phpunit;

use crate::idioms::Idioms;
use crate::parts::Parts;
use crate::source::SourceIdioms;
use crate::{Language, Node};

pub struct Php;

impl Language for Php {
    fn name(&self) -> &'static str {
        "php"
    }

    fn line_ends(&self) -> &'static [&'static str] {
        &["\r"]
    }

    fn lower(&self, parts: &mut Parts) -> Node {
        lower::lower(parts)
    }
}

impl Idioms for Php {
    fn keeps_loop_variable(&self) -> bool {
        true
    }
}

impl SourceIdioms for Php {
    fn declares_by_assignment(&self, target: &Node) -> bool {
        target.is(crate::Kind::Name)
    }
}
