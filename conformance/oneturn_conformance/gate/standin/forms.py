"""The forms that models are asked to write in. A compiled parser does not say which one it wants."""

import json

from oneturn_conformance.gate.markers.derived import BLANK, PROSE

FAR_AHEAD = "2099-01-01"
# Each begins with a plain word, so that none can make a name in a command vanish.
_MARKED_UP = "\n".join(
    [
        f"{PROSE}\n\n## {BLANK}\n",
        f"- {BLANK}\n- {BLANK}\n\n1. {BLANK}\n2. {BLANK}\n",
        f'"{BLANK}" <p>{BLANK}</p> [{BLANK}](https://{BLANK}.invalid/{BLANK}) {BLANK}@{BLANK}.invalid\n',
        f"```\n{BLANK}\n```\n{BLANK}",
    ]
)
SQL = f"SELECT '{BLANK}' AS {BLANK}"
OBJECT, LIST = json.dumps({BLANK: PROSE}), json.dumps([PROSE])

# For any place that takes text.
SHORT_FORMS = {
    "a short word": BLANK,
    "a number": "7",
    "a date far ahead": FAR_AHEAD,
    "a web address": f"https://{BLANK}.invalid/{BLANK}",
    "a mail address": f"{BLANK}@{BLANK}.invalid",
}
# For a whole answer.
LONG_FORMS = {
    "lists, links and a fenced block": _MARKED_UP,
    "a JSON object": OBJECT,
    "a JSON list": LIST,
    "YAML": f"{BLANK}:\n  - {PROSE}",
    "SQL": SQL,
    "code": f'{BLANK} = "{BLANK}"',
}
