//! The files in which one work tree's checkpoints are kept. The digit in a name is its format's version.
//!
//! | Name | Holds |
//! |---|---|
//! | `table-1` | Every folder and file as last seen, and the state of the sessions |
//! | `log-1` | Each change, with its turn |
//! | `pack-1`, `large/` | The content of small and of large files |
//! | `mirrors/` | A second copy of each repository's history |

pub mod contents;
pub mod frames;
mod record;
pub mod table;

pub use contents::Reader;
