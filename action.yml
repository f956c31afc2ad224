name: Hookwright conformance
description: Runs a repository's coding-agent hooks and fails if an agent would ignore or misread them

inputs:
  paths:
    description: Folders to search for hooks, or config files, one a line. By default the whole repository
    default: ""
  configs:
    description: Hook config files, one a line
    default: ""
  plugins:
    description: Plugin folders, one a line
    default: ""
  host:
    description: An agent, such as claude-code or codex. By default each file's own
    default: ""
  options:
    description: More options of `check`, parted by spaces, such as `--strict --sarif hooks.sarif`
    default: ""

runs:
  using: composite
  steps:
    - id: release
      name: Download the suite
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        folder=$RUNNER_TEMP/hookwright
        echo "$folder/bin" >>"$GITHUB_PATH"
        if ! "$GITHUB_ACTION_PATH/packaging/fetch-suite" "$GITHUB_SERVER_URL/$REPOSITORY" "$REF" "$folder/bin"; then
          cd "$GITHUB_ACTION_PATH"
          sources=$(find Cargo.toml Cargo.lock conformance schemas -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
          echo "key=hookwright-conformance-$RUNNER_OS-$RUNNER_ARCH-$sources" >>"$GITHUB_OUTPUT"
        fi
    # A ref that is no release is built once, and later jobs take that build from the cache.
    - id: cache
      if: steps.release.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/hookwright
        key: ${{ steps.release.outputs.key }}
    - name: Build the suite
      if: steps.release.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path "$GITHUB_ACTION_PATH/conformance" --root "$RUNNER_TEMP/hookwright"
    - if: steps.release.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/hookwright
        key: ${{ steps.release.outputs.key }}
    - name: Check the hooks
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        CONFIGS: ${{ inputs.configs }}
        PLUGINS: ${{ inputs.plugins }}
        HOST: ${{ inputs.host }}
        OPTIONS: ${{ inputs.options }}
      run: '"$GITHUB_ACTION_PATH/packaging/check-hooks"'
