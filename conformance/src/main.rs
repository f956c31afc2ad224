fn main() -> std::process::ExitCode {
    hookwright_conformance::cli::main()
}
