//! The tables of frameworks, tools and commands, embedded as JSON and read on first use.

macro_rules! table {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json"))
    };
}

pub static ACTIONS: &str = table!("actions");
pub static AGENT_AUTHORS: &str = include_str!("agent-authors.toml");
pub static AGENTS: &str = table!("agents");
pub static CI: &str = table!("ci");
pub static COLLECTION: &str = table!("collection");
pub static CLAIMS: &str = table!("claims");
pub static COMMIT_AGENTS: &str = table!("commit-agents");
pub static FUNCTIONS: &str = table!("functions");
pub static HARNESS: &str = table!("harness");
pub static LEDGER: &str = table!("ledger");
pub static NEW_CHECKS: &str = table!("new-checks");
pub static PHRASES: &str = table!("phrases");
pub static PLACES: &str = table!("places");
pub static PROGRAMS: &str = table!("programs");
pub static PROOF: &str = table!("proof");
pub static PROOF_RUNNERS: &str = table!("proof-runners");
pub static PROTECTED_PATHS: &str = include_str!("protected-paths");
pub static ROLES: &str = table!("roles");
pub static RUNNERS: &str = table!("runners");
pub static SOURCE_FORMATS: &str = table!("source-formats");
pub static SOURCE_TERMS: &str = table!("source-terms");
pub static SUPPRESSIONS: &str = table!("suppressions");
pub static TEST_COMMANDS: &str = table!("test-commands");
pub static TEST_DETECTION: &str = table!("test-detection");
pub static TEST_SETUP: &str = table!("test-setup");
pub static TEXT_TESTS: &str = table!("text-tests");
pub static WRAPPERS: &str = table!("wrappers");
pub static COMMON_FRAMEWORKS: &str = table!("frameworks/common");
/// By the name of the language.
pub static FRAMEWORKS: &[(&str, &str)] = &[
    ("c", table!("frameworks/c")),
    ("csharp", table!("frameworks/csharp")),
    ("go", table!("frameworks/go")),
    ("java", table!("frameworks/java")),
    ("javascript", table!("frameworks/javascript")),
    ("kotlin", table!("frameworks/kotlin")),
    ("php", table!("frameworks/php")),
    ("python", table!("frameworks/python")),
    ("ruby", table!("frameworks/ruby")),
    ("rust", table!("frameworks/rust")),
    ("swift", table!("frameworks/swift")),
];
pub static C_TOOLS: &str = table!("tools/c");
pub static DOTNET_TOOLS: &str = table!("tools/dotnet");
pub static GENERAL_TOOLS: &str = table!("tools/general");
pub static GO_TOOLS: &str = table!("tools/go");
pub static JAVA_TOOLS: &str = table!("tools/java");
pub static JAVASCRIPT_TOOLS: &str = table!("tools/javascript");
pub static PHP_TOOLS: &str = table!("tools/php");
pub static PYTHON_TOOLS: &str = table!("tools/python");
pub static RUBY_TOOLS: &str = table!("tools/ruby");
pub static RUST_TOOLS: &str = table!("tools/rust");
pub static SCANNERS_TOOLS: &str = table!("tools/scanners");
pub static DART_TOOLS: &str = table!("tools/dart");
pub static SWIFT_TOOLS: &str = table!("tools/swift");

#[expect(clippy::expect_used, reason = "the tests load every built-in table")]
pub fn parse<T: serde::de::DeserializeOwned>(table: &str) -> T {
    serde_json::from_str(table).expect("a built-in table is valid")
}
