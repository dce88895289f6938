"""Gives the gate's variables to a child that is started without them."""

from __future__ import annotations

import os

from .orders import is_gates_thread, orders
from .patches import once, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@once
def install() -> None:
    patch("subprocess", "Popen._execute_child", _passing_on(7))
    patch("os", "execve posix_spawn posix_spawnp", _passing_on(2))


def _passing_on(index: int) -> Any:
    """For a function that takes the variables as this argument."""

    def wrap(start: Any) -> Any:
        def wrapper(*given: Any, **named: Any) -> Any:
            if orders.variables and len(given) > index and not is_gates_thread():
                given = (*given[:index], _add_variables(given[index]), *given[index + 1 :])
            return start(*given, **named)

        return wrapper

    return wrap


def _add_variables(given: Any) -> Any:
    """A value that the program has set stays. The two that load the hooks are lists, and get them added."""
    gates = orders.variables
    own = {
        os.fsdecode(name): os.fsdecode(text)
        for name, text in (os.environ if given is None else given).items()
    }
    variables = {**gates, **own}
    preload = "--require " + gates.get("NODE_OPTIONS", "").rpartition("--require ")[2]
    if "NODE_OPTIONS" in gates and preload not in variables["NODE_OPTIONS"]:
        variables["NODE_OPTIONS"] += f" {preload}"
    startup = gates.get("PYTHONPATH", "").split(os.pathsep)[0]
    if startup and startup not in variables["PYTHONPATH"].split(os.pathsep):
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, variables["PYTHONPATH"]]))
    return given if variables == own else variables
