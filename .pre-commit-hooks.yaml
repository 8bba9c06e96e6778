# `verbose` shows the findings of a run that lets git go on.
- id: unweaken
  name: unweaken
  description: Shows the tests and gates that the commit weakens
  entry: unweaken git-hook pre-commit
  language: rust
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: unweaken-push
  name: unweaken (push)
  description: Shows the tests and gates that the pushed branch weakens
  entry: unweaken git-hook pre-push
  language: rust
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
