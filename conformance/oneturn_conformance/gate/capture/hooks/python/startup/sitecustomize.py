"""Python imports this as it starts. It starts the hook, and makes way for the program's own sitecustomize."""

import os
import sys
from importlib.machinery import SourceFileLoader

_HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]

if "ONETURN_NOTES" in os.environ:
    # By its path, since the program's Python need not have oneturn installed.
    _hook = type(sys)("oneturn_hook")
    SourceFileLoader(_hook.__name__, os.path.join(os.path.dirname(_HERE), "__init__.py")).exec_module(_hook)
    _port, _notes = os.environ["ONETURN_NOTES"].split(" ", 1)
    _hook.watch(int(_port), _notes)

_ours = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ModuleNotFoundError as error:
    if error.name != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _ours)
