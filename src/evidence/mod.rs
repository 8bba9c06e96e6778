//! A signed record of one run: an in-toto statement in a Sigstore bundle.

pub mod bundle;
pub mod compare;
#[cfg(feature = "keyless")]
mod keyless;
pub mod keys;
pub mod predicate;
pub mod remote;
pub mod signer;
pub mod statement;

use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
