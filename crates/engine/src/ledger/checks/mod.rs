//! Accounts for each check of one base test: kept, changed into another, or absent.

mod absent;
pub mod blur;
mod counterparts;
mod difference;
mod elsewhere;
pub mod guards;
mod identical;
mod likeness;
mod restatement;
mod rows;
pub mod scenario;
mod successor;

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use self::elsewhere::Other;
use self::guards::{Hindrance, clause_implies, hindrance};
pub use self::identical::settle_identical;
pub use self::successor::Successor;
use super::logic::{is_void, proves};
use super::obligation::{Lost, Obligation};
use super::pairing::pair_cases;
use crate::inventory::claim::Relation;
use crate::inventory::model::{Cause, Check, Test};
use unweaken_lang::Node;

/// Bounds the pairs that are compared when a great many checks of one test changed.
const MAX_PAIRS: usize = 40_000;
const MAX_KEEPERS: usize = 32;

pub struct Account<'a> {
    base: &'a Arc<Test>,
    partner: Option<&'a Successor>,
    /// Other tests that a check may have moved to.
    others: Vec<Other<'a>>,
    /// For each of the base's rows, the partner's row that continues it.
    rows: Vec<Option<usize>>,
    /// For each check whose line only one side has, by its address, the last line before it that both have.
    neighbours: OnceLock<HashMap<usize, Option<&'a Node>>>,
    /// The partner's new steps that write to a log.
    new_logs: OnceLock<Vec<&'a Node>>,
    /// For each call of the base, the last moment at which a check that lives on is fed by it.
    last_uses: OnceLock<HashMap<Node, usize>>,
    is_only_cut: OnceLock<bool>,
}

impl<'a> Account<'a> {
    pub fn new(
        base: &'a Arc<Test>,
        partner: Option<&'a Successor>,
        others: impl Iterator<Item = &'a Successor>,
    ) -> Self {
        let rows = partner.map(|head| pair_cases(base, &head.test)).unwrap_or_default();
        Self {
            base,
            partner,
            others: others.map(Other::of).collect(),
            rows,
            neighbours: OnceLock::new(),
            new_logs: OnceLock::new(),
            last_uses: OnceLock::new(),
            is_only_cut: OnceLock::new(),
        }
    }

    /// `left` are the checks that have no identical twin.
    pub fn obligations(&self, left: Vec<&'a Check>) -> Vec<Obligation> {
        let (mut opened, mut unkept) = (Vec::new(), Vec::new());
        let budget = (MAX_PAIRS * 100 / left.len().max(1)).min(MAX_PAIRS / 8);
        for check in left.into_iter().filter(|check| !is_void(check)) {
            match self.keeper(check, budget) {
                Some(Kept::Wholly) => {}
                Some(Kept::But(hindrance)) => opened.push((check, self.hindered(check, hindrance))),
                None => unkept.push(check),
            }
        }
        let (in_lost_rows, unkept): (Vec<_>, Vec<_>) =
            unkept.into_iter().partition(|check| self.lost_row(check).is_some());
        let (absent, spare) = self.pair_counterparts(unkept, &mut opened);
        let mut obligations = self.lost_rows(&in_lost_rows);
        obligations.extend(self.absences(absent, spare, &mut opened));
        absent::fold_error_details(&mut opened);
        obligations.extend(opened.into_iter().map(|(check, it)| self.in_its_row(check, it)));
        obligations
    }

    /// Whether the test lives on with no new check and no new step, which could take a lost check over.
    fn is_only_cut(&self) -> bool {
        let gains_nothing = |head: &Successor| {
            head.fresh().all(|it| !head.is_novel(it))
                && head.test.actions.iter().all(|it| self.base.times_made(&it.term) > 0)
        };
        *self.is_only_cut.get_or_init(|| self.partner.is_some_and(gains_nothing))
    }

    fn open(&self, lost: Lost) -> Obligation {
        let successor = self.partner.map(|head| &head.test);
        Obligation {
            is_only_cut: self.is_only_cut(),
            ..Obligation::new(lost, self.base, successor)
        }
    }

    /// For a check, and the partner's that took its place.
    fn open_on(&self, lost: Lost, old: &Check, new: &Check) -> Obligation {
        Obligation { is_in_place: self.is_in_place(old, new), ..self.open(lost).on(old, Some(new)) }
    }

