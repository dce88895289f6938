"""The changes to the Go implementation: by operator, and from the table of porting mistakes."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from source import Declaration, Mutant, field, text, walk
from tree_sitter import Node

_OPERATORS = {"==": ["!="], "!=": ["=="], "<": ["<=", ">"], "<=": ["<", ">"], ">": [">=", "<"]}
_OPERATORS |= {">=": [">", "<"], "&&": ["||"], "||": ["&&"], "+": ["-"], "-": ["+"], "*": ["/"]}
_STATEMENTS = ("assignment_statement", "expression_statement", "continue_statement", "defer_statement")
# One piece of a regular expression: a range, an escape, or a character.
_CHARACTER = r"(?:\\[xp]\{\w+\}|\\x\w\w|\\.|.)"
_PIECE = re.compile(rf"{_CHARACTER}-{_CHARACTER}|[a-z]{{2,}}|{_CHARACTER}")


def by_operator(declaration: Declaration) -> Iterator[Mutant]:
    for node in walk(declaration.code):
        for change, new in _variants(node):
            yield Mutant(declaration, change, declaration.replace(node, new))


def _variants(node: Node) -> Iterator[tuple[str, str]]:
    old = text(node)

    def to(new: str) -> tuple[str, str]:
        return f"{_short(old)} => {_short(new)}", new

    if node.type == "binary_expression":
        left, operator, right = (text(field(node, name)) for name in ("left", "operator", "right"))
        for other in _OPERATORS.get(operator, []):
            yield f"{_short(old)} with {other}", f"(({left}) {other} ({right}))"
        if operator in ("&&", "||"):  # the operand stays in the code, since Go refuses an unused variable
            neutral = "true ||" if operator == "&&" else "false &&"
            yield f"without {_short(left)}", f"(({neutral} ({left})) {operator} ({right}))"
            yield f"without {_short(right)}", f"(({left}) {operator} ({neutral} ({right})))"
    elif node.type == "unary_expression" and old[0] in "!-":
        yield to(old[1:])
    elif node.type in ("true", "false", "int_literal", "rune_literal"):
        flipped = {"true": ["false"], "false": ["true"]}.get(old, [f"({old}+1)", f"({old}-1)"])
        yield from ((f"{to(new)[0]} in {_short(text(node.parent))}", new) for new in flipped)
    elif node.type in _STATEMENTS:
        yield f"without {_short(old)}", f"if false {{ {old} }}"
    elif node.type == "if_statement":
        condition = text(field(node, "condition"))
        for word, forced in (("always", "true ||"), ("never", "false &&")):
            yield f"{word} {_short(condition)}", old.replace(condition, f"{forced} ({condition})", 1)
    elif node.type == "interpreted_string_literal":
        yield to(f'{old[:-1]}X"')
    elif node.type == "raw_string_literal":  # here, those are the patterns and the pieces of JSON
        for piece in _PIECE.finditer(old, 1, len(old) - 1) if '":' not in old else ():
            if piece[0] not in "()[]":
                head, tail = old[: piece.start()], old[piece.end() :]
                yield f"without {piece[0]} after {head[-8:]}", head + tail
        yield to(f"{old[:-1]}X`")


def _short(code: str) -> str:
    code = " ".join(code.split())
    return code if len(code) <= 44 else f"{code[:21]}..{code[-21:]}"


def by_table(path: Path, declarations: Sequence[Declaration]) -> Iterator[Mutant]:
    """Each mistake of a kind, at each of its places. mistakes.toml says how they are written."""
    for kind in tomllib.loads(path.read_text(encoding="utf-8"))["kind"]:
        for place in kind["at"]:
            name, _, old = place.partition(": ")
            declaration, node = _find(declarations, name, old)
            for mistake, new in kind["put"].items():
                if given := old.partition("given ")[2]:
                    code = f"{{\n{given} = {new.replace('@', given)}{text(node)[1:]}"
                else:
                    code = declaration.replace(node, _fill(new, old))
                yield Mutant(declaration, f"{_short(old)}: {mistake}", code, kind["name"])


def _fill(mistake: str, code: str) -> str:
    holder, _, key = code.removesuffix("]").partition("[")
    parts = {"@map": holder, "@key": key, "@arguments": code[code.find("(") :], "@": code}
    return re.sub("|".join(parts), lambda match: parts[match[0]], mistake)


def _find(declarations: Sequence[Declaration], name: str, code: str) -> tuple[Declaration, Node]:
    for declaration in declarations:
        for node in walk(declaration.code) if declaration.name == name else ():
            if code.startswith("given ") or text(node) == code:
                return declaration, node
    raise SystemExit(f"mistakes.toml names a place that is gone: {name}: {code}")
