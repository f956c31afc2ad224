//! Gets every prompt and reply into the store: hook, spool, transcript, store.

mod session;
pub mod spool;

use std::path::Path;

use anyhow::{Context as _, Result};
use hookwright_agents::transcript::{Cursor, Damage, Reader};
use hookwright_base::state::Folder;
use hookwright_schemas::Host;
use jiff::{SignedDuration, Timestamp};

use self::session::Session;
use self::spool::{Entry, Spool, Step, Then};
use super::store::{Filter, Store};

pub use session::{Context, Progress};

/// Bytes of transcript in one transaction, and so the most that a hook reads.
pub const PORTION: u64 = 2 << 20;
/// A session this long without an event has ended without saying so.
const ABANDONED: SignedDuration = SignedDuration::from_hours(24);
/// An agent may still be writing its transcript this long after the session's end.
const LAST_WRITES: SignedDuration = SignedDuration::from_mins(1);

/// Folds a spool into the store unless its transcript has more unread bytes than `allowance`,
/// which shrinks by what is read. Says whether nothing is left to do.
pub fn fold_within(store: &Store, spool: &Spool, allowance: &mut u64) -> Result<bool> {
    let snapshot = spool.read()?;
    let Some(last) = snapshot.entries.last() else {
        return spool.clear(&snapshot, Then::Remove).map(|()| true);
    };
    let before: Progress = store.progress(&last.session)?;
    let transcript = last.transcript.as_deref().or(before.transcript.as_deref());
    let size = transcript.and_then(spool::size_of).unwrap_or(0);
    let read = if transcript == before.transcript.as_deref() { before.cursor.offset } else { 0 };
    let wait = if last.step == Step::End { LAST_WRITES } else { ABANDONED };
    let abandoned = Timestamp::now().duration_since(last.at) > wait;
    let Some(left) = allowance.checked_sub(size.abs_diff(read)) else {
        return Ok(false);
    };
    *allowance = left;
    let was_done = before.folded == Some(last.at) && size == read && !abandoned;
    let (done, progress) =
        if was_done { (true, before) } else { store.write(|| fold_portion(store, spool, last))? };
    if done && (abandoned || matches!(last.step, Step::Reply | Step::End)) {
        // The transcript may yet get messages: late ones to store, or ones to keep off the record.
        let expects_more = last.off || progress.awaits_transcript();
        spool.clear(
            &snapshot,
            if expects_more && !abandoned { Then::KeepWatching } else { Then::Remove },
        )?;
    }
    Ok(done)
}

/// Folds every spool of a project, however long it takes. One that fails does not stop the rest.
pub fn fold_all(store: &Store, memory: &Folder) -> Result<()> {
    let fold = |spool: &Spool| {
        while !fold_within(store, spool, &mut { u64::MAX })? {
            store.keep_up()?;
        }
        Ok(())
    };
    Spool::all(memory)?.iter().map(fold).fold(Ok(()), Result::and)
}

/// The spool is read again here, as another process may have folded more of it by now.
fn fold_portion(store: &Store, spool: &Spool, known: &Entry) -> Result<(bool, Progress)> {
    let entries = spool.read()?.entries;
    let mut fold =
        Fold { session: Session::load(store, known.host, &known.session)?, left: PORTION };
    let done = entries.is_empty() || fold.entries(&entries)?;
    fold.session.save()?;
    Ok((done, fold.session.progress))
}

struct Fold<'a> {
    session: Session<'a>,
    /// Of the portion.
    left: u64,
}

