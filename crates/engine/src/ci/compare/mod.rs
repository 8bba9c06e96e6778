//! A base check is kept when a candidate check implies it: the same tool or its successor, at a
//! stage no later, able to fail, under no new condition, and with settings no weaker.

mod cells;
mod circumstances;
mod conditions;
mod formula;
mod opaque;
mod paths;
mod reports;
mod runs;
mod settings;
mod shards;
mod sifted;
mod splits;
mod stakes;
mod succession;
mod switched_off;
mod variants;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub use settings::is_built;

use self::runs::Runs;
use super::check::{Check, Invocation, Purpose, Stage};
use super::{Pipeline, switches};
use crate::config::document::Location;
use crate::config::loss::Loss;
use crate::config::moves::Moves;
use crate::config::project::Project;
use crate::config::table::Weaker;
use crate::config::text::is_among;
use unweaken_base::finding::Standing;
use unweaken_base::hash::identity;

/// One way in which the candidate falls short of a base check.
#[derive(Clone)]
pub struct Shortfall {
    /// Follows the name of the check: "no longer runs on Windows".
    pub text: String,
    pub standing: Standing,
    pub before: Option<Location>,
    pub after: Option<Location>,
    pub loss: Option<Loss>,
    /// If the shortfall is only that these files are left out, another check may make it up.
    files: Vec<String>,
    /// The check's whole job is gone, which is one cause for all that it ran.
    pub is_of_the_job: bool,
}

impl Shortfall {
    fn new(text: impl Into<String>, after: Option<&Location>) -> Self {
        let (text, after) = (text.into(), after.cloned());
        Self {
            text,
            standing: Standing::Established,
            before: None,
            after,
            loss: None,
            files: Vec::new(),
            is_of_the_job: false,
        }
    }

    fn at_most(self, standing: Standing) -> Self {
        Self { standing: self.standing.min(standing), ..self }
    }
}

pub struct Weakening<'a> {
    pub before: &'a Check,
    /// The nearest thing to it that remains.
    pub after: Option<&'a Check>,
    pub shortfall: Shortfall,
}

struct Comparer<'a> {
    project: &'a Project<'a>,
    base: Runs<'a>,
    head: Runs<'a>,
    /// How many gates of the base the candidate does not have as they were.
    changed: usize,
    /// What the base runs, from wherever.
    known: HashSet<Invocation<'a>>,
    /// The jobs of the base, each with the checks that it runs.
    known_jobs: HashSet<((&'a str, &'a str), &'a str)>,
    /// The cells of a matrix repeat the same pair of commands.
    compared: RefCell<HashMap<[Invocation<'a>; 2], Vec<Shortfall>>>,
    /// By the identity of some path filters.
    admitted: RefCell<HashMap<u64, Rc<[bool]>>>,
}

pub fn weakenings<'a>(
    project: &'a Project<'a>,
    base: &'a Pipeline,
    head: &'a Pipeline,
    moves: &mut Moves,
) -> Vec<Weakening<'a>> {
    let distinct = |checks: &'a [Check]| {
        let mut seen = HashSet::new();
        let mut chores = HashSet::new();
        let is_first = |check: &&'a Check| match check.purpose {
            Purpose::Chore => chores.insert((
                check.job().key(),
                check.job().stage,
                check.job().platform,
                check.invocation(),
                check.can_fail(),
            )),
            _ => seen.insert(signature(check)),
        };
        let checks = checks.iter().filter(is_first).collect::<Vec<_>>();
        (checks, seen)
    };
    let ((before, _), (after, unchanged)) = (distinct(&base.checks), distinct(&head.checks));
    let gates = || base.checks.iter().filter(|check| check.can_fail());
    let changed = before.iter().copied();
    let changed: Vec<_> =
        changed.filter(|check| check.is_gate() && !unchanged.contains(&signature(check))).collect();
    let known: HashSet<_> = gates().map(Check::invocation).collect();
    let comparer = Comparer {
        project,
        base: Runs::new(before, |_| false),
        head: Runs::new(after, |check| !known.contains(&check.invocation())),
        changed: changed.len(),
        known,
        known_jobs: gates().map(|check| (check.job().key(), check.name.as_str())).collect(),
        compared: RefCell::default(),
        admitted: RefCell::default(),
    };
    let mut found: Vec<_> = changed.into_iter().flat_map(|check| comparer.judge(check)).collect();
    let reported: HashMap<_, _> = found
        .iter()
        .map(|one| {
            (
                (one.before.job().key(), &one.before.name, one.before.job().platform),
                one.shortfall.standing,
            )
        })
        .collect();
    let narrowed = (cells::narrowed(&comparer, base, head).into_iter())
        .chain(comparer.lost_shards(base, head))
        .chain(comparer.lost_variants(base, head))
        .chain(comparer.tests_switched_off(base, head));
    let narrowed = narrowed.filter(|one| {
        reported
            .get(&(one.before.job().key(), &one.before.name, one.before.job().platform))
            .is_none_or(|standing| *standing < one.shortfall.standing)
    });
    found.extend(narrowed.collect::<Vec<_>>());
    found.extend(comparer.quieter_reports());
    // Only files can explain a flag: other commands have been tried as stand-ins already.
    found.retain(|one| !one.shortfall.loss.as_ref().is_some_and(|loss| moves.explain(loss)));
    comparer.record_moves(moves);
    found
}

