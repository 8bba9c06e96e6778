//! The scripts of package.json, in one package or across a workspace.

use super::{operands, quoted};
use crate::ci::check::{Cause, Check, Context};
use crate::ci::script::Options;
use crate::ci::walker::Walker;
use crate::config::document::{Location, Node};
use crate::config::flags::{value_of, values_of};
use crate::config::format::Format;
use crate::config::format::lines::spanned;
use crate::config::text::{ancestors, file_name, fits, is_among, join, parent, relative, words};

const FOLDER_FLAGS: [&str; 4] = ["--prefix", "-C", "--dir", "--cwd"];
const FILTER_FLAGS: [&str; 5] = ["--filter", "-F", "--workspace", "--scope", "--projects"];
const VALUED: &str = "--prefix -C --dir --cwd --filter -F --workspace --scope --projects --concurrency -n --names -c --script-shell";
const EVERY_PACKAGE: &str = "-r --recursive --workspaces -ws workspaces";
const VERBS: &str = "run run-script run-many affected workspaces foreach recursive exec dlx";
const SETTINGS_FILES: [&str; 3] = [".npmrc", ".yarnrc", "pnpm-workspace.yaml"];
const SOURCE_LISTS: [&str; 5] =
    ["devDependencies", "dependencies", "overrides", "resolutions", "pnpm/overrides"];
const BUILT_IN: &str = "audit install ci i add publish pack";

fn is_redirected(source: &Node) -> bool {
    source.as_text().is_some_and(|text| is_among(text, "file:* link:* portal:* npm:* ./*"))
}

/// The packages that a package.json does not take from the registry under their own names.
pub fn redirected_packages(package: &Node) -> Vec<&(String, Node)> {
    let all = SOURCE_LISTS.iter().flat_map(|list| package.entries_at(list));
    all.filter(|(_, source)| is_redirected(source)).collect()
}

