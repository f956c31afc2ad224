//! Whether the work that followed a skill's load was about that skill.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use hookwright_base::project::Project;
use hookwright_base::{files, places, text};
use hookwright_notes::Note;
use serde::Serialize;

use crate::journal::{Activity, CallKind};

/// The prompts and calls after a load that count as its work.
const WINDOW: usize = 20;
const LOADS_BEFORE_ADVICE: usize = 5;
const SKILL_FILE: &str = "SKILL.md";
const SKILL_FILE_LIMIT: u64 = 1 << 20;
/// Words of four or more letters that fit the description of any skill.
const GENERIC: &str = "about after asks before code file files from have into need needs should skill \
                       that their them this used user uses using wants what when which with work your";

#[derive(Default, Serialize)]
pub struct SkillUse {
    pub loads: usize,
    pub matched: usize,
    #[serde(skip)]
    keywords: HashSet<String>,
}

impl SkillUse {
    pub fn advice(&self) -> &'static str {
        match self.matched * 100 / self.loads.max(1) {
            _ if self.loads < LOADS_BEFORE_ADVICE => "",
            ..20 => "consider retiring it",
            20..40 => "reword its description",
            _ => "",
        }
    }
}

/// Loads that no work has matched yet, each with the steps it has left.
#[derive(Default)]
pub struct OpenLoads(Vec<(String, usize)>);

impl OpenLoads {
    pub fn follow(
        &mut self,
        activity: &Activity,
        skills: &mut BTreeMap<String, SkillUse>,
        project: &Project,
    ) {
        let work = match activity {
            Activity::Prompt { text, typed: true } => text,
            Activity::Call { call } => match loaded_skill(call.kind, &call.detail) {
                Some(name) => return self.open(name, skills, project),
                None => &call.detail,
            },
            _ => return,
        };
        self.0.retain_mut(|(name, steps_left)| {
            let Some(skill) = skills.get_mut(name) else { return false };
            let matched = text::words(work).any(|word| skill.keywords.contains(&word));
            skill.matched += usize::from(matched);
            *steps_left -= 1;
            !matched && *steps_left > 0
        });
    }

    fn open(&mut self, name: &str, skills: &mut BTreeMap<String, SkillUse>, project: &Project) {
        let unused = || SkillUse { keywords: keywords(name, project), ..SkillUse::default() };
        skills.entry(name.to_owned()).or_insert_with(unused).loads += 1;
        self.0.push((name.to_owned(), WINDOW));
    }
}

/// An agent without a skill tool loads a skill by reading its file.
fn loaded_skill(kind: CallKind, detail: &str) -> Option<&str> {
    match kind {
        CallKind::Skill => Some(detail),
        CallKind::Read | CallKind::Shell => {
            let folder =
                detail.trim_end_matches(['"', '\'']).strip_suffix(SKILL_FILE)?.strip_suffix('/')?;
            folder.rsplit(['/', ' ']).next()
        }
        _ => None,
    }
}

/// The words of the skill's name, and the distinctive ones of its description.
fn keywords(name: &str, project: &Project) -> HashSet<String> {
    let bases = [Some(project.root.clone()), places::home()];
    let description =
        bases.iter().flatten().find_map(|base| description(base, name)).unwrap_or_default();
    let distinctive =
        |word: &String| word.len() >= 4 && !GENERIC.split(' ').any(|generic| generic == word);
    text::words(name)
        .filter(|word| word.len() >= 3)
        .chain(text::words(&description).filter(distinctive))
        .collect()
}

/// Every agent keeps skills in `skills/` below its own folder.
fn description(base: &Path, name: &str) -> Option<String> {
    let folders = base.read_dir().ok()?.flatten();
    let mut files = folders.map(|entry| entry.path().join("skills").join(name).join(SKILL_FILE));
    let skill = files.find_map(|file| files::read_text(&file, SKILL_FILE_LIMIT).ok()?)?;
    Note::parse(SKILL_FILE, &skill).field("description").pop()
}
