//! Stand-ins for outside services, on 127.0.0.1.

pub mod http;
pub mod sigstore;
