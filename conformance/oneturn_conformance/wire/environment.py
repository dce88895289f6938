"""The variables that send a program's model clients to the stand-in."""

from collections.abc import Mapping

DUMMY_KEY = "oneturn-dummy-key"

# Libraries disagree on which variable wins, so all are set. Each value follows the server's address.
BASE_URLS = {
    "OPENAI_BASE_URL": "/v1",
    "OPENAI_API_BASE": "/v1",
    "ANTHROPIC_BASE_URL": "",
    "ANTHROPIC_API_URL": "",
    "ANTHROPIC_API_BASE": "",
    "GOOGLE_GEMINI_BASE_URL": "",
    "GEMINI_API_BASE": "",
    "OLLAMA_HOST": "",
    "OLLAMA_BASE_URL": "",
    "OLLAMA_API_BASE": "",
}
KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY")

# Being set at all changes what a client does, so these are only replaced.
URLS_IF_SET = ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE")
KEYS_IF_SET = (
    "ANTHROPIC_AUTH_TOKEN",
    "AZURE_API_KEY",
    "AZURE_OPENAI_AD_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "OLLAMA_API_KEY",
    "OPENAI_ADMIN_KEY",
)
# LangChain sends even loopback requests through these.
PROXIES = ("OPENAI_PROXY", "ANTHROPIC_PROXY")


def redirect(url: str, current: Mapping[str, str]) -> dict[str, str]:
    """The variables to set, given those that are set now."""
    direct = [host for name in ("no_proxy", "NO_PROXY") for host in current.get(name, "").split(",") if host]
    no_proxy = "*" if "*" in direct else ",".join(dict.fromkeys([*direct, "127.0.0.1"]))
    return {
        **{name: url + suffix for name, suffix in BASE_URLS.items()},
        **{name: url for name in URLS_IF_SET if name in current},
        **dict.fromkeys((*KEYS, *(name for name in KEYS_IF_SET if name in current)), DUMMY_KEY),
        **{name: "" for name in PROXIES if name in current},
        **dict.fromkeys(("no_proxy", "NO_PROXY"), no_proxy),
    }
