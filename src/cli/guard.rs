//! Runs work on a large stack, and turns a panic, a time-out or too much memory into an error.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::memory;

pub const DEFAULT_SECONDS: u64 = 300;
/// Starting more threads costs a short run more than they save.
const MAX_THREADS: usize = 16;
const WATCH_INTERVAL: Duration = Duration::from_millis(25);

pub(super) fn start() {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let pool = ThreadPoolBuilder::new().num_threads(threads);
    // A failure shows when the pool is first used.
    let _ = pool.stack_size(memory::stack_bytes()).build_global();
}

/// Runs `work` on a thread of its own. With a `limit`, the thread is abandoned once it outlasts
/// that or the process passes its cap on memory. After the latter, the process must end soon.
pub fn run<T: Send + 'static>(
    limit: Option<Duration>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(memory::stack_bytes());
    thread.spawn(move || sender.send(catch(work)).is_ok()).context("cannot start a thread")?;
    match limit {
        Some(limit) => watch(&receiver, limit)?,
        None => receiver.recv()?,
    }
}

/// As [`run`], and off the shared threads, so that it holds up no other run if it is abandoned.
pub fn apart<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    thread_local! {
        /// The allocator is far quicker for a thread that stays.
        static IDLE: Cell<Option<ThreadPool>> = const { Cell::new(None) };
    }
    let start =
        || ThreadPoolBuilder::new().num_threads(1).stack_size(memory::stack_bytes()).build();
    let pool = IDLE.take().map_or_else(start, Ok).context("cannot start a thread")?;
    let (sender, receiver) = mpsc::channel();
    pool.spawn(move || drop(sender.send(catch(work))));
    let outcome = watch(&receiver, limit)?;
    IDLE.set(Some(pool));
    outcome
}

/// Waits for an answer, until the time is up or the process passes its cap on memory.
fn watch<T>(receiver: &mpsc::Receiver<T>, limit: Duration) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Ok(outcome) = receiver.recv_timeout(limit.min(WATCH_INTERVAL)) {
            return Ok(outcome);
        }
        memory::check()?;
        let seconds = limit.as_secs();
        ensure!(
            start.elapsed() < limit,
            "no verdict after {seconds} s; --timeout raises the limit"
        );
    }
}

/// Maps whole runs in parallel. They get threads of their own because a rayon
/// thread that waits takes up other work, and one run could then wait for a lock that the run
/// beneath it holds.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || -> Vec<_> {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        turns.map_while(|at| Some((at, work(items.get(at)?)))).collect()
    };
    let mut results = std::thread::scope(|scope| -> Result<_> {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, worker);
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
