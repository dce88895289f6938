"""Writes the specification and the corpus into a folder of the user's, and brings that folder up to date.

The manifest lists a hash of each file that was written. Only a file that still has its hash is ours to
replace or to remove. Everything is checked before anything is changed.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from attrs import frozen
from blake3 import blake3

from oneturn_conformance.core import spec
from oneturn_conformance.core.files import BadFile, read_text, replace_file

MANIFEST = "manifest.json"
_MANIFEST_LIMIT = 4 * 2**20
_ATTRIBUTES = b"# The corpus digest is a hash of bytes, so Git must not convert line ends here.\n* -text\n"
_OBSTACLES_SHOWN = 10


@frozen
class Changes:
    written: int
    removed: int


@frozen
class _Earlier:
    hashes: Mapping[str, str]
    gates: bool = True


def export(folder: Path, *, refresh: bool = False, gates: bool | None = None) -> Changes:
    """`gates` of None keeps the choice of the last export. Raises `BadFile` or `OSError`."""
    earlier, present = _Earlier({}), {}
    if folder.exists() and any(folder.iterdir()):
        if not refresh:
            advice = "Add --refresh to update it" if (folder / MANIFEST).is_file() else "Remove it"
            raise BadFile(f"{folder} is not empty. {advice}, or name a new directory.")
        earlier, present = _read_manifest(folder), dict(_walk(folder))
    files = _gather(earlier.gates if gates is None else gates)
    if obstacles := list(_find_obstacles(folder, present, earlier.hashes, files)):
        more = [f"There are {len(obstacles) - _OBSTACLES_SHOWN} more."] * (len(obstacles) > _OBSTACLES_SHOWN)
        listed = " ".join([*obstacles[:_OBSTACLES_SHOWN], *more])
        raise BadFile(f"{listed} Move each out of the way, and refresh again. Nothing was changed.")
    # Only names that the walk found, so that no manifest can point outside the folder.
    gone = [name for name in present if name in earlier.hashes and name not in files]
    for name in gone:
        present[name].unlink()
        with suppress(OSError):  # something else is still in it
            present[name].parent.rmdir()
    changed = [name for name in files if name not in present or present[name].read_bytes() != files[name]]
    for name in changed:
        replace_file(folder / name, files[name])
    return Changes(len(changed), len(gone))


def _gather(gates: bool) -> dict[str, bytes]:
    """The manifest is last, so that a refresh which was cut short can be repeated."""
    folders = spec.GATES if gates else ()
    sources = {
        path.relative_to(spec.SPEC).as_posix(): path for path in spec.SPEC.rglob("*") if path.is_file()
    }
    for inner in ("", *folders):
        for path in (spec.CORPUS / inner).glob("*.json"):
            sources[PurePosixPath("corpus", inner, path.name).as_posix()] = path
    sources |= {path.name: path for path in (spec.LICENSE, spec.CITATION)}
    files = {".gitattributes": _ATTRIBUTES} | {name: sources[name].read_bytes() for name in sorted(sources)}
    manifest = {
        "spec_version": spec.VERSION,
        "corpus_digest": spec.corpus_digest(),
        **{f"{gate}_digest": spec.corpus_digest(gate) for gate in folders},
        "requirements": [each._asdict() | {"level": each.level} for each in spec.requirements().values()],
        "files": {name: _hash(data) for name, data in files.items()},
    }
    return files | {MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"}


def _read_manifest(folder: Path) -> _Earlier:
    path = folder / MANIFEST
    if not path.is_file():
        raise BadFile(f"{folder} has no {MANIFEST}, so it is not an export. Name a new directory.")
    try:
        manifest = json.loads(read_text(path, _MANIFEST_LIMIT))
    except json.JSONDecodeError as bad:
        raise BadFile(f"{path}, line {bad.lineno}: not JSON: {bad.msg}. Restore that file.") from None
    except (RecursionError, ValueError):
        manifest = None
    if not isinstance(manifest, dict) or not {"spec_version", "corpus_digest"} <= manifest.keys():
        raise BadFile(f"{path}: not a manifest that oneturn wrote. Name a new directory.")
    if not isinstance(manifest.get("files"), dict):
        raise BadFile(
            f"{path}: it has no list of files, as in an older export, so yours cannot be told from ours. "
            f"Remove {folder} this once, and export again."
        )
    return _Earlier(manifest["files"], any(f"{gate}_digest" in manifest for gate in spec.GATES))


def _walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    """All but the folders. A link is not followed."""
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, f"{prefix}{path.name}/")
        else:
            yield prefix + path.name, path


def _find_obstacles(
    folder: Path, present: Mapping[str, Path], hashes: Mapping[str, str], files: Mapping[str, bytes]
) -> Iterator[str]:
    needed = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    for name, path in present.items():
        if name in needed:
            yield f"{path} stands where a folder belongs."
        elif name not in files and name not in hashes:
            inside = PurePosixPath(name).parent
            if name.endswith(".json") and inside.parts[:1] == ("corpus",) and str(inside) in needed:
                yield f"{path} is no file of the corpus, and would spoil its digest."
        elif path.is_symlink() or not path.is_file():
            yield f"{path} is not a plain file."
        elif name != MANIFEST and not _is_ours(path.read_bytes(), hashes.get(name), files.get(name)):
            cause = "was edited after the export" if name in hashes else "was not written by oneturn"
            yield f"{path} {cause}."
    for name in files:
        # Asked of the file system, which may take `License` for `LICENSE`.
        if name not in present and os.path.lexists(folder / name) and not _is_behind(name, present):
            yield f"{folder / name} stands where a file of the export belongs."


def _is_behind(name: str, present: Mapping[str, Path]) -> bool:
    """A link or a file stands in place of one of its folders, which is an obstacle of its own."""
    return any(str(parent) in present for parent in PurePosixPath(name).parents)


def _is_ours(data: bytes, listed: str | None, new: bytes | None) -> bool:
    """Line ends that a checkout converted are no edit."""
    return any(each == new or _hash(each) == listed for each in (data, data.replace(b"\r\n", b"\n")))


def _hash(data: bytes) -> str:
    return blake3(data).hexdigest()
