//! How busy the machine is, so that a hook is not blamed for the time that it waited for a core.

use std::time::Duration;

use crate::parallel;

/// How many processes want each core, and at least 1. Where the system does not say, it is 1.
pub fn crowding() -> f64 {
    let table = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let fields: Vec<f64> = table.split([' ', '/']).filter_map(|field| field.parse().ok()).collect();
    let [last_minute, _, _, now, ..] = fields[..] else { return 1.0 };
    // The count of this moment includes the thread that asks.
    (last_minute.max(now - 1.0) / parallel::width(usize::MAX) as f64).max(1.0)
}

/// About how long a run would have taken on an idle machine.
pub fn uncrowded(elapsed: Duration, computing: Duration) -> Duration {
    elapsed.saturating_sub(computing.mul_f64(crowding() - 1.0)).max(computing.min(elapsed))
}
