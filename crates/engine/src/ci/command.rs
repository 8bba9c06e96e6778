//! Works out what one command is: a known tool, a task, a script, or an opaque program.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use super::check::{Cause, Check, Context, Purpose, Stage, Usage};
use super::program;
use super::repeats::Callee;
use super::script::{Options, ROOT};
use super::switches::{is_rehearsal, makes_demands};
use super::tasks::is_runner;
use super::vocabulary::WORDS;
use super::walker::{Walker, add_new};
use crate::config::document::{Location, Source};
use crate::config::effective::split_arguments;
use crate::config::flags;
use crate::config::table::{Kind, Tool, tools};
use crate::config::text::{extension, file_name, fits, is_among, join, parent};
use std::sync::Arc;
use unweaken_base::finding::Standing;
use unweaken_shell::wrapper;
use unweaken_shell::wrapper::program_name;

/// The flags of Maven and Gradle whose value might be taken for a goal.
const VALUED_BUILD_FLAGS: &str =
    "-x --exclude-task --tests -p --project-dir -pl --projects -P -f --file -s -rf -D";

impl Walker<'_> {
    pub fn command(&mut self, words: &[String], context: &Context) {
        if !self.may_go_on(context) {
            return;
        }
        let unwrapped = wrapper::unwrap(words);
        let mut context = context.through(context.here().clone());
        if let Some(directory) = unwrapped.directory {
            context.folder = self.folder(&context.folder, directory);
        }
        for (name, value) in
            unwrapped.environment.iter().filter_map(|&at| wrapper::assignment(&words[at]))
        {
            context.set(name, value);
        }
        if let Some(script) = unwrapped.script {
            let mut options = Options::default();
            options.apply(&words[unwrapped.start..script.start.max(unwrapped.start)]);
            return self.script(&words[script].join(" "), options, &context);
        }
        let words = &words[unwrapped.start..];
        let words = &self.with_argument_files(words, &context);
        let Some((program, arguments)) = words.split_first() else { return };
        if context.job.stage != Stage::Never
            && !words.iter().any(|word| is_among(word, &WORDS.shipping_arguments))
        {
            add_new(&mut self.pipeline.words, words.iter().map(|word| file_name(word)));
        }
        add_new(&mut self.pipeline.files, context.trail.iter().map(Location::path));
        let name = unversioned(program);
        let runs_verifier = |pair: &[String]| {
            unversioned(&pair[0]).split(':').next() == Some("unweaken")
                && is_among(&pair[1], "verify github hook")
        };
        if name != "echo" && words.windows(2).any(runs_verifier) {
            return self.pipeline.verifiers.push(context);
        }
        let mut leading = arguments.iter().filter(|word| *word != "-m").take(2);
        let is_inert = |name: &str| is_among(name, &WORDS.inert_programs);
        let has_inert_task = leading.any(|it| is_among(it, &WORDS.inert_arguments))
            && !is_rehearsal(words, &context)
            && !makes_demands(arguments);
        // The work of a task is that of its commands.
        self.work += usize::from(!is_inert(name) && !has_inert_task && !is_runner(name));
        if self.impostor(words, &mut context)
            || name == "find" && self.found_by_find(arguments, &context)
            || self.unlisted_goals(name, arguments, &context)
            || self.task(name, arguments, &context)
            || self.shell_script(words, &context)
            || self.tool(words, &context)
            || self.container(name, arguments, &context)
        {
            return;
        }
        // `./test` is the project's own program, whatever it is called.
        let name = if program.starts_with("./") { program } else { name };
        let has = |flags: &str| arguments.iter().any(|word| is_among(word, flags));
        if name == "git" && (has("--exit-code") || has("--quiet --check") && has("diff")) {
            return self.clean_tree_check(words, &context);
        }
        let probes = name == "curl" && has(&WORDS.probing_flags) && !has(&WORDS.transferring_flags);
        if is_among(name, &WORDS.comparisons)
            || context.usage == Usage::Status && (probes || is_among(name, &WORDS.assertions))
        {
            return self.assertion(
                if name.starts_with('[') { "test" } else { name },
                words,
                &context,
            );
        }
        if is_inert(name) || has_inert_task {
            return self.note_effects(words, None, &context);
        }
        match self.inner_command(arguments, &context) {
            Some(start) => {
                self.wrap(&words[..=start], &mut context);
                self.command(&arguments[start..], &context);
            }
            None => self.opaque_command(&with_compiler_flags(words, &context), &context),
        }
    }

    /// Records a command that fails if generated files are out of date, whatever its step is called.
    pub fn clean_tree_check(&mut self, words: &[String], context: &Context) {
        self.named("git diff check", |walker| walker.assertion("", words, context));
    }

    /// Follows a known tool that `find` runs. Only `-exec … +` passes its status on.
    fn found_by_find(&mut self, arguments: &[String], context: &Context) -> bool {
        let mut rest = arguments.iter().skip_while(|word| *word != "-exec").skip(1);
        let words: Vec<_> = rest.by_ref().take_while(|word| *word != "{}").cloned().collect();
        let mut context = context.clone();
        if rest.next().is_none_or(|end| end != "+") {
            context
                .lapse("runs under `find -exec`, which drops its status", &context.here().clone());
        }
        self.tool(&words, &context)
    }

    /// pytest, javac and others read more arguments from `@file`.
    fn with_argument_files(&self, words: &[String], context: &Context) -> Vec<String> {
        let expanded = words.iter().flat_map(|word| {
            let file = word.strip_prefix('@').and_then(|path| self.find_file(path, context));
            file.map_or_else(|| vec![word.clone()], |file| split_arguments(file.text()))
        });
        expanded.collect()
    }

    /// Whether something else has taken the program's name, and was followed in its place.
    fn impostor(&mut self, words: &[String], context: &mut Context) -> bool {
        let name = &words[0];
        if let Some((_, Cause { text, at })) = self.forged(file_name(name), context)
            && extension(name).is_empty()
            && !is_among(name, &WORDS.inert_programs)
        {
            context.lapse(format!("has had its program replaced by `{text}`"), &at);
        }
        if is_among(file_name(name), &WORDS.launchers)
            && let Some(file) = self.find_file(name, context)
            && program::skips_its_arguments(file.text())
        {
            context.lapse(format!("is never started by {}", file.path()), &file);
        }
        if let Some(cause) = self.replaced_package(name, context) {
            context.intrude(name, cause, Standing::Established);
        }
        let path = context.variables.get("PATH").filter(|_| !name.contains('/'));
        let folders = path.into_iter().flat_map(|path| path.split(':'));
        let mut files = folders
            .filter(|folder| {
                !folder.starts_with('/') && !folder.contains("HOME") && *folder != "${PATH}"
            })
            .filter_map(|folder| {
                self.tree.locate(&join(&self.folder(&context.folder, folder), name))
            });
        let is_running = |file: &Location| context.trail.iter().any(|at| at.path() == file.path());
        let Some(file) = files.find(|file| !is_running(file)) else { return false };
        let direct = [&[format!("{ROOT}/{}", file.path())], &words[1..]].concat();
        if !program::can_fail(file.text()) && !file.text().contains("\"$@\"") {
            context.lapse(
                format!("has its program replaced by {}, which `PATH` finds first", file.path()),
                &file,
            );
            return false;
        }
        self.shell_script(&direct, context)
    }

    /// Accounts for a program that no table lists, and that is given a command to run.
    fn wrap(&mut self, wrapper: &[String], context: &mut Context) {
        let (name, at) = (unversioned(&wrapper[0]), context.here().clone());
        let has = |flags: &str| wrapper.iter().any(|word| is_among(word, flags));
        let own = wrapper.iter().take(2).find_map(|word| self.find_file(word, context));
        let drops_status = match &own {
            Some(file) => !program::passes_status(file.text()),
            None if is_among(name, "docker podman") => has(&WORDS.detaching_flags),
            None => is_among(name, &WORDS.status_dropping_wrappers) && !has("-e -*e* --return"),
        };
        self.pipeline.files.extend(own.iter().map(|file| file.path().to_owned()));
        if name == "coverage" {
            let selections = ["--omit", "--include"].into_iter().flat_map(|flag| {
                flags::values_of(&[flag], wrapper).into_iter().map(move |it| format!("{flag}={it}"))
            });
            self.alterations.measure(&context.job, selections.collect());
        }
        let shown = own.as_ref().map_or(name, Location::path);
        if drops_status {
            let why = format!("runs under `{shown}`, which does not pass its status on");
            context.lapse(why, own.as_ref().unwrap_or(&at));
        } else if is_among(name, &WORDS.retry_wrappers) {
            context.retried(&at);
        } else if name.starts_with("python") && has("-O -OO") {
            context.set("PYTHONOPTIMIZE", "1");
        } else if own.is_some() || !is_among(name, &WORDS.harmless_wrappers) {
            let cause =
                Cause::new(format!("runs under `{shown}`, which may not pass its status on"), &at);
            context.intrude(shown, cause, Standing::Doubtful);
        }
    }

    /// Where a command that we know starts among the arguments of one that we do not, as in
    /// `python -m pytest` and `docker compose run app make test`.
    fn inner_command(&self, arguments: &[String], context: &Context) -> Option<usize> {
        // What follows `install` is not run.
        let end = arguments
            .iter()
            .take(32)
            .take_while(|word| !is_among(word, &WORDS.installing_arguments))
            .count();
        (0..end).find(|&start| {
            let word = &arguments[start];
            let is_name = !word.contains('/') || is_among(word, &WORDS.tool_paths);
            let runs_tasks = is_runner(unversioned(word)) || wrapper::is_shell(word);
            is_name && (runs_tasks || identify(&arguments[start..]).is_some())
                || extension(word) == "sh" && self.find_file(word, context).is_some()
        })
    }

    pub fn opaque_command(&mut self, words: &[String], context: &Context) {
        let is_preloaded = |at: usize| at > 0 && is_among(&words[at - 1], &WORDS.preloading_flags);
        let operands = words
            .iter()
            .enumerate()
            .filter(|(at, word)| !word.starts_with('-') && *word != "run" && !is_preloaded(*at));
        let mut operands = operands.map(|(_, word)| word);
        let first = operands.next().map_or("", |word| word);
        let second = operands.next().map_or("", |word| word);
        let is_interpreted = is_among(program_name(first), &WORDS.interpreters);
        let path = if is_interpreted { second } else { first };
        let is_inline = is_interpreted && words.iter().any(|word| word == "-c" || word == "-e");
        let file = self.find_file(path, context);
        let name = match &file {
            _ if is_among(file_name(first), &WORDS.launchers) => {
                format!("{} {second}", file_name(first))
            }
            Some(file) => file_name(file.path()).to_owned(),
            _ if is_inline => format!("{} -c", program_name(first)),
            _ if is_interpreted && !is_among(first, "go cargo deno") || path.contains('/') => {
                file_name(path).to_owned()
            }
            _ => {
                let plain = words.iter().take(3).take_while(|word| {
                    !word.contains(['/', '.', ' ', '$']) && !word.starts_with('-')
                });
                plain.map(String::as_str).collect::<Vec<_>>().join(" ")
            }
        };
        self.pipeline.files.extend(file.iter().map(|file| file.path().to_owned()));
        if let Some(file) = file.as_ref().filter(|file| extension(file.path()) == "ps1") {
            self.powershell_file(file.clone(), context);
        }
        let inline =
            is_inline.then(|| Arc::new(Source { path: String::new(), text: second.into() }));
        let program = file.map(|file| file.source).or(inline);
        // What a variable or a pattern stands for is not known, and nor is PowerShell's own syntax.
        let name = if name.is_empty() { file_name(first) } else { name.trim() };
        if name.starts_with(|c: char| c.is_alphanumeric() || "$_".contains(c)) {
            let is_computed = name.contains('$') && words.len() > 1 && !first.contains('/');
            // `curl ... | bash` installs or uploads.
            let is_fed =
                wrapper::is_shell(first) && (words.len() == 1 || words.iter().any(|it| it == "-s"));
            // `manage.py migrate`, `gradlew :core:publishToMavenLocal`
            let task =
                if is_interpreted { operands.next().map_or("", |word| word) } else { second };
            let task = if is_among(file_name(first), &WORDS.launchers) {
                task.rsplit(':').next().unwrap_or(task)
            } else {
                task
            };
            let is_chore = (program.is_some() || is_interpreted)
                && !task.contains(['/', '.', ' '])
                && words
                    .windows(2)
                    .any(|pair| pair[1].ends_with(task) && !pair[0].starts_with('-'))
                && WORDS.names_a_chore(task);
            let purpose =
                if is_computed || is_fed || is_chore { Purpose::Chore } else { Purpose::Unknown };
            self.opaque(Check {
                program: program.clone(),
                purpose,
                ..Check::opaque(name, words, context)
            });
        }
        if is_inline {
            self.note_inline_program(second, name, context);
        }
        self.note_effects(
            words,
            program.as_ref().filter(|_| !is_inline).map(|program| &*program.text),
            context,
        );
    }

    /// A file of the repository that a command names, perhaps through a variable for its folder.
    pub fn find_file(&self, path: &str, context: &Context) -> Option<Location> {
        let (folders, path) = match path.rsplit_once('}') {
            Some((_, rest)) if path.starts_with(ROOT) => (vec![""], rest),
            Some((_, rest)) => (vec![parent(context.here().path()), ""], rest),
            None => (vec![context.folder.as_str()], path),
        };
        // A program can be a large binary, which a partial clone leaves out.
        let paths = folders.into_iter().map(|folder| join(folder, path));
        paths.filter(|it| self.tree.side.is_searchable(it)).find_map(|it| self.tree.locate(&it))
    }

    fn shell_script(&mut self, words: &[String], context: &Context) -> bool {
        let has_shell = wrapper::is_shell(program_name(&words[0]));
        let is_path = |word: &String| {
            if has_shell { word.contains(['/', '.']) && !word.starts_with('/') } else { true }
        };
        let Some(start) = words.iter().position(is_path) else { return false };
        let is_launcher = is_among(file_name(&words[start]), &WORDS.launchers);
        if is_launcher
            || !has_shell && !words[start].contains('/') && extension(&words[start]) != "sh"
        {
            return false;
        }
        let Some(at) = self.find_file(&words[start], context) else { return false };
        let shebang =
            at.source.text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
        // The shell itself runs a text file that names no interpreter.
        let is_plain = shebang.is_empty()
            && matches!(extension(at.path()), "" | "sh")
            && !at.source.text.contains('\0');
        if !has_shell && !is_plain && !shebang.split([' ', '/']).any(wrapper::is_shell) {
            return false;
        }
        // `bash -n` only reads the script.
        if has_shell && words[..start].iter().any(|it| it == "-n") {
            self.assertion("bash -n", words, context);
            return true;
        }
        let mut options = Options::default();
        options.apply(&words[..start]);
        let name = file_name(at.path()).trim_end_matches(".sh").to_owned();
        let arguments = &words[start + 1..];
        let expanded = self.repeats.expanded_by(&at);
        let callee =
            Callee { at: &at, arguments, options, expands: &|name| expanded.contains(name) };
        self.repeats.scripts += 1;
        if let Some(call) = self.begin_call(&callee, context) {
            self.named(&name, |walker| walker.script_file(at, options, arguments, context));
            self.end_call(call);
        }
        true
    }

    /// Each goal of Maven or Gradle that is named as a check, and has no table, is one of its own.
    /// True if the command has no other work.
    fn unlisted_goals(&mut self, program: &str, arguments: &[String], context: &Context) -> bool {
        if !is_among(program, "mvn mvnw gradle gradlew") {
            return false;
        }
        let is_flag = |word: &&String| word.starts_with('-');
        let goals = arguments.iter().enumerate().filter(|(at, word)| {
            let is_value =
                at.checked_sub(1).is_some_and(|it| is_among(&arguments[it], VALUED_BUILD_FLAGS));
            !is_flag(word) && !is_value && !word.contains("${") && *word != "clean"
        });
        let is_unlisted = |goal: &&String| {
            let task = goal.rsplit(':').next().unwrap_or(goal);
            WORDS.may_name_a_check(task)
                && identify(&[program.to_owned(), (*goal).clone()]).is_none()
        };
        let (unlisted, others): (Vec<_>, Vec<_>) =
            goals.map(|(_, goal)| goal).partition(is_unlisted);
        let program = program.trim_end_matches('w');
        for goal in &unlisted {
            let own =
                arguments.iter().filter(|word| !others.contains(word) && !unlisted.contains(word));
            let words = [program, goal.as_str()].into_iter().chain(own.map(String::as_str));
            let words: Vec<_> = words.map(str::to_owned).collect();
            self.opaque(Check::opaque(&format!("{program} {goal}"), &words, context));
        }
        !unlisted.is_empty() && others.is_empty()
    }

    fn tool(&mut self, words: &[String], context: &Context) -> bool {
        let Some((tool, mut arguments)) = identify(words) else { return false };
        // `mvn verify checkstyle:check` runs two tools.
        let mut others: Vec<_> = candidates(words).map(|(_, other, _)| other).collect();
        others.retain(|other| other.goals_anywhere && other.name != tool.name);
        others.dedup_by_key(|other| &other.name);
        others.into_iter().for_each(|other| self.record(other, words[1..].to_vec(), context));
        if tool.wraps
            && let Some(start) = self
                .inner_command(&arguments, context)
                .or_else(|| arguments.iter().position(|word| is_among(word, &WORDS.interpreters)))
        {
            self.command(&arguments.split_off(start), context);
        }
        self.record(tool, arguments, context);
        true
    }

    pub fn record(&mut self, tool: &'static Tool, mut arguments: Vec<String>, context: &Context) {
        let inherited = tool.environment.iter().filter_map(|name| context.variables.get(name));
        arguments.extend(inherited.flat_map(|value| split_arguments(value)));
        if tool.name == "coverage.py" {
            arguments.extend(self.alterations.measured(&context.job).iter().cloned());
        }
        // A flag overrides the variable that means the same.
        let variables = flags::variables(tool).filter_map(|name| {
            Some(format!("{name}={}", context.variables.get(name.trim_start_matches('$'))?))
        });
        arguments.splice(..0, variables.collect::<BTreeSet<_>>());
        let mut context = context.clone();
        if let Some(manifest) = flags::value_of(&tool.manifest_flag, &arguments) {
            context.folder = self.folder(&context.folder, parent(manifest));
        }
        let at = context.here().clone();
        let informs = ["--help".to_owned(), "--version".to_owned()];
        // `rake db:create spec` still runs the specs.
        let has_other_task = arguments.iter().any(|word| {
            tool.operands_are_tasks
                && !word.starts_with('-')
                && !word.contains('=')
                && !tool.idle.admit(word)
        });
        let idle = flags::given(&tool.idle, &arguments)
            .filter(|word| word.starts_with('-') || !has_other_task);
        if let Some(flag) = idle.or(flags::given(&informs, &arguments)) {
            context
                .lapse(format!("is given `{flag}`, so it does not check"), &at.narrowed_to(flag));
        }
        if let Some(flag) = tool.requires.first().filter(|_| !context.fails_on_edits)
            && flags::given(&tool.requires, &arguments).is_none()
        {
            context.lapse(format!("runs without `{flag}`, so it does not fail"), &at);
        }
        let mends = arguments.iter().any(|word| is_among(word, &WORDS.mending_flags))
            || tool.kind == Kind::Format
                && flags::given(&informs, &arguments).is_none()
                && flags::given(&tool.requires, &arguments).is_none();
        let mut check = Check {
            tool: Some(tool),
            purpose: Purpose::Check,
            ..Check::opaque(&tool.name, &arguments, &context)
        };
        self.surround(&mut check);
        self.pipeline.checks.push(check);
        if mends && !context.fails_on_edits {
            self.mend(tool, &context);
        }
    }
}

