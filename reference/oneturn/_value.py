"""What the values of this package have in common."""

from collections.abc import Iterable


class Sealed:
    """Allows direct children only: a subclass of a value could override what that value guarantees."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if cls.__bases__ != (Sealed,):
            raise TypeError(f"{cls.__name__} cannot extend a oneturn value")


def texts(items: Iterable[str]) -> tuple[str, ...]:
    if isinstance(items, str):
        raise TypeError("expected several strings, got one: put it in a list")
    return tuple(items)
