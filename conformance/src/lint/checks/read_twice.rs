use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::code::{Code, Language, Program};
use crate::text::regex;

pub static CHECK: Check = Check {
    id: "input/read-twice",
    level: Level::Should,
    summary: "A shell script reads its input once",
    why: "The first `jq` or `cat` takes all of stdin. The next one finds nothing, prints nothing \
        and succeeds, so the field that it was after is always empty.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "id=$(jq -r .session_id); folder=$(jq -r .cwd); logger \"$id $folder\""}
]}]}}"#,
        passing: r#"{"hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "line=$(jq -r '.session_id + \" \" + .cwd'); logger \"$line\""}
]}]}}"#,
    },
};

pub fn check(program: &Program) -> Vec<Finding> {
    let mut findings = Vec::new();
    for code in &program.codes {
        if code.language == Language::Shell
            && program.starts(code)
            && let Some(offset) = certain_reads(code).get(1)
        {
            let texts = [
                "The hook reads its input a second time.",
                "Nothing is left to read, so this value is always empty.",
                r#"Save the payload once with `input=$(cat)`, and use `printf '%s' "$input" | jq`."#,
            ];
            findings.push(program.finding(&CHECK, (code, *offset), texts.map(str::to_owned)));
        }
    }
    findings
}

/// Where a variable is set from stdin, outside any indented block.
fn certain_reads(code: &Code) -> Vec<usize> {
    let read = regex!(
        r#"(?:^|; *)\w+="?\$\((?:cat(?: -)?|jq(?: +-[rcej]+)* +(?:'[^']*'|"[^"]*"|\.[\w.]*))(?: +2>/dev/null)?(?:\)| +\|)"#
    );
    let mut offsets = Vec::new();
    let mut start = 0;
    for line in code.text.split_inclusive('\n') {
        // A branch may hold the other of two reads, and `exec <` gives the script new input.
        if regex!(r"^(else|elif)\b|exec +<|; *(else|elif) |;;").is_match(line) {
            break;
        }
        offsets.extend(read.find_iter(line).map(|found| start + found.start()));
        start += line.len();
    }
    offsets
}
