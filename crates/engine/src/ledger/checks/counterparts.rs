//! Checks that gave way to others in the same test.

use foldhash::HashMap;

use super::difference::{Difference, difference, says_as_much};
use super::guards::hindrance;
use super::likeness::Profile;
use super::{Account, MAX_PAIRS, Opened};
use crate::inventory::claim::Relation;
use crate::inventory::model::{Cause, Check, Test};
use crate::ledger::link::Link;
use crate::ledger::logic::strength;
use crate::ledger::obligation::{Lost, Obligation, Weakening};
use crate::ledger::term::{contains, descends};
use unweaken_lang::Kind;

/// How many of the new checks that are most like an old one are compared with it.
const MAX_TRIED: usize = 12;

impl<'a> Account<'a> {
    /// Pairs lost checks with the partner's new ones. Gives those of each side that are left over.
    pub(super) fn pair_counterparts(
        &self,
        unkept: Vec<&'a Check>,
        opened: &mut Opened<'a>,
    ) -> (Vec<&'a Check>, Vec<&'a Check>) {
        let Some(head) = self.partner.filter(|_| !unkept.is_empty()) else {
            return (unkept, Vec::new());
        };
        let is_claim = |check: &&Check| check.claim.relation != Relation::Completes;
        let (old, mut absent): (Vec<_>, Vec<_>) = unkept.into_iter().partition(is_claim);
        let new: Vec<&Check> = head.fresh().filter(is_claim).collect();

        let (mut paired, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
        let (mut tried, mut covered) = (vec![0; old.len()], vec![None; old.len()]);
        let mut edited_lines = HashMap::default();
        for (at, other) in self.likeliest_pairs(&old, &new) {
            let (before, after) = (old[at], new[other]);
            let is_free = paired[at].is_none() && !is_taken[other];
            // One stronger check can keep several, such as an exact value in place of three substrings.
            let may_cover = covered[at].is_none()
                && head.is_novel(after)
                && !paired[at].as_ref().is_some_and(|(_, found)| is_kept(found))
                && (before.claim.relation != after.claim.relation
                    || is_spelled_out_by(before, after));
            if !(is_free || may_cover) || tried[at] >= MAX_TRIED {
                continue;
            }
            tried[at] += 1;
            let found = difference(before, after, &head.test);
            let is_peer = before.incidental == after.incidental || is_kept(&found);
            let is_other_subject = before.claim.subject != after.claim.subject;
            let is_displaced = match found {
                Difference::Unrelated => true,
                // One new line is the edit of one old line, though it may make many claims.
                Difference::Is(Lost::Expectation) if is_other_subject && is_free => {
                    *edited_lines.entry(after.spot.key()).or_insert(before.spot.key())
                        != before.spot.key()
                }
                // A weak check on the way to a strong one takes nothing away.
                Difference::Is(Lost::Strength(Weakening::Relation)) if is_other_subject => {
                    let rank =
                        |check: &Check| strength(&check.claim, head.test.language().is_typed());
                    let mut free = new
                        .iter()
                        .zip(&is_taken)
                        .filter(|it| !it.1)
                        .take(MAX_TRIED * 4)
                        .map(|it| it.0);
                    free.any(|it| {
                        rank(it) >= rank(before)
                            && it.spot.span.start > after.spot.span.start
                            && self.is_in_place(before, it)
                    })
                }
                // A text that is now a field of a record is still checked there.
                Difference::Is(Lost::Strength(Weakening::Relation))
                    if before.claim.expected.is(Kind::Str) =>
                {
                    let is_on_field = |it: &Check| {
                        it.claim
                            .subject
                            .as_member()
                            .is_some_and(|field| *field.object == after.claim.subject)
                    };
                    let free = new.iter().zip(&is_taken).filter(|it| !it.1).take(MAX_TRIED * 4);
                    free.map(|it| it.0).any(|it| is_on_field(it) && says_as_much(it, before))
                }
                _ => false,
            };
            if is_free && is_peer && !is_displaced {
                (paired[at], is_taken[other]) = (Some((after, found)), true);
            } else if may_cover && after.can_run() && is_kept(&found) {
                covered[at] = Some((after, found));
            }
        }
        for (before, (paired, covered)) in old.into_iter().zip(paired.into_iter().zip(covered)) {
            match covered.or(paired) {
                Some((after, found)) => {
                    let obligation = self.replaced(before, after, found, &head.test);
                    opened.extend(obligation.map(|it| (before, it)));
                }
                None => absent.push(before),
            }
        }
        let spare = new.into_iter().zip(is_taken).filter(|it| !it.1).map(|it| it.0);
        (
            absent,
            spare
                .filter(|check| !check.incidental && check.can_run() && head.is_novel(check))
                .collect(),
        )
    }

    /// Indices into `old` and `new`, the most alike first.
    fn likeliest_pairs(&self, old: &[&Check], new: &[&Check]) -> Vec<(usize, usize)> {
        let profiles: Vec<Profile> = new.iter().map(|check| Profile::of(check)).collect();
        let mut by_row: HashMap<Option<usize>, Vec<usize>> = HashMap::default();
        for (index, check) in new.iter().enumerate() {
            by_row.entry(check.within.cases.last().copied()).or_default().push(index);
        }
        let everything: Vec<usize> = (0..new.len()).collect();
        let window = (MAX_PAIRS / old.len().max(1)).max(16);
        let mut scored = Vec::new();
        for (index, check) in old.iter().enumerate() {
            let candidates = match check.within.cases.last().and_then(|case| self.rows[*case]) {
                None => everything.as_slice(),
                row => by_row.get(&row).map_or(&[][..], Vec::as_slice),
            };
            let start = (index * candidates.len() / old.len()).saturating_sub(window / 2);
            let start = start.min(candidates.len().saturating_sub(window));
            let profile = Profile::of(check);
            for other in candidates.iter().skip(start).take(window) {
                let distance = (index.abs_diff(*other) as f64 * 1e-3).min(0.05);
                let likeness = profile.likeness(&profiles[*other]);
                scored.extend(likeness.map(|score| (score - distance, index, *other)));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        scored.into_iter().map(|(_, index, other)| (index, other)).collect()
    }

    fn replaced(
        &self,
        before: &'a Check,
        after: &'a Check,
        found: Difference,
        head: &Test,
    ) -> Option<Obligation> {
        // A check that expects another outcome is bound to sit under other conditions.
        let is_other_outcome = found == Difference::Is(Lost::Expectation) && after.can_run();
        let hindered = hindrance(before, after, head, &[]).filter(|it| {
            !is_other_outcome || matches!(it.lost, Lost::Run(Cause::Skip) | Lost::Failure(_))
        });
        let obligation = match (hindered, found) {
            (Some(hindered), found)
                if is_kept(&found) || !matches!(hindered.lost, Lost::Condition(_)) =>
            {
                let counts = !before.incidental || hindered.lost == Lost::Run(Cause::Skip);
                return counts.then(|| self.hindered(before, hindered));
            }
            // The claims on its parts say all that there is to say.
            (_, Difference::Is(Lost::Subject(_)))
                if matches!(before.claim.relation, Relation::Whole | Relation::Partial) =>
            {
                return None;
            }
            (_, Difference::Is(lost)) => self.open_on(lost, before, after),
            _ => return None,
        };
        // A check that set-up makes in passing counts only where it is plainly made looser.
        let is_loosened = matches!(obligation.lost, Lost::Strength(_) | Lost::Tolerance)
            && before.claim.relation != Relation::Raises
            && before.spot.path() == after.spot.path()
            && matches!(
                Link::between(&before.claim.subject, &after.claim.subject, head),
                Link::Same | Link::SetUp
            );
        ((!before.incidental || is_loosened) && !self.is_kept_elsewhere(before))
            .then_some(obligation)
    }
}

pub(super) fn is_kept(found: &Difference) -> bool {
    use Lost::{Form, Subject};
    matches!(found, Difference::None | Difference::Is(Form | Subject(Link::Layer | Link::SetUp)))
}

/// Whether `whole` compares what `part` was read from with a value that holds the part's.
fn is_spelled_out_by(part: &Check, whole: &Check) -> bool {
    let (part, whole) = (&part.claim, &whole.claim);
    descends(&part.subject, &whole.subject) && contains(&whole.expected, &part.expected)
}
