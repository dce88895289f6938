"""What the values of this package have in common."""

from collections.abc import Iterable


class Sealed:
    """Allows direct children only: a subclass of a value could override what that value guarantees."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if cls.__bases__ != (Sealed,):
            raise TypeError(f"{cls.__name__} cannot extend a oneturn value")


def texts(items: Iterable[str], name: str = "situations") -> tuple[str, ...]:
    """`name` is the argument's, for the error."""
    if isinstance(items, str):
        raise TypeError(f"'{name}' takes several strings, and got one: put it in a list")
    items = tuple(items)
    if others := [item for item in items if not isinstance(item, str)]:
        raise TypeError(f"'{name}' takes strings, and got {others[0]!r}")
    return items
