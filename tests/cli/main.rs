//! Tests of the real binary, with real git.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod approval;
mod evidence;
mod fixtures;
mod loopback;
mod shell;
mod support;
