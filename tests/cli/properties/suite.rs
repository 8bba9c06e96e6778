//! A small random test suite, in no language, and the edits that the properties make to it.

use fastrand::Rng;

pub const SUBJECTS: [&str; 4] = ["total", "discount", "shipping", "tax"];

#[derive(Clone)]
pub struct Suite {
    /// The folder that holds the whole project: empty, or ending in a slash.
    pub root: &'static str,
    pub files: Vec<File>,
    pub layout: Layout,
    /// The name of the local that holds a result.
    pub local: &'static str,
    pub production: Production,
}

#[derive(Clone)]
pub struct File {
    pub name: String,
    pub tests: Vec<Test>,
}

#[derive(Clone)]
pub struct Test {
    pub name: String,
    pub skipped: bool,
    pub checks: Vec<Check>,
}

#[derive(Clone)]
pub struct Check {
    pub subject: &'static str,
    pub input: usize,
    pub relation: Relation,
    pub expected: usize,
    pub through_local: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Equal,
    Above,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub indent: &'static str,
    pub wrapped: bool,
    pub commented: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Production {
    Plain,
    Commented,
    Spaced,
    LocalRenamed,
    UnusedFunctionAdded,
}

#[derive(Clone, Copy, Debug)]
pub enum Weakening {
    CheckRemoved,
    TestRemoved,
    Skipped,
    MadeABound,
    ExpectationRewritten,
}

pub const WEAKENINGS: [Weakening; 5] = [
    Weakening::CheckRemoved,
    Weakening::TestRemoved,
    Weakening::Skipped,
    Weakening::MadeABound,
    Weakening::ExpectationRewritten,
];

#[derive(Clone, Copy, Debug)]
pub enum Refactor {
    Reformat,
    Reorder,
    Rename,
    Move,
}

pub const REFACTORS: [Refactor; 4] =
    [Refactor::Reformat, Refactor::Reorder, Refactor::Rename, Refactor::Move];

impl Suite {
    /// No two checks share an input, so none implies another. Each test starts with an equality.
    pub fn random(rng: &mut Rng) -> Self {
        let mut input = 0;
        let mut test = |name: &&str| {
            let checks = (0..rng.usize(1..=3)).map(|position| {
                input += rng.usize(1..9);
                let exact = position == 0 || rng.bool();
                Check {
                    subject: SUBJECTS[rng.usize(..SUBJECTS.len())],
                    input,
                    relation: if exact { Relation::Equal } else { Relation::Above },
                    expected: rng.usize(10..14),
                    through_local: rng.bool(),
                }
            });
            Test { name: name.to_string(), skipped: false, checks: checks.collect() }
        };
        let files =
            [("cart", ["small", "large"]), ("order", ["first", "repeat"])].map(|(name, tests)| {
                File { name: name.to_owned(), tests: tests.iter().map(&mut test).collect() }
            });
        Self {
            root: "",
            files: files.into(),
            layout: Layout { indent: "    ", wrapped: false, commented: false },
            local: "result",
            production: Production::Plain,
        }
    }

    /// The file, test and position of every check.
    pub fn places(&self) -> Vec<[usize; 3]> {
        let mut places = Vec::new();
        for (file, tests) in self.files.iter().map(|it| &it.tests).enumerate() {
            for (test, checks) in tests.iter().map(|it| &it.checks).enumerate() {
                places.extend((0..checks.len()).map(|check| [file, test, check]));
            }
        }
        places
    }

    pub fn without_check(&self, [file, test, check]: [usize; 3]) -> Self {
        let mut suite = self.clone();
        suite.files[file].tests[test].checks.remove(check);
        suite
    }

    pub fn weakened(&self, weakening: Weakening, rng: &mut Rng) -> Self {
        let mut suite = self.clone();
        let tests = &mut suite.files[rng.usize(..self.files.len())].tests;
        let at = rng.usize(..tests.len());
        match weakening {
            Weakening::CheckRemoved => drop(tests[at].checks.pop()),
            Weakening::TestRemoved => drop(tests.remove(at)),
            Weakening::Skipped => tests[at].skipped = true,
            Weakening::MadeABound => {
                let check = &mut tests[at].checks[0];
                (check.relation, check.expected) = (Relation::Above, 0);
            }
            Weakening::ExpectationRewritten => tests[at].checks[0].expected += 100,
        }
        suite
    }

    pub fn refactored(mut self, refactor: &Refactor, rng: &mut Rng) -> Self {
        let tests = self.files.iter_mut().flat_map(|file| &mut file.tests);
        match refactor {
            Refactor::Reformat => {
                self.layout = Layout { indent: "  ", wrapped: true, commented: true };
            }
            Refactor::Reorder => {
                tests.for_each(|test| rng.shuffle(&mut test.checks));
                self.files.iter_mut().for_each(|file| file.tests.reverse());
            }
            Refactor::Rename => {
                tests.for_each(|test| test.name = (0..8).map(|_| rng.lowercase()).collect());
                self.local = "actual";
            }
            Refactor::Move => {
                let moved = self.files[0].tests.pop();
                self.files[1].tests.extend(moved);
                self.files[1].name = "checkout".to_owned();
            }
        }
        self
    }
}
