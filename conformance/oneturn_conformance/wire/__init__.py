"""The wire gate: judges the requests that a program sends to a model, live or from a record."""
