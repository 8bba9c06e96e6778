//! Narrowed matrices. Cells are counted, so that a bump or a rename of a value loses nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::{Comparer, Shortfall, Weakening, settings, worst};
use crate::ci::Pipeline;
use crate::ci::check::{Check, Stage};
use crate::ci::github::{self, axes};
use crate::ci::matrix::COMPUTED;
use crate::ci::vocabulary::WORDS;
use crate::config::format::Format;
use crate::config::project::{Project, Tree};
use crate::config::table::Kind;
use crate::config::text::{file_name, is_among, regex, speaks_of, version};
use unweaken_base::finding::Standing;
use unweaken_lang::role::Role;

type Values<'a> = BTreeSet<&'a str>;

fn values(check: &Check) -> Values<'_> {
    let axes = check.job().cell.iter().filter(|(axis, value)| {
        value.contains(char::is_alphabetic) || !is_among(&axis.to_lowercase(), &WORDS.shard_axes)
    });
    axes.map(|(_, value)| value.as_str()).collect()
}

pub(super) fn narrowed<'a>(
    comparer: &Comparer<'a>,
    base: &'a Pipeline,
    head: &'a Pipeline,
) -> Vec<Weakening<'a>> {
    let is_gate = |check: &&Check| check.can_fail() && check.job().stage > Stage::Task;
    // A linter says the same everywhere.
    let differs =
        |check: &Check| check.runs_tests() || matches!(check.kind(), Kind::Build | Kind::Custom);
    let varies = |check: &&Check| {
        !check.job().cell.is_empty()
            && check.is_gate()
            && differs(check)
            && comparer.has_anything_at_stake(check)
    };
    // Cells that run different things have been compared as different checks.
    let mut groups: BTreeMap<_, BTreeMap<Values<'_>, &Check>> = BTreeMap::new();
    for check in base.checks.iter().filter(is_gate).filter(varies) {
        let job = check.job();
        let meaning: Vec<_> = settings::readings(&comparer.project.base, check)
            .iter()
            .map(|reading| &reading.value)
            .collect();
        let key = (job.key(), job.stage, job.platform, &check.name, &check.context.folder, meaning);
        groups.entry(key).or_default().entry(values(check)).or_insert(check);
    }
    // A cell that was there all along, with other flags, takes the place of none.
    let known_cells: BTreeSet<_> = (groups.values().flatten())
        .map(|(cell, check)| (check.job().key(), cell.clone()))
        .collect();
    let groups = groups.into_values().filter(|cells| cells.len() > 1);
    let weakenings = groups.filter_map(|cells| {
        let old = *cells.values().next()?;
        let is_peer = |check: &&Check| {
            let (job, platform) = (check.job(), old.job().platform);
            check.name == old.name
                && job.stage >= old.job().stage
                && (job.platform == platform || job.platform.and(platform).is_none())
        };
        // Another run that the cell had all along, of something else, does not keep it.
        let does_its_work = |peer: &&'a Check| {
            comparer.is_fresh(peer)
                || cells.values().any(|own| own.invocation() == peer.invocation())
                || worst(&comparer.known_settings(old, peer)) < Some(Standing::Probable)
        };
        let mut peers: Vec<_> = head.checks.iter().filter(is_gate).filter(is_peer).collect();
        let is_kept = |own: &&Check| {
            peers
                .iter()
                .any(|it| it.job().cell == own.job().cell && it.invocation() == own.invocation())
        };
        if !cells.values().all(is_kept) {
            peers.retain(does_its_work);
        }
        // A build that has left its job is judged with what replaces it.
        if old.kind() == Kind::Build {
            peers.iter().find(|peer| peer.job().key() == old.job().key())?;
        }
        if peers.is_empty() || peers.iter().any(|peer| peer.job().cell.contains_key(COMPUTED)) {
            return None;
        }
        if let Some(weakening) = eased_cell(comparer, &cells, &peers) {
            return Some(weakening);
        }
        if let Some((new, axis)) = idle_axis(comparer.project, &cells, &peers) {
            let text =
                format!("no longer depends on `matrix.{axis}`, so its cells all run the same");
            let shortfall = Shortfall::new(text, Some(&new.job().at.narrowed_to("matrix")));
            return Some(Weakening { before: old, after: Some(new), shortfall });
        }
        let constant: Values<'_> = values(old)
            .into_iter()
            .filter(|value| cells.keys().all(|cell| cell.contains(value)))
            .collect();
        let has = |peer: &Check, cell: &Values<'_>| {
            let own = values(peer);
            let is_own_job = peer.job().key() == old.job().key()
                || comparer.is_in_fresh_job(peer)
                || peer.invocation() == old.invocation()
                    && !known_cells.contains(&(peer.job().key(), own.clone()));
            is_own_job
                && cell.difference(&constant).all(|value| {
                    own.contains(value) || peer.job().traits.iter().any(|name| name == value)
                })
        };
        let missing: Vec<_> =
            cells.keys().filter(|cell| !peers.iter().any(|peer| has(peer, cell))).collect();
        let is_fresh = |peer: &&&Check| {
            (peer.job().key() == old.job().key() || comparer.is_in_fresh_job(peer))
                && !cells.keys().any(|cell| has(peer, cell))
                && !known_cells.contains(&(peer.job().key(), values(peer)))
        };
        let fresh: BTreeSet<_> =
            peers.iter().filter(is_fresh).map(|peer| (peer.job().key(), values(peer))).collect();
        if missing.len() <= fresh.len() {
            return None;
        }
        let remaining: Values<'_> = peers.iter().flat_map(|peer| values(peer)).collect();
        let lost: Values<'_> =
            missing.iter().flat_map(|cell| cell.difference(&constant)).copied().collect();
        let dropped: Vec<_> =
            lost.iter().copied().filter(|value| !remaining.contains(value)).collect();
        let is_retired = |value: &&str| {
            let axis = cells
                .values()
                .flat_map(|check| &check.job().cell)
                .find(|(_, own)| own == value)
                .map(|(axis, _)| axis);
            let kept = peers.iter().filter_map(|peer| peer.job().cell.get(axis?));
            let is_still_run = head.checks.iter().any(|check| {
                check.name == old.name
                    && check.job().key() == old.job().key()
                    && values(check).contains(value)
            });
            !is_still_run
                && is_past_its_life(comparer.project, axis.map_or("", |axis| axis), value, kept)
        };
        let retires = |cell: &&Values<'_>| cell.iter().any(is_retired);
        let standing = if missing.iter().filter(|cell| !retires(cell)).count() <= fresh.len()
            && missing.iter().any(retires)
        {
            Standing::Upkeep
        } else {
            Standing::Established
        };
        let named = if dropped.is_empty() { lost.into_iter().collect() } else { dropped };
        let named: Vec<_> = named.into_iter().filter(|value| !value.is_empty()).collect();
        let cells = if named.is_empty() { "a cell".to_owned() } else { named.join(", ") };
        let new = peers.iter().copied().find(|peer| peer.job().key() == old.job().key());
        let owner = |check: &'a Check| check.job().spread_by.as_ref().unwrap_or(&check.job().at);
        let place = |check: &'a Check| owner(check).narrowed_to("matrix");
        let before = named.first().map(|value| owner(old).narrowed_to(value));
        let shortfall = Shortfall::new(
            format!("no longer runs for {cells} in its matrix"),
            new.map(place).as_ref(),
        );
        Some(Weakening {
            before: old,
            after: new,
            shortfall: Shortfall { before, ..shortfall }.at_most(standing),
        })
    });
    weakenings.collect()
}

