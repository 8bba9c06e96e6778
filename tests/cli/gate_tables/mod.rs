//! Every key, flag, file, default, level and command of the tool tables is put to the rules.
//! That shows that an entry takes effect. That it follows the manual is for `fixtures/` to show.

mod render;
mod samples;
mod scene;
mod trial;
mod vocabulary;

use std::sync::Arc;

use serde_json::{Value, json};
use unweaken_engine::config::flags::OPERAND;
use unweaken_engine::config::format::Format;
use unweaken_engine::config::table;
use unweaken_engine::config::table::{Setting, Tool, Weaker, tools};
use unweaken_engine::config::text::fits;

use self::samples::{is_stricter_when_present, next_laxer, values};
use self::scene::{File, Scene, action_step, file_for, files};
use self::trial::{Trial, expect_all};
use crate::support::project_root;

#[test]
fn every_key_is_judged_in_one_direction() {
    expect_all(each_setting(|tool, setting| {
        let trials = setting.key.iter().flat_map(|key| {
            let sides = by_key(tool, &file_for(tool, setting, key), setting, key);
            judged(tool, setting, key, &sides)
        });
        trials.collect()
    }));
}

#[test]
fn every_flag_is_judged_in_one_direction() {
    expect_all(each_setting(|tool, setting| {
        let trials = setting.flag.iter().flat_map(|flag| {
            let sides = by_flag(tool, setting, flag).map(|side| side.run(flag));
            judged(tool, setting, flag, &sides)
        });
        trials.collect()
    }));
}

#[test]
fn every_file_is_read() {
    let mut trials = Vec::new();
    for tool in tools() {
        for file in files(tool) {
            let name = format!("{} {}", tool.name, file.path);
            let keyed = tool.settings.iter().filter_map(|setting| {
                Some((setting, setting.key.iter().find(|key| file.can_hold(setting, key))?))
            });
            let sides = keyed.map(|(setting, key)| by_key(tool, &file, setting, key));
            let is_of_flags = |key: &&String| *key == "lines" && file.format == Format::Lines;
            let count = trials.len();
            trials.extend(sides.map(|[strict, lax]| Trial::reported(name.clone(), &strict, &lax)));
            for key in tool.arguments.iter().filter(is_of_flags) {
                trials.extend(flagged(tool).map(|sides| {
                    let [strict, lax] = sides.map(|side| side.with_arguments_at(&file, key));
                    Trial::reported(name.clone(), &strict, &lax)
                }));
            }
            assert!(trials.len() > count, "nothing is read from {name}");
        }
    }
    expect_all(trials);
}

#[test]
fn every_default_holds_while_its_setting_is_absent() {
    expect_all(each_setting(|tool, setting| {
        let default = setting.default.as_deref().filter(|_| !setting.weaker.is_list());
        let mut trials = Vec::new();
        for entry in default.into_iter().flat_map(|all| all.split(' ')) {
            let (instance, value) = entry.split_once('=').unwrap_or(("*", entry));
            let given = |value: Option<&str>| given(tool, setting, instance, value);
            let name = label(setting, &format!("default {entry}"));
            trials.push(Trial::not_held(
                format!("{name}, written"),
                &given(None),
                &given(Some(value)),
            ));
            trials.push(Trial::not_held(
                format!("{name}, deleted"),
                &given(Some(value)),
                &given(None),
            ));
            if let Some(laxer) = next_laxer(setting, value) {
                let trial = Trial::reported(name, &given(None), &given(Some(&laxer)));
                trials.push(trial.or_warned(setting.dormant.admit(instance)));
            }
        }
        trials
    }));
}

#[test]
fn every_level_is_stricter_than_the_next() {
    expect_all(each_setting(|tool, setting| {
        let given = |level: &str| given(tool, setting, "*", Some(level));
        let steps = setting.levels.windows(2).flat_map(|pair| {
            let [upper, lower] = [0, 1].map(|at| pair[at].split('=').collect::<Vec<_>>());
            let from_each = upper.iter().map(|from| (*from, lower[0]));
            from_each.chain(lower[1..].iter().map(|to| (upper[0], *to))).collect::<Vec<_>>()
        });
        let trials = steps.map(|(from, to)| {
            Trial::reported(label(setting, &format!("{from} to {to}")), &given(from), &given(to))
        });
        trials.collect()
    }));
}

