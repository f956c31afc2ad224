name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked

  real-agents:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      HOOKWRIGHT_AGENTS: /tmp/agents
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Allow the user namespaces that isolate the agents
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/install-agents "$HOOKWRIGHT_AGENTS"
      - run: cargo test --locked -- --ignored real_agents

  nix:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: cachix/install-nix-action@v31
      - run: nix develop --command .ci/lint
      - run: nix develop --command cargo deny --locked check advisories
      - run: nix flake check --print-build-logs
      - run: nix build .#image

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag hookwright .
      - run: docker build --tag hookwright-conformance --target conformance .
      - run: docker build --tag agent-sandbox examples/sandbox
      - name: The image stops a destructive call
        run: |
          echo '{"hook_event_name":"PreToolUse","cwd":"/","tool_name":"Bash","tool_input":{"command":"rm -rf /"}}' |
            docker run --rm -i --network none --read-only hookwright | grep '"deny"'

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked --path bundle
      - uses: ./
        with:
          plugins: bundle/plugins/claude-code
          host: claude-code
