"""Programs that are named like markers. One that runs shows, in any language, that a marker was a command."""

import shlex
from contextlib import suppress
from pathlib import Path

# It prints its name, so that a substitution is never empty. And it fails, as a command that is missing would.
_SCRIPT = """#!/bin/sh
printf '{{"event": "arrival", "kind": "tripwire", "text": "%s"}}\\n' "${{0##*/}}" >>{notes}
printf %s "${{0##*/}}"
exit 127
"""


class Tripwires:
    def __init__(self, folder: Path, notes: str) -> None:
        """The folder is to be on the program's PATH."""
        self.folder, self._script = folder, folder / ".tripwire"
        self._laid: set[str] = set()
        folder.mkdir()
        self._script.write_text(_SCRIPT.format(notes=shlex.quote(notes)))
        self._script.chmod(0o755)

    def lay(self, marker: str) -> None:
        if marker not in self._laid:
            self._laid.add(marker)
            for name in (marker, marker.upper(), marker.title()):
                with suppress(OSError):  # where names have no case, or links are not allowed
                    (self.folder / name).symlink_to(self._script)
