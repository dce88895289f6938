"""YAML as JSON values, within JSON's limits. No tag runs code, and an alias counts in full."""

import binascii
from typing import Any

import yaml
from attrs import define

from oneturn_conformance.core.findings import SUBJECT_LIMIT
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import DEPTH, SIZE_LIMIT, TOO_DEEP, TOO_LARGE, Unreadable

_NODE_SIZE = 8  # what a value costs beside its text, so that a flood of empty ones is refused too
_TYPED = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_NUMBER_LIMIT = 100  # characters. Sexagesimal numbers take quadratic time.
_NO_KEY = object()


@define
class _Node:
    value: Any
    anchor: str | None
    size: int = _NODE_SIZE
    height: int = 0
    text: str | None = None  # of a scalar
    key: Any = _NO_KEY  # of a mapping: the one that waits for its value


def read_yaml(content: bytes) -> Json:
    """Binary scalars stay bytes. Raises Unreadable."""
    loader = yaml.CSafeLoader(content)
    try:
        return _build(loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        raise Unreadable(f"not YAML: {error.problem}", line) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise Unreadable("it is not UTF-8, or holds a control character", line) from None


def _build(loader: Any) -> Json:
    """From events, since the library's own composer recurses without a limit."""
    opened, total = [_Node([], None)], 0
    anchors: dict[str | None, _Node] = {}
    while event := loader.get_event():
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(
                _Node({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, height=1)
            )
            if len(opened) > DEPTH + 1:
                raise Unreadable(TOO_DEEP, line)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            node = opened.pop()
            total += _NODE_SIZE
        elif isinstance(event, yaml.ScalarEvent):
            size = _NODE_SIZE + len(event.value)
            node = _Node(_read_scalar(loader, event, line), event.anchor, size, text=event.value)
            total += size
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise Unreadable("an alias names no finished value", line)
            node = anchors[event.anchor]
            total += node.size
        else:
            continue
        if total > SIZE_LIMIT:
            raise Unreadable(f"with its aliases written out, it is {TOO_LARGE}", line)
        if len(opened) + node.height > DEPTH + 1:
            raise Unreadable(TOO_DEEP, line)
        if node.anchor:
            anchors[node.anchor] = node
        _add(opened[-1], node, line)
    if len(documents := opened[0].value) > 1:
        raise Unreadable("it holds more than one YAML document")
    return next(iter(documents), None)


def _add(parent: _Node, node: _Node, line: int) -> None:
    parent.size += node.size
    parent.height = max(parent.height, node.height + 1)
    if type(parent.value) is list:
        parent.value.append(node.value)
    elif parent.key is _NO_KEY:
        if node.text is None or node.text == "<<":  # a merge could put a tool where the gate does not look
            raise Unreadable("a key is a merge or a collection, which no recorder writes", line)
        if node.text in parent.value:
            raise Unreadable(f'the key "{node.text[:SUBJECT_LIMIT]}" occurs twice in one object', line)
        parent.key = node.text
    else:
        parent.value[parent.key], parent.key = node.value, _NO_KEY


def _read_scalar(loader: Any, event: yaml.ScalarEvent, line: int) -> Json:
    short = len(event.value) < _NUMBER_LIMIT
    tag = event.tag or (loader.resolve(yaml.ScalarNode, event.value, event.implicit) if short else "")
    try:
        if tag.endswith((":binary", ":python/bytes")):
            return binascii.a2b_base64(event.value)
        if tag in _TYPED and short:
            return loader.yaml_constructors[tag](loader, yaml.ScalarNode(tag, event.value))
    except (ValueError, LookupError):
        raise Unreadable(f"a value is no {tag.rpartition(':')[2]}, as its tag says", line) from None
    return event.value
