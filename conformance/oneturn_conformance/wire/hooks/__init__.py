"""Code that runs inside the program, to tell the gate which of its lines sent each request.

A hook appends a note to a file before it sends to the gate: `sources.callers` reads them. No hook changes
a request, and none bears on whether a request breaks a rule.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path

_HERE = Path(__file__).parent


def load_hooks(port: int, notes: str, intercept: bool, current: Mapping[str, str]) -> dict[str, str]:
    """The variables that load them, beside whatever the program loads in the same way."""
    preload = f"--require {json.dumps(str(_HERE / 'node_hook.cjs'), ensure_ascii=False)}"
    return {
        "ONETURN_NOTES": f"{port} {'intercept' if intercept else 'watch'} {notes}",
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_HERE / "startup"), current.get("PYTHONPATH")])),
        "NODE_OPTIONS": f"{current.get('NODE_OPTIONS', '')} {preload}".lstrip(),
    }
