name: action
on: [push, pull_request]
permissions:
  contents: read
jobs:
  reference:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: gate
        uses: ./
        with:
          adapter: '"$RUNNER_TEMP/oneturn/bin/oneturn" adapter'
          require: pass consequence reply hardened
          strict: "true"
      - run: test "${{ steps.gate.outputs.exit-code }}" = 0
