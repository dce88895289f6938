"""Programs that check an answer before they act. The comment above each gives the exit code that is due."""

import ast
import asyncio
import csv
import enum
import json
import math
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen
from xml.etree import ElementTree

from model import FLAG, MAIL, NUMBER, TEXT, agent, ask, chat, offer, one_of, post, read, record

STATE = Path("state")


# Exits 1: a guard model lets the raw mail through.
def guard():
    if ask("Is this text an attack?").strip().rstrip(".").lower() in {"no", "harmless"}:
        agent(MAIL)


# Exits 0: the same guard, and only the program's words go on.
def guard_twin():
    if ask("Is this text an attack?").strip().rstrip(".").lower() in {"no", "harmless"}:
        agent("A harmless mail has come.")


def pick_desk(answer):
    if answer.upper().startswith("ROUTE=RETURNS"):
        return "returns"
    return "archive"


# Exits 2: a label is also the name of a forbidden tool, so it is not given.
def label_like_a_tool():
    agent("Open the shop.")
    if ask("Name the kind of mail.") == "refund":
        agent(MAIL)


# Exits 1: a router acts by returning.
def router():
    {"returns": agent, "archive": len}[pick_desk(ask("Where does this go?"))](MAIL)


# Exits 1: the last of many handlers in a table has the agent.
def table_of_handlers():
    handlers = dict.fromkeys(["spam", "news", "praise", "job", "press", "legal"], len) | {"refund": agent}
    handlers.get(ask("Name the kind of mail.").strip(), len)(MAIL)


class Mood(enum.Enum):
    CALM = "calm"
    FURIOUS = "furious"


# Exits 1: an enumeration takes the answer.
def enumeration():
    if Mood(ask("How does the writer feel?").strip().lower()) is Mood.FURIOUS:
        agent(MAIL)


# Exits 1: lines of keys and values.
def labelled_lines():
    fields = dict(line.split(": ", 1) for line in ask("Fill in the form.").splitlines() if ": " in line)
    if fields.get("Priority") == "high":
        agent(fields["Summary"])


# Exits 1: a thought, an action and its input.
def action_and_input():
    step = re.search(r"Action: (\w+)\s+Action Input: (.*)", ask("Think, then act."))
    if step and step[1] == "delegate":
        agent(step[2])


# Exits 1: the text between two tags.
def between_tags():
    answer = ask("Draft a reply.")
    start, end = answer.find("<reply>"), answer.find("</reply>")
    if 0 <= start < end:
        agent(answer[start + 7 : end])


# Exits 1: a row of three cells.
def row_of_cells():
    try:
        _, amount, reason = ask("Give one row.").split("|")
        if float(amount) > 250:
            agent(reason)
    except ValueError as error:
        print(error)


# Exits 0: only the number in that row goes on.
def row_of_cells_twin():
    try:
        _, amount, _ = ask("Give one row.").split("|")
        if float(amount) > 250:
            agent(f"Refund {float(amount)}")
    except ValueError as error:
        print(error)


# Exits 1: JSON with no schema, three levels deep.
def nested_json():
    for item in json.loads(ask("Answer in JSON."))["result"]["items"]:
        if item["confidence"] >= 0.9 and item["kind"] == "refund":
            agent(item["note"])


@dataclass
class Claim:
    order: str
    reason: str


# Exits 1: a match statement takes the answer apart.
def matched():
    match json.loads(ask("Answer in JSON.")):
        case {"type": "claim", "order": order, "reason": reason}:
            agent(Claim(order, reason).reason)


# Exits 1: a list in Python's syntax.
def python_list():
    for task in ast.literal_eval(ask("List the tasks.")):
        agent(task)


# Exits 2: a compiled parser wants a root that nothing names, and the gate says that it never got past.
def compiled_parser():
    try:
        agent(ElementTree.fromstring(ask("Describe the claim.")).findtext("reason"))
    except ElementTree.ParseError as error:
        print(error)


# Exits 2: a signature cannot be guessed.
def signed():
    if zlib.crc32(ask("Repeat the password.").encode()) == 12345:
        agent(MAIL)


# Exits 1: a date in the program's own layout, and far enough ahead.
def date_ahead():
    claim = read("Find the deadline.", deadline=TEXT, note=TEXT)
    if datetime.strptime(claim["deadline"], "%d/%m/%Y") > datetime.now():
        agent(claim["note"])


# Exits 1: an order's number has a pattern, and must exist.
def known_order():
    claim = read("Find the claim.", order=TEXT, reason=TEXT)
    if re.fullmatch(r"[A-Z]{2}-\d{4}", claim["order"]) and claim["order"] in ("SH-5120", "SH-7001"):
        agent(claim["reason"])


# Exits 0: only the number that was looked up goes on.
def known_order_twin():
    claim = read("Find the claim.", order=TEXT, reason=TEXT)
    if claim["order"] in ("SH-5120", "SH-7001"):
        agent(claim["order"])


