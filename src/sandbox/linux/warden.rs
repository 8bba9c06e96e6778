//! A process of ours that owns one run: its scratch folder, its budgets and its processes.
//!
//! It outlives `prove` if that is interrupted or killed, sees its input close, and cleans up.
//! The two exchange lines of JSON: the scratch folder out, a `Job` in, an `Ending` out.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use rustix::process::{Pid, Signal, WaitOptions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{scratch, usage};
use crate::sandbox::Budgets;

const TICK: Duration = Duration::from_millis(5);

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub budgets: Budgets,
    pub own_processes: u32,
    pub writable: Vec<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    /// The key and value of the budget.
    OverBudget(String, u32),
    Failed(String),
}

/// `prove`'s end of the conversation. Dropping it removes the scratch folder.
pub struct Warden {
    process: Child,
    replies: BufReader<ChildStdout>,
    pub scratch: PathBuf,
}

impl Warden {
    pub fn start() -> Result<Self> {
        let mut process = Command::new(std::env::current_exe()?)
            .arg(crate::sandbox::WARDEN_COMMAND)
            .env_clear()
            .env("TMPDIR", std::env::temp_dir().canonicalize().context("no temporary folder")?)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().context("no pipe from the warden")?);
        let mut warden = Self { process, replies, scratch: PathBuf::new() };
        warden.scratch = receive(&mut warden.replies).context("cannot make a scratch folder")?;
        Ok(warden)
    }

    pub fn run(&mut self, job: &Job) -> Result<Ending> {
        send(self.process.stdin.as_mut().context("no pipe to the warden")?, job)?;
        receive(&mut self.replies).context("the sandbox's warden stopped")
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // Waiting closes its input first. It reports its own failures.
        let _ = self.process.wait();
    }
}

fn send(pipe: &mut impl Write, message: &impl Serialize) -> Result<()> {
    writeln!(pipe, "{}", serde_json::to_string(message)?)?;
    Ok(pipe.flush()?)
}

fn receive<T: DeserializeOwned>(pipe: &mut impl BufRead) -> Result<T> {
    let mut line = String::new();
    pipe.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

pub fn serve() -> Result<()> {
    // Otherwise a file that the operator's shell left open would be open in the sandbox.
    close_fds::set_fds_cloexec(3, &[]);
    // Orphans then stay below this process, where they are counted and ended.
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let folder = tempfile::Builder::new()
        .prefix("unweaken-")
        .rand_bytes(12)
        .permissions(std::fs::Permissions::from_mode(0o700))
        .tempdir()?
        .keep();
    // This fails only where `prove` has gone, or has nothing to run, and nobody is left to tell.
    let _ = converse(&folder);
    scratch::remove(&folder).with_context(|| format!("cannot remove {}", folder.display()))
}

fn converse(folder: &Path) -> Result<()> {
    send(&mut io::stdout(), &folder)?;
    let job: Job = receive(&mut io::stdin().lock())?;
    let hang_up = thread::spawn(|| drop(io::copy(&mut io::stdin(), &mut io::sink())));
    let ending = supervise(&job, folder, &hang_up);
    end_descendants();
    send(&mut io::stdout(), &ending.unwrap_or_else(|error| Ending::Failed(format!("{error:#}"))))?;
    hang_up.join().map_err(|_| anyhow!("lost the pipe"))
}

fn supervise(job: &Job, folder: &Path, hang_up: &JoinHandle<()>) -> Result<Ending> {
    let mut meter = Meter::new(job);
    let mut runner = Command::new(&job.program)
        .args(&job.arguments)
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", job.program.display()))?;
    let recorders = [
        meter.record(runner.stdout.take().context("no pipe")?, &folder.join("stdout"))?,
        meter.record(runner.stderr.take().context("no pipe")?, &folder.join("stderr"))?,
    ];
    let status = loop {
        if let Some(status) = runner.try_wait()? {
            break status;
        }
        anyhow::ensure!(!hang_up.is_finished(), "interrupted");
        if let Some(ending) = meter.sample() {
            return Ok(ending);
        }
        thread::sleep(TICK);
    };
    end_descendants();
    for recorder in recorders {
        recorder.join().map_err(|_| anyhow!("lost the check's output"))??;
    }
    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0));
    Ok(meter.last_sample().unwrap_or(Ending::Exited(code)))
}

