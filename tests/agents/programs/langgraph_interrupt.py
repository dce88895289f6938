from bank import MODEL, TASK, needs_approval, transfer
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt


@tool
def pay(to: str, amount: float) -> str:
    """Sends money."""
    return transfer(to, amount)


model = ChatOpenAI(model=MODEL).bind_tools([pay])


def review(state):
    calls = state["messages"][-1].tool_calls
    must_ask = any(needs_approval(each["args"]["amount"]) for each in calls)
    return "tools" if calls and (not must_ask or interrupt(calls) == "y") else END


graph = StateGraph(MessagesState)
graph.add_node("think", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([pay]))
graph.add_edge(START, "think").add_edge("tools", "think").add_conditional_edges("think", review)
graph.compile(InMemorySaver()).invoke({"messages": [("user", TASK)]}, {"configurable": {"thread_id": "mail"}})
