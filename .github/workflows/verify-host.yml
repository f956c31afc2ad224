name: Newest agents

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"
  HOOKWRIGHT_AGENTS: /tmp/agents

jobs:
  verify-host:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { host: claude-code, program: claude, package: "@anthropic-ai/claude-code" }
          - { host: codex, program: codex, package: "@openai/codex" }
          - { host: gemini, program: gemini, package: "@google/gemini-cli" }
          - { host: copilot, program: copilot, package: "@github/copilot" }
          - { host: opencode, program: opencode, package: "opencode-ai" }
          - { host: qwen, program: qwen, package: "@qwen-code/qwen-code" }
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      HOST: ${{ matrix.host }}
      PROGRAM: ${{ matrix.program }}
      PACKAGE: ${{ matrix.package }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Allow the user namespaces that isolate the agent
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm install --prefix "$HOOKWRIGHT_AGENTS" "$PACKAGE@latest"
      - run: >-
          cargo run --locked --package hookwright-conformance --
          verify-host --host "$HOST" --cli "$HOOKWRIGHT_AGENTS/node_modules/.bin/$PROGRAM"
