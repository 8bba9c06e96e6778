//! Laravel's paths with dots, as the steps that they stand for.

use crate::{Kind, Node};

const MAX_STEPS: usize = 32;

/// `data_get($order, 'lines.0')` and `$response->json('lines.0')`. Any other call stays as it is.
pub(super) fn plain(call: Node) -> Node {
    let (start, path) = match (call.last_name(), call.arguments()) {
        ("data_get", [value, path]) => (value.clone(), path),
        ("json", [path]) => (call.with_kids(vec![call.callee().clone()]), path),
        _ => return call,
    };
    let keys: Vec<&str> = path.text().split('.').collect();
    if !path.is(Kind::Str) || keys.len() > MAX_STEPS || keys.contains(&"*") {
        return call;
    }
    keys.into_iter().fold(start, |object, key| {
        let kind = if key.parse::<usize>().is_ok() { Kind::Num } else { Kind::Str };
        Node::at(Kind::Index, "", vec![object, Node::leaf(kind, key)], call.span())
    })
}
