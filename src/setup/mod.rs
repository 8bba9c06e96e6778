//! The files and settings that make the check required, and a diagnosis of them.

pub mod codeowners;
pub mod doctor;

pub const POLICY: &str = include_str!("templates/policy.toml");
pub const WORKFLOW_PATH: &str = ".github/workflows/unweaken.yml";
pub const RELAY_PATH: &str = ".github/workflows/unweaken-relay.yml";
pub const ENVIRONMENT: &str = "unweaken";

/// No commit has this id, so a workflow that keeps it fails, whoever owns that name.
pub const PLACEHOLDER_ACTION: &str = "OWNER/unweaken@0000000000000000000000000000000000000000";

/// The name under which the job, or the App, reports on a change to `branch`.
pub fn check_name(branch: &str) -> String {
    format!("unweaken (refs/heads/{branch})")
}

/// Whether `OWNER/NAME@REF` names a commit, which cannot be moved as a tag can.
pub fn is_pinned(action: &str) -> bool {
    action.rsplit_once('@').is_some_and(|(_, id)| gix::ObjectId::from_hex(id.as_bytes()).is_ok())
}

#[derive(Debug, Clone, clap::Args)]
pub struct Workflow {
    /// The Action to run, as OWNER/unweaken@COMMIT
    #[arg(long, value_name = "ACTION", value_parser = action, default_value = DEFAULT_ACTION)]
    pub action: String,
    /// Sign evidence with a key that an environment holds, as a private repository must
    #[arg(long)]
    pub signing_key: bool,
    /// Report through a dedicated GitHub App, which no other job can imitate
    #[arg(long)]
    pub app: bool,
    /// Run the fix contract in .unweaken/ in a job of its own
    #[arg(long)]
    pub prove: bool,
}

/// The release workflow tells a release where its Action lives.
const DEFAULT_ACTION: &str = match option_env!("UNWEAKEN_ACTION") {
    Some(action) => action,
    None => PLACEHOLDER_ACTION,
};

fn action(text: &str) -> Result<String, &'static str> {
    let is_plain = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
    };
    match text.split_once('@') {
        Some((name, id)) if name.contains('/') && is_plain(name) && is_plain(id) => Ok(text.into()),
        _ => Err("expected OWNER/unweaken@COMMIT"),
    }
}

impl Workflow {
    /// Each path, with its text.
    pub fn files(&self) -> [(&'static str, String); 2] {
        [
            (WORKFLOW_PATH, self.fill(include_str!("templates/unweaken.yml"))),
            (RELAY_PATH, self.fill(include_str!("templates/unweaken-relay.yml"))),
        ]
    }

    pub fn has_secrets(&self) -> bool {
        self.signing_key || self.app
    }

    /// A line that ends in `#if NAME` or `#unless NAME` is kept only on that condition.
    fn fill(&self, template: &str) -> String {
        let chosen = |name: &str| match name {
            "app" => self.app,
            "key" => self.signing_key,
            "prove" => self.prove,
            _ => self.has_secrets(),
        };
        let lines = template.lines().filter_map(|line| {
            match (line.rsplit_once(" #if "), line.rsplit_once(" #unless ")) {
                (Some((line, name)), _) => chosen(name).then_some(line),
                (_, Some((line, name))) => (!chosen(name)).then_some(line),
                _ => Some(line),
            }
        });
        lines.map(|line| line.replace("{action}", &self.action) + "\n").collect()
    }
}
