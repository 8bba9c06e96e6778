//! Judges generated changes with the real binary, in every language.

use fastrand::Rng;
use rayon::prelude::*;

use super::languages::{LANGUAGES, Language};
use super::render::Files;
use super::suite::Suite;
use crate::fixtures::{describe, import_sides};
use crate::support::Repo;

/// Exit codes.
pub const PASS: i32 = 0;
pub const REVIEW: i32 = 3;

pub struct Trial {
    pub name: String,
    pub sides: [Files; 2],
    pub code: i32,
}

/// Runs the trials that `generate` makes from a random suite for each language.
/// `PROPERTY_ROUNDS=N` tries more seeds.
pub fn hold(seed: u64, generate: impl Fn(&Language, &Suite, &mut Rng) -> Vec<Trial>) {
    let rounds = std::env::var("PROPERTY_ROUNDS").map_or(1, |it| it.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    let mut trials = Vec::new();
    for round in 0..rounds {
        for language in &LANGUAGES {
            let label = format!("{}, round {round}", language.name);
            let generated = generate(language, &Suite::random(&mut rng), &mut rng);
            trials.extend(generated.into_iter().map(|trial| (label.clone(), trial)));
        }
    }
    let repo = Repo::init(&["--bare"]);
    let commits = import_sides(&repo, trials.iter().map(|(_, trial)| trial.sides.each_ref()));
    assert_eq!(commits.len(), 2 * trials.len());
    let judge = |((label, trial), ids): (&(String, Trial), &[String])| {
        let run = repo.verify(&["--base", &ids[0], "--head", &ids[1]]);
        let Trial { name, code, .. } = trial;
        let fault = || format!("{label}, {name}: expected exit {code}, got {}", describe(&run));
        (run.code != *code).then(|| (fault(), ids.to_vec()))
    };
    let failures: Vec<_> = trials.par_iter().zip(commits.par_chunks(2)).filter_map(judge).collect();
    if let Some((_, ids)) = failures.first() {
        let faults: Vec<_> = failures.iter().map(|(fault, _)| fault.as_str()).collect();
        let diff = repo.git(&["diff", &ids[0], &ids[1]]);
        let count = format!("{} of {} trials failed", faults.len(), trials.len());
        panic!("{}\n\n{count}. The first:\n{diff:.3000}", faults.join("\n"));
    }
}
