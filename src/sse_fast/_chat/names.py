"""The names of the dialects, for type checkers."""

from typing import Literal, TypeAlias

DialectName: TypeAlias = Literal[
    "openai", "anthropic", "responses", "gemini", "ollama", "cohere", "bedrock", "interactions"
]
