#!/usr/bin/env bash
# The gate of action.yml. Inputs arrive as variables, so that none is spliced into a script.
set -u

refuse() {
  echo "$1" >&2
  exit 2
}

# setup-python sets no library path under update-environment: false. Its Python has the runner's path built
# in, which is not the container's. oneturn gives the usual path back to the command that it starts.
if [ -n "${ONETURN_PYTHON:-}" ]; then
  export ONETURN_USUAL_LIBRARY_PATH="${LD_LIBRARY_PATH:-}"
  export LD_LIBRARY_PATH="${ONETURN_PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi

options=()
for report in json=result.json junit=junit.xml html=report.html markdown=summary.md badge=badge.svg \
  sarif=oneturn.sarif annotations=annotations.txt; do
  rm -f -- "$REPORTS/${report#*=}" # an earlier step's report must not pass for this one's
  options+=("--${report%=*}" "$REPORTS/${report#*=}")
done
case "${STRICT:-false}" in
  true) options+=(--strict) ;;
  false) ;;
  *) refuse "The input strict must be true or false." ;;
esac
[ -z "${TIMEOUT:-}" ] || options+=(--timeout "$TIMEOUT")
[ -z "${KNOWN_FAILURES:-}" ] || options+=(--known-failures "$KNOWN_FAILURES")
IFS=$', \t\n' read -rd '' -a profiles <<<"${REQUIRE:-}"
for profile in ${profiles[@]+"${profiles[@]}"}; do
  options+=(--require "$profile")
done
if [ -n "${INPUT_OPTIONS:-}" ]; then
  words=$(xargs printf '%s\n' <<<"$INPUT_OPTIONS") || refuse "The input options has a quote that is not closed."
  while IFS= read -r word; do options+=("$word"); done <<<"$words"
fi

gate=${INPUT_GATE:-${ADAPTER:+run}}
gate=${gate:-${INPUT_COMMAND:+flow}}
gate=${gate:-check}
# An input that the gate would not read is refused, since the job would check less than it says.
case "$gate:${ADAPTER:+adapter}:${INPUT_COMMAND:+command}:${INPUT_SCENARIOS:+scenarios}" in
  run:adapter::) options+=(-- bash -c "$ADAPTER") ;;
  flow::command: | wire::command:) options+=(-- bash -c "$INPUT_COMMAND") ;;
  check:::*)
    IFS=$', \t\n' read -rd '' -a names <<<"${INPUT_SCENARIOS:-}"
    options+=(-- ${names[@]+"${names[@]}"})
    ;;
  *) refuse "Give adapter for the gate run, command for flow or wire, and at most scenarios for check." ;;
esac

"$ONETURN" "$gate" "${options[@]}"
code=$?
[ ! -f "$REPORTS/annotations.txt" ] || cat -- "$REPORTS/annotations.txt"
[ ! -f "$REPORTS/summary.md" ] || cat -- "$REPORTS/summary.md" >>"$GITHUB_STEP_SUMMARY"
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit "$code"
