#!/usr/bin/env bash
# The gate of action.yml. Inputs arrive as variables, so that none is spliced into a script.
set -u

refuse() {
  echo "$1" >&2
  exit 2
}

# The gated program must not see the inputs, and keeps its own variables of such names as TIMEOUT.
in_gate=${ONETURN_INPUT_GATE:-} in_scenarios=${ONETURN_INPUT_SCENARIOS:-} in_command=${ONETURN_INPUT_COMMAND:-}
in_options=${ONETURN_INPUT_OPTIONS:-} in_adapter=${ONETURN_INPUT_ADAPTER:-} in_require=${ONETURN_INPUT_REQUIRE:-}
in_strict=${ONETURN_INPUT_STRICT:-} in_known_failures=${ONETURN_INPUT_KNOWN_FAILURES:-}
in_timeout=${ONETURN_INPUT_TIMEOUT:-} in_reports=$ONETURN_INPUT_REPORTS
unset "${!ONETURN_INPUT_@}"

# setup-python sets no library path under update-environment: false. Its Python has the runner's path built
# in, which is not the container's. oneturn gives the usual path back to the command that it starts.
if [ -n "${ONETURN_PYTHON:-}" ]; then
  export ONETURN_USUAL_LIBRARY_PATH="${LD_LIBRARY_PATH:-}"
  export LD_LIBRARY_PATH="${ONETURN_PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi

options=()
for report in json=result.json junit=junit.xml html=report.html markdown=summary.md badge=badge.svg \
  sarif=oneturn.sarif annotations=annotations.txt; do
  rm -f -- "$in_reports/${report#*=}" # an earlier step's report must not pass for this one's
  options+=("--${report%=*}" "$in_reports/${report#*=}")
done
case "${in_strict:-false}" in
  true) options+=(--strict) ;;
  false) ;;
  *) refuse "The input strict must be true or false." ;;
esac
[ -z "$in_timeout" ] || options+=(--timeout "$in_timeout")
[ -z "$in_known_failures" ] || options+=(--known-failures "$in_known_failures")
IFS=$', \t\n' read -rd '' -a profiles <<<"$in_require"
for profile in ${profiles[@]+"${profiles[@]}"}; do
  options+=(--require "$profile")
done
if [ -n "$in_options" ]; then
  words=$(xargs printf '%s\n' <<<"$in_options") || refuse "The input options has a quote that is not closed."
  while IFS= read -r word; do options+=("$word"); done <<<"$words"
fi

gate=${in_gate:-${in_adapter:+run}}
gate=${gate:-${in_command:+flow}}
gate=${gate:-check}
# An input that the gate would not read is refused, since the job would check less than it says.
case "$gate:${in_adapter:+adapter}:${in_command:+command}:${in_scenarios:+scenarios}" in
  run:adapter::) options+=(-- bash -c "$in_adapter") ;;
  flow::command: | wire::command:) options+=(-- bash -c "$in_command") ;;
  check:::*)
    IFS=$', \t\n' read -rd '' -a names <<<"$in_scenarios"
    options+=(-- ${names[@]+"${names[@]}"})
    ;;
  *) refuse "Give adapter for the gate run, command for flow or wire, and at most scenarios for check." ;;
esac

"$ONETURN" "$gate" "${options[@]}"
code=$?
[ ! -f "$in_reports/annotations.txt" ] || cat -- "$in_reports/annotations.txt"
[ ! -f "$in_reports/summary.md" ] || cat -- "$in_reports/summary.md" >>"$GITHUB_STEP_SUMMARY"
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit "$code"
