"""Measures the corpus on a second subject: mutates the Go implementation, and runs only the corpus on each.

All mutants are compiled into one test binary, behind a switch. Fails on a survivor that survivors.toml does
not explain, and on a stale entry there.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from changes import by_operator, by_table
from source import Mutant, declarations, switched

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PORT = ROOT / "conformance/adapters/go"
BUILD = ROOT / "build/go-mutants"
FILES = [path for path in sorted(PORT.glob("oneturn/*.go")) if path.name != "wording.go"]  # that is data
BROKEN = "(a crash or a loop)"


def build(mutants: dict[int, Mutant]) -> dict[int, Mutant]:
    """Compiles them, and gives those that the compiler accepts."""
    shutil.rmtree(BUILD, ignore_errors=True)
    shutil.copytree(PORT, BUILD)
    shutil.copy(HERE / "driver_test.go", BUILD)
    for name in ("switch.go", "mistakes.go"):
        shutil.copy(HERE / name, BUILD / "oneturn")
    while True:
        for path in FILES:
            (BUILD / "oneturn" / path.name).write_text(
                switched(path, list(mutants.items())), encoding="utf-8"
            )
        command = ["go", "test", "-c", "-vet=off", "-gcflags=./oneturn=-e -N -l", "-o", "mutants"]
        done = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
        if not done.returncode:
            return mutants
        refused = {int(number) for number in re.findall(r"^\S*\bm(\d+):", done.stderr, re.M)}
        if not refused or any(mutants[number].kind for number in refused):
            planted = [f"m{number} is {mutants[number].name}" for number in refused if mutants[number].kind]
            sys.exit("\n".join([done.stderr, *planted]))
        mutants = {number: mutant for number, mutant in mutants.items() if number not in refused}


def killers(mutants: list[tuple[int, Mutant]], corpus: Path) -> dict[int, list[str]]:
    """Up to two cases that kill each. A mutant that ends the driver is dead. The rest get a new driver."""
    found: dict[int, list[str]] = {}
    while left := mutants[len(found) :]:
        orders = [
            {"number": number, "function": each.declaration.name if each.declaration.is_function else ""}
            for number, each in left
        ]
        command = ["./mutants", "-test.run=TestMutants", "-test.timeout=0", f"-corpus={corpus}"]
        done = subprocess.run(command, cwd=BUILD, input=json.dumps(orders), capture_output=True, text=True)
        if not done.stdout.startswith("ready\n"):
            sys.exit(f"The unchanged code fails, so a dead mutant would prove nothing.\n{done.stdout}")
        answers = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("killers")]
        found |= zip((number for number, _ in left), [*answers, [BROKEN]], strict=False)
    return found


def fails_go_test(number: int) -> bool:
    command = ["./mutants", "-test.skip=TestCorpus|TestMutants", "-test.failfast", "-test.timeout=5s"]
    command.append(f"-corpus={ROOT / 'conformance/corpus'}")
    environment = os.environ | {"MUTANT": str(number)}
    return subprocess.run(command, cwd=BUILD, env=environment, capture_output=True).returncode != 0


def report(mutants: dict[int, Mutant], found: dict[int, list[str]]) -> None:
    print("mutants  killed  by one case alone")
    for kind in dict.fromkeys(mutant.kind for mutant in mutants.values()):
        ends = [found[number] for number, mutant in mutants.items() if mutant.kind == kind]
        alone = sum(len(end) == 1 and end != [BROKEN] for end in ends)
        print(f"{len(ends):>7} {sum(map(bool, ends)):>7} {alone:>7}  {kind or 'operators'}")
    print(f"{len(mutants):>7} {sum(map(bool, found.values())):>7}          in all")


def complaints(survivors: dict[str, int], untried: set[str]) -> list[str]:
    groups = tomllib.loads((HERE / "survivors.toml").read_text(encoding="utf-8"))["group"]
    listed = [name for group in groups for name in group["mutants"] if name not in untried]
    for group in groups:
        print(f"{len(survivors.keys() & group['mutants']):>7} survive: {group['name']}")
    tested = [
        name for group in groups if group.get("go_test") for name in group["mutants"] if name in survivors
    ]
    if fails_go_test(0):
        return ["go test fails on the unchanged code"]
    return [
        *(f"unexplained survivor: {name}" for name in survivors if name not in listed),
        *(f"listed, but not a survivor: {name}" for name in listed if name not in survivors),
        *(f"go test does not kill it: {name}" for name in tested if not fails_go_test(survivors[name])),
    ]


def name_apart(mutants: list[Mutant]) -> list[str]:
    """A name has no line number, so it outlives other edits. Equal ones are counted off."""
    seen: Counter[str] = Counter()
    names = []
    for mutant in mutants:
        seen[mutant.name] += 1
        names.append(mutant.name + (f" #{seen[mutant.name]}" if seen[mutant.name] > 1 else ""))
    return names


@click.command(help=__doc__)
@click.option("--every", default=1, type=click.IntRange(1), help="Take only every Nth mutant.")
@click.option(
    "--corpus", default=ROOT / "conformance/corpus", type=click.Path(resolve_path=True, path_type=Path)
)
def main(every: int, corpus: Path) -> None:
    declared = [each for path in FILES for each in declarations(path)]
    made = [*(m for each in declared for m in by_operator(each)), *by_table(HERE / "mistakes.toml", declared)]
    names = dict(enumerate(name_apart(made), 1))
    sample = dict(list(enumerate(made, 1))[::every])
    mutants = build(sample)
    print(f"{len(sample) - len(mutants)} changes do not compile")
    workers = os.cpu_count() or 1
    shares = [list(mutants.items())[start::workers] for start in range(workers)]
    with ThreadPoolExecutor(workers) as pool:
        found = {n: end for some in pool.map(killers, shares, [corpus] * workers) for n, end in some.items()}
    (BUILD / "killers.json").write_text(json.dumps({names[n]: found[n] for n in mutants}, indent=1))
    report(mutants, found)
    survivors = {names[number]: number for number in mutants if not found[number]}
    if wrong := complaints(survivors, {name for number, name in names.items() if number not in sample}):
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    main()
