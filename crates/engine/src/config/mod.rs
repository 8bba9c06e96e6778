//! Configuration files and flags, read through tables and compared by what they enforce.

pub mod changes;
pub mod compare;
pub mod custom;
pub mod document;
pub mod effective;
pub mod flags;
pub mod format;
pub mod key;
pub mod loss;
pub mod moves;
pub mod names;
pub mod patterns;
pub mod project;
pub mod reading;
mod setting;
mod strays;
pub mod table;
pub mod text;
pub mod upgrades;
