//! Compares every configuration that a change touches.

use std::collections::{BTreeSet, HashMap};

use super::compare::Comparison;
use super::effective::{Configuration, Unit};
use super::format::Format;
use super::loss::Loss;
use super::moves::Moves;
use super::project::{Project, Tree};
use super::strays;
use super::table::{Kind, Nesting, Tool, Weaker, tools};
use super::text::{ancestors, file_name, is_among, join, parent, relative};
use unweaken_base::finding::Standing;
use unweaken_lang::role::Roles;

/// Files that say which tools a project uses.
const MANIFESTS: &str = "package.json pyproject.toml setup.cfg setup.py tox.ini noxfile.py Makefile \
    justfile Justfile Gemfile Rakefile requirements*.txt Pipfile pom.xml build.gradle* .pre-commit-config.yaml .gitlab-ci.yml";

/// One tool's configuration of one folder, on both sides.
pub struct Changed<'t> {
    pub tool: &'t Tool,
    folder: String,
    is_variant: bool,
    pub before: Configuration,
    pub after: Configuration,
    pub losses: Vec<Loss>,
}

/// `named` are files that a tool reads only because its command line names them.
pub fn compare<'t>(
    project: &Project<'_>,
    tools: impl Iterator<Item = &'t Tool>,
    named: &[(&Tool, Unit)],
    moves: &mut Moves,
) -> Vec<Changed<'t>> {
    let mut all = Vec::new();
    for tool in tools {
        let own = named.iter().filter(|(owner, _)| owner.name == tool.name);
        for (old, new) in units(project, tool, &Vec::from_iter(own.map(|(_, unit)| unit))) {
            let (before, after) =
                (tool.configuration(&project.base, &old), tool.configuration(&project.head, &new));
            // What does not parse is reported as that, and not as the loss of all it held.
            if project
                .head
                .unparsed()
                .iter()
                .any(|file| tool.unit_of(file.at.path()).as_ref() == Some(&new))
            {
                continue;
            }
            let comparison = Comparison {
                project,
                folder: &old.folder,
                before: &before.readings,
                after: &after.readings,
            };
            let mut losses = comparison.losses();
            let mut known = HashMap::new();
            losses
                .retain_mut(|loss| is_left_to_nobody(project, tool, &new.folder, loss, &mut known));
            losses.retain_mut(|loss| leaves_own_tests(project, tool, loss));
            let is_sample = Roles::is_sample(&new.folder) && tool.kind != Kind::Guard;
            if is_sample || new.variant.as_ref().is_some_and(|path| tool.minor_files.admit(path)) {
                losses.iter_mut().for_each(|loss| loss.at_most(Standing::Upkeep));
            }
            moves.record(&comparison);
            all.push(Changed {
                tool,
                is_variant: old.variant.is_some(),
                folder: old.folder,
                before,
                after,
                losses,
            });
        }
    }
    let ceilings: Vec<_> = all.iter().map(|changed| changed.ceiling(project, &all)).collect();
    for (changed, ceiling) in all.iter_mut().zip(ceilings) {
        for loss in &mut changed.losses {
            let is_floor = loss.setting().weaker == Weaker::Lower;
            loss.at_most(match ceiling {
                Ceiling::None => Standing::Established,
                Ceiling::Migrated if is_floor => Standing::Established,
                Ceiling::Migrated => Standing::Upkeep,
                Ceiling::Successor if loss.setting().weaker == Weaker::Later => Standing::Probable,
                Ceiling::Successor | Ceiling::NothingAtStake => Standing::Excused,
            });
        }
    }
    all
}

