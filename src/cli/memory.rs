//! The cap on memory. Only Linux tells a process what it uses through a plain file.

use std::fs::read_to_string;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};

const VARIABLE: &str = "UNWEAKEN_MEMORY_MIB";
const DEFAULT_MIB: usize = 2048;
/// Room for the deepest nesting that the readers accept.
const SMALL_STACK_BYTES: usize = 128 << 20;

fn cap_mib() -> Result<usize> {
    let named = std::env::var(VARIABLE).ok().filter(|it| !it.is_empty());
    let cap = named.map_or(Ok(DEFAULT_MIB), |it| it.parse());
    cap.with_context(|| format!("{VARIABLE} must be a whole number"))
}

/// Fails once heap and stacks pass the cap. Mapped files, such as packs, do not count.
pub fn check() -> Result<()> {
    let status = read_to_string("/proc/self/status").unwrap_or_default();
    let field = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
    let kib = field.and_then(|it| it.trim_end_matches("kB").trim().parse().ok()).unwrap_or(0_usize);
    let cap = cap_mib()?;
    ensure!(kib >> 10 < cap, "no verdict within {cap} MiB of memory; {VARIABLE} raises the limit");
    Ok(())
}

/// A stack overflow cannot be caught. With stacks twice as large as the cap, runaway recursion
/// meets the cap first. They are used where untouched pages cost nothing.
pub fn stack_bytes() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        let large = cap_mib().unwrap_or(DEFAULT_MIB).saturating_mul(2 << 20).max(SMALL_STACK_BYTES);
        let is_granted = || std::thread::Builder::new().stack_size(large).spawn(|| ()).is_ok();
        if is_address_space_free() && is_granted() { large } else { SMALL_STACK_BYTES }
    });
    *BYTES
}

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn is_address_space_free() -> bool {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().all(|it| getrlimit(it).current.is_none())
        && read_to_string("/proc/sys/vm/overcommit_memory").is_ok_and(|mode| mode.trim() != "2")
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
fn is_address_space_free() -> bool {
    false
}
