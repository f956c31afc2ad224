//! Finds rules that can never fire, for `doctor`.

use hookwright_agents::event::{Accepts, Moment};
use hookwright_base::project::Project;
use hookwright_schemas::Host;

use super::{Checked, On, Program, Rule, RuleInfo, When, facts, find_program, rule};
use crate::config::{Config, Glob};
use crate::diagnosis::Diagnosis;

/// What a kind of rule needs in order to act.
pub struct Needs<R> {
    /// Whether it can act at an event whose answer takes these parts.
    pub answer: fn(&R, Accepts) -> bool,
    pub programs: fn(&R) -> Vec<&Program>,
}

/// With no agent installed, a rule is reported only if none could trigger it.
pub fn diagnose<R: Rule>(
    rules: &[Checked<R>],
    needs: &Needs<R>,
    project: &Project,
    config: &Config,
    installed: &[Host],
) -> Vec<Diagnosis> {
    let hosts = if installed.is_empty() { Host::ALL } else { installed };
    let mut found = Vec::new();
    for info in rule::enabled(rules) {
        let rule = &*rules[info.index];
        let programs =
            info.conditions().filter_map(|when| when.run.as_ref()).chain((needs.programs)(rule));
        let missing = programs.filter_map(Program::name).filter(|name| !name.contains('/'));
        let missing = missing.filter(|name| find_program(name, project, config, &[]).is_none());
        found
            .extend(missing.map(|name| {
                Diagnosis::Note(format!("{info} runs `{name}`, which is not on PATH"))
            }));
        if let Some(why) = info.conditions().find_map(|when| unknown_name(when, config)) {
            found.push(Diagnosis::Broken(format!("{info} can never fire as meant: {why}")));
        }
        let obstacle =
            |host: &Host| obstacle(&info, *host, |accepts| (needs.answer)(rule, accepts));
        let dead: Vec<String> = hosts.iter().filter_map(obstacle).collect();
        let report = format!("{info} can never fire in {}", dead.join(", nor in "));
        if dead.len() == hosts.len() {
            found.push(Diagnosis::Broken(format!("{report}; change it or set `enabled = false`")));
        } else if !dead.is_empty() && !installed.is_empty() {
            found.push(Diagnosis::Note(report));
        }
    }
    found
}

fn unknown_name(when: &When, config: &Config) -> Option<String> {
    let is_defined =
        |name: &String| rule::enabled(&config.label).any(|label| label.name == Some(name));
    if let Some(name) = when.label.iter().find(|name| !is_defined(name)) {
        return Some(format!("no [[label]] is named `{name}`"));
    }
    let is_scope = |glob: &Glob| config.scope.iter().any(|rule| rule.may_be_named(glob));
    if let Some(glob) = when.scope.iter().find(|glob| !is_scope(glob)) {
        return Some(format!("no [[scope]] is named `{}`", glob.as_str()));
    }
    if when.records.is_some() && config.scope.is_empty() {
        return Some("`records` needs a [[scope]]".into());
    }
    let odd =
        when.tool.iter().chain(&*when.used).find(|tool| tool.as_str().contains(['(', '|', ' ']))?;
    let kinds = facts::TOOL_KINDS.join(", ");
    Some(format!(
        "`{}` is no tool; list names or kinds ({kinds}), and put a command in `command`",
        odd.as_str()
    ))
}

/// The agent and the reason, if none of the rule's events can work in it.
fn obstacle(info: &RuleInfo, host: Host, can_act: impl Fn(Accepts) -> bool) -> Option<String> {
    let reason = |on: &On| {
        let mut wirings = hookwright_agents::agent(host)
            .wirings()
            .iter()
            .filter(|wiring| wiring.moment == on.moment())
            .peekable();
        if wirings.peek().is_none()
            || (*on == On::Failure && !hookwright_agents::agent(host).reports_failures())
        {
            return Some(format!("it has no `{on}` event"));
        }
        if !wirings.any(|wiring| can_act(wiring.accepts)) {
            return Some(format!("it ignores such an answer at `{on}`"));
        }
        if *on == On::FileChange && info.when.path.is_empty() {
            return Some("it watches only the files in `when.path`".into());
        }
        let absent = absent_key(info.when, *on).map(|key| format!("`{on}` has no `{key}` to test"));
        absent.or_else(|| absent_tool(info.when, host))
    };
    let reasons: Option<Vec<String>> = info.on.iter().map(reason).collect();
    Some(format!("{} ({})", host.title(), reasons?.join("; ")))
}

fn absent_key(when: &When, on: On) -> Option<&'static str> {
    let is_call = matches!(on.moment(), Moment::BeforeTool | Moment::AfterTool);
    let has_text =
        !matches!(on, On::Start | On::Compact | On::ConfigChange | On::FileChange | On::CwdChange);
    let keys = [
        ("source", when.source.len(), on == On::Start),
        ("tool", when.tool.len(), is_call),
        ("command", when.command.len(), is_call),
        ("path", when.path.len(), is_call || matches!(on, On::FileChange | On::ConfigChange)),
        ("words", when.words.len(), has_text),
        ("matches", when.matches.len(), has_text),
        // A prompt begins the turn.
        ("changed", when.changed.len(), on != On::Prompt),
        ("created", when.created.len(), on != On::Prompt),
        ("used", when.used.len(), on != On::Prompt),
    ];
    keys.into_iter().find(|(_, values, is_there)| *values > 0 && !is_there).map(|(key, ..)| key)
}

fn absent_tool(when: &When, host: Host) -> Option<String> {
    // A patch answers to these two names.
    let is_absent = |tool: &Glob| {
        let name = tool.as_str();
        !["Write", "Edit"].contains(&name)
            && hookwright_agents::agent(host).missing_tools().contains(&name)
    };
    let tool = when.tool.first()?.as_str();
    when.tool.iter().all(is_absent).then(|| format!("it has no `{tool}` tool"))
}
