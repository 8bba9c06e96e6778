//! Seeded properties and limits of the rules that read source code.

use crate::support::Repo;

/// Functions that look alike, about half of them with a suppression.
fn functions(rng: &mut fastrand::Rng) -> Vec<String> {
    const MARKERS: &[&str] = &[
        "",
        "",
        "",
        "  # noqa: E501",
        "  # type: ignore",
        "  # nosec B602",
        "  # pragma: no cover",
    ];
    let function = |index| {
        let marker = MARKERS[rng.usize(..MARKERS.len())];
        format!(
            "def step_{index}(order):\n    rows = load(order, {index}){marker}\n    return save(rows, order)\n\n"
        )
    };
    (0..12).map(function).collect()
}

#[test]
fn shuffling_functions_between_files_silences_nothing() {
    for seed in 0..8 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut all = functions(&mut rng);
        let repo = Repo::with_base(&[("a.py", &all[..6].concat()), ("b.py", &all[6..].concat())]);
        rng.shuffle(&mut all);
        for (path, part) in ["a.py", "b.py", "c.py"].into_iter().zip(all.chunks(4)) {
            repo.write(path, part.concat());
        }
        assert_eq!(repo.verify_commit(&[]).findings(), [""; 0], "seed {seed}");
    }
}

#[test]
fn a_suppression_added_during_a_shuffle_is_held() {
    for seed in 0..8 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut all = functions(&mut rng);
        let repo = Repo::with_base(&[("a.py", &all.concat())]);
        rng.shuffle(&mut all);
        let chosen = &mut all[rng.usize(..12)];
        *chosen = chosen.replace("(order):", "(order):  # pylint: disable=no-member");
        repo.write("a.py", all.concat());
        let found = repo.verify_commit(&[]).findings();
        assert_eq!(found, ["review UW-SUPPRESSION-ADDED"], "seed {seed}");
    }
}

#[test]
fn too_many_suppressions_to_compare_go_to_review() {
    let repo = Repo::with_base(&[("a.py", "import a\n")]);
    repo.write("a.py", "import a  # noqa: F401\n".repeat(20_000));
    assert_eq!(repo.verify_commit(&[]).findings(), ["review UW-UNREADABLE"]);
}
