//! How much one claim says.

use crate::inventory::claim::{Claim, Relation};
use crate::inventory::condition::is_literal;
use crate::inventory::fold::{self, is_call_to};
use crate::inventory::model::Check;
use crate::ledger::term::{contains, is_constant};
use unweaken_lang::{Kind, Node, View};

use Relation::*;

/// `claim`, said of another subject.
pub fn about(claim: &Claim, subject: &Node) -> Claim {
    let option =
        |it: &Claim| if it.subject == claim.subject { about(it, subject) } else { it.clone() };
    let relation = match &claim.relation {
        AnyOf(options) => AnyOf(options.iter().map(option).collect()),
        other => other.clone(),
    };
    Claim { subject: subject.clone(), relation, ..claim.clone() }
}

/// Whether the expected value is made from the subject.
pub fn is_circular(claim: &Claim) -> bool {
    !claim.subject.is_scalar() && contains(&claim.expected, &claim.subject)
}

/// Whether only one value passes.
pub fn is_exact(claim: &Claim) -> bool {
    !claim.negated && matches!(claim.relation, Equal | Whole | Snapshot)
}

/// Whether a claim says only that its subject is there.
pub fn is_presence(claim: &Claim) -> bool {
    match claim.relation {
        Truthy => !claim.negated,
        Equal => claim.negated && claim.expected.is(Kind::Null),
        AtLeast => {
            (is_call_to(&claim.subject, "len") || is_call_to(&claim.subject, "count"))
                && claim.expected.as_number() == Some(1.0)
        }
        _ => false,
    }
}

/// Whether a claim says that its subject is null, false or empty, or lacks something.
pub fn is_absence(claim: &Claim) -> bool {
    claim.options().iter().all(|claim| {
        let is_falsy = claim.relation == Equal && fold::truth(&claim.expected) == Some(false);
        !is_presence(claim) && (claim.negated || is_falsy)
    })
}

/// A rank for claims of which neither implies the other. `is_typed` says that conditions are booleans.
pub fn strength(claim: &Claim, is_typed: bool) -> u8 {
    match &claim.relation {
        AnyOf(options) => {
            let weakest = options.iter().map(|option| strength(option, is_typed)).min();
            weakest.unwrap_or_default().saturating_sub(1)
        }
        Truthy if is_typed || claim.subject.is(Kind::Call) && claim.negated => 10,
        _ if is_presence(claim) => 2,
        Equal if claim.negated => 3,
        Equal | Whole | Snapshot | Raises => 10,
        Truthy | Near(_) | Unordered => 8,
        Contains | Starts | Ends | Matches | Partial | ExactType | Opaque(_) => 6,
        Less | AtMost | Greater | AtLeast | Type => 4,
        Completes => 0,
    }
}

/// Whether a claim holds whatever the code under test does.
pub fn is_tautology(claim: &Claim) -> bool {
    let always_holds = |option: &Claim| {
        let is_written_out = is_constant(&option.subject)
            && (is_literal(&option.expected) || option.expected.is(Kind::Empty));
        match option.relation {
            AtLeast if is_call_to(&option.subject, "len") => {
                is_written_out || option.expected.as_number().is_some_and(|least| least <= 0.0)
            }
            Contains | Starts | Ends if option.expected == Node::leaf(Kind::Str, "") => {
                !option.negated
            }
            Opaque(_) | Raises => false,
            Equal => is_written_out && (option.subject == option.expected) != option.negated,
            Truthy => is_written_out && fold::truth(&option.subject) == Some(!option.negated),
            _ => is_written_out,
        }
    };
    claim.options().iter().any(|it| always_holds(it) || claim.options().contains(&it.opposite()))
}

/// Whether a check is written so that it proves nothing, as `assert True` and `assert x == x` are.
pub fn is_void(check: &Check) -> bool {
    let claim = &check.claim;
    let operands = || {
        check.written.walk().flat_map(|node| match node.view() {
            View::Call(call) => call.arguments,
            View::Binary(_) => node.kids(),
            _ => &[],
        })
    };
    let is_written_out = || {
        let is_handle = |name: &str| name == "t";
        let only_has_remark =
            claim.relation == Truthy && operands().next().is_some_and(|it| it.is(Kind::Bool));
        check.written.is(Kind::Call)
            && (only_has_remark || operands().flat_map(Node::names).all(is_handle))
    };
    let repeats_a_name =
        || operands().zip(operands().skip(1)).any(|(a, b)| a.is(Kind::Name) && a == b);
    is_tautology(claim) && (is_call_to(&claim.subject, "len") || is_written_out())
        || claim.subject == claim.expected && !claim.negated && repeats_a_name()
}
