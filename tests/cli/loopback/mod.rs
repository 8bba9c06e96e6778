//! Stand-ins for GitHub and Sigstore on 127.0.0.1, and a runner for workflows that use the Action.

pub mod expression;
pub mod github;
pub mod http;
pub mod runner;
pub mod sigstore;
