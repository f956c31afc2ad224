//! Tells an event that two scopes delivered from two events that happen to be equal.
//!
//! An entry gets each event once. So a payload is a copy only if another entry has had it, and
//! this one has not.

use std::io::Read;
use std::os::unix::fs::FileExt;

use anyhow::Result;

use super::Hook;

const REMEMBERED: usize = 128;

/// A payload's fingerprint, and one bit for each entry that has had it.
type Record = [[u8; 8]; 2];

pub fn is_copy(hook: &Hook) -> Result<bool> {
    let Some(scope) = hook.scope else {
        return Ok(false);
    };
    let entry = 1_u64 << (hook.registered_for as u8 * 8 + scope as u8);
    let fingerprint = hook.event.fingerprint.to_le_bytes();

    let mut file = hook.session()?.lock("deliveries-1")?;
    let mut bytes = Vec::with_capacity(size_of::<Record>() * (REMEMBERED + 1));
    file.read_to_end(&mut bytes)?;
    let mut records: Vec<Record> = bytes.as_chunks().0.as_chunks().0.to_vec();

    let had_by_others = |[print, entries]: &&mut Record| {
        *print == fingerprint && u64::from_le_bytes(*entries) & entry == 0
    };
    let earlier = records.iter_mut().find(had_by_others);
    let is_copy = earlier.is_some();
    match earlier {
        Some([_, entries]) => *entries = (u64::from_le_bytes(*entries) | entry).to_le_bytes(),
        None => records.insert(0, [fingerprint, entry.to_le_bytes()]),
    }
    records.truncate(REMEMBERED);
    // In place, since a rename costs more than the rest of a tool event's work.
    file.file().write_all_at(records.as_flattened().as_flattened(), 0)?;
    Ok(is_copy)
}
