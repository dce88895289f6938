"""The `oneturn` command: runner, reports, fuzzer and wire gate."""
