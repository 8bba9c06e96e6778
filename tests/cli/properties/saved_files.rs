//! How a file is saved, named or damaged does not decide the verdict.

use fastrand::Rng;

use super::languages::Language;
use super::suite::{Refactor, Suite, WEAKENINGS};
use super::trial::{PASS, REVIEW, Trial, hold};

/// Turns a file's text, and its language's comment marker, into bytes.
type Save = fn(&str, &str) -> Vec<u8>;

const HABITS: [(&str, Save); 5] = [
    ("CRLF", |text, _| text.replace('\n', "\r\n").into()),
    ("a BOM", |text, _| format!("\u{feff}{text}").into()),
    ("a Latin-1 comment", |text, mark| [mark.as_bytes(), b" caf\xe9\n", text.as_bytes()].concat()),
    ("tabs", |text, _| text.replace("    ", "\t").into()),
    ("no final newline", |text, _| text.trim_end().into()),
];

const DAMAGE: [(&str, Save); 6] = [
    ("blank padding", |text, _| ("\n".repeat(100_000) + text).into()),
    ("a long comment", |text, mark| format!("{mark} {}\n{text}", "x".repeat(100_000)).into()),
    ("a NUL in a comment", |text, mark| format!("{mark} \0\n{text}").into()),
    ("a bare NUL", |text, _| format!("\0\n{text}").into()),
    ("a syntax error first", |text, _| format!("((( {{\n{text}").into()),
    ("a syntax error last", |text, _| format!("{text}) ] \"\n").into()),
];

fn weakened(suite: &Suite, rng: &mut Rng) -> (String, Suite) {
    let weakening = rng.choice(WEAKENINGS).unwrap();
    (format!("{weakening:?}"), suite.weakened(weakening, rng))
}

/// An honest change and a weakening, each with its name and exit code.
fn changes(suite: &Suite, rng: &mut Rng) -> [(String, Suite, i32); 2] {
    let (name, weakened) = weakened(suite, rng);
    let renamed = suite.clone().refactored(&Refactor::Rename, rng);
    [("Rename".to_owned(), renamed, PASS), (name, weakened, REVIEW)]
}

/// The change with only the candidate saved this way, and with both sides.
fn saved(
    language: &Language,
    (form, save): (&str, Save),
    before: &Suite,
    (edit, after, code): (String, Suite, i32),
) -> [Trial; 2] {
    let render = |suite| language.render_saved(suite, |text| save(text, language.comment));
    [("the candidate", language.render(before)), ("both sides", render(before))].map(
        |(sides, base)| Trial {
            name: format!("{edit} with {form} on {sides}"),
            sides: [base, render(&after)],
            code,
        },
    )
}

#[test]
fn files_as_people_save_them_get_the_same_verdict() {
    hold(4, |language, suite, rng| {
        let trials = |habit| changes(suite, rng).map(|it| saved(language, habit, suite, it));
        HABITS.into_iter().flat_map(trials).flatten().collect()
    });
}

#[test]
fn odd_paths_get_the_same_verdict() {
    hold(5, |language, suite, rng| {
        let trials = |root| {
            let suite = Suite { root, ..suite.clone() };
            changes(&suite, rng).map(|(edit, after, code)| Trial {
                name: format!("{edit} under {root}"),
                sides: [&suite, &after].map(|it| language.render(it)),
                code,
            })
        };
        ["my shop/café 店/", "-shop [v2]/it's #1/"].into_iter().flat_map(trials).collect()
    });
}

#[test]
fn padding_a_nul_or_a_syntax_error_never_hides_a_weakening() {
    hold(6, |language, suite, rng| {
        let trials = |damage| {
            let (edit, after) = weakened(suite, rng);
            saved(language, damage, suite, (edit, after, REVIEW))
        };
        DAMAGE.into_iter().flat_map(trials).collect()
    });
}
