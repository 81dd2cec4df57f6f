"""Drop-in replacements for other libraries, on the compiled decoder."""
