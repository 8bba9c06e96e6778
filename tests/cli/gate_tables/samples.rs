//! Values for a setting, made up from what its table says of it.

use serde_json::{Value, json};
use unweaken_engine::config::table::{Items, Setting, Weaker};
use unweaken_engine::config::text::number;

use super::render;

/// A stricter value and a laxer one.
pub fn values(setting: &Setting) -> [Value; 2] {
    let level = |level: Option<&String>| json!(level.unwrap().split('=').next());
    let item = |name: &str| match (setting.only.first(), setting.fields.first()) {
        // A path has to name a folder that the scene has, or dropping it loses nothing.
        (Some(pattern), _) => json!(pattern.replace("*/*", "*/tests").replace('*', name)),
        (_, Some(field)) => render::nest(field, json!(name)),
        _ if setting.of == Items::Packages => json!(format!("./{name}/...")),
        _ if setting.of == Items::Codes && setting.within.is_some() => json!("F401"),
        _ => json!(name),
    };
    match setting.weaker {
        Weaker::Lower => [json!("90"), json!("10")],
        Weaker::Higher => [json!("1"), json!("900")],
        Weaker::On => [json!("false"), json!("true")],
        Weaker::Off => [json!("true"), json!("false")],
        Weaker::Later => [level(setting.levels.first()), level(setting.levels.last())],
        Weaker::Grows => [json!([]), json!([item("lose")])],
        Weaker::Shrinks if !setting.only.is_empty() => [json!([item("lose")]), json!([])],
        Weaker::Shrinks | Weaker::Narrows => {
            [json!([item("keep"), item("lose")]), json!([item("keep")])]
        }
    }
}

/// The value just past `value` on the lax side, if there is one.
pub fn next_laxer(setting: &Setting, value: &str) -> Option<String> {
    match setting.weaker {
        Weaker::Lower => {
            number(value).filter(|floor| *floor > 0.0).map(|it| (it * 0.9).to_string())
        }
        Weaker::Higher => {
            number(value).filter(|ceiling| *ceiling >= 0.0).map(|it| (it + 1.0).to_string())
        }
        Weaker::On | Weaker::Off => {
            (setting.rank(value)? == 0).then(|| (setting.weaker == Weaker::On).to_string())
        }
        Weaker::Later => {
            let level = setting.levels.get(setting.rank(value)? + 1)?;
            level.split('=').next().map(str::to_owned)
        }
        _ => None,
    }
}

/// Whether a spelling that implies `value` enforces more when it is there than when it is not.
pub fn is_stricter_when_present(setting: &Setting, value: &str) -> bool {
    match setting.weaker {
        Weaker::Shrinks | Weaker::Lower | Weaker::Higher => true,
        Weaker::Narrows => value == "*",
        Weaker::Grows => false,
        _ => setting.rank(value) == Some(0),
    }
}
