//! Links the functions that a tool event runs side by side. Scattered over the binary, faulting
//! their pages in takes a third of the whole call.

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let variable = |name| std::env::var(name).unwrap_or_default();
    if variable("CARGO_CFG_TARGET_ENV") == "musl" {
        println!("cargo::rustc-link-arg-bins=-T{}/hot-code.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
