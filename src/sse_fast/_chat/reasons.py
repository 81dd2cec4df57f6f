"""What a finish reason means, whichever provider's word it is. Gateways pass these words between dialects."""

import re
from enum import Enum, auto
from functools import lru_cache

from sse_fast._chat.events import StopReason

OWN_REASONS = {reason.value: reason for reason in StopReason}
_LONGEST = 100
_STOPPED_EARLY = ("incomplete", "max_messages", "other", "pause_turn", "reasoning_deadline_exceeded", "time_limit")


class Meaning(Enum):
    FAILURE = auto()
    TOKEN_LIMIT = auto()
    VOID = auto()  # The answer stands as far as it goes, and none of its calls may run.
    OTHER = auto()


# The first that is found counts.
_WORDS = {
    # Anthropic ends a turn in an orderly way with these two, although they sound like failures.
    r"^(schema_enforcement_failed|server_timeout)$": Meaning.VOID,
    r"error|abort|fail|malformed|invalid|insufficient|unexpected|too_many|missing|timed?_?out|cancel|interrupt"
    r"|overload|unavailable|disabled|exception": Meaning.FAILURE,
    r"length|max_?\w*tokens|tokens?_?limit|context_?window": Meaning.TOKEN_LIMIT,
    r"refus|filter|safety|sensitive|guardrail|prohibited|block|recitation": Meaning.VOID,
}


def meaning_of(reason: str) -> Meaning:
    return _meaning_of(reason[:_LONGEST])


@lru_cache(maxsize=256)
def _meaning_of(reason: str) -> Meaning:
    return next((meaning for words, meaning in _WORDS.items() if re.search(words, reason.lower())), Meaning.OTHER)


def is_complete(reason: str) -> bool:
    """Whether a choice with this finish reason has all that the model meant to say."""
    return meaning_of(reason) is Meaning.OTHER and reason.lower() not in _STOPPED_EARLY
