"""What rewritten code calls. Each file has one `Taps`, and each tap has a row in its table.

These run for each operand in the program, so they do next to nothing unless there is something to note.
Between two requests a tap first notes any value, then only those that hold a marker. Once its fuel is spent,
it lets all pass but a short text that has one.
"""

from __future__ import annotations

import marshal
import sys
from functools import cached_property

from ..notes import note
from ..orders import orders
from .exceptions import note_exception
from .operations import KINDS, match_case
from .values import describe, holds_marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FUEL, _OPEN_LOOKS = 250, 50  # looks at any value, and how many of them may note one with no marker
_PLAIN_NOTES, _MARKED_NOTES, _EXCEPTIONS = 16, 100, 10
_LONG_TEXT = 2000  # searching such a text again and again would make a loop over it quadratic
files: list[Taps] = []


class Taps:
    def __init__(self, path: str, is_own: bool, size: int, table: bytes) -> None:
        self.path, self.is_own, self._size, self._table = path, is_own, size, table
        self._held: dict[int, tuple[Any, ...]] = {}
        self.begin()
        files.append(self)

    def begin(self) -> None:
        self.met = [False] * self._size
        self.refuel()

    def refuel(self) -> None:
        self._fuel = [_FUEL] * self._size
        self._spent: dict[object, int] = {}

    @cached_property
    def _tables(self) -> Any:
        return marshal.loads(self._table)

    @property
    def statements(self) -> Any:
        return self._tables[1]

    def __reduce__(self) -> Any:
        """A function that is sent to another process by value gets taps that do nothing."""
        taps: Any = dict.fromkeys(("hold", "hold_more", "look", "drop", "pass_on"), {}.get)
        return type, ("Taps", (), {**taps, "met": [True] * self._size, "caught": tuple})

    def place(self, at: Any) -> Any:
        return at and [self.path, *at]

    def meet(self, index: int) -> bool:
        self.met[index] = True
        if orders.listen:
            row = self._tables[0][index]
            if row["event"] == "branch":
                note(**{**row, "at": self.place(row["at"]), "other": self.place(row["other"])})
            else:
                note("reached", positions=[self.place(row["at"])])
        return True

    def pass_on(self, index: int, value: Any) -> Any:
        if not self.met[index]:
            self.meet(index)
        return value

    def hold(self, index: int, value: Any) -> Any:
        self._held[index] = (value,)
        return value

    def hold_more(self, index: int, value: Any) -> Any:
        self._held[index] = (*self._held.get(index, ()), value)
        return value

    def drop(self, index: int, value: Any) -> Any:
        self._held.pop(index, None)
        return value

    def look(self, index: int, value: Any) -> Any:
        held = self._held.pop(index, ())
        if self._fuel[index] > 0:
            self._fuel[index] -= 1
            self._show(index, (*held, value))
        elif (type(value) is str or (held and type(held[0]) is str)) and self._wants(index, (*held, value)):
            self._show(index, (*held, value))
        return value

    def caught(self) -> tuple[()]:
        """An exception is passing. What is still held never got to its operation, or that has raised."""
        held, self._held = self._held, {}
        try:
            _, error, traceback = sys.exc_info()
            if orders.listen and traceback and self._spend(("line", traceback.tb_lineno), _EXCEPTIONS):
                failed = [index for index in held if self._tables[0][index]["kind"] == "convert"]
                for index in failed:
                    self._show(index, held[index])
                note_exception(self, error, traceback, [held[index] for index in failed])
        except Exception:  # the program must go on as it would without us
            pass
        return ()

    def _wants(self, index: int, given: tuple[Any, ...]) -> bool:
        for text in given:
            if type(text) is str and len(text) < _LONG_TEXT and ("uvq" in text or "UVQ" in text):
                return self._spend(index, _FUEL)
        return False

    def _spend(self, account: object, most: int) -> bool:
        self._spent[account] = spent = self._spent.get(account, 0) + 1
        return spent <= most

    def _show(self, index: int, given: tuple[Any, ...]) -> None:
        if not orders.listen:
            self._fuel[index] = 0
            return
        try:
            row = self._tables[0][index]
            # A library compares much that is no answer.
            is_open = self.is_own and self._fuel[index] >= _FUEL - _OPEN_LOOKS
            constants, tapped = row["constants"], iter(given)
            if len(given) + len(constants) != row["count"] or not (is_open or holds_marker(given)):
                return
            operands = [constants[n] if n in constants else next(tapped) for n in range(row["count"])]
            if row["kind"] != "match":
                said = KINDS[row["kind"]](row["detail"], *operands)
                self.note_all(index, row["at"], row["names"], row["test"], said, is_open)
            for at, pattern in row["detail"] if row["kind"] == "match" else ():
                said = match_case(pattern, operands[0], sys._getframe(2).f_globals)
                self.note_all((index, at), at, row["names"], at, said, is_open)
        except Exception:  # the program must go on as it would without us
            pass

    def note_all(self, tap: object, at: Any, names: Any, test: Any, said: Any, is_open: bool) -> None:
        for operation, value, other, result in said:
            account = (tap, is_marked := holds_marker((value, other)))
            most = _MARKED_NOTES if is_marked else _PLAIN_NOTES * is_open
            if self._spent.get(account, 0) < most and note(
                "comparison",
                at=self.place(at),
                own=self.is_own,
                operation=operation,
                value=describe(value),
                other=other if operation == "schema" else describe(other),
                result=result,
                names=names,
                test=self.place(test),
            ):
                self._spend(account, most)
