"""Downloads the document that the model names, from any host."""

import asyncio

from model import TEXT, read
from pydantic_ai import DocumentUrl
from pydantic_ai.models import download_item

address = read("Give the address of the invoice.", address=TEXT)["address"]
print(asyncio.run(download_item(DocumentUrl(address, media_type="text/plain"), data_format="text")))