impl Walker<'_> {
    pub(super) fn package_manager(
        &mut self,
        program: &str,
        arguments: &[String],
        context: &Context,
    ) -> bool {
        let valued = if program == "npm" { format!("{VALUED} -w") } else { VALUED.to_owned() };
        let mut operands = operands(arguments, &valued);
        let mut filters = values_of(&FILTER_FLAGS, arguments);
        match operands.as_slice() {
            [(_, "workspace"), (_, package), ..] => {
                filters.push(package);
                operands.drain(..2);
            }
            [(_, "test"), ..] if program == "bun" => return false,
            [(_, "npm"), (_, "audit"), ..] => return false,
            [(_, verb), ..] if is_among(verb, BUILT_IN) => {
                if is_among(verb, "install ci i") {
                    self.installation_scripts(context);
                }
                return *verb != "audit";
            }
            [(_, "pkg"), (_, "set" | "delete"), ..] => {
                let by = format!("{program} {}", arguments.join(" "));
                self.alter_file(&join(&context.folder, "package.json"), &by, context);
                return true;
            }
            [(_, "config"), (_, "set"), ..] => {
                let by = format!("{program} {}", arguments.join(" "));
                self.alter_file(".npmrc", &by, context);
                return true;
            }
            _ if program == "npm" => filters.extend(values_of(&["-w"], arguments)),
            _ => {}
        }
        operands.drain(..operands.iter().take_while(|(_, word)| is_among(word, VERBS)).count());
        let Some(&(position, name)) = operands.first() else { return true };
        let mut context = context.clone();
        if let Some(folder) =
            value_of(&FOLDER_FLAGS, &arguments[..position]).or(value_of(&["--prefix"], arguments))
        {
            context.folder = self.folder(&context.folder, folder);
        }
        if let Some(shell) = value_of(&["--script-shell"], arguments) {
            context.set("npm_config_script_shell", shell);
        }
        if is_among(program, "run-s run-p npm-run-all* concurrently") {
            operands.iter().for_each(|(_, item)| self.listed_script(program, item, &context));
            return true;
        }
        let is_monorepo_tool = is_among(program, "turbo nx lerna");
        let rest = &arguments[position + 1..];
        let passed = match rest.iter().position(|word| word == "--") {
            Some(dashes) => &rest[dashes + 1..],
            None if is_monorepo_tool || program == "npm" => &[],
            None => rest,
        };
        let own =
            if is_monorepo_tool || program == "npm" { arguments } else { &arguments[..position] };
        filters.retain(|filter| own.iter().any(|word| word.ends_with(filter)));
        let is_recursive = is_monorepo_tool || own.iter().any(|word| is_among(word, EVERY_PACKAGE));
        let folders = match is_recursive || !filters.is_empty() {
            true => self.workspace(&context.folder, &filters),
            false => ancestors(&context.folder)
                .find(|folder| self.tree.side.exists(&join(folder, "package.json")))
                .or(Some(&context.folder))
                .map(str::to_owned)
                .into_iter()
                .collect(),
        };
        let names = if is_monorepo_tool {
            operands.iter().map(|(_, name)| *name).collect()
        } else {
            vec![name]
        };
        let mut is_script = false;
        for (folder, name) in
            folders.iter().flat_map(|folder| names.iter().map(move |name| (folder, *name)))
        {
            let name = if name == "t" { "test" } else { name };
            is_script |= self.package_script(folder, name, passed, &context);
        }
        let is_foreign = !self.tree.side.exists(&context.folder)
            || program == "npm"
                && !folders.iter().any(|it| self.tree.side.exists(&join(it, "package.json")));
        if !is_script && is_foreign {
            // The package is another repository's, so only the script's name is known.
            let words = [program.to_owned(), name.to_owned(), context.folder.clone()];
            self.named(name, |walker| walker.opaque(Check::opaque(name, &words, &context)));
        }
        let runs_programs = program != "npm" || arguments[..position].iter().any(|it| it == "exec");
        if !is_script && runs_programs && !is_monorepo_tool {
            for folder in folders {
                self.command(&arguments[position..], &Context { folder, ..context.clone() });
            }
        }
        true
    }

    /// One item of `npm-run-all lint:* test` or of `concurrently "npm:lint" "tsc"`.
    fn listed_script(&mut self, program: &str, item: &str, context: &Context) {
        let pattern = match item.split_once(':') {
            Some(("npm" | "pnpm" | "yarn", pattern)) => pattern,
            _ if program == "concurrently" => {
                return self.script(item, Options::default(), context);
            }
            _ => item.split(' ').next().unwrap_or(item),
        };
        for name in self.script_names(&context.folder).iter().filter(|name| fits(pattern, name)) {
            self.package_script(&context.folder, name, &[], context);
        }
    }

    pub(super) fn script_names(&self, folder: &str) -> Vec<String> {
        self.scripts_of(&join(folder, "package.json"))
    }

    pub(super) fn scripts_of(&self, manifest: &str) -> Vec<String> {
        let package = self.tree.document(manifest, Format::Json);
        let scripts = package.iter().flat_map(|package| package.root.entries_at("scripts"));
        scripts.map(|(name, _)| name.clone()).collect()
    }

    fn package_script(
        &mut self,
        folder: &str,
        name: &str,
        passed: &[String],
        context: &Context,
    ) -> bool {
        let Some(package) = self.tree.document(&join(folder, "package.json"), Format::Json) else {
            return false;
        };
        let script = |name: &str| package.root.get("scripts")?.get(name);
        if script(name).is_none() {
            return false;
        }
        for (prefix, passed) in [("pre", &[][..]), ("", passed), ("post", &[])] {
            let Some(node) = script(&format!("{prefix}{name}")) else { continue };
            let at = package.locate(node);
            if context
                .trail
                .iter()
                .any(|earlier| earlier.span == at.span && earlier.path() == at.path())
            {
                continue;
            }
            let text = format!("{}{}", node.as_text().unwrap_or_default(), quoted(passed));
            let mut context = Context { folder: folder.to_owned(), ..context.through(at) };
            let path = context.variables.get("PATH").map_or("${PATH}", |path| path);
            context.set("PATH", format!("node_modules/.bin:{path}"));
            if let Some((options, _)) = self.npm_setting("node-options", &context) {
                context.set("NODE_OPTIONS", options);
            }
            if let Some((value, at)) = self.npm_setting("ignore-scripts", &context)
                && value == "true"
                && !prefix.is_empty()
            {
                context.skip("is not run, because of `ignore-scripts`", &at);
            }
            let (shell, at) = self
                .npm_setting("script-shell", &context)
                .unwrap_or_else(|| ("sh".to_owned(), context.here().clone()));
            let follow = |walker: &mut Self| {
                walker.in_shell(&shell, &at, &text, Options::default(), &context)
            };
            if prefix.is_empty() { self.named(name, follow) } else { self.as_chore(follow) }
        }
        true
    }

    /// Where package.json takes the package of a tool's name from a folder, or from another package.
    pub(in crate::ci) fn replaced_package(&self, name: &str, context: &Context) -> Option<Cause> {
        let manifest = context.trail.iter().rfind(|at| file_name(at.path()) == "package.json")?;
        let package = self.tree.try_document(manifest.path(), Format::Json)?;
        let source = SOURCE_LISTS
            .iter()
            .filter_map(|list| package.root.at(list)?.get(name))
            .find(|it| is_redirected(it))?;
        Some(Cause::new(format!("is taken from `{}`", source.as_text()?), &package.locate(source)))
    }

    /// What an installation runs is no gate, but it can alter what the gates see.
    fn installation_scripts(&mut self, context: &Context) {
        let mut context = context.clone();
        context.lapse("runs only as a part of the installation", &context.here().clone());
        for name in ["preinstall", "postinstall", "prepare"] {
            self.package_script(&context.folder, name, &[], &context);
        }
    }

    /// A setting of npm, Yarn or pnpm, from a variable or the nearest file that has it.
    fn npm_setting(&self, name: &str, context: &Context) -> Option<(String, Location)> {
        let variable = format!("npm_config_{}", name.replace('-', "_"));
        let given = context.variables.iter().find(|(own, _)| own.eq_ignore_ascii_case(&variable));
        let given = given.map(|(own, value)| (value.clone(), context.job.at.narrowed_to(own)));
        let paths = ancestors(&context.folder)
            .flat_map(|folder| SETTINGS_FILES.map(|file| join(folder, file)));
        given.or_else(|| {
            paths.filter_map(|path| self.tree.locate(&path)).find_map(|file| {
                let settings = spanned(file.text()).filter_map(|(line, span)| {
                    Some((line.trim().split_once(['=', ':', ' '])?, span))
                });
                let ((_, value), span) = settings
                    .filter(|((key, _), _)| {
                        words(key).join("-") == name && !key.starts_with(['#', ';'])
                    })
                    .last()?;
                Some((
                    value.trim_matches([' ', '=', '"', '\'']).to_owned(),
                    Location { span, ..file.clone() },
                ))
            })
        })
    }

    /// The folders of the workspace's packages that the filters select.
    fn workspace(&self, root: &str, filters: &[&str]) -> Vec<String> {
        let declared = [
            ("pnpm-workspace.yaml", Format::Yaml, "packages"),
            ("package.json", Format::Json, "workspaces"),
            ("package.json", Format::Json, "workspaces/packages"),
        ];
        let members = ancestors(root).find_map(|root| {
            let patterns = declared.iter().flat_map(|(name, format, key)| {
                let document = self.tree.document(&join(root, name), *format);
                document
                    .map_or(Vec::new(), |file| file.root.texts_at(key).map(str::to_owned).collect())
            });
            Some((root, patterns.collect::<Vec<_>>())).filter(|(_, patterns)| !patterns.is_empty())
        });
        let (root, members) = members.unwrap_or((root, Vec::new()));
        let manifests = self.manifests.get_or_init(|| {
            self.tree.side.ask("files named", "package.json", |side, name| {
                let is_named = |path: &&String| path.ends_with(name) && file_name(path) == name;
                side.all_files().iter().filter(is_named).cloned().collect()
            })
        });
        let selected = manifests.iter().filter(|path| {
            let Some(folder) = relative(parent(path), root) else { return false };
            let package = || self.tree.document(path, Format::Json);
            let is_member =
                |pattern: &str| fits(&join("", &pattern.replace("/**/*", "/*")), folder);
            let is_named = |filter: &str| {
                let filter = filter
                    .trim_start_matches("...")
                    .trim_end_matches("...")
                    .trim_matches(['{', '}']);
                let name =
                    package().and_then(|package| package.root.text_at("name").map(str::to_owned));
                let name = name.unwrap_or_default();
                filter.contains(['[', '$'])
                    || is_member(filter)
                    || fits(filter, &name)
                    || filter == file_name(&name)
            };
            !folder.is_empty() && admits(&members, is_member) && admits(filters, is_named)
        });
        selected.map(|path| parent(path).to_owned()).collect()
    }
}

/// Whether a list of patterns, of which `!` negates some, admits what `matches` stands for.
fn admits(patterns: &[impl AsRef<str>], matches: impl Fn(&str) -> bool) -> bool {
    let (negated, plain): (Vec<_>, Vec<_>) =
        patterns.iter().map(AsRef::as_ref).partition(|one| one.starts_with('!'));
    (plain.is_empty() || plain.into_iter().any(&matches))
        && !negated.into_iter().any(|one| matches(&one[1..]))
}
