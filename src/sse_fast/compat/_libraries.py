"""The libraries that can be sped up. Nothing here imports one."""

import sys

HTTP_CLIENTS = ("httpx2", "httpx")
# Those that `install()` takes unasked. Any other that is generated like them can be named.
SDKS = ("openai", "anthropic", "groq", "cerebras.cloud.sdk", "together")
DISTRIBUTIONS = {"cerebras-cloud-sdk": "cerebras.cloud.sdk"}  # Where the name to install is not the name to import.


def sdk_package(kind: type) -> str | None:
    """The imported package, generated like openai's, that defines this class."""
    package = kind.__module__
    while package and not (f"{package}._base_client" in sys.modules and f"{package}._streaming" in sys.modules):
        package = package.rpartition(".")[0]
    return package or None
