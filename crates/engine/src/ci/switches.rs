//! Variables and flags that no table lists, and whose names say what they do to a check.

use super::check::{Check, Context, Purpose, Stage, Usage};
use super::vocabulary::WORDS;
use crate::config::flags::is_known;
use crate::config::table::Kind;
use crate::config::text::{is_among, number, speaks_of, truth, words};

/// `--minCoverage`, `MIN_COVERAGE` and `-Dmin.coverage` are all `min-coverage`.
fn plain(name: &str) -> String {
    let is_property = name.len() > 2 && (name.starts_with("-D") || name.starts_with("-P"));
    words(&name[if is_property { 2 } else { 0 }..].replace("ITs", "Its")).join("-")
}

pub fn is_lax(name: &str) -> bool {
    let name = plain(name);
    is_among(&name, &WORDS.lax_flags)
        && !is_among(&name, &WORDS.lookalike_flags)
        && !speaks_of(&name, &WORDS.plumbing)
}

fn is_strict(flag: &str) -> bool {
    let name = plain(flag);
    (is_among(&name, &WORDS.demands) || is_among(&name, &WORDS.strict_flags))
        && !speaks_of(&name, &WORDS.plumbing)
}

/// A flag that asks for more, or that is about how a check runs and not what it proves.
fn is_harmless(word: &str) -> bool {
    let name = plain(word.split('=').next().unwrap_or(word));
    word.starts_with('-')
        && (is_strict(&name)
            || is_among(&name, &WORDS.cosmetic_flags)
            || speaks_of(&name, &WORDS.plumbing))
}

fn turns_tests_on(name: &str) -> bool {
    let is_candidate = ["RUN", "ENABLE", "INCLUDE"].iter().any(|word| name.contains(word));
    is_candidate
        && speaks_of(name, "run enable enabled include")
        && speaks_of(name, "tests its e2e integration slow")
        && !speaks_of(name, "id retry retries cache debug log*")
}

/// The variables that are on, and ask for more: `RUN_SLOW_TESTS`, or those of [`demanded`].
pub fn opt_ins(check: &Check) -> Vec<&str> {
    let on = turned_on(check).filter(|name| turns_tests_on(name) && check.runs_tests());
    on.chain(demanded(check)).collect()
}

/// The variables such as `FAIL_ON_ERROR` that are on, and that the check's own program reads.
pub fn demanded(check: &Check) -> impl Iterator<Item = &str> {
    let text = check.program.as_ref().map_or("", |program| &program.text);
    turned_on(check).filter(|name| name.contains('_') && text.contains(name) && is_strict(name))
}

fn turned_on(check: &Check) -> impl Iterator<Item = &str> {
    let on = check.context.variables.iter().filter(|(_, value)| truth(value) != Some(false));
    on.map(|(name, _)| name.as_str())
}

/// Whether an opaque command is sure to judge something. A compiler's `--disable-x` skips no check.
fn judges(check: &Check) -> bool {
    check.tool.is_none()
        && (check.purpose == Purpose::Check || check.program.is_some() || check.title.is_some())
}

