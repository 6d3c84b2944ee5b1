name: xmlgate
description: Checks XML files against schemas and content rules, with annotations and a job summary.
branding:
  icon: check-square
  color: green

inputs:
  files:
    description: Files, folders and globs, one a line. By default, those of xmlgate.yaml.
  xsd:
    description: XSDs, one a line.
  schema:
    description: Schemas of any kind, one a line. With no schema and no rules, xmlgate.yaml is used, or else what each document names.
  well-formed:
    description: Whether to check no more than that the files are well-formed.
    default: "false"
  dtd:
    description: Whether each document must have a DTD and obey it.
    default: "false"
  trust:
    description: Folders in which a document may name any file, one a line.
  severity:
    description: Changes of severity, such as BR-CL-23=warning, one a line.
  rules:
    description: Rules files, YAML or Schematron, one a line.
  catalog:
    description: OASIS catalogs, one a line.
  record:
    description: The path of the element that is accepted or rejected as one.
  max-rejects:
    description: The most rejects that a file may have and still pass, such as 10 or 2%.
  report:
    description: Reports to write, one a line. The end of each name picks its format.
  allow-empty:
    description: Whether to pass when there are no files or records.
    default: "false"
  redact:
    description: Whether to keep data values out of the log, the summary and the reports.
    default: "false"
  working-directory:
    description: The folder to run in.
    default: .

runs:
  using: composite
  steps:
    # A cached program needs them as much as a build does: it loads libxml2 and libxslt when it starts.
    - name: Install the system's libraries
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/setup.sh"'

    # The libraries are in the key, since a program that was built for other versions of them may not start.
    - id: source
      name: Identify the source of xmlgate
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock build.rs Makefile src -type f | LC_ALL=C sort | git hash-object --stdin-paths |
          git hash-object --stdin)
        if [ "$RUNNER_OS" = macOS ]; then
          prefix=$(brew --prefix)
          export PKG_CONFIG_PATH="$prefix/opt/libxml2/lib/pkgconfig:$prefix/opt/libxslt/lib/pkgconfig"
        fi
        libraries=$(pkg-config --modversion libxml-2.0 libxslt | tr '\n' -)
        echo "key=xmlgate-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$libraries$hash" >>"$GITHUB_OUTPUT"

    - name: Restore xmlgate
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/xmlgate
        key: ${{ steps.source.outputs.key }}

    - name: Build xmlgate
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: CARGO_INSTALL_ROOT="$RUNNER_TEMP/xmlgate" make -C "$GITHUB_ACTION_PATH" install

    # Saved now, since a job that fails its check would save nothing at its end.
    - name: Save xmlgate
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/xmlgate
        key: ${{ steps.source.outputs.key }}

    # Inputs reach the script as variables, so that none can be run as a command.
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_FILES: ${{ inputs.files }}
        INPUT_XSD: ${{ inputs.xsd }}
        INPUT_SCHEMA: ${{ inputs.schema }}
        INPUT_WELL_FORMED: ${{ inputs.well-formed }}
        INPUT_DTD: ${{ inputs.dtd }}
        INPUT_TRUST: ${{ inputs.trust }}
        INPUT_SEVERITY: ${{ inputs.severity }}
        INPUT_RULES: ${{ inputs.rules }}
        INPUT_CATALOG: ${{ inputs.catalog }}
        INPUT_RECORD: ${{ inputs.record }}
        INPUT_MAX_REJECTS: ${{ inputs.max-rejects }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_ALLOW_EMPTY: ${{ inputs.allow-empty }}
        INPUT_REDACT: ${{ inputs.redact }}
      run: PATH="$RUNNER_TEMP/xmlgate/bin:$PATH" "$GITHUB_ACTION_PATH/scripts/action.sh"
