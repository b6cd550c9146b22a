"""Keeps apart calls or requests that a program gave the same id. Each use after the first gets a number."""


class ReusedIds:
    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def __contains__(self, given_id: str) -> bool:
        return given_id in self._uses

    def new(self, given_id: str) -> str:
        self._uses[given_id] = self._uses.get(given_id, 0) + 1
        return self.latest(given_id)

    def latest(self, given_id: str) -> str:
        uses = self._uses.get(given_id, 1)
        return given_id if uses == 1 else f"{given_id}#{uses}"
