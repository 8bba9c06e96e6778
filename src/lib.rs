//! Verifies that a change did not weaken the tests and gates that judge it.

pub mod approval;
pub mod audit;
pub mod ci;
pub mod cli;
pub mod compare;
pub mod config;
pub mod contract;
pub mod evidence;
pub mod explain;
pub mod finding;
#[cfg(feature = "github")]
pub mod github;
pub mod hook;
pub mod inventory;
pub mod judge;
pub mod policy;
pub mod proof;
pub mod report;
pub mod rules;
pub mod sandbox;
pub mod secrets;
pub mod setup;
pub mod shell;
pub mod snapshot;
pub mod syntax;
pub mod transcript;
