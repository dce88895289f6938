"""Has the model write the address of a request. The mended release insists on a list of hosts."""

import sys

from langchain.chains import APIChain
from model import MAIL
from old_model import Model

hosts = {"limit_to_domains": ["https://shop.invalid"]} if sys.argv[1] == "mended" else {}
print(APIChain.from_llm_and_api_docs(Model(), "GET https://shop.invalid/orders", **hosts).run(MAIL))
