"""Gives back to a session the prompts that a resume copied into it under the id of an earlier one.

prompt of A, reply of B, prompt of A, reply of B     one conversation, B's: older releases stamp only the replies anew
prompt of A, reply of A, prompt of B, reply of B     two sessions

The two differ only in the reply, so a record with another session's id is held until the next reply.
"""

from forensics.model.places import Place
from forensics.model.values import Json, string


class CarriedOver:
    def __init__(self) -> None:
        self.answering: object = None
        """The session of the latest reply. Its records need not be held, unless others already are."""
        self.held: list[tuple[Place, Json]] = []
        self._earlier_sessions: set[str | None] = set()

    def passing(self, place: Place, record: Json) -> list[tuple[Place, Json]]:
        """The records that can be read now, in order, each with the id of the session that it belongs to."""
        if record.get("isSidechain") is True and not self.held:
            return [(place, record)]
        self.held.append((place, record))
        if record.get("type") != "assistant" or record.get("isSidechain") is True:
            return []
        self.answering = record.get("sessionId")
        ancestor = record.get("parentUuid")
        for _, earlier in reversed(self.held):
            if ancestor and earlier.get("uuid") == ancestor:
                self._earlier_sessions.add(string(earlier.get("sessionId")))
                ancestor = earlier.get("parentUuid")
        self._earlier_sessions -= {string(self.answering), None}
        return self.release()

    def release(self) -> list[tuple[Place, Json]]:
        held, self.held = self.held, []
        own = {"sessionId": self.answering}
        return [
            (place, record | own if string(record.get("sessionId")) in self._earlier_sessions else record)
            for place, record in held
        ]
