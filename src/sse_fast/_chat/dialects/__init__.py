"""One module for each wire format."""

from sse_fast._chat.dialects.anthropic.reading import Anthropic
from sse_fast._chat.dialects.gemini.reading import Gemini
from sse_fast._chat.dialects.openai.reading import OpenAI
from sse_fast._chat.dialects.responses.reading import Responses

DIALECTS: dict[str, type[OpenAI | Anthropic | Responses | Gemini]] = {
    "openai": OpenAI,
    "anthropic": Anthropic,
    "responses": Responses,
    "gemini": Gemini,
}
