//! What the tests on one side of a change prove.

pub mod code;
pub mod inline;
pub mod role;
pub mod sources;

pub use inline::inline_tests;
