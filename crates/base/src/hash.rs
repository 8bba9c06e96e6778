//! Digests, as evidence and fingerprints write them, and quick hashes for one run.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Seeded anew in each process, so that a candidate cannot prepare a collision.
pub static SEEDED: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);

/// Stands for a value in comparisons. It differs between runs, so no output may depend on it.
pub fn identity(value: impl Hash) -> u64 {
    SEEDED.hash_one(value)
}
