- id: hookwright-lint
  name: Lint coding-agent hooks
  description: Reads every hook's config and scripts, and runs nothing
  entry: packaging/pre-commit --lint-only
  language: script
  pass_filenames: false
  files: &hook_files '(^|/)(\.(claude|codex|gemini|copilot|qwen)(-plugin)?/|hooks/|(hooks|plugin|gemini-extension)\.json$|SKILL\.md$)'
- id: hookwright-check
  name: Check coding-agent hooks
  description: Also runs every hook, in isolation
  entry: packaging/pre-commit
  language: script
  pass_filenames: false
  files: *hook_files
