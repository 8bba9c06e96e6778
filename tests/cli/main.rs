//! Tests of the real binary, with real git.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod action;
mod approval;
mod audit;
mod central;
mod conduct;
mod encodings;
mod evidence;
mod fixtures;
mod gate_properties;
mod gate_tables;
mod git_hooks;
mod gitlab;
#[cfg(target_os = "linux")]
mod hosts;
mod limits;
mod loopback;
mod manual;
mod monorepo;
mod outputs;
mod policy;
mod properties;
#[cfg(target_os = "linux")]
mod prove;
mod redaction;
#[cfg(feature = "reviewer")]
mod reviewer;
mod setup;
mod shared_walks;
mod shell;
mod snapshot;
mod source_rules;
mod source_tables;
mod support;
mod symbols;
mod trust;
