//! Work on several cores, with the results in order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::Result;

/// How many threads to use.
pub(crate) fn width(most: usize) -> usize {
    thread::available_parallelism().map_or(1, NonZero::get).min(most)
}

/// Calls `work` on `width` threads at once.
pub(crate) fn on_each<T: Send>(
    width: usize,
    work: impl Fn() -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if width == 1 {
        return Ok(vec![work()?]);
    }
    thread::scope(|scope| {
        let workers: Vec<_> = (0..width).map(|_| scope.spawn(&work)).collect();
        let ended = workers.into_iter().map(thread::ScopedJoinHandle::join);
        ended.map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

pub(crate) fn map<I: Sync, T: Send>(
    width: usize,
    items: &[I],
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let shares = on_each(width.min(items.len()), || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
            .take_while(|index| *index < items.len());
        indexes.map(|index| Ok((index, work(&items[index])?))).collect::<Result<Vec<_>>>()
    })?;
    Ok(shares.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect())
}