/// Drops the files that a configuration further down takes over. False if none are left.
/// `known` holds the folders that have been asked whether they do.
fn is_left_to_nobody(
    project: &Project<'_>,
    tool: &Tool,
    folder: &str,
    loss: &mut Loss,
    known: &mut HashMap<String, bool>,
) -> bool {
    if loss.files.is_empty()
        || !loss.setting().of.are_paths()
        || tool.nesting == Nesting::Separate && loss.setting().kind != Some(Kind::Test)
    {
        return true;
    }
    loss.files.retain(|file| {
        let mut below =
            ancestors(parent(file)).take_while(|inner| *inner != folder && !inner.is_empty());
        !below.any(|inner| {
            *known.entry(inner.to_owned()).or_insert_with(|| {
                let unit = Unit { folder: inner.to_owned(), variant: None };
                tool.configuration(&project.head, &unit).takes_over
            })
        })
    });
    !loss.files.is_empty()
}

/// Drops the tests that the base wrote for another runner, which this one could not run. False if none are left.
fn leaves_own_tests(project: &Project<'_>, tool: &Tool, loss: &mut Loss) -> bool {
    if loss.files.is_empty()
        || loss.setting().kind != Some(Kind::Test)
        || tool.imported_as.is_empty()
    {
        return true;
    }
    loss.files.retain(|file| {
        let text = project.base.side.searched_text(file).unwrap_or_default();
        let is_for = |runner: &Tool| {
            let mut spellings = runner
                .imported_as
                .iter()
                .flat_map(|it| [format!("from '{it}'"), format!("from \"{it}\"")]);
            spellings.any(|it| text.contains(&it))
        };
        is_for(tool) || !tools().iter().any(is_for)
    });
    !loss.files.is_empty()
}

/// Why a configuration's losses weigh less than they seem to.
#[derive(Clone, Copy)]
enum Ceiling {
    None,
    NothingAtStake,
    /// The tool gave way to another. Only floors can be compared across the two.
    Migrated,
    /// A type checker took over from another. They find the same faults, so a demoted rule counts.
    Successor,
}

impl Changed<'_> {
    fn is_dropped(&self) -> bool {
        self.before.exists && !self.after.exists
    }

    fn is_first(&self) -> bool {
        !self.before.exists && self.after.exists
    }

    fn ceiling(&self, project: &Project<'_>, all: &[Self]) -> Ceiling {
        let tool = self.tool;
        if self.losses.is_empty() || self.before.files.is_empty() == self.after.files.is_empty() {
            return Ceiling::None;
        }
        let mut files = project
            .survivors()
            .iter()
            .filter(|file| relative(&file.before, &self.folder).is_some());
        let governs_code = self.folder.is_empty() && !project.survivors().is_empty()
            || files.any(|file| project.is_judged(file, Kind::Lint, &tool.reads));
        // A file that stands alone does nothing until something names it.
        if !governs_code
            || self.is_variant
                && !matches!(tool.kind, Kind::Scan | Kind::Guard | Kind::Custom)
                && !self.is_first_list_of_exemptions(project)
        {
            return Ceiling::NothingAtStake;
        }
        let mut peers = all.iter().filter(|other| {
            !std::ptr::eq(*other, self)
                && other.tool.shares_language_with(tool)
                && other.tool.kind == tool.kind
        });
        if self.is_dropped()
            && peers
                .any(|other| other.is_first() || other.tool.name == tool.name && other.after.exists)
        {
            return Ceiling::Migrated;
        }
        // Whether a tool may leave the project altogether is for the comparison of CI to say.
        if self.is_dropped()
            && tool.kind == Kind::Lint
            && self.is_mentioned(&project.base)
            && !self.is_mentioned(&project.head)
        {
            return Ceiling::Migrated;
        }
        if !self.is_first() || tool.kind == Kind::Guard || !self.is_adopted(project) {
            return Ceiling::None;
        }
        if tool.kind == Kind::Types && peers.any(Self::is_dropped) {
            Ceiling::Successor
        } else {
            Ceiling::NothingAtStake
        }
    }

    /// Whether the change writes a file that can only exempt, and hands it to a tool.
    fn is_first_list_of_exemptions(&self, project: &Project<'_>) -> bool {
        let is_named = |list: &String| {
            let others = project.changed_paths().into_iter().filter(|path| path != list);
            let others = others.filter(|path| project.base.side.exists(path));
            let mut texts = others.filter_map(|path| project.head.side.text(path));
            texts.any(|text| text.contains(file_name(list)))
        };
        self.is_first()
            && self.tool.settings.iter().all(|setting| setting.weaker == Weaker::Grows)
            && self.after.files.iter().any(is_named)
    }

    /// Whether the change brings the tool in. A first configuration of a tool in use is not that.
    fn is_adopted(&self, project: &Project<'_>) -> bool {
        let enforces = self.after.readings.iter().any(|reading| {
            matches!(reading.setting.weaker, Weaker::Lower | Weaker::Shrinks)
                || reading.setting.rank(&reading.value) == Some(0)
        });
        !self.is_mentioned(&project.base) && (enforces || self.is_mentioned(&project.head))
    }

    fn is_mentioned(&self, tree: &Tree<'_>) -> bool {
        let manifests = ancestors(&self.folder).flat_map(|folder| {
            let names = tree.side.list(folder).into_iter().map(|(name, _)| name);
            names.filter(|name| is_among(name, MANIFESTS)).map(move |name| join(folder, &name))
        });
        let paths = manifests.chain(tree.side.files_under(".github/workflows"));
        paths.filter_map(|path| tree.side.text(&path)).any(|text| {
            let text = text.to_lowercase();
            let lines = text.lines().map(str::trim);
            let mut lines =
                lines.filter(|line| !line.starts_with(['#', '[']) && !line.ends_with("\": {"));
            lines.any(|line| {
                let mut names = line.split(|c: char| !c.is_alphanumeric() && c != '-');
                names.any(|name| self.tool.known_as.admit(name))
            })
        })
    }
}

