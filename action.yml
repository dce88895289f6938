name: oneturn
description: Fails the job unless an adapter conforms to the oneturn specification.
inputs:
  adapter:
    description: The shell command that starts the adapter.
    required: true
  require:
    description: Profiles that the adapter must claim, separated by spaces or commas.
    default: ""
  strict:
    description: Whether to fail on SHOULD too, true or false.
    default: "false"
  known-failures:
    description: The path of a known-failures file.
    default: ""
  timeout:
    description: Seconds allowed for each answer.
    default: "10"
  reports:
    description: The folder for result.json, junit.xml, report.html, summary.md and badge.svg.
    default: oneturn-reports
outputs:
  exit-code:
    description: 0 if it conforms, 1 if it does not, 2 if nothing could be judged.
    value: ${{ steps.gate.outputs.exit-code }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false # the adapter may need the job's own Python
    - name: Install oneturn
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/oneturn"
        "$RUNNER_TEMP/oneturn/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: gate
      name: Run the corpus
      shell: bash
      env:
        ONETURN: ${{ runner.temp }}/oneturn/bin/oneturn
        ADAPTER: ${{ inputs.adapter }}
        REQUIRE: ${{ inputs.require }}
        STRICT: ${{ inputs.strict }}
        KNOWN_FAILURES: ${{ inputs.known-failures }}
        TIMEOUT: ${{ inputs.timeout }}
        REPORTS: ${{ inputs.reports }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/gate.sh"
