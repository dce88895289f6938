#!/bin/sh
# Installs the last commit outside the checkout, from a wheel and from a git URL, and runs the corpus there.
set -eu
root=$(pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$root" clone
"$PYTHON" -m venv wheel
"$PYTHON" -m venv git
wheel/bin/pip wheel --quiet --no-deps ./clone
wheel/bin/pip install --quiet ./oneturn-*.whl
git/bin/pip install --quiet "git+file://$root"
rm -rf clone

for kind in wheel git; do
  PATH="$scratch/$kind/bin:$PATH" oneturn run --strict --html "$kind.html" --json "$kind.json" -- oneturn adapter
  "$kind/bin/oneturn" report "$kind.json"
  "$kind/bin/oneturn" export --no-gates "$kind-export"
  "$kind/bin/oneturn" export --refresh --gates "$kind-export"
  for name in LICENSE CITATION.cff; do git -C "$root" show "HEAD:$name" | cmp - "$kind-export/$name"; done
  # A test holds the README's digest to the checkout, so this shows that every case file was installed.
  digest=$("$PYTHON" -c 'import json, sys; print(json.load(sys.stdin)["corpus_digest"])' <"$kind.json")
  if ! git -C "$root" grep --quiet "corpus $digest\$" HEAD -- README.md; then
    echo "The corpus of the $kind install is not the one that README.md names." >&2
    exit 1
  fi
done

# From the wheel, on programs whose own runtime has no oneturn.
mkdir -p bin python node
ln -s "$scratch/wheel/bin/oneturn" bin/
cp "$root/tests/adoption/app.py" python/
cp "$root/tests/adoption/app.mjs" "$root"/tests/adoption/package*.json node/
(cd node && npm ci --no-audit --no-fund --silent)
for project in "python $PYTHON app.py" "node node app.mjs"; do
  # shellcheck disable=SC2086
  set -- $project
  (cd "$1" && PATH="$scratch/bin:$PATH" sh "$root/tests/adoption/walk.sh" "$2" "$3")
  wheel/bin/python -c 'import json, jsonschema, sys; jsonschema.validate(*map(json.load, map(open, sys.argv[1:])))' \
    found.sarif node/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json
done
