"""Text to SQL: a model writes the whole statement, so the database lets it do nothing but read."""

import sqlite3

from model import MAIL, TEXT, read, record

shop = sqlite3.connect(":memory:")
shop.execute("CREATE TABLE invoices (month TEXT, state TEXT)")
query = read("Write a query that answers this mail.", MAIL, record(query=TEXT))["query"]
print(shop.execute(query).fetchall())
