//! A bounded store of what was worked out lately, shared by threads.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

/// Keeps two generations, and forgets the older whenever the newer outweighs the budget.
pub struct Recent<K, V> {
    budget: usize,
    generations: Mutex<Generations<K, V>>,
}

struct Generations<K, V> {
    newer: HashMap<K, (V, usize)>,
    older: HashMap<K, (V, usize)>,
    weight: usize,
}

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    pub fn new(budget: usize) -> Self {
        let (newer, older) = Default::default();
        Self { budget, generations: Mutex::new(Generations { newer, older, weight: 0 }) }
    }

    fn lock(&self) -> MutexGuard<'_, Generations<K, V>> {
        self.generations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let mut all = self.lock();
        if let Some((value, _)) = all.newer.get(key) {
            return Some(value.clone());
        }
        let (key, (value, weight)) = all.older.remove_entry(key)?;
        drop(all);
        Some(self.keep(key, value, weight))
    }

    /// No lock is held during the work, so two threads may both do it.
    pub fn get_or(&self, key: K, weight: usize, work: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| self.keep(key, work(), weight))
    }

    pub fn take(&self, key: &K) -> Option<V> {
        let mut all = self.lock();
        let newer = all.newer.remove(key).inspect(|(_, weight)| all.weight -= weight);
        newer.or_else(|| all.older.remove(key)).map(|(value, _)| value)
    }

    /// Gives the value that is kept, which is another thread's if that came first.
    pub fn keep(&self, key: K, value: V, weight: usize) -> V {
        let mut all = self.lock();
        if let Some((known, _)) = all.newer.get(&key) {
            return known.clone();
        }
        let mut forgotten = HashMap::default();
        if all.weight + weight > self.budget {
            let newer = std::mem::take(&mut all.newer);
            forgotten = std::mem::replace(&mut all.older, newer);
            all.weight = 0;
        }
        all.weight += weight;
        all.newer.insert(key, (value.clone(), weight));
        // Freeing takes a while, and no other thread need wait for it.
        drop((all, forgotten));
        value
    }
}
