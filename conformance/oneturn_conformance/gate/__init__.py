"""The gate: judges an application by what it sends to a model, and by what it does with the answers."""
