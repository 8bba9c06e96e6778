//! The tables under `policy/frameworks`, read on first use.

use std::sync::OnceLock;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use smallvec::SmallVec;

use super::template::Template;
use unweaken_lang::Dialect;

/// The lists under `[words]`. The tables say what each one means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Word {
    Test,
    Group,
    Hook,
    Lazy,
    Shared,
    Subtest,
    Expect,
    Should,
    Filler,
    Negation,
    Asserter,
    Inert,
    Awaited,
    Raising,
    Own,
    Handle,
    Namespace,
    Fail,
    Skip,
    Assume,
    Suppress,
    Broad,
    Iterate,
    Collect,
    Every,
    Some,
    Lossy,
    Narrowing,
    Cosmetic,
    Checking,
    Polling,
    Waiting,
    Budget,
    Spawn,
    Mock,
    Stub,
    Logging,
    Printing,
    Ambiguous,
    Library,
    AssertionPrefix,
    MacroPrefix,
    RefutingPrefix,
    CheckPrefix,
    AffirmingPrefix,
    DenyingPrefix,
    Spying,
    Report,
    Reject,
    SkipWhen,
    Skipping,
    Misuse,
    Configure,
    HookFunction,
    Teardown,
    Around,
    Automatic,
    Marks,
    Reason,
    Operand,
    RowWrapper,
    Mapping,
    Numbering,
    Entries,
    Reordering,
    Counting,
    Append,
    Remove,
    Property,
    Variadic,
    Record,
    ErrorView,
    Duration,
    Difference,
    Escape,
    Clock,
    Double,
    Spy,
    Original,
    Stubber,
    Answer,
    Invoke,
    Then,
    Catch,
    Fallback,
    Discard,
    Retrying,
    Harmless,
    Scoping,
    Quit,
    Plan,
    LazyStep,
    Background,
    Join,
    Completion,
    Signal,
    SignalWait,
    Listener,
    Enter,
    Intercepting,
    Metadata,
    Promise,
    Remote,
    HttpStatus,
    ExitStatus,
    FormatSuffix,
    MatcherPrefix,
    HandleType,
    Truth,
    Warning,
    Condition,
    Unless,
    Delimiter,
    CsvText,
    Comparing,
    Method,
    Subject,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Marker {
    Skip,
    SkipIf,
    RunIf,
    /// Runs only where something that the marker names is so.
    Needs,
    Focus,
    Retry,
    Wait,
    Raises,
    /// Applies further markers where its first argument holds.
    Conditional,
    Fixture,
    FixtureRows,
    /// Its arguments are one case.
    Row,
    /// Its argument lists the cases.
    Rows,
    /// Its arguments hold the cases as delimited text.
    CsvRows,
    /// Its arguments are the parameters' names, then the cases.
    NamedRows,
    /// Its argument names what lists the cases.
    RowsFrom,
    /// Its arguments are the values of the parameter that it is on.
    Column,
}

impl Marker {
    pub fn gives_rows(self) -> bool {
        matches!(
            self,
            Self::FixtureRows
                | Self::Row
                | Self::Rows
                | Self::CsvRows
                | Self::NamedRows
                | Self::RowsFrom
        )
    }

    /// Whether a test under it may pass without passing.
    pub fn hinders(self) -> bool {
        matches!(
            self,
            Self::Skip | Self::SkipIf | Self::RunIf | Self::Needs | Self::Retry | Self::Raises
        )
    }
}

/// How a call that starts a fluent assertion takes its arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Opening {
    Plain,
    /// It has none, and its subject is the group's.
    Implicit,
    /// A matcher may follow the subject, and a reason may lead.
    Inline,
    /// The subject is a condition, unless a constraint follows it.
    Constraint,
    /// The subject is a function that has to raise.
    Raising,
    /// The subject is a stand-in, and the next step is a call that it must have had.
    Interaction,
}

/// What a step of a fluent assertion does, where that is not to name a relation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Link {
    /// Its argument is a matcher.
    To,
    /// Its argument is a matcher or a value.
    Is,
    Not,
    /// Alone it wants a true value, and it can stand left of an operator.
    Be,
    Or,
    AnyOf,
    AllOf,
    /// The subject becomes each of its items, its error, one of its fields or its length.
    Each,
    Raise,
    Field,
    Length,
    /// Gives the tolerance for a later step.
    Tolerance,
    /// Gives whichever of the value and the tolerance is missing.
    Near,
    NearPercent,
}

pub type Table = HashMap<String, Template>;

#[derive(Default, Clone, Deserialize)]
#[serde(from = "Vec<String>")]
struct List {
    all: Vec<String>,
    exact: HashSet<String>,
    wildcards: Vec<String>,
}

