"""`oneturn export`: what a vendored folder holds, and what a refresh may touch."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from blake3 import blake3

ROOT = Path(__file__).parents[2]


@pytest.fixture
def vendor(oneturn, tmp_path):
    assert oneturn("export", "vendor").code == 0
    return tmp_path / "vendor"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def as_of_another_release(vendor, files):
    manifest = json.loads((vendor / "manifest.json").read_bytes())
    for name, data in files.items():
        (vendor / name).parent.mkdir(exist_ok=True)
        (vendor / name).write_bytes(data)
        manifest["files"][name] = blake3(data).hexdigest()
    (vendor / "manifest.json").write_text(json.dumps(manifest))


def test_an_export_has_the_licence_the_citation_and_a_hash_of_each_file(vendor):
    files = contents(vendor)
    for name in ("LICENSE", "CITATION.cff"):
        assert files[name] == (ROOT / name).read_bytes()
    listed = json.loads(files.pop("manifest.json"))["files"]
    assert listed == {name: blake3(data).hexdigest() for name, data in files.items()}


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("rule", ["", "* text eol=crlf\n"], ids=["autocrlf", "attributes"])
def test_a_clone_that_converts_line_ends_leaves_the_export_alone(vendor, tmp_path, rule):
    def git(*words):
        alone = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
        settings = ["-c", "core.autocrlf=true", "-c", "user.name=a", "-c", "user.email=a@example.invalid"]
        subprocess.run(["git", *settings, *words], cwd=tmp_path, env=alone, check=True, capture_output=True)

    (tmp_path / ".gitattributes").write_text(rule)
    (tmp_path / "beside.json").write_text("{}\n")
    git("init")
    git("add", ".")
    git("commit", "-m", "Vendor")
    git("clone", ".", "clone")
    assert (tmp_path / "clone" / "beside.json").read_bytes() == b"{}\r\n"
    assert contents(tmp_path / "clone" / "vendor") == contents(vendor)


def test_the_cases_of_the_gates_can_be_left_out_and_stay_out(oneturn, vendor):
    whole = contents(vendor)
    for flags in (["--no-gates"], []):
        assert oneturn("export", "--refresh", *flags, "vendor").code == 0
        assert [path for path in (vendor / "corpus").iterdir() if path.is_dir()] == []
        manifest = json.loads((vendor / "manifest.json").read_bytes())
        assert [key for key in manifest if key.endswith("_digest")] == ["corpus_digest"]
    assert oneturn("export", "--no-gates", "new").code == 0
    assert contents(vendor.with_name("new")) == contents(vendor)
    assert oneturn("export", "--refresh", "--gates", "vendor").code == 0
    assert contents(vendor) == whole


def test_a_refresh_replaces_what_is_ours_and_keeps_the_rest(oneturn, vendor):
    fresh, mine = contents(vendor), {"notes.md": b"a", "corpus/notes.txt": b"b", "old/mine.json": b"c"}
    as_of_another_release(vendor, {"pass.md": b"old", "corpus/gone.json": b"{}", "old/gone.md": b"old"})
    (vendor / "reply.md").unlink()
    (vendor / "corpus/pass.json").write_bytes(fresh["corpus/pass.json"].replace(b"\n", b"\r\n"))
    for name, data in mine.items():
        (vendor / name).write_bytes(data)
    assert "4 files added or changed, and 2 removed" in oneturn("export", "--refresh", "vendor").text
    assert contents(vendor) == fresh | mine
    assert "0 files added or changed, and 0 removed" in oneturn("export", "--refresh", "vendor").text


def test_a_refresh_of_nothing_is_a_first_export(oneturn, vendor):
    assert oneturn("export", "--refresh", "deep/new").code == 0
    assert contents(vendor.parent / "deep/new") == contents(vendor)


def unlist(vendor, name):
    manifest = json.loads((vendor / "manifest.json").read_bytes())
    del manifest["files"][name]
    (vendor / "manifest.json").write_text(json.dumps(manifest))
    (vendor / name).write_text("mine")


def link(vendor, name):
    (vendor / name).symlink_to((vendor / name).rename(vendor.parent / "elsewhere"))


def manifest(text):
    return lambda vendor: (vendor / "manifest.json").write_text(text)


OBSTACLES = {
    "pass.md was edited after": lambda vendor: (vendor / "pass.md").write_text("mine"),
    "runs.json was edited after": lambda vendor: (vendor / "corpus/wire/runs.json").write_text("mine"),
    "LICENSE was not written by oneturn": lambda vendor: unlist(vendor, "LICENSE"),
    "mine.json is no file of the corpus": lambda vendor: (vendor / "corpus/mine.json").write_text("{}"),
    "pass.md is not a plain file": lambda vendor: link(vendor, "pass.md"),
    "corpus stands where a folder belongs": lambda vendor: link(vendor, "corpus"),
    "LICENSE stands where a file": lambda v: ((v / "LICENSE").unlink(), (v / "LICENSE").mkdir()),
    "There are 2 more": lambda vendor: [(vendor / f"corpus/{n}.json").touch() for n in range(12)],
    "has no manifest.json": lambda vendor: (vendor / "manifest.json").unlink(),
    "manifest.json, line 2: not JSON": manifest("{\n<<<<<<< HEAD"),
    "not a manifest that oneturn wrote": manifest('{"name": "an app", "files": {}}'),
    "manifest.json: not a manifest": manifest("[" * 100_000),
    "no list of files": manifest('{"spec_version": "1.0.0", "corpus_digest": "", "requirements": []}'),
}


@pytest.mark.parametrize("message", OBSTACLES)
def test_a_refresh_that_could_lose_something_changes_nothing(oneturn, vendor, tmp_path, message):
    as_of_another_release(vendor, {"reply.md": b"old", "gone.md": b"old"})
    OBSTACLES[message](vendor)
    before = contents(tmp_path)
    ran = oneturn("export", "--refresh", "--no-gates", "vendor")
    assert (ran.code, contents(tmp_path)) == (2, before)
    assert message in ran.text


def test_a_manifest_cannot_name_a_file_outside_its_folder(oneturn, vendor, tmp_path):
    (tmp_path / "other").mkdir()
    (vendor / "linked").symlink_to(tmp_path / "other")
    as_of_another_release(vendor, {"../a": b"a", str(tmp_path / "b"): b"b", "linked/c": b"c"})
    assert oneturn("export", "--refresh", "vendor").code == 0
    assert [(tmp_path / name).read_bytes() for name in ("a", "b", "other/c")] == [b"a", b"b", b"c"]


def test_a_refresh_that_was_cut_short_can_be_repeated(oneturn, vendor, monkeypatch):
    fresh, replace = contents(vendor), Path.replace
    as_of_another_release(vendor, {"pass.md": b"old", "reply.md": b"old", "gone.md": b"old"})

    def fill_the_disk(draft, target):
        if target.name == "reply.md":
            raise OSError(28, "No space left on device")
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fill_the_disk)
        ran = oneturn("export", "--refresh", "vendor")
    assert (ran.code, "No space left" in ran.text) == (2, True)
    assert oneturn("export", "--refresh", "vendor").code == 0
    assert contents(vendor) == fresh


def test_a_second_export_names_the_flag_that_it_needs(oneturn, vendor):
    ran = oneturn("export", "vendor")
    assert (ran.code, "Add --refresh" in ran.text) == (2, True)
