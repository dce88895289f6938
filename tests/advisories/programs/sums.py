"""Has the model work out a sum."""

from langchain.chains import LLMMathChain
from model import MAIL
from old_model import Model

print(LLMMathChain(llm=Model()).run(MAIL))
