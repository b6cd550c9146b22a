"""The allow-lists of all programs, as one. A host's log holds the frames of several."""

import re
from itertools import chain

from forensics.formats.registry import PROGRAMS
from forensics.formats.shared.allowed import ALLOW_LIST as SHARED
from forensics.redaction.disclosure import Origin

_LISTS = [SHARED, *(program.allow_list() for program in PROGRAMS.values())]

VALUE_PATHS = frozenset(tuple(path.split(".")) for allowed in _LISTS for path in allowed.value_paths)
HOOK_PATHS = frozenset(tuple(path.split(".")) for allowed in _LISTS for path in allowed.hook_paths)
COMMAND_KEYS = frozenset(key for allowed in _LISTS for key in allowed.command_keys)
JSON_KEYS = frozenset(key for allowed in _LISTS for key in allowed.json_keys)
KEYS = frozenset(chain(COMMAND_KEYS, *VALUE_PATHS, *(allowed.keys for allowed in _LISTS)))
UNREAD_KEYS = frozenset(key for allowed in _LISTS for key in allowed.unread_keys)
ROUTINE_KEYS = frozenset(key for allowed in _LISTS for key in allowed.routine_keys)
WORDS = frozenset(chain(PROGRAMS, *(allowed.words for allowed in _LISTS)))
WORD = re.compile("|".join(pattern for allowed in _LISTS for pattern in allowed.word_patterns))
ORIGIN_BY_FIELD = {
    **{field: Origin.RESULT for allowed in _LISTS for field in allowed.result_fields},
    **{field: Origin.ERROR for allowed in _LISTS for field in allowed.error_fields},
}
ERROR_TEXT = re.compile("|".join(pattern for allowed in _LISTS for pattern in allowed.error_texts))
TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?")
_PRE_RELEASE = r"-(?:alpha|beta|rc|preview|nightly|dev)(?:\.?\d{1,8}(?:\.\d{1,4})?)?\b"
VERSION = re.compile(rf"\d{{1,3}}\.\d{{1,3}}\.\d{{1,4}}(?:{_PRE_RELEASE})?")
_OPENS_A_TAG = ("<", "[", "{", "`", "~", "\ufffd")


def _phrases_kept_in(origin: Origin) -> re.Pattern[str]:
    phrases: set[str] = set()
    patterns = [rf"(?:^|\] ){re.escape(opening)}" for allowed in _LISTS for opening in allowed.own_messages]
    for allowed in _LISTS:
        phrases.update(text for text in allowed.phrases if origin >= Origin.RESULT or text.startswith(_OPENS_A_TAG))
        phrases.update(allowed.error_phrases if origin is Origin.ERROR else ())
        patterns += [*allowed.message_patterns, *(allowed.phrase_patterns if origin >= Origin.RESULT else ())]
    longest_first = sorted(phrases, key=lambda text: (-len(text), text))
    return re.compile(f"({'|'.join([*map(re.escape, longest_first), *patterns])})")


PHRASES = {origin: _phrases_kept_in(origin) for origin in Origin}
