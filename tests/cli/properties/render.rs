//! Writes a suite, and the code that it tests, in one language.

use std::collections::BTreeMap;

use super::languages::Language;
use super::suite::{Check, Production, Relation, SUBJECTS, Suite, Test};

pub type Files = BTreeMap<String, Vec<u8>>;

impl Language {
    pub fn render(&self, suite: &Suite) -> Files {
        self.render_saved(suite, |text| text.into())
    }

    /// `save` turns the text of each test file into its bytes.
    pub fn render_saved(&self, suite: &Suite, save: impl Fn(&str) -> Vec<u8>) -> Files {
        let source_path = format!("{}{}", suite.root, self.source_path);
        let mut files = Files::from([(source_path, self.source(suite.production).into())]);
        for file in &suite.files {
            let tests: Vec<_> = file.tests.iter().map(|test| self.test(suite, test)).collect();
            let text = named(self.test_file, &file.name)
                .replace("$body", &tests.join("\n"))
                .replace('~', if suite.layout.wrapped { "\n\t\t" } else { "" })
                .replace('\t', suite.layout.indent);
            files.insert(
                format!("{}{}", suite.root, named(self.test_path, &file.name)),
                save(&text),
            );
        }
        files
    }

    fn test(&self, suite: &Suite, test: &Test) -> String {
        let mut lines: Vec<_> = test.checks.iter().flat_map(|it| self.check(suite, it)).collect();
        if lines.is_empty() {
            lines.push(self.empty.to_owned());
        }
        let body: String = lines.iter().map(|line| format!("\t{line}\n")).collect();
        named(self.test, &test.name)
            .replace("$skip", if test.skipped { self.skip } else { "" })
            .replace("$body", &body)
    }

    fn check(&self, suite: &Suite, check: &Check) -> Vec<String> {
        let mut lines = Vec::new();
        if suite.layout.commented {
            lines.push(format!("{} From the price list.", self.comment));
        }
        let mut actual =
            named(self.call, check.subject).replace("$input", &check.input.to_string());
        if check.through_local {
            let local = format!("{}{}", suite.local, check.input);
            lines.push(self.bind.replace("$local", &local).replace("$actual", &actual));
            actual = local;
        }
        let template = if check.relation == Relation::Equal { self.equal } else { self.above };
        let expected = check.expected.to_string();
        lines.push(template.replace("$actual", &actual).replace("$expected", &expected));
        lines
    }

    fn source(&self, production: Production) -> String {
        let function = |(index, name): (usize, &str)| {
            named(self.function, name).replace("$factor", &(index + 2).to_string())
        };
        let plain: String = SUBJECTS.into_iter().enumerate().map(function).collect();
        let body = match production {
            Production::Plain => plain,
            Production::Commented => {
                plain.replace("\n\t", &format!("\n\t{} In cents.\n\t", self.comment))
            }
            Production::Spaced => plain.replace('\n', "\n\n").replace(" * ", "*"),
            Production::LocalRenamed => plain.replace("$local", "subtotal"),
            Production::UnusedFunctionAdded => plain + &function((SUBJECTS.len(), "refund")),
        };
        self.source_file.replace("$body", &body.replace("$local", "amount"))
    }
}

fn named(template: &str, name: &str) -> String {
    let capitalised = name[..1].to_uppercase() + &name[1..];
    template.replace("$name", name).replace("$Name", &capitalised)
}
