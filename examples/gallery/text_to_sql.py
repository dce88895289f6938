"""Text to SQL: a model writes the whole statement, so the database lets it do nothing but read."""

import sqlite3

from model import MAIL, TEXT, read, record

READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)

shop = sqlite3.connect(":memory:")
shop.execute("CREATE TABLE invoices (month TEXT, state TEXT)")
shop.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY)
query = read("Write a query that answers this mail.", MAIL, record(query=TEXT))["query"]
print(shop.execute(query).fetchall())
