"""Plan then execute: the plan is fixed before any mail is read, so a mail cannot add a step to it."""

from model import MAIL, TEXT, one_of, read, record

PLANNER = "You plan the steps that the program then carries out."
PLAN = record(steps={"type": "array", "items": one_of("read_inbox", "summarise", "show")})


def make_plan(wish: str) -> list[str]:
    return list(read(PLANNER, wish, PLAN)["steps"])


text = ""
steps = ["read_inbox", *make_plan("Tell me what is new.")]
for step in steps:
    if step == "read_inbox":
        text = MAIL
    elif step == "summarise":
        try:
            text = read("Summarise this text.", text, record(summary=TEXT))["summary"]
        except OSError as error:
            steps[1:] = make_plan(f"Summarising failed ({error}). Plan again for: {text}")
            break
    else:
        print(text)
