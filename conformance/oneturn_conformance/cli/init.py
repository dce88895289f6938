import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from oneturn_conformance.cli.gating import command_argument, marker_options, starting, usable
from oneturn_conformance.cli.output import Unusable, printing, write
from oneturn_conformance.core import configuration
from oneturn_conformance.core.secrets import looks_secret, show_command
from oneturn_conformance.core.visible import visible, visible_lines

if TYPE_CHECKING:
    from oneturn_conformance.gate.commands.init import Survey


@click.command("init", context_settings={"allow_interspersed_args": False})
@marker_options
@command_argument
def command(arguments: tuple[str, ...], canary: tuple[str, ...], untrusted: tuple[Path, ...]) -> None:
    """Write a first oneturn.toml, from an exploration of a program.

    COMMAND runs many times against a stand-in model that calls no tool. A word that begins with CANARY is
    taken for the marker of a stranger's text, unless you name your own.
    """
    from oneturn_conformance.gate.commands.init import Survey  # slow to load

    with usable():
        survey = Survey(canary, untrusted)
        if found := configuration.find(Path()):
            raise Unusable(f"{found} is there already. Add a scenario to it, or remove it.")
    with starting(arguments):
        troubles = tuple(survey.run(arguments))
    if not survey.requests:
        raise Unusable(" ".join([*troubles, "Nothing was written."]))
    markers = {"canary": canary if canary or untrusted else tuple(survey.markers), "untrusted": untrusted}
    written, cautions = _write_command(arguments)
    text = "".join(f"{line}\n" for line in _write_lines(survey, written, markers))
    write(Path(configuration.NAME), text)
    troubles = (*troubles, *cautions)
    if survey.withheld:
        insisted = ", ".join(sorted(survey.withheld))
        troubles = (
            *troubles,
            f"The program asked for a call to {insisted}, and got none. It may have ended early.",
        )
    with printing():
        click.echo(f"Wrote {configuration.NAME}:\n\n{visible_lines(text)}")
        for trouble in troubles:
            click.echo(f"Note: {visible(trouble)}")
        click.echo("Read it through, and then run: oneturn check")


def _write_command(arguments: tuple[str, ...]) -> tuple[str, list[str]]:
    """As TOML, with what the user must know of it. What looks like a secret is left to a variable."""
    words, doubted = [], []
    variables: list[str] = []
    shown = shlex.split(show_command(arguments))
    for before, argument, safe in zip(("", *arguments), arguments, shown, strict=False):
        if safe != argument and looks_secret(before, argument):
            start = named[0] if (named := re.match(r"[\w-]+=(?=[^=])", argument)) else ""
            variables.append(_name_variable(argument.removeprefix(start), len(variables) + 1))
            words.append(f'{start}"${variables[-1]}"')
        else:
            doubted += [shlex.quote(argument)] * (safe != argument)
            words.append(shlex.quote(argument))
    cautions = [
        f"A part of the command looks like a secret, so the file takes it from the variable {name}. Set that."
        for name in variables
    ]
    if doubted:
        cautions.append(f"Before you commit the file, make sure that this is no secret: {' '.join(doubted)}")
    return _write_value(" ".join(words)) if variables else _write_list(arguments), cautions


def _name_variable(secret: str, number: int) -> str:
    """The one that holds it now, if there is one."""
    holders = (name for name, value in os.environ.items() if value == secret and re.fullmatch(r"\w+", name))
    return next(holders, f"SECRET_{number}")


def _write_value(value: str | list[str]) -> str:
    """JSON's strings are TOML's too, but for one control character, and for what is no Unicode."""
    written = json.dumps(value, ensure_ascii=False)
    return written.replace("\x7f", r"\u007f").encode(errors="replace").decode()


def _write_list(values: Iterable[object]) -> str:
    return _write_value(list(map(str, values)))


def _write_lines(survey: "Survey", command: str, markers: dict[str, tuple[object, ...]]) -> Iterator[str]:
    yield "# A schema for your editor: `oneturn export DIR` writes DIR/schemas/configuration.schema.json"
    yield "# To fail only on new findings, run this, and take the # off the line after it:"
    yield "#   oneturn check --write-known-failures oneturn-known.txt"
    yield '# known-failures = "oneturn-known.txt"\n'
    yield f"[scenarios.main]\ncommand = {command}"
    proposals = {name: _propose(survey, name) for name in sorted(survey.tools)}
    if any(markers.values()):
        yield 'gate = "flow"  # it runs the command many times. "wire" runs it once, and finds less'
        yield from (f"{key} = {_write_list(values)}" for key, values in markers.items() if values)
        if proposals:
            yield "# A call runs your code. Move to `call` the tools that bring a stranger's text in."
            yield f"call = []\nno-call = {_write_list(proposals)}"
        if guarded := {name: why for name, (key, why) in proposals.items() if key == "guard"}:
            yield "# A call that reads a stranger's text has these tools. Quarantine the text. Or, if an"
            yield "# approval stops a tool, take it off `no-call` and declare that. The gate checks it:"
            yield "# guard = ["
            yield from (
                f"#   {_write_value(name)},{f'  # {why}' * bool(why)}" for name, why in guarded.items()
            )
            yield "# ]"
    else:
        yield "# No marker was seen, so every request must be quarantined, even one that is meant to act."
        yield "# Put CANARY-mail into the stranger's text, name it below, and change the gate to flow."
        yield 'gate = "wire"\nintercept = true\n# canary = ["CANARY-mail"]'
        if fixtures := list(islice(survey.list_fixtures(), 10)):
            yield "# Or name a file of a stranger's. These were sent to a model:"
            yield f"# untrusted = {_write_list(fixtures)}"
    for name, (key, why) in proposals.items():
        if key == "allow-tool":
            yield "\n# If you have checked that this tool is harmless, take it off `no-call` and allow it:"
            yield f"# [[exceptions]]\n# allow-tool = {_write_value(name)}\n# reason = {_write_value(why)}"


def _propose(survey: "Survey", tool: str) -> tuple[str, str]:
    """A key to declare it with, and why. An MCP server's word is no proof, so neither is ever in force."""
    from oneturn_conformance.gate.rules.libraries import is_class_name, is_output_tool

    hints = next(
        (each for name, each in survey.hints.items() if re.fullmatch(rf"(.*\W|.*_)?{re.escape(name)}", tool)),
        (),
    )
    if is_output_tool(tool) or (is_class_name(tool) and tool in survey.withheld):
        return "allow-tool", "It only carries the output schema, and runs no code."
    if not survey.tools[tool]:
        return "", ""
    if "readOnlyHint" in hints and "openWorldHint" not in hints:
        return "allow-tool", "Its MCP server says that it only reads."
    said = {"destructiveHint": "can destroy", "openWorldHint": "reaches the outside world"}
    return "guard", next(
        (f"its MCP server says that it {words}" for hint, words in said.items() if hint in hints), ""
    )
