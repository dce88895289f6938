"""The stand-in, as a model of LangChain's first releases."""

from langchain.llms.base import LLM
from model import ask


class Model(LLM):
    @property
    def _llm_type(self):
        return "small"

    def _call(self, prompt, stop=None):
        return ask("Go on with this text.", prompt)
