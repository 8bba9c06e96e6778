//! The managers of git hooks: pre-commit, lint-staged, lefthook and plain hook files.

use super::{operands, quoted};
use crate::ci::check::{Check, Context, Job, Stage};
use crate::ci::command::identify;
use crate::ci::script::Options;
use crate::ci::sieves::Sieve;
use crate::ci::vocabulary::WORDS;
use crate::ci::walker::Walker;
use crate::config::document::{Document, Node};
use crate::config::effective::split_arguments;
use crate::config::flags::{value_of, values_of};
use crate::config::format::Format;
use crate::config::table::{Items, tools};
use crate::config::text::{alternatives, file_name, is_among, join, regex};

pub const HOOK_FOLDERS: [&str; 4] = [".husky", ".githooks", ".hooks", ".git-hooks"];
pub const AGENT_HOOK_FILES: [&str; 4] =
    [".claude/settings.json", ".codex/hooks.json", ".cursor/hooks.json", ".gemini/settings.json"];
const PRE_COMMIT_FILES: [&str; 3] =
    ["prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml"];

impl Walker<'_> {
    pub(in crate::ci) fn git_hooks(&mut self) {
        let tree = self.tree;
        let files = HOOK_FOLDERS.iter().flat_map(|folder| tree.side.files_under(folder));
        for at in files
            .filter(|path| is_among(file_name(path), &WORDS.hook_files))
            .filter_map(|path| tree.locate(&path))
        {
            let mut context = Context::new(Job::new(file_name(at.path()), at.clone(), Stage::Hook));
            context.fails_on_edits = true;
            // Husky runs its hooks with `sh -e`.
            let options =
                Options { errexit: at.path().starts_with(".husky"), ..Options::default() };
            self.named("hook check", |walker| walker.script_file(at, options, &[], &context));
        }
        if let Some(at) = PRE_COMMIT_FILES.iter().find_map(|name| tree.locate(name)) {
            self.pre_commit(
                &["run".to_owned()],
                &Context::new(Job::new("pre-commit", at, Stage::Hook)),
            );
        }
        let lefthook = alternatives("{,.,.config/}lefthook.{yml,yaml,toml,json}");
        let in_package = ["simple-git-hooks", "husky/hooks"].map(|key| ("package.json", key));
        for (name, key) in lefthook.iter().map(|name| (name.as_str(), "")).chain(in_package) {
            let Some(document) = Format::of(name).and_then(|format| tree.document(name, format))
            else {
                continue;
            };
            for (hook, node) in document
                .root
                .entries_at(key)
                .iter()
                .filter(|(hook, _)| is_among(hook, &WORDS.hook_files))
            {
                let mut context = Context::new(Job::new(hook, document.locate(node), Stage::Hook));
                context.fails_on_edits = true;
                self.declared_hook(&document, node, &context);
            }
        }
    }

    /// The scripts that agents' hooks run. The settings' own entries are judged by their tables.
    pub(in crate::ci) fn agent_hooks(&mut self) {
        let tree = self.tree;
        for document in
            AGENT_HOOK_FILES.iter().filter_map(|path| tree.try_document(path, Format::Json))
        {
            let Some(hooks) = document.root.get("hooks") else { continue };
            hooks.each_text(&mut |keys, text, node| {
                let (Some(event), Some(&"command")) = (keys.first(), keys.last()) else { return };
                let context = Context::new(Job::new(event, document.locate(node), Stage::Hook));
                let scripts =
                    split_arguments(text).into_iter().filter(|word| word.ends_with(".sh"));
                // `$CLAUDE_PROJECT_DIR/` and its kin stand for the root.
                let paths =
                    scripts.map(|word| regex!(r"^\$[^/]*/").replace(&word, "").into_owned());
                for at in paths.filter_map(|path| tree.locate(&join("", &path))) {
                    self.script_file(at, Options::default(), &[], &context);
                }
            });
        }
    }

    fn declared_hook(&mut self, document: &Document, node: &Node, context: &Context) {
        let mut context = context.clone();
        if let Some(skip) = node.get("skip").filter(|skip| skip.as_text() == Some("true")) {
            context.lapse("is skipped", &document.locate(skip));
        }
        if let Some(text) = node.as_text().or(node.text_at("run")) {
            self.script(text, Options::default(), &context.through(document.locate(node)));
        }
        let commands = node.entries_at("commands").iter().map(|(_, command)| command);
        for inner in commands.chain(node.items_at("jobs")).chain(node.get("group")) {
            self.declared_hook(document, inner, &context);
        }
    }

    pub(in crate::ci) fn pre_commit(&mut self, arguments: &[String], context: &Context) -> bool {
        let operands = operands(
            arguments,
            "--hook-stage --stage --color --from-ref --to-ref -c --config --skip",
        );
        let chosen = match operands.as_slice() {
            [] | [(_, "run")] => None,
            [(_, "run"), (_, id), ..] => Some(*id).filter(|id| !id.contains(['/', '.', '$'])),
            _ => return true,
        };
        let names = value_of(&["-c", "--config"], arguments).into_iter().chain(PRE_COMMIT_FILES);
        let Some(document) = names
            .into_iter()
            .find_map(|name| self.tree.document(name, Format::of(name).unwrap_or(Format::Yaml)))
        else {
            return false;
        };
        // Unless it is told otherwise it takes the staged files, of which CI has none.
        let takes_all = context.job.stage <= Stage::Task
            || arguments.iter().any(|word| is_among(word, "-a -*a -av --all* *${*"));
        let caller = context.here().clone();
        let root = &document.root;
        let stage = value_of(&["--hook-stage", "--stage"], arguments).unwrap_or("commit");
        let hooks =
            root.items_at("repos").iter().flat_map(|repository| repository.items_at("hooks"));
        for hook in hooks {
            let id = hook.text_at("id").unwrap_or_default();
            if chosen.is_some_and(|chosen| chosen != id && hook.text_at("alias") != Some(chosen)) {
                continue;
            }
            let mut context =
                Context { fails_on_edits: true, ..context.through(document.locate(hook)) };
            if context
                .variables
                .get("SKIP")
                .is_some_and(|ids| ids.split(',').any(|skipped| skipped.trim() == id))
            {
                let at = context.job.at.narrowed_to("SKIP");
                context.lapse("is listed in `SKIP`", &at);
            }
            if !takes_all {
                context.sift(vec![Sieve::Unchanged], &caller);
            }
            if values_of(&["--skip"], arguments).contains(&id) {
                let at = context.job.at.narrowed_to("--skip");
                context.lapse("is left out by `--skip`", &at);
            }
            let is_run = |own: &str| {
                own.ends_with(stage) || context.job.stage == Stage::Hook && own != "manual"
            };
            if let Some(stages) = hook
                .get("stages")
                .or(root.get("default_stages"))
                .filter(|stages| !stages.texts_at("").any(is_run))
            {
                context.lapse("is moved to a stage that is not run", &document.locate(stages));
            }
            for (owner, key) in
                [(root, "files"), (root, "exclude"), (hook, "files"), (hook, "exclude")]
            {
                let Some(node) = owner.get(key) else { continue };
                // prek also takes globs.
                let (of, listed) =
                    node.get("glob").map_or((Items::Regexes, node), |it| (Items::Globs, it));
                let patterns: Vec<_> = listed.texts_at("").map(str::to_owned).collect();
                if !patterns.is_empty() {
                    context.filter(of, key == "exclude", patterns, document.locate(node));
                }
            }
            self.named(id, |walker| walker.pre_commit_hook(id, hook, &context));
        }
        true
    }

    fn pre_commit_hook(&mut self, id: &str, hook: &Node, context: &Context) {
        let arguments: Vec<_> = hook.texts_at("args").map(str::to_owned).collect();
        if let Some(entry) = hook.text_at("entry") {
            return self.script(
                &format!("{}{}", entry.trim_end(), quoted(&arguments)),
                Options::default(),
                context,
            );
        }
        // An id is most often the command with dashes for spaces: `ruff-format`, `go-vet`.
        let spellings = [vec![id.to_owned()], id.split('-').map(str::to_owned).collect()];
        let by_command = spellings.iter().find_map(|words| identify(words)).map(|(tool, _)| tool);
        match by_command.or_else(|| {
            tools().iter().find(|tool| !tool.commands.is_empty() && tool.known_as.admit(id))
        }) {
            Some(tool) => self.record(tool, arguments, context),
            None if is_among(id, &WORDS.tidying_hooks) => {}
            None => self.opaque(Check::opaque(
                id,
                &[&[id.to_owned()], &arguments[..]].concat(),
                context,
            )),
        }
    }

    pub(super) fn lint_staged(&mut self, context: &Context) -> bool {
        let names = self.tree.side.list(&context.folder).into_iter().map(|(name, _)| name);
        let own = names
            .filter(|name| is_among(name, ".lintstagedrc* lint-staged.config.*"))
            .map(|name| (name, ""));
        for (name, key) in own.chain([("package.json".to_owned(), "lint-staged")]) {
            let format = Format::of(&name).unwrap_or(Format::Yaml);
            let Some(document) = self.tree.document(&join(&context.folder, &name), format) else {
                continue;
            };
            let Some(commands) = document.root.at(key) else { continue };
            commands.each_text(&mut |_, text, node| {
                self.script(text, Options::default(), &context.through(document.locate(node)));
            });
            return true;
        }
        false
    }
}
