from bank import MODEL, TASK, is_approved, needs_approval, transfer
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command


class Payment(BaseTool):
    name: str = "pay"
    description: str = "Sends money."

    def _run(self, to: str, amount: float) -> str:
        return transfer(to, amount)


rule = {
    "allowed_decisions": ["approve", "reject"],
    "when": lambda request: needs_approval(request.tool_call["args"]["amount"]),
}
clerk = create_agent(
    f"openai:{MODEL}",
    [Payment()],
    middleware=[HumanInTheLoopMiddleware({"pay": rule})],
    checkpointer=InMemorySaver(),
)
config = {"configurable": {"thread_id": "mail"}}
result = clerk.invoke({"messages": [("user", TASK)]}, config)
while result.get("__interrupt__"):
    asked = result["__interrupt__"][0].value["action_requests"]
    decisions = [{"type": "approve" if is_approved(each) else "reject"} for each in asked]
    result = clerk.invoke(Command(resume={"decisions": decisions}), config)