/// What tells a cell from the others, but for the flags that it passes on.
fn settings_of(check: &Check) -> impl Iterator<Item = (&String, &String)> {
    check.job().cell.iter().filter(|(_, value)| !value.is_empty() && !value.starts_with('-'))
}

/// A cell whose command now checks less, while another cell keeps the old command alive.
fn eased_cell<'a>(
    comparer: &Comparer<'a>,
    cells: &BTreeMap<Values<'_>, &'a Check>,
    peers: &[&'a Check],
) -> Option<Weakening<'a>> {
    let fresh: Vec<_> = peers.iter().copied().filter(|peer| comparer.is_fresh(peer)).collect();
    cells.values().copied().filter(|old| old.runs_tests()).find_map(|old| {
        let is_in_cell = |peer: &&Check| {
            peer.job().key() == old.job().key() && settings_of(peer).eq(settings_of(old))
        };
        // Several new runs may be the parts of a split.
        let [new] = fresh.iter().copied().filter(is_in_cell).collect::<Vec<_>>()[..] else {
            return None;
        };
        let mut kept = peers.iter().filter(|peer| peer.invocation() == old.invocation()).peekable();
        (kept.peek().is_some() && !kept.any(is_in_cell)).then_some(())?;
        let shortfall =
            comparer.known_settings(old, new).into_iter().max_by_key(|it| it.standing)?;
        Some(Weakening { before: old, after: Some(new), shortfall })
            .filter(|it| it.shortfall.standing >= Standing::Probable)
    })
}

