"""The short path from a socket to whoever reads an httpx response's body."""