impl Fold<'_> {
    /// `false` if the portion ran out first.
    fn entries(&mut self, entries: &[Entry]) -> Result<bool> {
        let folded =
            entries.iter().rposition(|entry| Some(entry.at) == self.session.progress.folded);
        let mut prompt = None;
        for (index, entry) in entries.iter().enumerate() {
            if Some(index) > folded && !self.entry(entry, prompt)? {
                return Ok(false);
            }
            prompt = match entry.step {
                Step::Prompt if entry.text.is_some() => Some(entry),
                Step::Prompt | Step::Compaction => prompt,
                Step::Start | Step::Reply | Step::End => None,
            };
        }
        let off = self.session.progress.off;
        entries.last().map_or(Ok(true), |last| self.read(last.host, u64::MAX, off))
    }

    fn entry(&mut self, entry: &Entry, open_prompt: Option<&Entry>) -> Result<bool> {
        let progress = &mut self.session.progress;
        if entry.transcript.is_some() && entry.transcript != progress.transcript {
            (progress.transcript, progress.cursor) = (entry.transcript.clone(), Cursor::default());
        }
        // What is in the file before a launch starts belongs to the launch before.
        let off = match entry.step {
            Step::Start => progress.off,
            Step::Prompt => progress.off || entry.off,
            _ => entry.off,
        };
        // Copilot names the transcript at some events only, and then its size is not known.
        let unknown_end = if progress.off { u64::MAX } else { 0 };
        let end = if entry.transcript.is_some() { entry.size } else { unknown_end };
        if !self.read(entry.host, end, off)? {
            return Ok(false);
        }
        match entry.step {
            Step::Compaction => self.session.compacted(Some(entry.at))?,
            Step::Reply => self.session.settle(open_prompt, Some(entry))?,
            Step::Prompt if entry.text.is_none() || open_prompt.is_none() => {}
            Step::Start | Step::Prompt | Step::End => self.session.settle(open_prompt, None)?,
        }
        (self.session.progress.folded, self.session.progress.off) = (Some(entry.at), entry.off);
        Ok(true)
    }

    /// Reads up to `end`; `false` if the portion ran out first.
    fn read(&mut self, host: Host, end: u64, off: bool) -> Result<bool> {
        let Progress { transcript, cursor, .. } = &self.session.progress;
        let reader = transcript.as_ref().map(|transcript| Reader::open(host, transcript, cursor));
        let Some(mut reader) = reader.transpose()?.flatten() else {
            return Ok(true);
        };
        let limit = reader.offset() + self.left;
        self.session.read(&mut reader, end.min(limit), off)?;
        self.left = limit.saturating_sub(reader.offset());
        self.session.progress.cursor = reader.cursor()?;
        Ok(self.left > 0 || reader.offset() >= end)
    }
}

/// Stores what is new in a whole transcript, and says how many messages that was.
/// `advanced` hears how many bytes each portion had.
pub fn import(
    store: &Store,
    (host, session): (Host, &str),
    transcript: &Path,
    mut advanced: impl FnMut(u64),
) -> Result<(usize, Damage)> {
    // Where hooks never see a transcript, nothing says which of its messages they have stored already
    // or kept off the record.
    let is_written_out = hookwright_agents::agent(host).transcript_folder().is_none();
    if is_written_out && store.progress::<Progress>(session)?.folded.is_some() {
        return Ok((0, Damage::default()));
    }
    let reader = Reader::open(host, transcript, &Cursor::default())?;
    let mut reader = reader.with_context(|| format!("there is no {}", transcript.display()))?;
    let mut added = 0;
    loop {
        let start = reader.offset();
        added += store.write(|| {
            let mut session = Session::load(store, host, session)?;
            // The turn that the session's hooks are following is theirs to hear.
            let heard = std::mem::take(&mut session.progress.heard);
            session.read(&mut reader, start + PORTION, false)?;
            session.progress.heard = heard;
            session.save().map(|()| session.added)
        })?;
        store.keep_up()?;
        advanced(reader.offset() - start);
        if reader.offset() < start + PORTION {
            return Ok((added, reader.damage));
        }
    }
}

/// Takes out a session that should never have been stored, such as a subagent's. Its ids are not
/// barred, since the session that it was forked from may hold the same messages.
pub fn retract(store: &Store, session: &str) -> Result<()> {
    let messages = store.items(Filter::Session(session))?;
    if messages.is_empty() {
        return Ok(());
    }
    store.write(|| store.delete(&messages.into_iter().map(|item| item.id).collect::<Vec<_>>()))
}