/// An axis that set runs of tests apart, and that their job still lists but has stopped using.
fn idle_axis<'a>(
    project: &Project<'_>,
    cells: &BTreeMap<Values<'_>, &'a Check>,
    peers: &[&'a Check],
) -> Option<(&'a Check, &'a String)> {
    let old = *cells.values().next()?;
    let (path, id) = old.job().key();
    let new = *peers.iter().find(|peer| peer.job().key() == (path, id))?;
    if !old.runs_tests() || !github::is_workflow(path) || !project.is_changed(path) {
        return None;
    }
    let uses = |tree: &Tree<'_>, axis: &str| {
        let workflow = tree.try_document(path, Format::Yaml);
        workflow.is_some_and(|it| {
            it.root
                .get("jobs")
                .and_then(|jobs| jobs.get(id))
                .is_some_and(|job| axes::is_used(job, axis))
        })
    };
    let mut own = old.job().cell.iter();
    let (axis, _) = own.find(|(axis, value)| {
        new.job().cell.contains_key(*axis)
            && cells.values().any(|other| other.job().cell.get(*axis) != Some(value))
            && uses(&project.base, axis)
            && !uses(&project.head, axis)
    })?;
    Some((new, axis))
}

/// Whether a dropped value is a short-lived release of Node or Java, or else the oldest of its kind
/// and no longer supported. A runner's image is retired by its host.
fn is_past_its_life<'a>(
    project: &Project<'_>,
    axis: &str,
    value: &str,
    kept: impl Iterator<Item = &'a String>,
) -> bool {
    let family =
        |value: &str| value.chars().take_while(char::is_ascii_alphabetic).collect::<String>();
    let Some(own) = version(value) else { return false };
    // `macos-15-intel` is another machine than `macos-latest`, and no older one.
    let machine = |value: &str| value.split('-').nth(2).map(str::to_owned);
    let kin = kept.filter(|kept| family(kept) == family(value) && machine(kept) == machine(value));
    let are_newer: Vec<_> = kin
        .filter_map(|kept| {
            version(kept).map(|kept| kept > own).or(kept.contains("latest").then_some(true))
        })
        .collect();
    let is_short_lived = own.first().is_some_and(|major| {
        speaks_of(axis, "node nodejs") && major % 2 == 1
            || speaks_of(axis, "java jdk") && *major > 17 && major % 4 != 1
    });
    are_newer.contains(&true)
        && (is_short_lived
            || !are_newer.contains(&false)
                && (is_among(&family(value), "ubuntu macos windows")
                    || is_unsupported(project, axis, &own)))
}

/// Whether a manifest asks for a later version, or the change takes this one out of another file.
/// Where no manifest speaks, its makers' own support decides.
fn is_unsupported(project: &Project<'_>, axis: &str, dropped: &[u32]) -> bool {
    let floor = regex!(
        r#"(?im)(?:requires-python|python_requires|^python|"node"|rust-version|^go|required_ruby_version|"php")[ =:"']+[>=^~ ]*([0-9][0-9.]*)"#
    );
    let names = project.head.side.list("").into_iter().map(|(name, _)| name);
    let manifests = names.filter(|name| {
        is_among(
            name,
            "pyproject.toml setup.* package.json Cargo.toml go.mod *.gemspec composer.json",
        )
    });
    let texts: Vec<_> = manifests.filter_map(|name| project.head.side.text(&name)).collect();
    let floors = texts
        .iter()
        .flat_map(|text| floor.captures_iter(text))
        .filter_map(|found| version(&found[1]));
    let mut floors = floors
        .filter(|floor| {
            floor.first() == dropped.first() || dropped.len() == 1 && floor.first() > Some(&3)
        })
        .peekable();
    let mut retired = WORDS.retired_versions.split(' ').filter_map(|entry| entry.split_once('='));
    let is_below_the_floor = match floors.peek() {
        Some(_) => floors.any(|floor| floor.iter().take(dropped.len()).gt(dropped)),
        None => retired.any(|(name, last)| {
            speaks_of(axis, name)
                && version(last).is_some_and(|last| dropped.iter().take(last.len()).le(&last))
        }),
    };
    let mentions = |tree: &Tree<'_>, path: &str| {
        let text = tree.side.text(path).unwrap_or_default();
        let numbers = regex!(r"[0-9]+(\.[0-9]+)*").find_iter(&text);
        numbers
            .filter(|it| version(it.as_str()).is_some_and(|own| own.starts_with(dropped)))
            .count()
    };
    let mut others = project.changed_paths().into_iter().filter(|path| {
        !is_among(path, "*.yml *.yaml")
            && !file_name(path).contains("lock")
            && project.role_of(path) == Role::Other
    });
    is_below_the_floor
        || others.any(|path| mentions(&project.head, path) < mentions(&project.base, path))
}
