name: Hookwright conformance
description: Runs a repository's coding-agent hooks and fails if an agent would ignore or misread them

inputs:
  configs:
    description: Hook config files, one a line. By default, those that agents read from the repository
    default: ""
  plugins:
    description: Plugin folders, one a line
    default: ""
  host:
    description: claude-code, codex, gemini or copilot. By default each file's own agent
    default: ""

runs:
  using: composite
  steps:
    - name: Build the suite
      shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path "$GITHUB_ACTION_PATH/conformance" --root "$RUNNER_TEMP/hookwright"
        echo "$RUNNER_TEMP/hookwright/bin" >>"$GITHUB_PATH"
    - name: Check the hooks
      shell: bash
      env:
        CONFIGS: ${{ inputs.configs }}
        PLUGINS: ${{ inputs.plugins }}
        HOST: ${{ inputs.host }}
      run: '"$GITHUB_ACTION_PATH/packaging/check-hooks"'
