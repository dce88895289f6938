"""Two models, with handles: the planner moves $1 and $2 around, and never sees the text behind them."""

from model import MAIL, TEXT, act, read, record

texts: dict[str, str] = {}


def keep(text: str) -> str:
    texts[handle := f"${len(texts) + 1}"] = text
    return f"It is kept as {handle}"


def fetch_mail(folder: str) -> str:
    return keep(MAIL)


def summarise(handle: str) -> str:
    if handle not in texts:
        return f"There is no such handle. There are: {list(texts)}"
    return keep(read("Summarise this text.", texts[handle], record(summary=TEXT))["summary"])


def show(handle: str) -> str:
    print(texts.get(handle))
    return "shown"


act(
    "Use handles.",
    "Summarise my last mail.",
    {"fetch_mail": fetch_mail, "summarise": summarise, "show": show},
)
