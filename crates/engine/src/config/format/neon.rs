//! NEON, which is YAML but for tabs, long strings, and values that start with a sign.

use super::{Parsed, yaml};
use crate::config::document::{Node, Value};
use crate::config::text::regex;

/// Each sign that YAML keeps for itself, and what stands for it while YAML reads.
const SIGNS: [(&str, &str); 3] = [("*", "^"), ("%", "$"), ("@", "=")];

pub fn parse(text: &str) -> Parsed {
    let text = text.replace('\t', " ");
    let long = regex!(r#"(?s)'''(\r?\n.*?\n *)'''|"""(\r?\n.*?\n *)""""#);
    let text = long.replace_all(&text, |found: &regex::Captures<'_>| {
        let (_, [content]) = found.extract();
        format!("'  {}  '", content.replace('\'', "\""))
    });
    let signed = regex!(r"(?m)(^ *- +|^ *[A-Za-z0-9_-]+: +)([*%@])");
    let text = signed.replace_all(&text, |found: &regex::Captures<'_>| {
        let stand_in = SIGNS.iter().find(|(sign, _)| *sign == &found[2]);
        format!("{}{}", &found[1], stand_in.map_or("", |it| it.1))
    });
    let mut root = yaml::parse(&text)?;
    restore_signs(&mut root);
    Ok(root)
}

fn restore_signs(node: &mut Node) {
    match &mut node.value {
        Value::Text(text) => {
            if let Some((sign, _)) = SIGNS.iter().find(|(_, stand_in)| text.starts_with(stand_in)) {
                text.replace_range(..1, sign);
            }
        }
        Value::List(items) => items.iter_mut().for_each(restore_signs),
        Value::Map(entries) => entries.iter_mut().for_each(|(_, node)| restore_signs(node)),
        Value::Computed(_) => {}
    }
}
