//! Verifies that a change did not weaken the tests and gates that judge it.

pub mod approval;
pub mod audit;
pub mod cli;
pub mod evidence;
pub mod finding;
pub mod inventory;
pub mod judge;
pub mod policy;
pub mod report;
pub mod rules;
pub mod shell;
pub mod snapshot;
pub mod syntax;
