name: oneturn
description: Fails the job if a stranger's text can reach a model with tools, or an adapter does not conform.
inputs:
  gate:
    description: check, flow, wire or run. Left out, it is run with an adapter, flow with a command, and otherwise check.
    default: ""
  scenarios:
    description: For check, the scenarios to run, separated by spaces or commas. Left out, all are run.
    default: ""
  command:
    description: For flow and wire, the shell command that runs the application.
    default: ""
  options:
    description: Further options of the command, such as --canary CANARY-mail. Quote as in a shell. Nothing is expanded.
    default: ""
  adapter:
    description: For run, the shell command that starts the adapter.
    default: ""
  require:
    description: For run, profiles that the adapter must claim, separated by spaces or commas.
    default: ""
  strict:
    description: Whether to fail on SHOULD too, true or false.
    default: "false"
  known-failures:
    description: The path of a known-failures file.
    default: ""
  timeout:
    description: Seconds allowed for each answer of an adapter (10), or for each run of flow (60).
    default: ""
  working-directory:
    description: The folder to run in. The other paths are relative to it.
    default: "."
  reports:
    description: The folder for result.json, junit.xml, report.html, summary.md, oneturn.sarif and badge.svg.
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
        update-environment: false # the command may need the job's own Python
    - name: Install oneturn
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/oneturn"
        "$RUNNER_TEMP/oneturn/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: gate
      name: Run the gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ONETURN_PYTHON: ${{ steps.python.outputs.python-path }}
        ONETURN_INPUT_GATE: ${{ inputs.gate }}
        ONETURN_INPUT_SCENARIOS: ${{ inputs.scenarios }}
        ONETURN_INPUT_COMMAND: ${{ inputs.command }}
        ONETURN_INPUT_OPTIONS: ${{ inputs.options }}
        ONETURN_INPUT_ADAPTER: ${{ inputs.adapter }}
        ONETURN_INPUT_REQUIRE: ${{ inputs.require }}
        ONETURN_INPUT_STRICT: ${{ inputs.strict }}
        ONETURN_INPUT_KNOWN_FAILURES: ${{ inputs.known-failures }}
        ONETURN_INPUT_TIMEOUT: ${{ inputs.timeout }}
        ONETURN_INPUT_REPORTS: ${{ inputs.reports }}
      # In a container, only the variable has the folder's path as the container sees it.
      run: ONETURN="$RUNNER_TEMP/oneturn/bin/oneturn" bash "$GITHUB_ACTION_PATH/.github/action/gate.sh"
