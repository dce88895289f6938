"""From a request to its violations."""
