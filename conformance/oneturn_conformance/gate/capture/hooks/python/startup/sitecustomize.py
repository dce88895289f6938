"""Python imports this as it starts. It starts the hook, and makes way for the program's own sitecustomize."""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_handover, _finder = __import__("oneturn_handover"), __import__("oneturn_finder")
del sys.modules[_handover.__name__], sys.modules[_finder.__name__]
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]

if "ONETURN_NOTES" in os.environ and "oneturn_hook" not in sys.modules:
    _port, _notes = os.environ["ONETURN_NOTES"].split(" ", 1)
    _record = os.environ.pop("ONETURN_PARENT", "")
    _is_main = getattr(sys.modules["_thread"], "_is_main_interpreter", lambda: True)()
    _key = _handover.identify() if sys.version_info >= (3, 10) and os.name == "posix" and _is_main else ""
    if _key and not _record:
        _handover.hand_over(os.path.join(os.path.dirname(_notes), f"parent-{_key}"))
    with _finder.Finder(os.path.dirname(_notes)):
        __import__("oneturn_hook").start(int(_port), _notes, _key, _record)

_ours = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ModuleNotFoundError as error:
    if error.name != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _ours)
