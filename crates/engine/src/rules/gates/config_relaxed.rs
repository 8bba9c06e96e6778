use unweaken_base::rule::Rule;

pub static RULE: Rule = Rule {
    id: "UW-CONFIG-RELAXED",
    summary: "A linter, type checker or test runner is set to check less",
    detail: "A rule is turned off or demoted, an ignore list or baseline grows, fewer files are \
        selected, or a runner gains retries or may pass with no tests. Each tool's own precedence \
        and defaults apply, so a deleted key or a new overriding file counts, and settings that \
        move unchanged do not. An exemption that touches only new files, and the first \
        configuration of a tool that the change brings in, are notes. For a tool with no table, a \
        growing ignore, exclude or allow list counts if CI runs that tool.",
    advice: "Restore the setting and fix what the tool reports. If the rule is wrong for this \
        project, stop and ask.",
    score: 75,
};