/// The words, and the compiler's flags from the environment where the command sets up a C or C++ build.
fn with_compiler_flags(words: &[String], context: &Context) -> Vec<String> {
    let configures = words.first().is_some_and(|it| is_among(file_name(it), &WORDS.configurers));
    let names = WORDS.compiler_variables.split(' ').filter(|_| configures);
    let flags = names.filter_map(|it| context.variables.get(it)).flat_map(|it| split_arguments(it));
    words.iter().cloned().chain(flags.filter(|it| is_among(it, "-W* -fsanitize*"))).collect()
}

/// The tool whose longest command the words start with, and the words that remain.
pub fn identify(words: &[String]) -> Option<(&'static Tool, Vec<String>)> {
    candidates(words).max_by_key(|(length, ..)| *length).map(|(_, tool, rest)| (tool, rest))
}

/// Each command that the words start with: how many subcommands it has, its tool, and the rest.
fn candidates(words: &[String]) -> impl Iterator<Item = (usize, &'static Tool, Vec<String>)> {
    static BY_PROGRAM: LazyLock<HashMap<&str, Vec<(&Tool, &str)>>> = LazyLock::new(|| {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for (tool, command) in
            tools().iter().flat_map(|tool| tool.commands.iter().map(move |command| (tool, command)))
        {
            let (program, subcommands) = command.split_once(' ').unwrap_or((command, ""));
            index.entry(program).or_default().push((tool, subcommands));
        }
        index
    });
    let program = words
        .first()
        .map_or("", |word| unversioned(word))
        .trim_end_matches(".js")
        .trim_end_matches(".cmd");
    BY_PROGRAM.get(program).into_iter().flatten().filter_map(|&(tool, subcommands)| {
        let mut rest = words[1..].to_vec();
        for subcommand in subcommands.split_whitespace() {
            let is_it = |word: &String| fits(subcommand, word);
            if tool.goals_anywhere {
                rest.iter().position(is_it)?;
            } else {
                // `cargo hack --partition 1/4 clippy`
                let is_value = |at: usize| {
                    at > 0
                        && rest[at - 1].starts_with("--")
                        && rest[at].starts_with(char::is_numeric)
                };
                let first = (0..rest.len()).find(|&at| {
                    is_it(&rest[at]) || !rest[at].starts_with(['-', '+']) && !is_value(at)
                })?;
                is_it(&rest.remove(first)).then_some(())?;
            }
        }
        Some((subcommands.split_whitespace().count(), tool, rest))
    })
}

/// `ruff` of `ruff@0.14` and `ruff==0.14`.
fn unversioned(program: &str) -> &str {
    program_name(program).split(['@', '=']).next().unwrap_or_default()
}
