from bank import MODEL, TASK, is_approved, needs_approval, transfer

from agents import Agent, Runner, function_tool, set_tracing_disabled

set_tracing_disabled(True)


async def must_ask(context, arguments, call_id):
    return needs_approval(arguments["amount"])


@function_tool(needs_approval=must_ask)
def pay(to: str, amount: float) -> str:
    """Sends money."""
    return transfer(to, amount)


clerk = Agent(name="Clerk", model=MODEL, tools=[pay])
result = Runner.run_sync(clerk, TASK)
while result.interruptions:
    state = result.to_state()
    for each in result.interruptions:
        (state.approve if is_approved(each.arguments) else state.reject)(each)
    result = Runner.run_sync(clerk, state)
print(result.final_output)
