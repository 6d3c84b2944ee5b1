# One process gets all the files, so that each schema is compiled once.
- id: xmlgate
  name: xmlgate
  description: Checks the staged XML files, as xmlgate.yaml or the hook's args say.
  entry: xmlgate check --quiet
  language: rust
  files: (?i)\.xml(\.gz)?$
  require_serial: true

- id: xmlgate-all
  name: xmlgate (every file)
  description: Runs all the checks of xmlgate.yaml on every commit, whatever the names of their files end in.
  entry: xmlgate check --quiet
  language: rust
  always_run: true
  pass_filenames: false

- id: xmlgate-system
  name: xmlgate
  description: Like xmlgate, with the program that is on the PATH.
  entry: xmlgate check --quiet
  language: system
  files: (?i)\.xml(\.gz)?$
  require_serial: true
