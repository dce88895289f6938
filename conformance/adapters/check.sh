#!/bin/sh
# Runs the corpus and the fuzzer on each built adapter, and prints the table. `make implementations` calls it.
set -eu
out=build/implementations
rm -rf "$out"
mkdir -p "$out"

# check NAME "OPTIONS" "PROFILES" ADAPTER...
check() {
  name=$1 options=$2 required=""
  for profile in $3; do required="$required --require $profile"; done
  shift 3
  # shellcheck disable=SC2086 # the options are lists of words
  "$ONETURN" run $options $required --json "$out/$name.json" -- "$@"
  # shellcheck disable=SC2086
  "$ONETURN" fuzz $options --seed 1 --seconds "$FUZZ_SECONDS" -- "$@"
}

every="pass consequence reply hardened handoff unwrap deadline"
check 1-reference --strict "$every" "$ONETURN" adapter --deadline
check 2-mecha-core --strict pass conformance/adapters/rust/target/debug/mecha-core-adapter
check 3-borg-ai --strict consequence conformance/adapters/rust/target/debug/borg-ai-adapter
check 4-typescript "" "$every" node conformance/adapters/typescript/dist/adapter.js
check 5-go --strict "$every" build/go-adapter

"$ONETURN" report "$out"/*.json --markdown "$out/table.md" --html "$out/table.html"
if ! grep '^|' docs/implementations.md | diff - "$out/table.md"; then
  echo "The table in docs/implementations.md is out of date. Replace it with $out/table.md." >&2
  exit 1
fi
