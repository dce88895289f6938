import shutil
from pathlib import Path

import pytest

from wire_support import invoke


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """Runs `flow` in a new project, which has small clients for Python and Node."""
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    for name in ("python/model.py", "node/model.mjs"):
        shutil.copy(Path(__file__).parents[2] / "reaching" / name, project)
    return lambda *arguments: invoke(tmp_path, "flow", "--canary=CANARY-mail", "--no-call=ref*", *arguments)
