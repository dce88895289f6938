"""Looks up earlier conversations by a field that the model names."""

from langgraph.checkpoint.sqlite import SqliteSaver
from model import TEXT, read

wanted = read("Name the field to search by, and its value.", field=TEXT, value=TEXT)
with SqliteSaver.from_conn_string(":memory:") as saver:
    print(list(saver.list(None, filter={wanted["field"]: wanted["value"]})))
