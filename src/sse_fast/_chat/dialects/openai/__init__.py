"""OpenAI chat completions, as OpenAI and the servers that imitate it send them."""
