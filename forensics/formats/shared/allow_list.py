"""What a program writes of its own accord, which is all that redaction lets through.

Any other key or value becomes a numbered stand-in. A finding that needs more than this list cannot be put in a bundle.
"""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class AllowList:
    keys: Collection[str] = ()
    """The keys that its readers look at. What is under them is redacted piece by piece."""
    unread_keys: Collection[str] = ()
    """Its other keys. The name is kept, and all that is under it becomes one stand-in."""
    value_paths: Collection[str] = ()
    """Where it writes a number, a time or a version: the keys from the top of a record or a frame, joined by dots.

    A key alone is not enough, because a person can type a `code` or a `time` into a form.
    """
    words: Collection[str] = ()
    """Whole values, such as the names of its record types and its tools."""
    word_patterns: Collection[str] = ()
    """Regular expressions for whole values, such as the names of models."""
    phrases: Collection[str] = ()
    """Its fixed sentences, which are kept in an error or a tool's result, and its tags, which are kept in any text."""
    phrase_patterns: Collection[str] = ()
    """Regular expressions for such sentences, without groups."""
    error_phrases: Collection[str] = ()
    """Everyday words that name an error's cause. They are kept only in an error."""
    own_messages: Collection[str] = ()
    """How the messages that it sends in a person's place begin. They are kept at a line's start, or after a `]`."""
    message_patterns: Collection[str] = ()
    """Regular expressions for what else it writes among a person's or a model's words. They are kept in any text."""
    error_fields: Collection[str] = ()
    """Where it reports an error: under a `key`, or in an object that has `key=value`."""
    result_fields: Collection[str] = ()
    """The same for the result of a tool or a hook."""
    error_texts: Collection[str] = ()
    """Regular expressions for the start of a text that reports an error although no field says so."""
    command_keys: Collection[str] = ()
    """Keys that hold a shell command. One that only reads keeps its verb, so that it looks no worse than it was."""
    hook_paths: Collection[str] = ()
    """Where it names a hook's command, written as `value_paths` are. That it reads as a guard's is kept."""
    json_keys: Collection[str] = ()
    """Keys that hold an object as a JSON string."""
    routine_keys: Collection[str] = ()
    """Of its keys, those that tell one record from no other. A bug report leaves them out of the records it quotes."""
