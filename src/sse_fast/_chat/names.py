"""The names of the dialects, in the order in which they are tried. Each has its folder in `dialects`."""

from typing import Literal, TypeAlias

DialectName: TypeAlias = Literal[
    "openai", "anthropic", "responses", "gemini", "ollama", "cohere", "bedrock", "interactions"
]
