"""The manual is true: its links lead somewhere, and its examples run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from oneturn_conformance.core import configuration

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("spec/*.md"),
    *ROOT.glob("examples/*/*.md"),
    *ROOT.glob("conformance/adapters/*/*.md"),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    check_links(page)


def test_the_exported_specification_links_only_to_what_was_exported(oneturn, tmp_path):
    assert oneturn("export", "vendor").code == 0
    assert sum(map(check_links, (tmp_path / "vendor").glob("*.md"))) > 0


def check_links(page):
    links = re.findall(r'<a href="(?!https:)([^"#]*)#?([^"]*)"', MarkdownIt().render(page.read_text()))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
    return len(links)


def test_the_readme_shows_real_output(oneturn):
    adapter = [sys.executable, "-m", "oneturn_conformance", "adapter", "--deadline"]
    ran = oneturn("run", "--strict", "--", *adapter, apart=True)
    readme = (ROOT / "README.md").read_text()
    assert ran.text in readme, "README.md is out of date: paste the output of `make conformance`"
    assert f"has {len(ran.ids('passed'))} cases" in readme


WITH_EXAMPLES = ("adapters", "ci", "effects", "implementations", "recordings", "run", "wire")


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in WITH_EXAMPLES)])
@pytest.mark.slow
def test_the_shell_examples_succeed(page, tmp_path, unmeasured):
    assert "Judged: " in run_examples(page, tmp_path)


@pytest.mark.slow
def test_the_walk_shows_what_happens(tmp_path, unmeasured):
    happened = run_examples("docs/walk.md", tmp_path, then="cat oneturn.toml app.py.old")
    shown = "".join(block for language in ("python", "toml") for block in blocks("docs/walk.md", language))
    shown += "".join(
        text for language, text in FENCE.findall((ROOT / "docs/walk.md").read_text()) if not language
    )
    assert [line for line in shown.splitlines() if line not in happened] == []


@pytest.mark.slow
def test_the_page_on_agents_shows_what_happens(tmp_path, unmeasured):
    happened = run_examples("docs/agents.md", tmp_path)
    shown = (text for language, text in FENCE.findall((ROOT / "docs/agents.md").read_text()) if not language)
    assert [line for line in "".join(shown).splitlines() if line not in happened] == []


def test_the_configurations_of_the_manual_are_valid(tmp_path):
    (tmp_path / "oneturn.toml").write_text("\n".join(blocks("docs/configuration.md", "toml")))
    assert list(configuration.read(tmp_path / "oneturn.toml").scenarios) == ["mail", "suite", "recorded"]


def run_examples(page, tmp_path, then=""):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("node_modules"))
    script = "".join(block for block in blocks(page, "sh") if not block.startswith("make"))
    script = re.sub(r"(.*)  # exits (\d)", r"code=0; \1 || code=$?; test $code = \2", script) + then
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_python_examples_run(capsys):
    exec("\n".join(blocks("docs/python.md", "python")), {})
    assert capsys.readouterr().out == "(Applied(id='L1', grade=3),) () 412\n"
    exec(blocks("docs/fuzzing.md", "python")[0], names := {})
    names["test_my_clip_agrees_with_the_reference"]()