/// All that matters about a check, but for its cell of the matrix.
fn signature(check: &Check) -> u64 {
    let (job, context) = (check.job(), &check.context);
    let guards: Vec<_> = context.guards.iter().map(|guard| &guard.text).collect();
    let filters: Vec<_> =
        context.filters.iter().map(|filter| (filter.excludes, &filter.patterns)).collect();
    let flags = (
        context.lapse.is_some(),
        context.retry.is_some(),
        switches::skips(check),
        switches::opt_ins(check),
        context.intrusions.iter().map(|it| &it.cause.text).collect::<Vec<_>>(),
        context.sieves.iter().map(|(sieve, _)| sieve).collect::<Vec<_>>(),
        check.program.as_ref().map(|it| &it.text),
        check.purpose,
        job.misses_forks,
    );
    identity((job.key(), job.stage, job.platform, check.invocation(), guards, filters, flags))
}

fn worst(shortfalls: &[Shortfall]) -> Option<Standing> {
    shortfalls.iter().map(|shortfall| shortfall.standing).max()
}

impl<'a> Comparer<'a> {
    fn is_fresh(&self, check: &Check) -> bool {
        !self.known.contains(&check.invocation())
    }

    /// A step may be edited into a command that some other job ran all along.
    fn is_new_to_its_job(&self, check: &Check) -> bool {
        !self.base.like(check).any(|it| it.job().key() == check.job().key())
    }

    fn is_in_fresh_job(&self, check: &Check) -> bool {
        !self.known_jobs.contains(&(check.job().key(), check.name.as_str()))
    }

    fn job_remains(&self, check: &Check) -> bool {
        self.head.has_job(check.job().key())
    }

    /// The candidate's checks that may do the work of this one.
    fn near<'s>(&'s self, check: &'s Check) -> Vec<&'s Check> {
        self.head.near(check, self.changed)
    }

    fn known_settings(&self, old: &'a Check, new: &'a Check) -> Vec<Shortfall> {
        let mut compared = self.compared.borrow_mut();
        compared
            .entry([old.invocation(), new.invocation()])
            .or_insert_with(|| self.settings(old, new))
            .clone()
    }

