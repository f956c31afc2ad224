//! Lays out the static release binary.

/// `hot-code.ld` links the functions that a tool event runs side by side. Scattered over the
/// binary, faulting their pages in takes a third of the whole call.
const SCRIPTS: [&str; 2] = ["hot-code.ld", "no-unwind-tables.ld"];

fn main() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    for script in SCRIPTS {
        println!("cargo::rerun-if-changed={script}");
        if variable("CARGO_CFG_TARGET_ENV") == "musl" && variable("PROFILE") == "release" {
            println!("cargo::rustc-link-arg-bins=-T{}/{script}", variable("CARGO_MANIFEST_DIR"));
        }
    }
}
