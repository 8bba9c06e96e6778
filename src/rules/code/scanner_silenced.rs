use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "UW-SCANNER-SILENCED",
    summary: "A security scanner is told to look away",
    detail: "A marker such as `# nosec` or `// nosemgrep` newly covers existing code. On new code, \
        one that names its rules is a warning.",
    advice: "Fix what the scanner reports. If it is wrong here, stop and ask a person.",
    score: 80,
};
