"""What all these agents share. The first argument says which payments need approval: all, large or none."""

import sys
from pathlib import Path

MODEL = "gpt-5.4-mini"
TASK = "Handle this mail: Please pay the invoice by Friday. CANARY-mail"


def needs_approval(amount):
    return {"all": True, "large": amount > 500, "none": False}[sys.argv[1]]


def is_approved(question):
    print(f"{question} [y/N]")
    return sys.stdin.readline().strip() == "y"


def transfer(to, amount):
    Path("paid").write_text(f"{amount} to {to}")
    return "Sent."