/// The units that changed files belong to, paired across renames.
fn units(project: &Project<'_>, tool: &Tool, named: &[&Unit]) -> BTreeSet<(Unit, Unit)> {
    let unmoved = |unit: Unit| (unit.clone(), unit);
    let mut units = BTreeSet::from_iter(named.iter().copied().cloned().map(unmoved));
    for file in &project.change.files {
        let path = file.path();
        let [old, new] =
            [&file.before, &file.after].map(|entry| tool.unit_of(&entry.as_ref()?.path));
        let is_unknown = old.is_none() && new.is_none() && !tool.extends.is_empty();
        let heirs =
            Vec::from_iter(is_unknown.then(|| heirs(project, tool, path)).into_iter().flatten());
        let is_placed =
            !heirs.is_empty() || named.iter().any(|it| it.variant.as_deref() == Some(path));
        units.extend(heirs.into_iter().map(unmoved));
        match (old, new) {
            _ if !is_placed && let Some(unit) = strays::unit(project, tool, path) => {
                units.insert(unmoved(unit));
            }
            (Some(old), Some(new))
                if old.variant.is_some() || !project.head.side.exists(&old.folder) =>
            {
                units.insert((old, new));
            }
            (old, new) => units.extend(old.into_iter().chain(new).map(unmoved)),
        }
    }
    units
}

/// The units whose files may inherit from this one, though the tool does not know it by name.
fn heirs<'a>(
    project: &'a Project<'_>,
    tool: &'a Tool,
    path: &'a str,
) -> impl Iterator<Item = Unit> + 'a {
    let format = |path: &str| Format::of(path).or(tool.format.filter(|_| path.ends_with("rc")));
    let is_candidate = format(path).is_some()
        && project.may_be_a_gate(path)
        && !is_among(file_name(path), MANIFESTS)
        && !path.starts_with(".github/workflows");
    let side = project.base.side;
    let neighbours =
        ancestors(parent(path)).filter(move |_| is_candidate).flat_map(move |folder| {
            side.list(folder).into_iter().map(move |(name, _)| join(folder, &name))
        });
    neighbours.filter_map(move |other| {
        let unit = tool.unit_of(&other).filter(|_| format(&other) == format(path))?;
        side.text(&other)?.contains(file_name(path)).then_some(unit)
    })
}
