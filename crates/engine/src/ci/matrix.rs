//! Expands a build matrix into its cells.

use std::collections::BTreeMap;

use super::expression::Value;
use crate::config::document::Node;
use crate::config::format::Format;

/// GitHub's own limit.
const MAX_CELLS: usize = 256;

/// The one axis of a matrix whose cells cannot be listed.
pub const COMPUTED: &str = "(computed)";

/// Axis to value. The fields of an object are given as `axis.field`.
pub type Cell = BTreeMap<String, String>;

pub fn cells(matrix: &Node) -> Vec<Cell> {
    let axes = matrix.entries().iter().filter(|(axis, _)| axis != "include" && axis != "exclude");
    let mut cells: Vec<Cell> = Vec::new();
    for (axis, values) in axes {
        let so_far = if cells.is_empty() { vec![Cell::new()] } else { cells };
        let combined = so_far.iter().flat_map(|cell| {
            values
                .items()
                .iter()
                .map(|value| cell.clone().into_iter().chain(flatten(axis, value)).collect())
        });
        cells = combined.take(MAX_CELLS).collect();
    }
    for excluded in matrix.items_at("exclude").iter().map(|entry| flatten("", entry)) {
        cells.retain(|cell| excluded.iter().any(|(axis, value)| cell.get(axis) != Some(value)));
    }
    let original = cells.clone();
    for included in
        matrix.items_at("include").iter().take(MAX_CELLS).map(|entry| flatten("", entry))
    {
        let agrees = |cell: &Cell| {
            included.iter().all(|(axis, value)| cell.get(axis).is_none_or(|own| own == value))
        };
        let extended = cells.iter_mut().zip(&original).filter(|(_, original)| agrees(original));
        if extended.map(|(cell, _)| cell.extend(included.clone())).count() == 0 {
            cells.push(included);
        }
    }
    if cells.is_empty() { vec![Cell::new()] } else { cells }
}

/// What an expression that comes to known JSON lists. Anything else stays as it is.
pub fn listed(node: &Node, evaluate: &dyn Fn(&str) -> Value) -> Node {
    let parsed = node.as_text().and_then(|text| match evaluate(text) {
        Value::Known(json) => Format::Json.parse("", &json).ok(),
        Value::Open(_) => None,
    });
    parsed.unwrap_or_else(|| node.clone())
}

/// The matrix, with it and each of its axes [`listed`].
pub fn worked_out(matrix: &Node, evaluate: &dyn Fn(&str) -> Value) -> Node {
    if matrix.as_text().is_some() {
        return listed(matrix, evaluate);
    }
    let axes = matrix.entries().iter().map(|(axis, it)| (axis.clone(), listed(it, evaluate)));
    Node::map(axes.collect(), matrix.span.clone())
}

/// Whether any of it comes from an expression, so that its cells cannot be listed.
pub fn is_dynamic(matrix: &Node) -> bool {
    matrix.as_text().is_some()
        || matrix.entries().iter().any(|(_, values)| values.as_text().is_some())
}

fn flatten(axis: &str, value: &Node) -> Cell {
    let mut cell = Cell::new();
    value.each_text(&mut |keys, text, _| {
        let path: Vec<_> =
            [axis].into_iter().chain(keys.iter().copied()).filter(|key| !key.is_empty()).collect();
        cell.insert(path.join("."), text.to_owned());
    });
    cell
}