    fn judge(&self, old: &'a Check) -> Vec<Weakening<'a>> {
        if !self.has_anything_at_stake(old) {
            return Vec::new();
        }
        let mut same = self.head.near(old, self.changed);
        same.retain(|new| self.may_stand_in(old, new));
        // A job that is kept, and weakened, is not made good by another that ran beside it all along.
        let is_own =
            |new: &Check| new.job().key() == old.job().key() && new.job().stage == old.job().stage;
        let own: Vec<_> = same.iter().copied().filter(|new| is_own(new)).collect();
        let is_disarmed = self.is_disarmed(old, &own);
        same.retain(|new| {
            let ran_beside = !is_own(new)
                && !self.is_in_fresh_job(new)
                && !self.is_fresh(new)
                && new.job().stage == old.job().stage;
            // Nobody lets a step fail whose work another step or machine of its job does too.
            let is_sibling = is_own(new)
                && !self.is_fresh(new)
                && (new.invocation(), new.job().platform) != (old.invocation(), old.job().platform);
            !(is_disarmed && is_sibling)
                && (own.is_empty()
                    || !ran_beside
                    || !is_disarmed && !self.is_in_other_setting(old, new))
        });
        let (alike, others): (Vec<_>, Vec<_>) =
            same.into_iter().partition(|new| new.invocation() == old.invocation());
        let mut attempts = Vec::new();
        for new in alike.into_iter().chain(others) {
            let mut shortfalls =
                [self.circumstances(old, new), self.known_settings(old, new)].concat();
            if !self.is_fresh(new) && !self.is_new_to_its_job(new) {
                let lost = switches::unmatched(old, new)
                    .map(|flag| format!("no longer runs with `{flag}`"));
                shortfalls.extend(
                    lost.map(|text| Shortfall::new(text, None).at_most(Standing::Probable)),
                );
            }
            // A difference may be a rename or a rewording, but not in a run that was there all along.
            let is_the_same_run = is_own(new) && new.invocation() == old.invocation();
            if !is_the_same_run && !self.is_fresh(new) && !self.is_in_fresh_job(new) {
                let doubtful =
                    shortfalls.iter_mut().filter(|one| one.standing == Standing::Doubtful);
                doubtful.for_each(|one| one.standing = Standing::Probable);
            }
            if shortfalls.is_empty() && (self.is_fresh(new) || !self.is_in_other_setting(old, new))
            {
                return Vec::new();
            }
            attempts.push((new, shortfalls));
        }
        self.pool(old, &mut attempts);
        // The least severe attempt, and among those the one that is most likely the same step.
        let best = attempts.into_iter().min_by_key(|(new, shortfalls)| {
            let is_elsewhere = new.job().key() != old.job().key();
            let severity = worst(shortfalls).map(|standing| standing.min(Standing::Probable));
            let is_other_cell =
                (new.job().platform, new.job().stage) != (old.job().platform, old.job().stage);
            (
                severity,
                is_elsewhere,
                is_other_cell,
                new.invocation() != old.invocation() && !self.is_fresh(new),
                shortfalls.len(),
            )
        });
        let weakening = |after, shortfall| Weakening { before: old, after, shortfall };
        match best {
            Some((new, shortfalls)) if shortfalls.is_empty() => {
                let is_lost = !self.is_fresh(new) && self.is_in_other_setting(old, new);
                is_lost.then(|| weakening(None, self.lost_setting(old, new))).into_iter().collect()
            }
            Some((new, shortfalls)) if worst(&shortfalls) < Some(Standing::Probable) => {
                shortfalls.into_iter().map(|shortfall| weakening(Some(new), shortfall)).collect()
            }
            best => {
                let is_edit = |new: &Check| {
                    self.is_fresh(new) && (new.can_fail() || new.job().key() == old.job().key())
                        || new.job().key() == old.job().key()
                            && (new.invocation() == old.invocation()
                                || new.can_fail() && self.is_new_to_its_job(new))
                };
                let (after, mut shortfalls) = match best.filter(|(new, _)| is_edit(new)) {
                    Some((new, shortfalls)) => (Some(new), shortfalls),
                    None => (None, vec![self.removal(old)]),
                };
                // What does not run at all has nothing else worth naming.
                if after
                    .is_some_and(|new| new.context.is_skipped || new.job().stage == Stage::Never)
                {
                    shortfalls.truncate(1);
                }
                // A flag that makes it idle may be a setting too.
                let lapse =
                    after.and_then(|new| new.context.lapse.as_ref()).map_or("", |it| &it.text);
                shortfalls.retain(|one| {
                    one.loss
                        .as_ref()
                        .is_none_or(|loss| !lapse.contains(&format!("`{}", loss.reading().label)))
                });
                shortfalls.retain(|one| {
                    !one.loss.as_ref().is_some_and(|loss| self.floor_moved(old, loss))
                });
                let Some(ceiling) = self.ceiling(old, after) else { return Vec::new() };
                shortfalls
                    .into_iter()
                    .map(|shortfall| weakening(after, shortfall.at_most(ceiling)))
                    .collect()
            }
        }
    }

    /// Whether the step is kept, and may now fail or has a laxer limit. `own` are the runs of its job.
    fn is_disarmed(&self, old: &'a Check, own: &[&'a Check]) -> bool {
        let mut own = own.iter().filter(|new| new.job().platform == old.job().platform);
        let is_kept = own.clone().any(|new| new.invocation() == old.invocation());
        let is_of_a_limit = |loss: &Loss| {
            matches!(loss.setting().weaker, Weaker::Lower | Weaker::Higher)
                && loss.before.is_some()
                && loss.after.is_some()
        };
        own.any(|new| match is_kept {
            true => new.is_disarmed_copy_of(old),
            false if self.is_fresh(new) => {
                self.known_settings(old, new).iter().flat_map(|it| &it.loss).any(is_of_a_limit)
            }
            false => false,
        })
    }

