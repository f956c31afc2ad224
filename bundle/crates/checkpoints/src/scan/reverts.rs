//! Tells committed files from work in Mercurial, where the table does not know which is which.

use std::ffi::OsStr;
use std::path::Path;

use super::{Difference, Scan};
use crate::authorship::Owner;
use crate::repository::{EventKind, mercurial};
use crate::store::table;
use crate::version::Id;

/// Further files all count as work.
const FILE_LIMIT: usize = 200;

impl Scan<'_> {
    /// Marks each side of a difference that is as committed. The table stays as it is.
    pub(super) fn ask_mercurial(&mut self) {
        for (top, repository) in &self.state.repositories {
            let (true, Some(head)) = (repository.is_mercurial(), repository.head) else { continue };
            let (mut earlier_head, mut may_have_reverted) = (head, false);
            for event in self.events.iter().filter(|event| event.top == *top) {
                if let EventKind::Changed { head_before, used_stash, .. } = event.kind {
                    (earlier_head, may_have_reverted) = (head_before.unwrap_or(head), !used_stash);
                }
            }
            let mut doubtful: Vec<&mut Difference> = self
                .differences
                .iter_mut()
                .filter(|found| is_doubtful(found, top, may_have_reverted))
                .take(FILE_LIMIT)
                .collect();
            if doubtful.is_empty() {
                continue;
            }
            let paths: Vec<&Path> = doubtful
                .iter()
                .filter_map(|found| Path::new(&found.path).strip_prefix(top).ok())
                .collect();
            let ask = |revision| mercurial::committed(&self.root.join(top), revision, &paths);
            let Ok(then) = ask(earlier_head) else { continue };
            let now = if !may_have_reverted {
                Vec::new()
            } else if head == earlier_head {
                then.clone()
            } else {
                ask(head).unwrap_or_default()
            };
            for (place, found) in doubtful.iter_mut().enumerate() {
                mark(found, then[place], now.get(place).copied().flatten());
            }
        }
    }
}

/// Whether the answer decides if this change is a loss.
fn is_doubtful(found: &Difference, top: &OsStr, may_have_reverted: bool) -> bool {
    let may_be_work = found.before.as_ref().is_some_and(|before| {
        before.version.id.is_some() && matches!(before.owner, Owner::Person | Owner::Shared { .. })
    });
    may_be_work
        && !found.is_output
        && table::is_within(&found.path, top)
        && (found.after.is_none() || (may_have_reverted && !found.keeps_content()))
}

fn mark(found: &mut Difference, committed_then: Option<Id>, committed_now: Option<Id>) {
    if let (Some(before), Some(_)) = (&mut found.before, committed_then) {
        before.owner = match before.owner {
            _ if before.version.id == committed_then => Owner::Committed,
            Owner::Shared { session, persons } if persons == committed_then => {
                Owner::Edited { session, typed_in: None }
            }
            other => other,
        };
    }
    if let (Some(after), Some(_)) = (&mut found.after, committed_now)
        && after.version.id == committed_now
    {
        after.owner = Owner::Committed;
    }
}
