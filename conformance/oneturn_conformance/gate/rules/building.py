"""Turns the rules of the tables into functions, as spec/dialects.md says."""

import re
from collections.abc import Iterator
from functools import lru_cache

from oneturn_conformance.core.findings import SUBJECT_LIMIT, Breach
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.providers.tables import SYSTEM_ROLES, TABLES, read_kinds, snake_case, spread
from oneturn_conformance.gate.rules import breaches, checks
from oneturn_conformance.gate.rules.checks import Rule, Test

_NAMED = {name: rule for table in TABLES.values() for name, rule in table["rules"].items()}


def find_breaches(names: str) -> list[Breach]:
    return [breaches.BY_NAME[name] for name in names.split()]


_built: dict[str, Rule] = {"any": checks.allow, "tools": checks.tools}


def build(rule: Json) -> Rule:
    if type(rule) is str:
        if rule not in _built:
            _built[rule] = lambda *arguments: _built[rule](*arguments)  # for a rule that leads back to itself
            _built[rule] = build(_NAMED[rule])
        return _built[rule]
    bare = read_kinds(rule.get("bare", ""))
    if "set" in rule or "always" in rule:
        return checks.flag(find_breaches(rule.get("set") or rule["always"]), always="always" in rule)
    if "if" in rule:
        return checks.branch(_build_test(rule["if"]), build(rule["then"]), build(rule.get("else", "any")))
    if "each" in rule:
        return checks.each(build(rule["each"]), bare)
    if "tools" in rule:
        return checks.tools_among(_build_all(rule, "tools"))
    if "types" in rule:
        return checks.by_type(_build_all(rule, "types"), rule.get("by", "type"))
    if "turns" in rule:
        return checks.one_turn(
            build(rule["turns"]),
            role_in=rule.get("role_in", "role"),
            user=tuple(rule.get("user", ["user"])),
            frames=tuple(rule.get("frames", SYSTEM_ROLES)),
            any_case="any_case" in rule,
            bare=bare,
            not_turns=[(_build_test(each["if"]), build(each["then"])) for each in rule.get("not_turns", ())],
        )
    return _build_fields(rule)


def _list_parts(rule: Json) -> Iterator[Json]:
    """The rules that it is like, then itself."""
    for name in rule.get("like", "").split():
        yield from _list_parts(_NAMED[name])
    yield rule


def _build_all(rule: Json, key: str) -> dict[str, Rule]:
    written = {name: each for part in _list_parts(rule) for name, each in spread(part.get(key, {})).items()}
    return {name: build(each) for name, each in written.items()}


def _build_fields(rule: Json) -> Rule:
    def spell(name: str) -> tuple[str, ...]:
        return (name, snake_case(name)) if "snake_case" in rule else (name,)

    def spell_all(names: Json) -> frozenset[str]:
        written = " ".join(names.values()) if type(names) is dict else names
        return frozenset(each for name in written.split() for each in spell(name))

    table = {each: inner for name, inner in _build_all(rule, "fields").items() for each in spell(name)}
    harmless = frozenset().union(*(spell_all(part.get("harmless", "")) for part in _list_parts(rule)))
    members = checks.fields(harmless - set(table), table, build(rule["others"]) if "others" in rule else None)
    return checks.typed_by_field(members, spell_all(rule["data"])) if "data" in rule else members


def _build_test(condition: Json) -> Test:
    if type(condition) is list:
        tests = list(map(_build_test, condition))
        return lambda value: all(test(value) for test in tests)
    if member := condition.get("at"):
        test = _build_test({key: value for key, value in condition.items() if key != "at"})
        return lambda value: test(value.get(member) if type(value) is dict else None)
    if "every" in condition:
        inner = _build_test(condition["every"])
        return lambda value: value != [] and all(map(inner, value if type(value) is list else [value]))
    if "kind" in condition:
        kinds = read_kinds(condition["kind"])
        return lambda value: type(value) in kinds
    if "matches" in condition:
        return _build_match(condition["matches"])
    listed = [(type(each), each) for each in condition.get("is", condition.get("not"))]  # 0 is not false
    return lambda value: ((type(value), value) in listed) == ("is" in condition)


def _build_match(pattern: str) -> Test:
    def search(text: str) -> object:
        return re.search(pattern, text, re.I)

    recall = lru_cache(256)(search)  # every request names a model, and most name the same
    return lambda value: type(value) is str and (recall if len(value) <= SUBJECT_LIMIT else search)(value)