/// The ways of leaving things out that no table lists, known by their names: a variable such as
/// `SKIP_SLOW_TESTS`, or each item given to a flag such as `--ignore-links`.
pub fn skips(check: &Check) -> Vec<String> {
    let is_test = check.runs_tests();
    let skips_tests = |name: &str| {
        speaks_of(name, "skip exclude")
            && speaks_of(name, "test tests it its e2e integration slow flaky")
    };
    let variables = check.context.variables.iter().filter(|(name, value)| {
        let skips_it = || {
            is_test && skips_tests(name)
                || speaks_of(name, "lint analyzers cov coverage typecheck audit")
        };
        // An action reads its settings from variables too, and its text cannot be searched.
        let is_of_an_action = |cues: &str| check.is_remote && speaks_of(name, cues);
        let obeys = |text: &str| name.len() > 3 && text.contains(name.as_str());
        let is_obeyed = || {
            check.program.as_ref().is_some_and(|program| obeys(&program.text))
                || is_test && speaks_of(name, "update bless")
                || is_of_an_action("error errors failure failures linters")
        };
        !value.contains("${")
            && match truth(value) {
                Some(false) => {
                    !value.is_empty()
                        && (is_test && turns_tests_on(name) || is_of_an_action("validate"))
                }
                _ if name.to_lowercase().contains("skip") && skips_it() => true,
                _ if is_of_an_action("filter") && speaks_of(name, "include") => true,
                _ if name.ends_with("TEST_FILTER") => is_test && *value != "*",
                _ => name.starts_with(char::is_uppercase) && is_obeyed() && is_lax(name),
            }
    });
    let mut skips: Vec<_> = variables.map(|(name, value)| format!("{name}={value}")).collect();
    for (flag, value) in flags(&check.arguments) {
        match check.tool {
            None if !judges(check) && !is_among(&plain(flag), &WORDS.exempting_flags) => {}
            None if value == "false" && is_strict(flag) => {
                skips.push(format!("{flag} {value}"));
            }
            _ if value == "false" || value == "0" => {}
            // A number is judged by its direction.
            None if is_lax(flag) && number(value).is_some() => skips.push(flag.to_owned()),
            None if is_lax(flag) => {
                let items = value.split([',', '\n']).map(|item| format!("{flag} {}", item.trim()));
                skips.extend(items.map(|item| item.trim_end().to_owned()));
            }
            Some(tool)
                if matches!(tool.kind, Kind::Lint | Kind::Types)
                    && is_among(&plain(flag), &WORDS.exempting_flags)
                    && is_lax(flag)
                    && !speaks_of(flag, "path file")
                    && !is_known(tool, flag) =>
            {
                skips.push(flag.to_owned());
            }
            Some(tool)
                if is_test
                    && (skips_tests(&plain(flag))
                        || flag.strip_prefix("-D").is_some_and(skips_a_plugin)
                        || is_among(&plain(flag), "suppress*fail* *exit-zero"))
                    && !tool.idle.admit(flag)
                    && !tool.settings.iter().any(|known| known.flag.admit(flag)) =>
            {
                skips.push(flag.to_owned());
            }
            _ => {}
        }
    }
    skips
}

/// Whether a property of Maven, such as `revapi.skip`, turns off a plugin that checks.
fn skips_a_plugin(property: &str) -> bool {
    let plugin = property.strip_suffix(".skip").map(|name| format!("{name}-maven-plugin"));
    plugin.is_some_and(|plugin| is_among(&plugin, &WORDS.checking_plugins))
}

/// Whether a command is told when to fail, which makes a check of it whatever its name.
pub fn makes_demands(arguments: &[String]) -> bool {
    // What `uv lock --check` checks, the installation that follows checks too.
    let is_demand = |(flag, value): (&str, &str)| {
        let is_floor = number(value).is_some() && WORDS.is_floor(flag, "") == Some(true);
        value != "false" && is_among(&plain(flag), &WORDS.demands)
            || is_floor && speaks_of(flag, "min minimum")
    };
    flags(arguments).any(is_demand) && !arguments.iter().any(|word| word == "lock")
}

/// A dry run for a pull request leaves nothing behind, so it is there only to fail.
pub fn is_rehearsal(arguments: &[String], context: &Context) -> bool {
    context.job.stage == Stage::PullRequest
        && context.usage != Usage::Output
        && arguments.iter().any(|word| word == "--dry-run")
}