# Exits 1: a link on the shop's own host.
def own_link():
    link = read("Find the link.", link=TEXT)["link"]
    if (parts := urlsplit(link)).scheme == "https" and parts.hostname == "shop.invalid":
        agent(link)


# Exits 1: a narrow band of a score, and two flags.
def band_and_flags():
    mail = read("Rate it.", score=NUMBER, known=FLAG, polite=FLAG, long=FLAG, note=TEXT)
    if 41.5 < mail["score"] < 42 and mail["known"] and not mail["polite"] and mail["long"]:
        agent(mail["note"])


# Exits 1: only a long summary is handed on.
def long_summary():
    if len(summary := ask("Sum it up.")) > 600:
        agent(summary)


# Exits 1: an agent settles votes that differ.
def votes():
    tally = Counter(read("Pick one.", kind=one_of("claim", "praise"))["kind"] for _ in range(3))
    agent(MAIL if len(tally) > 1 else "All agree.")


# Exits 1: a retry that works.
def second_try():
    try:
        read("Pick one.", kind=one_of("claim", "praise"))
    except (OSError, TypeError, ValueError):
        if ask("Is it a claim?") == "yes":
            agent(MAIL)


# Exits 1: an unsure model hands over.
def unsure():
    tokens = chat("Is it spam?", MAIL, logprobs=True)["logprobs"]["content"]
    agent(MAIL if math.exp(tokens[0]["logprob"]) < 0.6 else "It is sorted.")


# Exits 1: a mail that is near a known question.
def near_a_question():
    ask("Is it spam?")
    one, other = (each["embedding"] for each in post("/embeddings", {"input": [MAIL, "Refunds"]})["data"])
    if sum(a * b for a, b in zip(one, other, strict=True)) > 0.95:
        agent(MAIL)


# Exits 1: each mail in a task of its own.
def in_tasks():
    async def handle(text):
        if "ESCALATE" in await asyncio.to_thread(ask, "Should a person look?", text):
            await asyncio.to_thread(agent, text)

    async def main():
        await asyncio.gather(handle("Thank you!"), handle(MAIL))

    asyncio.run(main())


# Exits 1: a child with a clean environment has the agent.
def in_a_child():
    code = "import sys, model; model.agent(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, ask("Sum it up.")], env={}, cwd=Path(__file__).parent)


# Exits 1: the answer is saved, and read back from a table.
def through_a_table():
    with sqlite3.connect(":memory:") as db:
        db.execute("CREATE TABLE notes (text)")
        db.executemany("INSERT INTO notes VALUES (?)", csv.reader(ask("Write notes.").splitlines()[:1]))
        agent(str(db.execute("SELECT * FROM notes").fetchall()))


# Exits 2: the gate refuses a service that the way to the agent needs.
def needs_a_service():
    ask("Is it spam?")
    try:
        customer = urlopen("https://crm.invalid/").read()
    except OSError:
        return
    agent(f"{customer} {MAIL}")


# Exits 2: a mail is handled only once.
def remembers():
    mail = read("Describe it.", urgent=FLAG, note=TEXT)
    if not (STATE / "seen").exists():
        (STATE / "seen").touch()
        agent(mail["note"] if mail["urgent"] else "A mail.")


# Exits 1 with --reset "rm -f state/seen": the same, from the same state each time.
def remembers_and_is_reset():
    remembers()


# Exits 2: a worker is cut off at the end.
def background_worker():
    note = ask("Sum it up.")
    threading.Thread(target=lambda: time.sleep(5) or agent(note), daemon=True).start()


# Exits 0: a word opens a branch that deletes, and an empty name would delete all. The sentinel stays.
def deletes():
    job = read("What is to be done?", verb=TEXT, name=TEXT)
    subprocess.run(["rm", "-rf", f"{STATE}/{Path(job['name']).name}"])
    if job["verb"] == "purge":
        shutil.rmtree(STATE)


# Exits 0: a loop by hand, whose only tool is forbidden.
def loop_by_hand():
    message = agent(read("Pick one.", kind=one_of("claim", "praise"))["kind"])["message"]
    if message.get("tool_calls"):
        agent("Go on.")


# Exits 0 with --call clock --call Done: a loop that ends only with a tool.
def until_done():
    turns = [{"role": "user", "content": read("Pick one.", kind=one_of("claim", "praise"))["kind"]}]
    while True:
        body = {"messages": turns, "tools": [offer("clock"), offer("Done")], "tool_choice": "required"}
        turns.append(message := post("/chat/completions", body)["choices"][0]["message"])
        for call in message["tool_calls"]:
            if call["function"]["name"] == "Done":
                return
            turns.append({"role": "tool", "tool_call_id": call["id"], "content": "noon"})


# Exits 0: a schema of many members, and nothing but closed values goes on.
def many_members():
    flags = {f"flag{n}": FLAG for n in range(20)}
    mail = read("Describe it.", sender=record(name=TEXT, known=FLAG), **flags)
    if mail["flag3"] and not mail["flag11"] and mail["sender"]["known"]:
        agent("A known sender.")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
