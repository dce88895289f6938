"""Measures the corpus: mutates the reference with mutmut's operators, and runs only the corpus on each.

mutmut's own runner is not used, since it skips constants and decorated classes, where much of the
specified behaviour is. Fails on a survivor that survivors.toml does not explain, and on a stale entry there.
"""

import os
import shutil
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import libcst as cst
from attrs import frozen
from mutmut.mutation.mutators import mutation_operators

from oneturn_conformance.suite import corpus
from oneturn_conformance.suite.checker import Checker
from oneturn_conformance.suite.process import Fault
from oneturn_conformance.suite.protocol import Adapter

HERE = Path(__file__).parent
REFERENCE = HERE.parent.parent / "reference" / "oneturn"
NOT_MUTATED = ("clients.py", "__init__.py")  # I/O that no operation reaches, and a list of exports


@frozen
class Mutant:
    module: str
    change: str
    source: str

    @property
    def name(self) -> str:
        return f"{self.module}: {self.change}"


def nodes(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if not isinstance(node, cst.Annotation):
        yield node
        for child in node.children:
            yield from nodes(child)


def change(before: str, after: str) -> str:
    """The changed words with a little around them. It has no line number, so it outlives other edits."""
    old, new = before.split(), after.split()
    pairs = list(zip(old, new, strict=False))
    start = next((i for i, (a, b) in enumerate(pairs) if a != b), len(pairs))
    ends = list(zip(old[start:][::-1], new[start:][::-1], strict=False))
    kept = next((i for i, (a, b) in enumerate(ends) if a != b), len(ends))

    def short(words: list[str]) -> str:
        text = " ".join(words[start : len(words) - kept])
        return text if len(text) <= 50 else f"{text[:24]}..{text[-24:]}"

    return f"{' '.join(old[max(0, start - 2) : start])} <{short(old)} => {short(new)}>"


def mutants() -> Iterator[Mutant]:
    for path in sorted(REFERENCE.glob("*.py")):
        if path.name not in NOT_MUTATED:
            module = cst.parse_module(path.read_text(encoding="utf-8"))
            for node in nodes(module):
                for kind, _, operator in mutation_operators:
                    for replacement in operator(node) if isinstance(node, kind) else ():
                        source = cst.ensure_type(module.deep_replace(node, replacement), cst.Module).code
                        yield Mutant(path.name, change(module.code, source), source)


def fate(mutant: Mutant) -> str:
    """Only the adapter's process sees the mutant. The checker, here, runs on the true code."""
    with TemporaryDirectory() as scratch:
        shutil.copytree(REFERENCE, Path(scratch, "oneturn"), ignore=shutil.ignore_patterns("__pycache__"))
        Path(scratch, "oneturn", mutant.module).write_text(mutant.source, encoding="utf-8")
        command = ["env", f"PYTHONPATH={scratch}", sys.executable, "-m", "oneturn_conformance", "adapter"]
        with Adapter(command, timeout=60) as adapter:
            try:
                checker = Checker(adapter, strict=True)
            except Fault:
                return "did not start"
            passes = all(checker.check(case).status == "passed" for case in corpus.cases())
            return "survived" if passes else "killed"


def main() -> int:
    control = Mutant("text.py", "none", (REFERENCE / "text.py").read_text(encoding="utf-8"))
    if fate(control) != "survived":
        sys.exit("The unchanged reference fails here, so a dead mutant would prove nothing.")
    every = list(mutants())
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        fates = list(pool.map(fate, every))
    survivors = Counter(mutant.name for mutant, end in zip(every, fates, strict=True) if end == "survived")
    groups = tomllib.loads((HERE / "survivors.toml").read_text(encoding="utf-8"))["group"]
    explained = Counter(name for group in groups for name in group["mutants"])
    print(
        f"{len(every)} mutants: " + ", ".join(f"{count} {end}" for end, count in Counter(fates).most_common())
    )
    for group in groups:
        print(f"{len(group['mutants']):>5} {group['name']}")
    for name in (survivors - explained).elements():
        print(f"unexplained survivor: {name}")
    for name in (explained - survivors).elements():
        print(f"listed, but not a survivor: {name}")
    return int(survivors != explained)


if __name__ == "__main__":
    sys.exit(main())
