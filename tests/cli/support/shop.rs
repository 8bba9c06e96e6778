//! A small project with one test, and a weakening of it.

use super::Repo;

pub const TEST_PATH: &str = "tests/test_cart.py";
pub const SOURCE: &str = "def total(items):\n    return sum(items)\n";
pub const STRONG: &str =
    "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n";
pub const WEAK: &str =
    "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) > 0\n";
pub const HELD: [&str; 1] = ["review UW-ASSERTION-WEAKENED"];

/// The project and `more` on `main`, with branch `change` checked out.
pub fn shop(more: &[(&str, &str)]) -> Repo {
    Repo::with_base(&[&[("shop.py", SOURCE), (TEST_PATH, STRONG)], more].concat())
}
