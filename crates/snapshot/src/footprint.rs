//! What some work asked of a side. Its result holds for every side that answers alike.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use foldhash::HashSet;

use super::Side;
use super::reader::lock;
use unweaken_base::hash::identity;

/// Asks a question again, and tells whether the answer is the same.
type Recheck = Box<dyn Fn(&Side) -> bool + Send + Sync>;

#[derive(Default)]
pub struct Footprint(Vec<Recheck>);

impl Footprint {
    /// The questions come in their first order, and stop at the first new answer. So the log of
    /// what was read gains what the work itself would read, and nothing more.
    pub fn fits(&self, side: &Side) -> bool {
        self.0.iter().all(|is_same| is_same(side))
    }
}

#[derive(Default)]
pub(super) struct Trace {
    asked: HashSet<u64>,
    footprint: Footprint,
}

impl Side {
    /// Runs `work`, which must learn of the side only through the one that it is given.
    pub fn trace<T>(&self, work: impl FnOnce(&Self) -> T) -> (T, Footprint) {
        let trace = Arc::new(Mutex::new(Trace::default()));
        let result = work(&Self { trace: Some(trace.clone()), ..self.clone() });
        (result, std::mem::take(&mut lock(&trace).footprint))
    }

    /// Asks one question, so that a trace depends on its answer and not on how it was found.
    /// `topic` and `subject` together tell it from every other question.
    pub fn ask<T: Hash>(
        &self,
        topic: &'static str,
        subject: &str,
        question: impl Fn(&Self, &str) -> T + Send + Sync + 'static,
    ) -> T {
        let Some(trace) = &self.trace else { return question(self, subject) };
        let answer = question(&self.at(self.tree), subject);
        let mut trace = lock(trace);
        if trace.asked.insert(identity((topic, subject))) {
            let (subject, known) = (subject.to_owned(), identity(&answer));
            let is_same = move |side: &Self| identity(question(side, &subject)) == known;
            trace.footprint.0.push(Box::new(is_same));
        }
        answer
    }
}
