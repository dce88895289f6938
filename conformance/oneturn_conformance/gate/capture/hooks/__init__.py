"""Code that runs inside the program, and the channel to it. docs/hooks.md has the protocol."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

_HERE = Path(__file__).parent


def load_hooks(port: int, notes: str, current: Mapping[str, str]) -> dict[str, str]:
    """The variables that load them, beside whatever the program loads in the same way."""
    preload = f"--require {json.dumps(str(_HERE / 'node' / 'index.cjs'), ensure_ascii=False)}"
    startup = str(_HERE / "python" / "startup")
    return {
        "ONETURN_NOTES": f"{port} {notes}",
        "PYTHONPATH": os.pathsep.join(filter(None, [startup, current.get("PYTHONPATH")])),
        "NODE_OPTIONS": f"{current.get('NODE_OPTIONS', '')} {preload}".lstrip(),
    }