    /// Whether two checks follow the same surviving line.
    fn is_in_place(&self, old: &Check, new: &Check) -> bool {
        let Some(head) = self.partner else { return false };
        let address = |check: &Check| std::ptr::from_ref(check).addr();
        let neighbours = self.neighbours.get_or_init(|| {
            let kept: HashSet<&Node> = head
                .test
                .checks
                .iter()
                .filter(|it| !head.is_novel(it))
                .map(|it| &it.written)
                .collect();
            let mut neighbours = HashMap::default();
            for test in [&**self.base, &*head.test] {
                let mut last = None;
                for check in &test.checks {
                    match kept.contains(&check.written) {
                        true => last = Some(&check.written),
                        false => _ = neighbours.insert(address(check), last),
                    }
                }
            }
            neighbours
        });
        let [old, new] = [old, new].map(|it| neighbours.get(&address(it)));
        old.is_some() && old == new
    }

    fn hindered(&self, check: &Check, hindrance: Hindrance) -> Obligation {
        let (old, new) = hindrance.conditions;
        Obligation {
            after: Some(hindrance.spot.clone()),
            old: old.cloned().into_iter().collect(),
            new: new.cloned(),
            ..self.open(hindrance.lost).on(check, None)
        }
    }

    /// Looks for a check on the same subject that proves as much.
    fn keeper(&self, check: &'a Check, budget: usize) -> Option<Kept<'a>> {
        let is_in_row = !check.within.cases.is_empty();
        let row = check.within.cases.first().and_then(|case| *self.rows.get(*case)?);
        let is_available = |other: &Check, is_fresh: bool| {
            let is_free = is_fresh
                || other.claim != check.claim
                || is_in_row && other.within.cases.is_empty();
            // Where a row lives on, only its own checks need be searched.
            is_free && row.is_none_or(|row| other.within.cases.first().is_none_or(|it| *it == row))
        };
        let keeps_it =
            |other: &&Check| proves(&other.claim, &check.claim) || clause_implies(other, check);
        let is_end = check.claim.relation == Relation::Completes;
        let own = self.partner.into_iter().flat_map(|head| {
            let checks = head.bearing_on(check, budget, is_available).into_iter();
            checks.filter(keeps_it).map(|it| (it, &*head.test))
        });
        let moved = (!is_end && row.is_none()).then(|| self.moved(check, budget, keeps_it));
        let keepers: Vec<(&Check, &Test)> =
            own.chain(moved.into_iter().flatten()).take(MAX_KEEPERS).collect();
        let (first, _) = keepers.first()?;
        // Rows may each take their own arm of a branch, so long as every arm makes such a check.
        let is_alike = |other: &&Check| {
            (&other.claim.subject, &other.claim.relation)
                == (&check.claim.subject, &check.claim.relation)
        };
        let arms = self.partner.filter(|_| is_in_row).into_iter().flat_map(|it| &it.test.checks);
        let arms = arms.filter(is_alike).take(MAX_KEEPERS);
        let peers: Vec<&Check> = keepers.iter().map(|it| it.0).chain(arms).collect();
        let hindrances =
            keepers.iter().map(|(keeper, test)| hindrance(check, keeper, test, &peers));
        let Some(hindrances) = hindrances.collect::<Option<Vec<_>>>() else {
            return Some(Kept::Wholly);
        };
        if is_end && is_in_row && first.within.cases.is_empty() {
            return None;
        }
        let hindrance = hindrances.into_iter().next()?;
        let counts = match hindrance.lost {
            Lost::Run(Cause::Skip | Cause::Focus) => true,
            // The test's own check of an error is no less a check for being made in passing.
            Lost::Run(Cause::Branch) if check.incidental => {
                scenario::is_own(&check.spot, self.base)
                    && check.guards.is_empty()
                    && first.written == check.written
            }
            _ => !check.incidental,
        };
        Some(if counts { Kept::But(hindrance) } else { Kept::Wholly })
    }
}

enum Kept<'a> {
    Wholly,
    But(Hindrance<'a>),
}

/// The obligations that single checks have opened.
type Opened<'a> = Vec<(&'a Check, Obligation)>;
