//! Valid code that the grammar misreads, spelled so that it does not.

use crate::Node;
use crate::imports::tokens::words;

const MAX_LENGTH: usize = 200;

pub(super) fn for_grammar(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    fuse_type_arguments(text, &mut bytes);
    for (written, shown) in [
        ("suspend {", "        {"),
        ("dynamic", "dynami_"),
        ("$$\"\"\"", "  \"\"\""),
        (" $$\"", "   \""),
    ] {
        for (at, _) in text.match_indices(written) {
            bytes[at..at + shown.len()].copy_from_slice(shown.as_bytes());
        }
    }
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let (code, shown) = (line.trim(), &mut bytes[start..start + line.len()]);
        // The guard of an arm of `when` is shown as one more pattern.
        if code.starts_with("is ")
            && let Some(at) = line.split("->").next().and_then(|pattern| pattern.find(" if "))
        {
            shown[at..at + 3].copy_from_slice(b" , ");
        } else if code.starts_with("context(")
            && code.ends_with(')')
            && code.contains(": ")
            && !code.contains('"')
        {
            shown[..line.trim_end().len()].fill(b' ');
        }
        start += line.len();
    }
    bytes
}

/// `check<Cart>(x)` would be two comparisons. So it is shown as one name, for [`split`] to take apart.
fn fuse_type_arguments(text: &str, bytes: &mut [u8]) {
    for open in memchr::memchr_iter(b'<', text.as_bytes()) {
        let follows_name = bytes[..open].last().is_some_and(u8::is_ascii_alphanumeric);
        if follows_name
            && let Some(length) = length_of_arguments(&bytes[open..])
            && matches!(bytes[open + length..], [b'(' | b'{', ..] | [b' ', b'{', ..])
        {
            bytes[open..open + length].fill(b'_');
        }
    }
}

fn length_of_arguments(rest: &[u8]) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in rest.iter().enumerate().take(MAX_LENGTH) {
        match byte {
            _ if at == 0 && *byte != b'<' => return None,
            b'<' => depth += 1,
            b'>' if depth == 1 => return Some(at + 1),
            b'>' => depth -= 1,
            b'.' | b',' | b' ' | b'?' | b'*' | b'_' => {}
            _ if byte.is_ascii_alphanumeric() => {}
            _ => return None,
        }
    }
    None
}

/// A name without its backticks, and its type arguments by their simple names.
pub(super) fn split(source: &str) -> (&str, Vec<Node>) {
    if source.starts_with('`') {
        return (source.trim_matches('`'), Vec::new());
    }
    let (name, arguments) = source.split_once('<').unwrap_or((source, ""));
    let types = arguments.split([',', '<']).filter_map(|it| words(it).last());
    (name, types.map(Node::name).collect())
}
