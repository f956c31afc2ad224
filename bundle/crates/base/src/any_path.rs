//! Paths in stored JSON. Serde refuses one that is not UTF-8, so such a path is written as a NUL,
//! which no path holds, and then a character for each byte.

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

serde_with::serde_conv!(pub AnyPath, PathBuf, encode, |text: String| Ok::<_, Infallible>(decode(&text)));

pub fn encode(path: &Path) -> String {
    let bytes = [0].iter().chain(path.as_os_str().as_bytes());
    path.to_str().map_or_else(|| bytes.copied().map(char::from).collect(), str::to_owned)
}

pub fn decode(text: &str) -> PathBuf {
    match text.strip_prefix('\0') {
        Some(bytes) => OsString::from_vec(bytes.chars().map(|byte| byte as u8).collect()).into(),
        None => text.into(),
    }
}
