//! Runs work on a large stack, and turns a panic or a time-out into an error.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

/// Room for the deepest nesting that the readers accept. Untouched pages cost nothing.
const STACK_BYTES: usize = 128 << 20;
/// Starting more threads costs a short run more than they save.
const MAX_THREADS: usize = 16;

pub(super) fn start() {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    // On failure rayon falls back to its default pool.
    let _ = pool.build_global();
}

/// Runs `work` on a thread of its own, which is abandoned if it outlasts `limit`.
pub fn run<T: Send + 'static>(
    limit: Option<Duration>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(move || sender.send(catch(work)).is_ok()).context("cannot start a thread")?;
    let limit = limit.unwrap_or(Duration::MAX);
    let late = |_| anyhow!("no verdict after {} s; --timeout raises the limit", limit.as_secs());
    receiver.recv_timeout(limit).map_err(late)?
}

/// Maps whole runs in parallel. They get threads of their own because a rayon thread that waits
/// takes up other work, and one run could then wait for a lock that the run beneath it holds.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || -> Vec<_> {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        turns.map_while(|at| Some((at, work(items.get(at)?)))).collect()
    };
    let mut results = std::thread::scope(|scope| -> Result<_> {
        let spawn =
            |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let threads =
            (0..rayon::current_num_threads()).map(spawn).collect::<Result<Vec<_>, _>>()?;
        let mut results = Vec::new();
        for thread in threads {
            results.extend(thread.join().map_err(|_| anyhow!("a thread crashed"))?);
        }
        Ok(results)
    })?;
    results.sort_by_key(|(at, _)| *at);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Runs `work` on this thread.
pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let cause = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(anyhow!("unweaken crashed, which is a bug in it: {cause}"))
    })
}