    fn may_stand_in(&self, old: &Check, new: &Check) -> bool {
        let is_same_job = old.job().key() == new.job().key();
        // Names such as "Verify" say little, so a check with no table is known by its job or its command.
        let is_same_command = old.arguments == new.arguments
            && (old.arguments.first().is_some_and(|word| !is_among(word, "exit git"))
                || old.context.trail.iter().map(Location::text).eq(new
                    .context
                    .trail
                    .iter()
                    .map(Location::text)));
        let is_same_check = match (old.tool, new.tool) {
            (None, None) => {
                is_same_command
                    || self.is_fresh(new) && self.is_same_program(old, new)
                    || old.name == new.name
                        && (old.arguments == new.arguments
                            || self.is_fresh(new)
                            || is_same_job && self.is_new_to_its_job(new))
                        && (is_same_job || self.is_in_fresh_job(new) || old.program.is_some())
            }
            _ => old.name == new.name,
        };
        let is_reachable = match (old.job().stage, new.job().stage) {
            (Stage::Hook, stage) => {
                stage == Stage::Hook && old.job().is_of_an_agent() == new.job().is_of_an_agent()
            }
            (_, Stage::Hook) => false,
            (Stage::Task, Stage::Task) => is_same_job || self.is_in_fresh_job(new),
            (_, stage) => stage != Stage::Task,
        };
        let is_same_place = old.context.folder == new.context.folder
            && old.configuration_file() == new.configuration_file()
            && (self.is_fresh(new) || !self.is_aimed_elsewhere(old, new));
        is_same_check && is_reachable && (is_same_place || self.is_fresh(new))
    }

    /// Whether `new` is the same command in a job that was already there, on another toolchain or
    /// with other services, so that it proves something else.
    fn is_in_other_setting(&self, old: &Check, new: &Check) -> bool {
        let is_elsewhere = old.job().key() != new.job().key() && !self.is_in_fresh_job(new);
        let tells_apart = |name: &String| match old.tool {
            Some(_) => old.runs_tests(),
            None => !name.starts_with('$'),
        };
        is_elsewhere
            && old.job().stage == Stage::PullRequest
            && self.missing_trait(old, new).is_some_and(tells_apart)
    }

    fn missing_trait<'c>(&self, old: &'c Check, new: &Check) -> Option<&'c String> {
        let text = new.job().at.text();
        let missing = old.job().traits.iter().filter(|name| {
            !name.contains("${")
                && !text.contains(name.trim_start_matches('$'))
                && !new.job().traits.contains(name)
        });
        missing.min_by_key(|name| name.starts_with('$'))
    }

    fn lost_setting(&self, old: &Check, new: &Check) -> Shortfall {
        let missing = self.missing_trait(old, new).map_or("", |name| name);
        // A variable may be mere plumbing, and a version may be set in a file.
        let is_telling = match missing.strip_prefix('$') {
            Some(variable) => self.is_read_by_tests(variable),
            None => new.job().traits.iter().any(|name| !name.starts_with('$')),
        };
        Shortfall::new(format!("no longer runs with `{missing}`"), None).at_most(if is_telling {
            Standing::Probable
        } else {
            Standing::Doubtful
        })
    }

    fn removal(&self, old: &Check) -> Shortfall {
        let peers = self.head.live(&old.name).filter(|new| new.job().stage >= old.job().stage);
        let mut platforms = peers.map(|new| new.job().platform).peekable();
        let is_run = platforms.peek().is_some();
        let text = match old.job().platform {
            Some(platform) if is_run && !platforms.any(|it| it == Some(platform)) => {
                format!("no longer runs on {platform}")
            }
            _ if !is_run => format!("no longer runs {}", old.job().stage.describe()),
            _ => "is gone, and no other run of it checks as much".to_owned(),
        };
        Shortfall { is_of_the_job: !self.job_remains(old), ..Shortfall::new(text, None) }
    }
}