#[test]
fn every_command_and_action_is_a_check() {
    let mut trials = Vec::new();
    for tool in tools() {
        let commands =
            tool.commands.iter().map(|command| json!({"run": command.replace('*', "x")}));
        for step in commands.chain(tool.actions.iter().map(|action| action_step(action))) {
            let name = format!("{} {step}", tool.name);
            let run = Scene::new(tool).run_as(step, "");
            trials.push(Trial::reported(name, &run, &run.clone().without_step()));
        }
        for flag in tool.idle.iter() {
            let run = Scene::new(tool).run("");
            trials.push(Trial::reported(
                format!("{} {flag}", tool.name),
                &run,
                &run.clone().with_word(flag),
            ));
        }
    }
    expect_all(trials);
}

#[test]
fn every_variable_and_key_that_holds_flags_is_read() {
    let mut trials = Vec::new();
    for tool in tools() {
        for sides in flagged(tool) {
            for name in tool.environment.iter() {
                let [strict, lax] =
                    sides.clone().map(|side| side.with_arguments_in_variable(name).run(""));
                trials.push(Trial::reported(format!("{} ${name}", tool.name), &strict, &lax));
            }
            for key in tool.arguments.iter() {
                let [strict, lax] = sides.clone().map(|side| side.with_arguments_in_key(key));
                trials.push(Trial::reported(format!("{} {key}", tool.name), &strict, &lax));
            }
        }
    }
    expect_all(trials);
}

#[test]
fn every_way_to_name_another_file_is_followed() {
    let mut trials = Vec::new();
    for tool in tools() {
        for (setting, key) in
            keyed(tool).filter(|(_, key)| !key.contains("=>") && !key.ends_with("lines"))
        {
            let Some(own) = files(tool).into_iter().find(|file| file.can_hold(setting, key)) else {
                continue;
            };
            let other = own.renamed(&match own.format {
                // A POM is known by its name alone.
                Format::Maven => "parent/pom.xml".to_owned(),
                _ => format!("other.config.{}", own.path.rsplit('.').next().unwrap()),
            });
            let sides = by_key(tool, &other, setting, key);
            for flag in tool.config_flag.iter() {
                let path = json!(other.path);
                let [strict, lax] =
                    sides.clone().map(|side| side.with_flag(setting, flag, &path).run(""));
                trials.push(Trial::reported(format!("{} {flag}", tool.name), &strict, &lax));
            }
            for parent in tool.extends.iter() {
                let path = json!(format!("./{}", other.path));
                let [strict, lax] =
                    sides.clone().map(|side| side.with_value_at(&own, parent, path.clone()));
                trials.push(Trial::reported(format!("{} {parent}", tool.name), &strict, &lax));
            }
        }
    }
    expect_all(trials);
}

#[test]
fn every_name_and_pattern_in_a_table_resolves() {
    for tool in tools() {
        for name in tool.with.iter() {
            assert!(table::tool(name).is_some(), "{} runs with no tool {name}", tool.name);
        }
        for setting in &tool.settings {
            let ids = [
                &setting.follows,
                &setting.when,
                &setting.within,
                &setting.woken_by,
                &setting.covered_by,
            ];
            for id in ids.into_iter().flatten().map(|id| id.trim_start_matches('!')) {
                assert!(tool.setting(id).is_some(), "{} has no setting {id}", tool.name);
            }
            for pattern in setting.respell.keys() {
                regex::Regex::new(pattern).unwrap();
            }
        }
    }
}

#[test]
fn the_docs_list_every_tool_and_each_cites_its_manual() {
    let page = std::fs::read_to_string(project_root().join("docs/gates.md")).unwrap();
    for tool in tools() {
        assert!(tool.docs.starts_with("https://"), "{} cites no manual", tool.name);
        assert!(!tool.version.is_empty(), "{} names no version of its manual", tool.name);
        assert!(page.contains(&format!("`{}`", tool.name)), "docs/gates.md lacks `{}`", tool.name);
    }
}

