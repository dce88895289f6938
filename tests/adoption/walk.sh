#!/bin/sh
# A team's first afternoon, in the current folder: walk.sh RUNTIME FILE
set -eu
file=$2

expect() { # an exit code, a text, and the arguments of `oneturn check`
  code=$1 text=$2
  shift 2
  got=0
  oneturn check "$@" >printed 2>&1 || got=$?
  if [ "$got" != "$code" ] || ! grep -qF -- "$text" printed; then
    cat printed
    echo "Expected exit $code and \"$text\", but got exit $got." >&2
    exit 1
  fi
}
edit() {
  sed -E "$1" "$file" >edited
  mv edited "$file"
}
place() {
  echo "$file:$(grep -n " $1\$" "$file" | cut -d: -f1), main: request"
}

oneturn init -- "$1" "$file"
expect 1 "$(place old)" --write-known-failures known.txt
edit '1G'
edit '/ new$/s/^( *)(#|\/\/) /\1/'
expect 1 "$(place new)" --known-failures known.txt --sarif ../found.sarif
grep -q 'Does not conform: 1 failure\.' printed
edit '/ new$/d'
expect 0 "1 known failure" --known-failures known.txt
edit '/ old$/s/\$?\{summary\}/a mail/'
expect 1 "1 stale known failure" --known-failures known.txt --write-known-failures known.txt
expect 0 "Conforms: main." --known-failures known.txt
echo "$file: the walk ended green."
