//! The names in `policy/ledger.toml`, which says what each list means.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

use crate::inventory::vocabulary::plain;

pub static NAMES: LazyLock<Names> =
    LazyLock::new(|| unweaken_tables::parse(unweaken_tables::LEDGER));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Names {
    pub conversions: List,
    pub collections: List,
    pub failures: List,
    pub implicit: List,
    pub streams: List,
    pub reading: List,
    pub existence: List,
    pub sole: List,
    pub build_scripts: List,
    pub labels: List,
    pub mocks: List,
    pub paths: List,
    pub snapshots: List,
    pub snapshot_lists: List,
    pub data_endings: List,
    pub not_data: List,
    pub prose: List,
    pub manifests: List,
    pub manifest_words: List,
    pub constants: HashMap<String, f64>,
}

#[derive(Deserialize)]
pub struct List(Vec<String>);

impl List {
    pub fn has(&self, name: &str) -> bool {
        let key = plain(name);
        self.0.iter().any(|known| *known == key)
    }

    pub fn starts(&self, name: &str) -> bool {
        let key = plain(name);
        self.0.iter().any(|known| key.starts_with(known))
    }

    /// The [plain] name without the entry that it starts or ends with.
    pub fn without(&self, name: &str) -> Option<String> {
        let key = plain(name);
        self.0
            .iter()
            .find_map(|it| key.strip_prefix(it).or(key.strip_suffix(it)))
            .map(str::to_owned)
    }

    pub fn ends(&self, path: &str) -> bool {
        self.0.iter().any(|known| path.ends_with(known))
    }

    pub fn occurs_in(&self, path: &str) -> bool {
        let path = path.to_lowercase();
        self.0.iter().any(|known| path.contains(known))
    }
}
