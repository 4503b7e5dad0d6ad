# Both hooks get every changed file, because a circuit also depends on its sidecar, its
# Hamiltonian, its includes and its imports.
#   types_or        A submodule is a `directory`.
#   always_run      pre-commit passes no deleted files, so the command asks git for them.
#   require_serial  Parallel batches would each check the circuits that they share.
#   verbose         Otherwise "Passed" would hide warnings and files that were not checked.

- id: metamorphq
  name: metamorphq
  description: Check the quantum circuits that a commit affects.
  entry: metamorphq check --changed
  language: python
  types: []
  types_or: [file, symlink, directory]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: metamorphq-system
  name: metamorphq
  description: Check the quantum circuits that a commit affects, in the project's own environment.
  entry: metamorphq check --changed
  language: system
  types: []
  types_or: [file, symlink, directory]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
