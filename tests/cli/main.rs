//! Tests of the real binary, with real git.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod fixtures;
mod shell;
mod support;
