//! What the tests on one side of a change prove.

pub mod code;
pub mod inline;
pub mod claim;
pub mod discover;
pub mod eval;
pub mod fold;
pub mod library;
pub mod model;
pub mod scope;
pub mod template;
pub mod vocabulary;
pub mod role;
pub mod sources;

pub use inline::inline_tests;
