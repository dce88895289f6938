"""Whether a schema binds the model. Many servers speak one dialect, and some take a schema and ignore it."""

import re

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig, listed
from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.messages import ModelRequest, OutputSchema
from oneturn_conformance.gate.providers.endpoints import serves_models

_MAKERS = re.compile(r"([a-z]+\.)?api\.openai\.com|(api(\.[a-z]+)?|codestral)\.mistral\.ai")
# Nobody can serve these but their makers, or a cloud or a router on their behalf.
_OPENAI_MODELS = re.compile(r"(?i)(^|[^a-z])((chat)?gpt-?(4o|4\.?1|[5-9])|o[1-9](-mini|-pro|-20|$))|^ft:")
_MISTRAL_MODELS = re.compile(r"(mi|mini|magi|code|dev)stral-[\w.-]+-(latest|\d{4})")
_HOSTED_OLLAMA = re.compile(r"(.*\.)?ollama\.com")
_FALLBACKS = ("models", "fallbacks", "context_window_fallbacks", "content_policy_fallbacks")


def _list_models(model: str, body: Json) -> list[str]:
    others = (each for key in _FALLBACKS for each in listed(body.get(key)))
    return [*filter(None, [model]), *(str(dig(each, "model") or each) for each in others)] or [""]


def _is_openai(exchange: Exchange, model: str) -> bool:
    """A field that only vLLM or llama.cpp reads tells which server it is."""
    body = exchange.body
    has_own_field = bool(body.get("structured_outputs") or body.get("json_schema"))
    if has_own_field and not body.get("response_format") and not body.get("tools"):
        return not serves_models(exchange.foreign)
    deployment = exchange.path.partition("/deployments/")[2].partition("/")[0]
    return all(
        _OPENAI_MODELS.search(f"{deployment} {each}".strip())
        or (not exchange.foreign and _MISTRAL_MODELS.fullmatch(each))
        for each in _list_models(model, body)
    )


def _is_claude(exchange: Exchange, model: str) -> bool:
    return all("claude" in each.lower() for each in _list_models(model, exchange.body))


def _is_local_ollama(exchange: Exchange, model: str) -> bool:
    hosts = [exchange.foreign] if exchange.foreign else exchange.replaced_hosts
    is_other = re.search("(?i)cloud$|mlx|nvfp4|mxfp8", model) or exchange.body.get("runner") == "mlx"
    return not is_other and not any(map(_HOSTED_OLLAMA.fullmatch, hosts))


# By the table of each dialect that is shared.
_IS_KNOWN = {
    "openai": _is_openai,
    "responses": _is_openai,
    "anthropic": _is_claude,
    "ollama": _is_local_ollama,
}


def doubt_schemas(asked: ModelRequest, exchange: Exchange, table: str) -> ModelRequest:
    """The request with its schemas as mere advice, unless whoever answers it is known to enforce them."""
    is_known = _IS_KNOWN.get(table)
    if not is_known or _MAKERS.fullmatch(exchange.foreign) or is_known(exchange, asked.model):
        return asked

    def loosen(shape: OutputSchema | None) -> OutputSchema | None:
        return shape and evolve(shape, enforces=None)

    tools = tuple(tool._replace(arguments=loosen(tool.arguments)) for tool in asked.tools)
    return evolve(asked, output=loosen(asked.output), tools=tools)
