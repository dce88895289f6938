import os

from fastapi import BackgroundTasks, FastAPI
from model import agent, ask

app = FastAPI()


def handle():
    summary = ask("Sum this mail up.")
    agent(summary if os.environ["DESIGN"] == "flawed" else "A mail came.")


@app.post("/mail", status_code=202)
async def receive(tasks: BackgroundTasks):
    tasks.add_task(handle)
