"""The names of the dialects, in the order in which they are tried. Each has its folder in `dialects`."""

from typing import Literal, TypeAlias

DialectName: TypeAlias = Literal[
    "openai", "anthropic", "responses", "gemini", "ollama", "cohere", "bedrock", "interactions"
]
"""A provider's format that can be read."""

WritableDialect: TypeAlias = Literal["openai", "anthropic", "responses"]
"""A provider's format that can be written."""
