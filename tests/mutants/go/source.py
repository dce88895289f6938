"""Go source as declarations that can be changed, and written back with every change behind a switch."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import tree_sitter_go
from attrs import frozen
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_go.language()))


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child, name
    return child


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from walk(child)


@frozen
class Declaration:
    """A function, or a variable or constant of the package."""

    file: str
    node: Node

    @property
    def name(self) -> str:
        return text(field(self.node, "name"))

    @property
    def is_function(self) -> bool:
        return self.node.type.endswith("_declaration")

    @property
    def code(self) -> Node:
        return field(self.node, "body" if self.is_function else "value")

    def replace(self, node: Node, new: str) -> str:
        old, start = text(self.code).encode(), self.code.start_byte
        return old[: node.start_byte - start].decode() + new + old[node.end_byte - start :].decode()


@frozen
class Mutant:
    declaration: Declaration
    change: str
    code: str
    kind: str = ""  # of porting mistake; an operator's mutant has none

    @property
    def name(self) -> str:
        return f"{self.declaration.name}: {self.change}"


def declarations(path: Path) -> list[Declaration]:
    found = []
    for top in _PARSER.parse(path.read_bytes()).root_node.named_children:
        if top.type in ("function_declaration", "method_declaration"):
            found.append(top)
        elif top.type in ("var_declaration", "const_declaration") and "iota" not in text(top):
            found += [node for node in walk(top) if node.type in ("var_spec", "const_spec")]
    return [Declaration(path.name, node) for node in found]


def switched(path: Path, mutants: Sequence[tuple[int, Mutant]]) -> str:
    """The file with these numbered mutants in it. The compiler's errors in mutant 7 name the file `m7`."""
    code, added = path.read_bytes(), []
    for each in reversed(declarations(path)):
        own = [
            (number, mutant.code)
            for number, mutant in mutants
            if (mutant.declaration.file, mutant.declaration.node.start_byte)
            == (each.file, each.node.start_byte)
        ]
        if each.is_function:
            at = each.code.start_byte + 1
            code = code[:at] + _dispatch(each, [number for number, _ in own]).encode() + code[at:]
            added += [f"//line m{number}:1\n{_head(each, number)}{body}" for number, body in own]
        else:
            if each.node.type == "const_spec":  # a constant cannot be switched
                code = (
                    b"var  ".join(code[: each.node.start_byte].rsplit(b"const", 1))
                    + code[each.node.start_byte :]
                )
            arms = "".join(
                f"case {number}:\n//line m{number}:1\n{each.name} = {new}\n" for number, new in own
            )
            setter = f"switch mutant {{\ndefault:\n{each.name} = {text(each.code)}\n{arms}}}"
            added.append(f"func init() {{ onSwitch(func() {{\n{setter}\n}}) }}")
    return "\n".join([code.decode(), *added, ""])


def _head(function: Declaration, number: int) -> str:
    receiver, parameters, result = (
        text(function.node.child_by_field_name(name)) for name in ("receiver", "parameters", "result")
    )
    return f"func {receiver} {function.name}{number}{parameters} {result} "


def _dispatch(function: Declaration, numbers: list[int]) -> str:
    def names(part: str) -> list[str]:
        declared = function.node.child_by_field_name(part)
        each = declared.named_children if declared else []
        return [text(name) for parameter in each for name in parameter.children_by_field_name("name")]

    callee, arguments = ".".join([*names("receiver"), function.name]), ", ".join(names("parameters"))
    form = "return {}" if function.node.child_by_field_name("result") else "{}; return"
    arms = "".join(f"case {n}: {form.format(f'{callee}{n}({arguments})')}\n" for n in numbers)
    return f'\nif Reached != nil {{ Reached["{function.name}"] = true }}\nswitch mutant {{\n{arms}}}'
