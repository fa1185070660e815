- id: cargo-mutate
  name: cargo mutate
  description: Fail a commit that adds a surviving mutant, weakens a test or loosens the gate.
  entry: cargo-mutate mutate hook --git commit --
  language: rust
  # A change to a test's data or to the config matters too, and a change to no code is quick.
  always_run: true
  pass_filenames: false
  require_serial: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: cargo-mutate-push
  name: cargo mutate
  description: The same check, on the commits being pushed.
  entry: cargo-mutate mutate hook --git push --
  language: rust
  always_run: true
  pass_filenames: false
  require_serial: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
