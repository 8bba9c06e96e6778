//! Verifies that a change did not weaken the tests and gates that judge it.

pub mod finding;
pub mod rules;
pub mod shell;