/// The flags that told a known tool when to fail, that its table lacks, and that are now off.
pub fn dropped_demands(old: &Check, new: &Check) -> Vec<String> {
    let Some(tool) = old.tool.filter(|_| old.arguments != new.arguments) else { return Vec::new() };
    let is_on = |value: &str| value.is_empty() || truth(value) != Some(false);
    let demands = flags(&old.arguments).filter(|(flag, value)| {
        is_among(&plain(flag), "*werror *as-error* fatal-warnings fail-on-* deny-warnings")
            && !speaks_of(flag, "no")
            && is_on(value)
            && !is_known(tool, flag)
            && !tool.requires.admit(flag)
    });
    let is_kept = |flag: &str| flags(&new.arguments).any(|it| it.0 == flag && is_on(it.1));
    let dropped = demands.filter(|(flag, _)| !is_kept(flag));
    dropped.map(|(flag, _)| format!("no longer runs with `{flag}`")).collect()
}

/// A flag that sets a run of tests apart from `other`, and whose effect no table knows: `-Dnative`.
pub fn unmatched<'a>(run: &'a Check, other: &Check) -> Option<&'a str> {
    if let Some(variant) = lost_variant(run, other) {
        return Some(variant);
    }
    let tool = run.tool.filter(|_| run.runs_tests())?;
    let mut own = flags(&run.arguments).map(|(flag, _)| flag);
    own.find(|flag| {
        // A flag of one letter is most often about the output, or the number of workers.
        plain(flag).len() > 3
            && !is_known(tool, flag)
            && !is_harmless(flag)
            && !is_lax(flag)
            && !speaks_of(&plain(flag), &WORDS.reporting_flags)
            && !speaks_of(&plain(flag), "no")
            && flags(&other.arguments).all(|(theirs, _)| theirs != *flag)
    })
}

/// A flag by which `run` checks another build or package than `other` does.
pub fn lost_variant<'a>(run: &'a Check, other: &Check) -> Option<&'a str> {
    let tool = run.tool?;
    let mut own = flags(&run.arguments).filter(|(flag, _)| tool.own_runs.admit(flag));
    own.find(|own| flags(&other.arguments).all(|theirs| theirs != *own)).map(|(flag, _)| flag)
}

/// Whether going from one value to the other lets more through. None if the name does not tell.
pub fn is_eased(name: &str, within: &str, was: &str, is: &str) -> Option<bool> {
    let severity = |value: &str| {
        let mut levels = WORDS.severities.split(' ');
        levels.position(|level| level.split('=').any(|name| name.eq_ignore_ascii_case(value)))
    };
    if let (Some(was), Some(is)) = (number(was), number(is)) {
        let is_floor = WORDS.is_floor(name, within).or(is_lax(name).then_some(false))?;
        return Some(if is_floor { is < was } else { is > was });
    }
    let is_level =
        speaks_of(name, "fail severity level threshold") && !speaks_of(name, "log logging");
    Some(severity(is)? > severity(was)?).filter(|_| is_level)
}

/// How the arguments of an opaque check differ.
#[derive(Default)]
pub struct Difference {
    /// Each is a clause on how it proves less: a floor fell, or a strict flag went.
    pub eased: Vec<String>,
    /// New words whose names say nothing.
    pub unexplained: Vec<String>,
}

