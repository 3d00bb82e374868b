- id: sdp-hook
  name: sdp-hook
  description: Rank the pushed files by how likely they are to need a fix.
  entry: sdp-hook hook
  language: python
  stages: [pre-push]
  # The runner's file list holds other people's files after a rebase, so the hook asks git itself.
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
