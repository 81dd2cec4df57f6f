"""How a dialect uses each member of a frame that is a plain fragment. The fast path may vary only what this allows.

A dialect's `ROLES` maps member names to a role, or to such a map for an object or an array of objects.
In a map, `OTHERS` gives the role of the members not named (`FIXED` by default), and `ITSELF` gives the role
of a string that stands where the object could.
"""

FIXED = 0
"""Its value may change the result."""
IGNORED = 1
"""Never read, and neither is anything inside it."""
ONCE = 2
"""Read only until a string that is not empty has been seen there."""
USAGE = 3
"""Read only by `usage_in`, and only the last frame's counts."""
FRAGMENT = 4
"""A string that may be the fragment. All that matters of it is whether it is empty or equals another such string."""
EXTRA = 5
"""Given as it is, in one `ExtraDelta`, unless it is empty. Only that matters of an array that is it, or in it."""

OTHERS = "*"
ITSELF = ""
