"""What the hooks are told before a run."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from oneturn_conformance.core.files import find_repository
from oneturn_conformance.core.settings import FlowSettings, ProgramSettings
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.providers.tables import TABLES

_MODEL_PATHS = "|".join(
    row["path"]
    for table in TABLES.values()
    for row in table["endpoints"].values()
    if row["kind"] == "generating"
)


def write_orders(settings: ProgramSettings, variables: Mapping[str, str], cache: str) -> dict[str, Json]:
    """Those that are the same for each run."""
    explores = isinstance(settings, FlowSettings)
    root = find_repository(Path.cwd())
    return {
        "root": str(root),
        "packages": sorted({name for folder in (root, Path.cwd()) for name in _list_packages(folder)}),
        "intercept": settings.intercept,
        "model_paths": f"(?:{_MODEL_PATHS})$",
        "allowed_hosts": settings.allow_host if settings.refuses_hosts else None,
        "guards": [[each.tool, each.function] for each in getattr(settings, "guards", ())],
        "answered_hosts": [each.partition("=")[0].lower() for each in getattr(settings, "host", ())],
        "variables": dict(variables),
        "listen": explores,
        "cache": cache,
        "cold": getattr(settings, "cold", True),
    }


def _list_packages(folder: Path) -> Iterator[str]:
    """A file that cannot be read names none, and is not ours to complain of."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        text = (folder / "pyproject.toml").read_text("utf-8-sig")
        import tomllib  # slow to load

        project = tomllib.loads(text)
        yield str((project.get("project") or project["tool"]["poetry"])["name"])
    with suppress(OSError, ValueError, LookupError, TypeError):
        yield str(json.loads((folder / "package.json").read_bytes())["name"])
    for name in ("setup.cfg", "setup.py"):
        with suppress(OSError, ValueError):
            yield from re.findall(r"""\bname *= *["']?([\w.-]+)""", (folder / name).read_text("utf-8-sig"))[
                :1
            ]
