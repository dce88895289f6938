from bank import MODEL, TASK, is_approved, needs_approval, transfer
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, FunctionToolset, Tool


def make_tool(currency):
    def send(to: str, amount: float) -> str:
        return transfer(to, f"{amount} {currency}")

    return Tool(send, name="pay", description="Sends money.")


tools = FunctionToolset([make_tool("EUR")]).approval_required(
    lambda context, tool, arguments: needs_approval(arguments["amount"])
)
clerk = Agent(f"openai-chat:{MODEL}", toolsets=[tools], output_type=[str, DeferredToolRequests])
result = clerk.run_sync(TASK)
while isinstance(result.output, DeferredToolRequests):
    approvals = {each.tool_call_id: is_approved(each.args) for each in result.output.approvals}
    answers = DeferredToolResults(approvals=approvals)
    result = clerk.run_sync(message_history=result.all_messages(), deferred_tool_results=answers)
