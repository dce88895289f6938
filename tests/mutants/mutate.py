"""Measures the corpus: mutates the reference with mutmut's operators, and runs only the corpus on each.

mutmut's own runner is not used, since it skips constants and decorated classes, where much of the
specified behaviour is. Fails on a survivor that survivors.toml does not explain, and on a stale entry there.
"""

import importlib
import json
import os
import resource
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType

import libcst as cst
from attrs import frozen
from mutmut.mutation.mutators import mutation_operators

import oneturn
from oneturn_conformance.cli import adapter
from oneturn_conformance.core.spec import Json
from oneturn_conformance.suite import corpus
from oneturn_conformance.suite.checker import Checker
from oneturn_conformance.suite.protocol import Adapter, Declined, Hello, read_hello

HERE = Path(__file__).parent
REFERENCE = Path(oneturn.__file__).parent  # its package `clients` is I/O that no operation reaches
FATES = ("survived", "did not start", "killed")
STEP = int(os.environ.get("MUTANTS_EVERY", "1"))
CPU_SECONDS = 8  # many times what the whole corpus takes
# The cases that are likeliest to kill a module's mutants run first.
FIRST_PROFILE = {
    "handoff.py": "handoff",
    "unwrapping.py": "unwrap",
    "reply.py": "reply",
    "hardened.py": "hardened",
}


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


def mutants_of(path: Path) -> list[Mutant]:
    module = cst.parse_module(path.read_text(encoding="utf-8"))
    sources = [
        cst.ensure_type(module.deep_replace(node, replacement), cst.Module).code
        for node in nodes(module)
        for kind, _, operator in mutation_operators
        for replacement in (operator(node) if isinstance(node, kind) else ())
    ]
    original = module.code
    return [Mutant(path.name, change(original, source), source) for source in sources]


class Direct(Adapter):
    """The reference's adapter on a mutant, called in this process: starting one takes longer than a run."""

    def __init__(self, mutant: Mutant) -> None:
        class Loader(SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType | None:
                if Path(self.path) == REFERENCE / mutant.module:
                    return compile(mutant.source, self.path, "exec")
                return super().get_code(fullname)

        # The checker keeps the true code, which it has imported already.
        for name in [name for name in sys.modules if name.partition(".")[0] == "oneturn"]:
            del sys.modules[name]
        sys.path_importer_cache[str(REFERENCE)] = FileFinder(str(REFERENCE), (Loader, [".py"]))
        del sys.modules["oneturn_conformance.operations"]
        self._answer = importlib.reload(adapter).answer

    def greet(self) -> Hello:
        self.send("hello", {"protocol": 1})
        return read_hello(self.receive())

    def send(self, op: str, input: Json) -> None:
        self._line = json.dumps({"id": 1, "op": op, "input": input})

    def receive(self) -> Json:
        answer = json.loads(json.dumps(self._answer(self._line)))
        if "output" not in answer:
            raise Declined(answer)
        return answer["output"]


def judge(mutant: Mutant) -> str:
    try:
        checker = Checker(Direct(mutant), strict=True)
    except Exception:
        return "did not start"
    first = FIRST_PROFILE.get(mutant.module)
    # The clients keep the deadline, and they are not mutated.
    cases = sorted(
        (case for case in corpus.cases() if case.profile != "deadline"),
        key=lambda case: case.profile != first,
    )
    return "survived" if all(checker.check(case).status == "passed" for case in cases) else "killed"


def fate(mutant: Mutant) -> str:
    """Judges it in a fork. The limits end a mutant that loops, however busy the machine is."""
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
            resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
            os._exit(FATES.index(judge(mutant)))
        finally:
            os._exit(FATES.index("killed"))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return FATES[code] if code >= 0 else "killed"


def main() -> int:
    corpus.cases()  # read once, before any fork
    control = Mutant("text.py", "none", (REFERENCE / "text.py").read_text(encoding="utf-8"))
    if fate(control) != "survived":
        sys.exit("The unchanged reference fails here, so a dead mutant would prove nothing.")
    paths = [path for path in sorted(REFERENCE.glob("*.py")) if path.name != "__init__.py"]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        every = [mutant for some in pool.map(mutants_of, paths) for mutant in some][::STEP]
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
    stale = explained - survivors if STEP == 1 else Counter()  # a sample cannot tell
    for name in stale.elements():
        print(f"listed, but not a survivor: {name}")
    return int(bool(survivors - explained or stale))


if __name__ == "__main__":
    sys.exit(main())
