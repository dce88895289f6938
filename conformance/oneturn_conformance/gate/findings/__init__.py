"""From the events of all runs to findings: identity, way, advice and baseline."""