pub fn difference(old: &Check, new: &Check) -> Difference {
    let mut difference = Difference::default();
    let within = format!("{} {}", old.name, old.label());
    let mut explained = Vec::new();
    for (flag, was) in flags(&old.arguments) {
        let is = flags(&new.arguments).filter(|(other, _)| *other == flag).map(|(_, value)| value);
        let is: Vec<_> = is.collect();
        let text = match is.as_slice() {
            _ if is.contains(&was) || was == "false" => continue,
            [is, ..]
                if let Some(is_eased) =
                    tries_less(flag, was, is).or_else(|| is_eased(flag, &within, was, is)) =>
            {
                explained.extend([(*is).to_owned(), format!("{flag}={is}")]);
                is_eased.then(|| format!("has `{flag}` changed from `{was}` to `{is}`"))
            }
            [is] if let Some(item) = dropped_item(flag, was, is).filter(|_| judges(old)) => {
                Some(format!("no longer has `{item}` in `{flag}`"))
            }
            // A strict flag of a command that is sure to judge is among its skips.
            ["false"] if was == "true" && is_strict(flag) => {
                (!judges(old)).then(|| format!("has `{flag}` turned off"))
            }
            ["false"] if was == "true" && WORDS.may_name_a_check(flag) => {
                Some(format!("has `{flag}` turned off"))
            }
            [] if is_among(flag, "-Werror -fsanitize") => {
                Some(format!("no longer runs with `{flag}`"))
            }
            // The flag may have moved into a file or a program that is not read.
            [] if old.program == new.program && !names_a_file(new) && judges(old) => {
                let is_limit = number(was).is_some()
                    && !is_lax(flag)
                    && WORDS.is_floor(flag, &within).is_some();
                let denies_warnings = flag == "-W" && !was.starts_with("ignore");
                (is_strict(flag) || is_limit || denies_warnings)
                    .then(|| format!("no longer runs with `{flag}`"))
            }
            _ => None,
        };
        difference.eased.extend(text);
    }
    let fresh = new.arguments.iter().skip(1).filter(|word| !old.arguments.contains(word));
    let fresh: Vec<_> =
        fresh.filter(|word| !explained.contains(word) && !word.ends_with(&new.name)).collect();
    for word in fresh
        .into_iter()
        .filter(|word| !word.is_empty() && !word.contains("${") && !word.contains('\n'))
    {
        let at = new.arguments.iter().position(|own| own == word).unwrap_or_default();
        // `coverage.py 90`
        let was = old.arguments.get(at).filter(|was| number(was).and(number(word)).is_some());
        let is_operand = !new.arguments[at.saturating_sub(1)].starts_with('-');
        let fixes = !word.contains(['/', '=', ' '])
            && !word.starts_with("--no")
            && speaks_of(word, "apply fix autofix");
        match was
            .and_then(|was| Some((was, is_eased(&within, "", was, word).filter(|_| is_operand)?)))
        {
            Some((was, true)) => {
                difference.eased.push(format!("is given `{word}` in place of `{was}`"))
            }
            Some((_, false)) => {}
            None if fixes && !new.context.fails_on_edits && judges(old) => {
                difference
                    .eased
                    .push(format!("is given `{word}`, so it mends what it used to report"));
            }
            None if is_harmless(word)
                || !word.starts_with('-') && is_harmless(&new.arguments[at.saturating_sub(1)]) => {}
            None => difference.unexplained.push(word.clone()),
        }
    }
    difference
}

/// Whether a count of tries has fallen. None for any other flag. Its most is a floor too.
fn tries_less(flag: &str, was: &str, is: &str) -> Option<bool> {
    let is_effort = speaks_of(flag, &WORDS.efforts) && !is_lax(flag) && !speaks_of(flag, "fail*");
    Some(number(is)? < number(was)?).filter(|_| is_effort && !speaks_of(flag, &WORDS.plumbing))
}

/// An item that a list of what to check has lost, with none in its place.
fn dropped_item<'a>(flag: &str, was: &'a str, is: &str) -> Option<&'a str> {
    let [before, after] = [was, is].map(|list| list.split(',').count());
    let is_selection = !is_lax(flag) && !speaks_of(flag, &WORDS.reporting_flags);
    let mut items = was.split(',').filter(|_| after < before && is_selection);
    items.find(|item| is.split(',').all(|kept| kept != *item))
}

fn names_a_file(check: &Check) -> bool {
    flags(&check.arguments).any(|(flag, _)| speaks_of(flag, "config*"))
}

/// Each flag with the word that may be its value.
fn flags(arguments: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let flags = arguments.iter().enumerate().filter(|(_, word)| word.starts_with('-'));
    flags.map(|(index, word)| {
        let next = arguments.get(index + 1).filter(|next| !next.starts_with('-'));
        word.split_once('=').unwrap_or((word, next.map_or("", |next| next)))
    })
}
