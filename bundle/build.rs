//! Lays out the static release binary.

/// It links the functions that a tool event runs side by side, so that fewer pages are faulted in.
/// docs/speed.md has the gain.
const LINK_ORDER: &str = "hot-code.ld";

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn main() {
    println!("cargo::rerun-if-changed={LINK_ORDER}");
    if variable("CARGO_CFG_TARGET_ENV") == "musl" && variable("PROFILE") == "release" {
        println!("cargo::rustc-link-arg-bins=-T{}/{LINK_ORDER}", variable("CARGO_MANIFEST_DIR"));
    }
}