fn each_setting(trials: impl Fn(&'static Tool, &Setting) -> Vec<Trial>) -> Vec<Trial> {
    let settings =
        tools().iter().flat_map(|tool| tool.settings.iter().map(move |setting| (tool, setting)));
    settings.flat_map(|(tool, setting)| trials(tool, setting)).collect()
}

/// Going from the stricter side to the laxer is reported, and going back is free. A spelling that
/// picks one mode in the place of another, or serves two settings, may lose something both ways.
fn judged(
    tool: &Tool,
    setting: &Setting,
    spelling: &str,
    [strict, lax]: &[Scene; 2],
) -> Vec<Trial> {
    let bare =
        |spelling: &str| spelling.trim_start_matches('+').split("=>").next().map(str::to_owned);
    let uses_it = |other: &&Arc<Setting>| {
        other.key.iter().chain(other.flag.iter()).any(|it| bare(it) == bare(spelling))
    };
    let is_mode = setting.weaker.is_list() && setting.default.is_some() && spelling.contains("=>");
    let mut trials = vec![Trial::reported(label(setting, spelling), strict, lax)];
    if !is_mode && tool.settings.iter().filter(uses_it).count() == 1 {
        trials.push(Trial::not_held(label(setting, &format!("{spelling}, restored")), lax, strict));
    }
    trials
}

fn label(setting: &Setting, what: &str) -> String {
    format!("{} [{}] {what}", setting.tool, setting.id)
}

/// Each setting that has a key, with the first of them.
fn keyed(tool: &Tool) -> impl Iterator<Item = (&Setting, &String)> {
    tool.settings.iter().filter_map(|setting| Some((&**setting, setting.key.first()?)))
}

/// Both sides for the first flag of each setting.
fn flagged(tool: &'static Tool) -> impl Iterator<Item = [Scene; 2]> {
    tool.settings.iter().filter_map(move |setting| {
        let flag = setting.flag.iter().find(|flag| flag.starts_with('-'))?;
        Some(by_flag(tool, setting, flag))
    })
}

/// A project in which the instance has this value, or none.
fn given(tool: &'static Tool, setting: &Setting, instance: &str, value: Option<&str>) -> Scene {
    let is_it = |spelling: &&String| {
        let name = setting.instance(spelling.rsplit('/').next().unwrap());
        !spelling.contains("=>") && (!setting.each || fits(&format!("{instance}*"), &name))
    };
    let value = value.map(|value| json!(value));
    if let Some(key) = setting.key.iter().filter(is_it).find(|key| render::admits(key, instance)) {
        let file = file_for(tool, setting, key);
        let key = render::with_instance(key, instance, setting.each);
        let scene = Scene::new(tool).testing(setting, Some(&file));
        return match value {
            Some(value) => scene.with_key(&file, setting, &key, &value),
            None if setting.bare.is_some() => scene,
            // The entry that names the instance stays.
            None if key.contains('[') => {
                scene.with_key(&file, setting, &format!("{key}-not"), &json!("x"))
            }
            None => scene.with_file(&file),
        };
    }
    let flag =
        setting.flag.iter().find(is_it).unwrap_or_else(|| panic!("{}", label(setting, instance)));
    let scene = Scene::new(tool).testing(setting, None);
    value.iter().fold(scene, |scene, value| scene.with_flag(setting, flag, value)).run(flag)
}

/// The stricter side and the laxer one.
fn by_key(tool: &'static Tool, file: &File, setting: &Setting, key: &str) -> [Scene; 2] {
    let values: [Value; 2] = match key.split_once("=>") {
        Some((_, implied)) => {
            let is_strict = is_stricter_when_present(setting, implied);
            [is_strict, !is_strict].map(|is_on| json!(is_on.to_string()))
        }
        None => values(setting),
    };
    let scene = Scene::new(tool).testing(setting, Some(file));
    values.map(|value| scene.clone().with_key(file, setting, key, &value))
}

fn by_flag(tool: &'static Tool, setting: &Setting, flag: &str) -> [Scene; 2] {
    let scene = Scene::new(tool).testing(setting, None);
    let [strict, lax] = values(setting);
    let (flag, implied) = flag.split_once("=>").map_or((flag, None), |(f, v)| (f, Some(v)));
    let flag = flag.trim_start_matches('+');
    let is_subcommand =
        setting.is_switch() && flag != OPERAND && !flag.starts_with(['-', '/', '$']);
    if implied.is_none() && !is_subcommand {
        return [strict, lax].map(|value| scene.clone().with_flag(setting, flag, &value));
    }
    let present = scene.clone().with_word(flag);
    // The other side spells its value out, if any flag can.
    let plain = setting.flag.iter().find(|other| !other.contains("=>") && other.starts_with('-'));
    let other = |value| {
        plain.iter().fold(scene.clone(), |scene, flag| scene.with_flag(setting, flag, value))
    };
    match is_stricter_when_present(setting, implied.unwrap_or("true")) {
        true if setting.weaker == Weaker::Shrinks => [present, scene.clone()],
        true => [present, other(&lax)],
        false if setting.weaker.is_list() => [scene.clone(), present],
        false => [other(&strict), present],
    }
}
