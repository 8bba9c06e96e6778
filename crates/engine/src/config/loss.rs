//! One way in which a setting proves less than it did.

use super::document::Location;
use super::reading::{FIELD_SEPARATOR, Reading};
use super::table::{Kind, Setting, Weaker};
use unweaken_base::finding::Standing;

#[derive(Debug, Clone)]
pub struct Loss {
    /// Either may be absent, but not both.
    pub before: Option<Reading>,
    pub after: Option<Reading>,
    /// What holds on the side that has no reading.
    pub fallback: Option<String>,
    /// The candidate's files that are no longer judged, where that is known.
    pub files: Vec<String>,
    pub standing: Standing,
    reading: Reading,
}

impl Loss {
    pub fn new(
        before: Option<&Reading>,
        after: Option<&Reading>,
        standing: Standing,
    ) -> Option<Self> {
        let reading = after.or(before)?.clone();
        // A limit that the project chose itself is one that it means to keep.
        let is_raised = reading.setting.weaker == Weaker::Higher
            && reading.setting.kind != Some(Kind::Format)
            && [before, after].iter().all(|side| side.is_some_and(|it| it.at.is_some()));
        let is_minor = reading.setting.is_minor(&reading.value) && !is_raised;
        Some(Self {
            standing: if is_minor { standing.min(Standing::Upkeep) } else { standing },
            before: before.cloned(),
            after: after.cloned(),
            fallback: None,
            files: Vec::new(),
            reading,
        })
    }

    pub fn affecting(self, files: Vec<String>) -> Self {
        Self { files, ..self }
    }

    /// The candidate's reading, or else the base's.
    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    pub fn setting(&self) -> &Setting {
        &self.reading.setting
    }

    pub fn at_most(&mut self, standing: Standing) {
        self.standing = self.standing.min(standing);
    }

    pub fn is_held(&self) -> bool {
        self.standing >= Standing::Probable
    }

    pub fn locations(&self) -> [Option<&Location>; 2] {
        [&self.before, &self.after].map(|reading| reading.as_ref()?.at.as_ref())
    }

    /// The setting as a reader would name it.
    pub fn subject(&self) -> String {
        let Reading { label, name, setting, .. } = &self.reading;
        let named = match () {
            () if setting.each || name.is_empty() || label.contains(name.as_str()) => label.clone(),
            () if name.ends_with(label.as_str()) => name.clone(),
            () => format!("{name} {label}"),
        };
        if label == "lines" && setting.weaker.is_list() { "the list".to_owned() } else { named }
    }

    /// A clause that says what changed.
    pub fn describe(&self) -> String {
        let subject = self.subject();
        let subject = if subject.starts_with("the ") { subject } else { format!("`{subject}`") };
        let value = |reading: &Option<Reading>| {
            let text = reading.as_ref().map(|reading| &reading.value).or(self.fallback.as_ref());
            text.map_or("unset".to_owned(), |text| {
                format!(
                    "`{}`",
                    text.split(FIELD_SEPARATOR)
                        .filter(|field| *field != "*" || *field == text)
                        .collect::<Vec<_>>()
                        .join(" ")
                )
            })
        };
        let (from, to) = (value(&self.before), value(&self.after));
        let mut text = match self.setting().weaker {
            Weaker::Grows if self.after.is_some() => format!("{to} was added to {subject}"),
            Weaker::Narrows if self.after.is_some() => format!("{subject} narrowed to {to}"),
            weaker if weaker.is_list() => format!("{from} was taken out of {subject}"),
            _ if let Some(flag) = self.after.as_ref().filter(|new| new.is_implied) => {
                format!("`{}` was added", flag.label)
            }
            _ if let (Some(flag), None) =
                (self.before.as_ref().filter(|old| old.is_implied), &self.after) =>
            {
                format!("`{}` was taken out", flag.label)
            }
            _ => format!("{subject} went from {from} to {to}"),
        };
        let scope = &self.reading.scope.patterns;
        match self.files.as_slice() {
            [] if scope.is_empty() => {}
            [] => text += &format!(" for `{}`", scope.join(", ")),
            [file] => text += &format!(", which affects {file}"),
            [file, rest @ ..] => text += &format!(", which affects {file} and {} more", rest.len()),
        }
        text
    }
}
