//! Settings that are kept apart from the code that they govern, such as `tools/lint/ruff.toml` and
//! `.golangci.strict.yml`. The command that names one is often out of sight, so it is taken to be in force.

use super::effective::Unit;
use super::format::Format;
use super::project::Project;
use super::table::{Kind, Tool, tools};
use super::text::{extension, file_name, parent};
use unweaken_lang::role::Roles;

/// The whole project under an edited file, if the tool would not come upon that file by itself.
pub(super) fn unit(project: &Project<'_>, tool: &Tool, path: &str) -> Option<Unit> {
    // The paths in a file that can be extended start from where it lies.
    let takes_any_file = !tool.config_flag.is_empty()
        && (tool.kind == Kind::Lint || tool.kind == Kind::Types && tool.extends.is_empty());
    let is_stray = || match tool.unit_of(path) {
        Some(unit) => is_named_for(tool, path) && governs_nothing(project, tool, &unit.folder),
        None => is_named_for(tool, path) && tools().iter().all(|it| it.unit_of(path).is_none()),
    };
    let is_edited = || {
        let format = Format::of(path).or(tool.format);
        let trees = [&project.base, &project.head];
        trees.iter().all(|tree| format.and_then(|it| tree.try_document(path, it)).is_some())
    };
    (takes_any_file
        && project.may_be_a_gate(path)
        && !path.starts_with(".github/workflows/")
        && is_stray()
        && !Roles::is_foreign(parent(path))
        && is_edited())
    .then(|| Unit { folder: String::new(), variant: Some(path.to_owned()) })
}

fn governs_nothing(project: &Project<'_>, tool: &Tool, folder: &str) -> bool {
    let is_read = |file: &String| tool.reads.admit(extension(file)) && !is_named_for(tool, file);
    !folder.is_empty()
        && !tool.reads.is_empty()
        && !project.base.side.files_under(folder).iter().any(is_read)
}

/// Whether the file, or its folder, starts with the tool's name, and is in a format of the tool's.
fn is_named_for(tool: &Tool, path: &str) -> bool {
    let own = tool.name.split([' ', '-']).next().unwrap_or_default();
    let is_own = |name: &str| name.trim_start_matches('.').starts_with(own);
    let is_alike = |file: &String| is_own(file) && Format::of(file) == Format::of(path);
    (is_own(file_name(path)) || file_name(parent(path)) == tool.name)
        && Format::of(path).is_some()
        && tool.files.iter().any(is_alike)
}