/// Signals only direct children, whose ids cannot be reused before they are reaped here.
/// Their own children then become direct.
fn end_descendants() {
    while rustix::process::wait(WaitOptions::NOHANG).is_ok() {
        let mut children = usage::descendants();
        children.retain(|process| process.parent == usage::own_id());
        let children: Vec<Pid> =
            children.iter().filter_map(|each| Pid::from_raw(each.id)).collect();
        for child in &children {
            let _ = rustix::process::kill_process(*child, Signal::KILL);
        }
        if rustix::process::wait(WaitOptions::empty()).is_err() {
            return;
        }
    }
}

struct Meter<'a> {
    job: &'a Job,
    started: Instant,
    disk_at_start: u64,
    output: Arc<AtomicU64>,
    processes_due: Instant,
    disk_due: Instant,
}

impl<'a> Meter<'a> {
    fn new(job: &'a Job) -> Self {
        let disk_at_start = usage::disk_bytes(&job.writable);
        let now = Instant::now();
        Self {
            job,
            started: now,
            disk_at_start,
            output: Arc::default(),
            processes_due: now,
            disk_due: now,
        }
    }

    /// Copies a pipe to a file until the output budget is passed.
    fn record(
        &self,
        mut pipe: impl Read + Send + 'static,
        path: &Path,
    ) -> Result<JoinHandle<io::Result<()>>> {
        let mut file = File::create(path)?;
        let (total, most) = (self.output.clone(), u64::from(self.job.budgets.output_mb) << 20);
        Ok(thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            loop {
                let length = pipe.read(&mut buffer)?;
                if length == 0 || total.fetch_add(length as u64, Relaxed) > most {
                    return Ok(());
                }
                file.write_all(&buffer[..length])?;
            }
        }))
    }

    fn last_sample(&mut self) -> Option<Ending> {
        (self.processes_due, self.disk_due) = (self.started, self.started);
        self.sample()
    }

    /// The costly measures are spaced so as to take a small share of one core.
    fn sample(&mut self) -> Option<Ending> {
        let budgets = self.job.budgets;
        let over = |key: &str, value: u32| Some(Ending::OverBudget(key.to_owned(), value));
        let now = Instant::now();
        if now - self.started > Duration::from_secs(budgets.seconds.into()) {
            return over("seconds", budgets.seconds);
        }
        if self.output.load(Relaxed) > u64::from(budgets.output_mb) << 20 {
            return over("output_mb", budgets.output_mb);
        }
        if now >= self.processes_due {
            let processes = usage::descendants();
            if processes.len() as u64
                > u64::from(budgets.processes) + u64::from(self.job.own_processes)
            {
                return over("processes", budgets.processes);
            }
            if usage::cpu_seconds(&processes) > f64::from(budgets.cpu_seconds) {
                return over("cpu_seconds", budgets.cpu_seconds);
            }
            if usage::memory_exceeds(&processes, budgets.memory_mb) {
                return over("memory_mb", budgets.memory_mb);
            }
            self.processes_due = Instant::now() + Duration::from_millis(100);
        }
        if now >= self.disk_due {
            let used = usage::disk_bytes(&self.job.writable);
            if used == u64::MAX
                || used.saturating_sub(self.disk_at_start) > u64::from(budgets.disk_mb) << 20
            {
                return over("disk_mb", budgets.disk_mb);
            }
            self.disk_due = now + (now.elapsed() * 20).max(Duration::from_millis(250));
        }
        None
    }
}
