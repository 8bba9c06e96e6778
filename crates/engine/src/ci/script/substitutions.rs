//! The output of `$(...)`, where the repository alone decides it.

use super::Shell;
use crate::ci::check::Context;
use crate::ci::{status, words};
use crate::config::text::{is_among, join, parent};
use unweaken_shell::tree::{Part, Script, Statement, Word};

/// Stands for the folder of the checkout, at the start of a path.
pub const ROOT: &str = "${root}";

impl Shell<'_, '_> {
    /// The word with each substitution whose output is known replaced by a variable that holds it.
    pub(super) fn substituted(&self, word: &Word, context: &mut Context) -> Word {
        let mut word = word.clone();
        for part in &mut word.parts {
            let Part::Substitution(script) = part else { continue };
            let Some((name, output)) = self.output(script, context) else { continue };
            let name = format!("<{name}");
            context.set(&name, output);
            *part = Part::Variable {
                name,
                operator: String::new(),
                operand: None,
                quoted: word.quoted,
            };
        }
        word
    }

    /// A name for the output of `script`, and the output.
    fn output(&self, script: &Script, context: &mut Context) -> Option<(String, String)> {
        let commands = script.statements.iter().flat_map(Statement::commands);
        let commands = commands.map(|command| Some(status::simple(command)?.words.as_slice()));
        let path = match commands.collect::<Option<Vec<_>>>()?[..] {
            [[cat, path]] if cat.text == "cat" => {
                let file = self.walker.find_file(&path.text, context)?;
                return Some((file.path().to_owned(), file.text().trim().to_owned()));
            }
            [[which, program]] if which.text == "which" => format!("/bin/{}", program.text),
            [[dirname, .., path]] if dirname.text == "dirname" => {
                format!("{ROOT}/{}", parent(&self.place(path, context)?))
            }
            [[resolver, .., path]] if is_among(&resolver.text, "realpath readlink") => {
                format!("{ROOT}/{}", self.place(path, context)?)
            }
            [[cd, .., path], [pwd, ..]] if cd.text == "cd" && pwd.text == "pwd" => {
                format!("{ROOT}/{}", self.place(path, context)?)
            }
            _ => return None,
        };
        Some((path.clone(), path))
    }

    /// The path from the root that a word stands for, if it starts from the script's own place.
    fn place(&self, word: &Word, context: &mut Context) -> Option<String> {
        if matches!(&word.parts[..], [Part::Variable { name, .. }] if is_among(name, "0 BASH_SOURCE*"))
        {
            return Some(self.text.at.path().to_owned());
        }
        let value = words::value(&self.substituted(word, context), &context.variables);
        Some(join("", value.strip_prefix(ROOT).filter(|path| words::is_known(path))?))
    }
}
