#!/usr/bin/env bash
# The gate of action.yml. Inputs arrive as variables, so that none is spliced into a script.
set -u

options=(--timeout "${TIMEOUT:-10}")
case "${STRICT:-false}" in
  true) options+=(--strict) ;;
  false) ;;
  *) echo "The input strict must be true or false." >&2; exit 2 ;;
esac
[ -z "${KNOWN_FAILURES:-}" ] || options+=(--known-failures "$KNOWN_FAILURES")
IFS=$', \t\n' read -rd '' -a profiles <<<"${REQUIRE:-}"
for profile in ${profiles[@]+"${profiles[@]}"}; do
  options+=(--require "$profile")
done
[ -n "${ADAPTER:-}" ] || { echo "The input adapter is empty." >&2; exit 2; }

for report in json=result.json junit=junit.xml html=report.html markdown=summary.md badge=badge.svg; do
  rm -f -- "$REPORTS/${report#*=}" # an earlier step's report must not pass for this one's
  options+=("--${report%=*}" "$REPORTS/${report#*=}")
done

"$ONETURN" run "${options[@]}" -- bash -c "$ADAPTER"
code=$?
[ ! -f "$REPORTS/summary.md" ] || cat -- "$REPORTS/summary.md" >>"$GITHUB_STEP_SUMMARY"
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit "$code"
