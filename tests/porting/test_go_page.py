"""Follows docs/porting.md in a new Go module outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "porting.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.M | re.S)


def test_the_page_leads_to_a_go_test_that_passes_and_can_fail(tmp_path):
    def shell(script):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "CLONE": str(ROOT)}
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    assert shell("go mod init example.com/mine; mkdir adapter oneturn")[0] == 0
    (tmp_path / "adapter" / "adapter.go").write_text(blocks("go")[0])
    port = Path(shutil.copy(ROOT / "conformance/adapters/go/oneturn/pass.go", tmp_path / "oneturn"))
    code, text = shell("".join(blocks("sh")))
    assert (code, "--- PASS: TestCorpus/pass-retry" in text) == (0, True), text

    port.write_text(port.read_text().replace("return false", "return true"))
    code, text = shell("go test ./conformance")
    assert (code, "--- FAIL: TestCorpus/pass-retry" in text) == (1, True), text

    # The same wrong outputs, had they been only recommended.
    cases = tmp_path / "conformance/testdata/oneturn/corpus/pass.json"
    cases.write_text(cases.read_text().replace('"catches":', '"level": "SHOULD", "catches":'))
    for other in set(cases.parent.glob("*.json")) - {cases}:
        other.unlink()
    assert [shell(f"go test ./conformance {flag}")[0] for flag in ("", "-strict")] == [0, 1]
