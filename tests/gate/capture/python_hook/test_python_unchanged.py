"""A program that is listened to does what it does without the hook."""

import json
import re

import pytest

PROGRAM = '''
"""The module's own words."""
from __future__ import annotations
import asyncio, contextlib, copy, enum, inspect, pickle, sys, traceback, warnings

order = []
def step(value):
    order.append(value)
    return value
step(1) < step(2) < step(0) < step(9) or step("a") in step("abc") and step({"k": 1})[step("k")]
print(order, __doc__, __name__, sys.argv, sorted(vars(sys.modules[__name__])))

class Spy(str):
    def __getattribute__(self, name):
        print("asked for", name)
        return super().__getattribute__(name)
    def __bool__(self):
        print("truth")
        return True
    def __eq__(self, other):
        print("equal")
        return False
    def __len__(self):
        print("length")
        return 3
    __hash__ = str.__hash__
class Table(dict):
    def __missing__(self, key):
        print("missing")
    def __iter__(self):
        print("iterated")
        return super().__iter__()
spy = Spy("zuvqabcdefgh")
if spy and not spy == "x" and len(spy) > 2 and spy.startswith("z"):
    print(Table(a=spy)["b"], spy in Table(), [each for each in iter([1, 0]) if each])

def attempt(work):
    try:
        print(work())
    except Exception:
        traceback.print_exc(file=sys.stdout)
attempt(lambda: float("zuvqabcdefgh") > 1)
attempt(lambda: {"a": 1}["b"] if order else None)
attempt(lambda: open("no such file"))

class Kind(enum.Enum):
    ONE = 1 if order else 2
class Box:
    """Its words."""
    size: Unknown = 3
    __secret = "a"
    def has(self, key):
        """A method's words."""
        if (found := key in self.__secret) or super().__eq__(key) is True:
            return found, sorted(locals())
print(list(Kind), sorted(vars(Box)), Box.__annotations__, Box().has("a"), Box.has.__doc__)
print(inspect.getsource(Box.has), pickle.loads(pickle.dumps(Box())).size, copy.deepcopy(Box.has).__name__)

def numbers():
    try:
        while (yield len(order)) != "stop":
            order.pop()
    finally:
        print("closed", sys.exc_info()[0])
print(next(run := numbers()), run.send("on"), run.close())

@contextlib.asynccontextmanager
async def quiet():
    with contextlib.suppress(KeyError):
        yield {}
async def main():
    async with quiet() as table:
        table[await asyncio.sleep(0, "key")]
    return [each for each in "ab" if await asyncio.sleep(0, each) == "b"]
print(asyncio.run(main()))

for value in ([1, 2], {"kind": "bill"}, "x", None):
    match value:
        case [first, *_] if first > 1: print("list")
        case {"kind": "bill" | "spam" as kind}: print(kind)
        case str() | None: print(f"{value!r:>{4 if value else 6}}")
warnings.warn("from this line")
print("x" is "x", [frame.name for frame in traceback.extract_stack()])
raise ValueError(int("12") if order else 0)
'''


@pytest.fixture(autouse=True)
def listening(hook):
    hook.require_version(3, 10)


@pytest.mark.parametrize("arguments", [("app.py", "a word"), ("-B", "-m", "app")])
def test_the_output_and_the_tracebacks_are_the_same(hook, arguments):
    plain = hook.run(PROGRAM, arguments=arguments, watched=False, fails=True)
    assert plain.errors.endswith("ValueError: 12\n")
    for _ in ("rewritten", "from the cache"):
        watched = hook.listen(arguments=arguments, fails=True)
        assert (watched.output, watched.errors) == (plain.output, plain.errors)
        assert watched.find("branch")


def test_a_syntax_error_is_pythons_own(hook):
    plain = hook.run("if a == : pass", watched=False, fails=True)
    assert hook.listen(fails=True).errors == plain.errors


def test_no_cache_of_pythons_keeps_rewritten_code(hook):
    hook.write("lib.py", "def pick(a):\n    return 1 if a == 'x' else 2")
    hook.run("import lib; lib.pick('y')", watched=False)
    (cached,) = hook.root.rglob("*.pyc")
    plain = cached.read_bytes()
    for has_cache in (True, False):
        if not has_cache:
            cached.unlink()
        assert hook.listen().find("comparison", value="y", other="x")
        assert cached.read_bytes() == plain


def test_pytest_still_explains_a_failed_assertion_and_caches_its_own_code(hook):
    hook.require("pytest")
    source = "def test_it():\n    word = 'y'\n    if word == 'x':\n        return\n    assert [word] == ['z']"
    hook.write("test_app.py", source)
    arguments = ("-m", "pytest", "-q", "-p", "no:oneturn", "-p", "no:xdist")
    watched = hook.listen(arguments=arguments, fails=True)
    plain = hook.run(arguments=arguments, watched=False, fails=True)
    assert "At index 0 diff: 'y' != 'z'" in plain.output
    assert re.sub(r"in [\d.]+s", "", watched.output) == re.sub(r"in [\d.]+s", "", plain.output)
    assert watched.find("comparison", value="y", other="x")


def test_coverage_measures_the_same_lines_and_branches(hook):
    hook.require("coverage")
    hook.write("app.py", PROGRAM)
    measured = []
    for watched in (False, True):
        ran = hook.listen(
            arguments=("-m", "coverage", "run", "--branch", "app.py"), watched=watched, fails=True
        )
        hook.run(arguments=("-m", "coverage", "json", "--include", "app.py"), watched=False)
        measured.append(json.loads((hook.root / "coverage.json").read_text())["files"])
    assert ran.find("branch")
    assert measured[0] == measured[1]


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_workers_of_multiprocessing_run_and_are_listened_to(hook, method):
    ran = hook.listen(f"""
        import multiprocessing
        def pick(word):
            return 1 if word == "wanted" else 2
        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                print(pool.map(pick, ["given"]))
    """)
    assert (ran.output, ran.errors) == ("[2]\n", "")
    assert ran.find("comparison", value="given", other="wanted")


def test_a_pool_of_interpreters_does_its_work(hook):
    hook.require_version(3, 14)
    hook.write("sums.py", "def double(number):\n    return number * 2")
    source = """
        from concurrent.futures import InterpreterPoolExecutor
        from sums import double
        with InterpreterPoolExecutor(1) as pool:
            print(pool.submit(double, 21).result())
    """
    assert hook.listen(source).output == "42\n"
