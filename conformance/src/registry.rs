//! Every check, listed once.

use crate::finding::Check;
use crate::lint;

/// Every check, in order of id.
pub fn all() -> Vec<&'static Check> {
    let mut checks = lint::CHECKS.to_vec();
    checks.sort_by_key(|check| check.id);
    checks
}

pub fn find(id: &str) -> Option<&'static Check> {
    all().into_iter().find(|check| check.id == id)
}
