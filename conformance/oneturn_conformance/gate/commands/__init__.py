"""The wiring of `flow`, `wire`, `lint`, `check` and `init`, and their verdicts."""
