"""What a path is for. Only its end counts, since gateways and base URLs put their own prefix in front."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias
from urllib.parse import unquote

from oneturn_conformance.wire.dialects import anthropic, gemini, ollama, openai
from oneturn_conformance.wire.rules import Dialect

# A listing is a look-up only when it has no body: some servers generate at `/` or `/models/NAME`.
Endpoint: TypeAlias = Dialect | Literal["look-up", "listing", "storage", "unknown"]

PATH_LIMIT = 2000

# The first match decides.
_ENDPOINTS: tuple[tuple[str, Endpoint], ...] = (
    (r"/chat/completions", openai.CHAT),
    (r"/responses", openai.RESPONSES),
    (r"/threads/[^/]+/messages", "storage"),
    (r"(^|/v\d\w*|/anthropic)/messages", anthropic.MESSAGES),
    (r"/[^/]+:(generateContent|streamGenerateContent)", gemini.GENERATE),
    (r"/api/chat", ollama.CHAT),
    (r"/api/generate", ollama.GENERATE),
    (r"/(embeddings|moderations|messages/count_tokens|responses/input_tokens)", "look-up"),
    (r":(countTokens|computeTokens|embedContent|batchEmbedContents)", "look-up"),
    (r"/api/(embed|pull|show)", "look-up"),
    (r"^/|/health|/models(/[^/:]+)?|/api/(ps|tags|version)", "listing"),
    (r"/responses/resp_[^/]+(/cancel|/input_items)?", "listing"),
    (r"/conversations(/[^/:]+(/items)?)?", "storage"),
    (r"/(cachedContents|files)(/[^/:]+)?", "storage"),
    (r"/(assistants|memories|threads|uploads|uploads/[^/]+/(parts|complete)|vector_stores)", "storage"),
)


def clean_path(target: str) -> str:
    """The path alone. The host and the query can hold credentials, and decide nothing."""
    path = re.sub(r"^\w+://[^/]*", "", target.partition("?")[0])
    return re.sub("/+", "/", f"/{unquote(path)}").rstrip("/") or "/"


@lru_cache(1024)
def classify(target: str) -> Endpoint:
    path = clean_path(target)
    return next((kind for pattern, kind in _ENDPOINTS if re.search(rf"({pattern})\Z", path)), "unknown")