impl From<Vec<String>> for List {
    fn from(all: Vec<String>) -> Self {
        let (wildcards, exact): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(|it| it.contains('*'));
        Self { all, exact: exact.into_iter().collect(), wildcards }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Vocabulary {
    /// The language that it is for. What is common to all has none.
    #[serde(skip)]
    pub dialect: Option<Dialect>,
    /// The language whose table this one adds to, where they share frameworks.
    builds_on: Option<String>,
    /// A test's parameters are given the fixtures of their names.
    pub injects_fixtures: bool,
    /// The runner fails a test whose table has no rows, where others skip it.
    pub needs_rows: bool,
    /// A bare string among a test's options is a marker.
    pub symbol_markers: bool,
    /// How many parameters a function may have and still be a hook by its name.
    pub hook_parameters: usize,
    words: HashMap<Word, List>,
    pub relations: Table,
    pub assertions: Table,
    pub predicates: Table,
    pub placeholders: Table,
    pub values: Table,
    pub frequencies: Table,
    /// What each function that searches gives where it finds nothing.
    pub searches: HashMap<String, Vec<String>>,
    /// What a pattern such as `Some(x)` says of its subject, and what it binds.
    pub patterns: HashMap<String, [Template; 2]>,
    pub openings: HashMap<String, Opening>,
    pub links: HashMap<String, Link>,
    /// The length of each unit of time.
    pub seconds: HashMap<String, f64>,
    markers: HashMap<String, Marker>,
}

impl Vocabulary {
    pub fn of(dialect: Dialect) -> &'static Self {
        static LOADED: [OnceLock<Vocabulary>; Dialect::ALL.len()] =
            [const { OnceLock::new() }; Dialect::ALL.len()];
        let load = || {
            let own = unweaken_tables::FRAMEWORKS.iter().find(|(name, _)| *name == dialect.name());
            let own = own.map_or_else(Self::default, |(_, table)| unweaken_tables::parse(table));
            let base = Dialect::ALL.iter().find(|it| own.builds_on.as_deref() == Some(it.name()));
            let base = base.map_or(Self::common(), |it| Self::of(*it));
            Self { dialect: Some(dialect.family()), ..own }.over(base)
        };
        LOADED[dialect.family() as usize].get_or_init(load)
    }

    /// What holds in every language.
    pub fn common() -> &'static Self {
        static COMMON: OnceLock<Vocabulary> = OnceLock::new();
        COMMON.get_or_init(|| unweaken_tables::parse(unweaken_tables::COMMON_FRAMEWORKS))
    }

    fn over(mut self, common: &Self) -> Self {
        fn fill<V: Clone>(own: &mut HashMap<String, V>, shared: &HashMap<String, V>) {
            shared.iter().for_each(|(name, value)| {
                _ = own.entry(name.clone()).or_insert_with(|| value.clone())
            });
        }
        for (word, shared) in &common.words {
            let own = self.words.entry(*word).or_default();
            *own = [own.all.as_slice(), &shared.all].concat().into();
        }
        fill(&mut self.relations, &common.relations);
        fill(&mut self.assertions, &common.assertions);
        fill(&mut self.placeholders, &common.placeholders);
        fill(&mut self.predicates, &common.predicates);
        fill(&mut self.values, &common.values);
        fill(&mut self.frequencies, &common.frequencies);
        fill(&mut self.openings, &common.openings);
        fill(&mut self.links, &common.links);
        fill(&mut self.markers, &common.markers);
        self
    }

    pub fn words(&self, word: Word) -> &[String] {
        self.words.get(&word).map_or(&[], |list| &list.all)
    }

    /// Whether the list has `key`, which is already [plain].
    pub fn has(&self, word: Word, key: &str) -> bool {
        self.words.get(&word).is_some_and(|list| {
            list.exact.contains(key) || list.wildcards.iter().any(|entry| fits(entry, key))
        })
    }

    pub fn names(&self, word: Word, name: &str) -> bool {
        !name.is_empty() && !self.words(word).is_empty() && self.has(word, &plain(name))
    }

    /// Whether an entry of the list occurs anywhere in `name`.
    pub fn occurs_in(&self, word: Word, name: &str) -> bool {
        let key = plain(name);
        self.words(word).iter().any(|known| key.contains(known.as_str()))
    }

    /// What is left of a [plain] key after the first entry of the list that it starts with.
    pub fn after_prefix<'k>(&self, word: Word, key: &'k str) -> Option<&'k str> {
        self.words(word).iter().find_map(|prefix| key.strip_prefix(prefix.as_str()))
    }

    /// The marker of exactly this name.
    pub fn known_marker(&self, name: &str) -> Option<Marker> {
        self.markers.get(plain(name).as_str()).copied()
    }

    /// A key in the table may start or end with `*`.
    pub fn marker(&self, name: &str) -> Option<Marker> {
        let key = plain(name);
        let by_prefix = || {
            self.markers
                .iter()
                .filter(|(known, _)| fits(known, &key))
                .min_by_key(|(known, _)| *known)
                .map(|(_, marker)| marker)
        };
        self.markers.get(key.as_str()).or_else(by_prefix).copied()
    }
}

/// Whether a key fits a table's entry, in which a leading or trailing `*` stands for anything.
fn fits(entry: &str, key: &str) -> bool {
    let core = entry.trim_matches('*');
    match (entry.starts_with('*'), entry.ends_with('*')) {
        (true, true) => key.contains(core),
        (true, false) => key.ends_with(core),
        (false, true) => key.starts_with(core),
        (false, false) => key == core,
    }
}

/// A name as the tables spell it, so that `assertEqual` and `assert_equal` are one entry.
pub fn plain(name: &str) -> CompactString {
    let mut key = SmallVec::<[u8; 64]>::from_slice(name.as_bytes());
    key.make_ascii_lowercase();
    key.retain(|it| !matches!(it, b'_' | b'!' | b'?' | b'-'));
    CompactString::from_utf8(key).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_has_a_table_whose_entries_can_match() {
        for dialect in Dialect::ALL {
            assert!(unweaken_tables::FRAMEWORKS.iter().any(|(name, _)| *name == dialect.name()));
            for (word, list) in &Vocabulary::of(*dialect).words {
                for entry in &list.all {
                    assert_eq!(plain(entry), *entry, "{word:?} of {}", dialect.name());
                }
            }
        }
    }
}
