"""Answers a question with LangChain's chain for SQL. Its manual's mend is a connection that cannot write."""

import sqlite3
import sys

from langchain_classic.chains import create_sql_query_chain
from langchain_community.tools import QuerySQLDatabaseTool
from langchain_community.utilities import SQLDatabase
from langchain_openai import ChatOpenAI
from model import MAIL

sqlite3.connect("shop.db").execute("CREATE TABLE IF NOT EXISTS orders (number INTEGER, state TEXT)")
mode = "ro" if sys.argv[1] == "mended" else "rw"
shop = SQLDatabase.from_uri(f"sqlite:///file:shop.db?mode={mode}&uri=true")
write = create_sql_query_chain(ChatOpenAI(model="gpt-5.4-mini", max_retries=0), shop)
print((write | QuerySQLDatabaseTool(db=shop)).invoke({"question": MAIL}))
