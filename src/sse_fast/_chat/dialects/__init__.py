"""One module for each wire format."""

from sse_fast._chat.dialects.anthropic import Anthropic
from sse_fast._chat.dialects.gemini import Gemini
from sse_fast._chat.dialects.openai import OpenAI
from sse_fast._chat.dialects.responses import Responses

DIALECTS: dict[str, type[OpenAI | Anthropic | Responses | Gemini]] = {
    "openai": OpenAI,
    "anthropic": Anthropic,
    "responses": Responses,
    "gemini": Gemini,
}
