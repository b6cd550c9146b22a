"""The control channel of a stream: requests in either direction, and their answers."""

from forensics.formats.claude.content import Content
from forensics.formats.claude.stream.inbox import Inbox
from forensics.formats.shared.reused_ids import ReusedIds
from forensics.model.events import Log
from forensics.model.places import Place
from forensics.model.values import EMPTY, Json, identifier, mapping, sequence, string

ENGINE_REQUESTS = frozenset(
    {"can_use_tool", "hook_callback", "mcp_message", "elicitation", "request_user_dialog", "oauth_token_refresh"}
)
_CHANGE_THE_MODEL = ("set_model", "set_permission_mode", "apply_flag_settings")


class ControlChannel:
    def __init__(self, log: Log, inbox: Inbox, content: Content) -> None:
        self.log, self._inbox, self._content = log, inbox, content
        self.saw_hook_callback = False
        self._open: dict[tuple[bool, str], tuple[str, Json]] = {}
        self._request_ids = ReusedIds()
        """Hosts count their requests from one again in each process, or use one id for every Stop."""

    def request(self, place: Place, frame: Json, from_host: bool) -> None:
        given_id, request = identifier(frame.get("request_id")), mapping(frame.get("request"))
        if given_id is None:
            return
        request_id, subtype = self._request_ids.new(given_id), string(request.get("subtype"))
        self._open[from_host, given_id] = request_id, request
        asker, call_id = "host" if from_host else "engine", string(request.get("tool_use_id"))
        self.log.add(place, "request_sent", request_id, parent=call_id, name=subtype, status=asker)
        if subtype == "interrupt":
            self.log.add(place, "interrupt_requested", request_id)
            self._inbox.stop_requested()
            if request.get("cancel_queued") is True:
                self._inbox.asked_to_withdraw.add("*")
        elif subtype == "cancel_async_message":
            self._inbox.asked_to_withdraw.add(string(request.get("message_uuid")) or "")
        elif subtype == "stop_task":
            self.log.add(place, "task_stop_requested", string(request.get("task_id")))
        elif subtype in _CHANGE_THE_MODEL:
            self.log.add(place, "command_ran", name=subtype, status="model")

    def response(self, place: Place, frame: Json, from_host: bool) -> None:
        response = mapping(frame.get("response"))
        given_id, body = identifier(response.get("request_id")), mapping(response.get("response"))
        if given_id is None:
            return
        asked = self._open.pop((not from_host, given_id), None)
        request_id, request = asked if asked else (self._request_ids.new(given_id), EMPTY)
        subtype = request.get("subtype")
        self.log.add(place, "request_closed", request_id, status="answered")
        # In one direction alone, `still_queued` is the only sign that an answer is to an interrupt.
        if subtype == "interrupt" or (not request and "still_queued" in body):
            status = "ok" if response.get("subtype") == "success" else "refused"
            self.log.add(place, "interrupt_acknowledged", request_id, status=status)
            self._inbox.asked_to_withdraw.discard("*")
            if status == "ok" and request.get("cancel_queued") is True:
                self._inbox.queue_cleared(place)
        withdrawn = request.get("message_uuid") or body.get("message_uuid") or self._inbox.last_withdrawn
        named = [withdrawn] if body.get("cancelled") is True else []
        for message_id in named or sequence(body.get("cancelled")):
            if type(message_id) is str:
                self._inbox.withdraw(place, message_id, requested=True)
        if subtype == "hook_callback":
            self.saw_hook_callback = True
            if response.get("subtype") == "error":
                event = string(mapping(request.get("input")).get("hook_event_name")) or "unknown"
                error = string(response.get("error")) or ""
                self._content.hook_failed(place, None, event, error, call=request.get("tool_use_id"))
        if subtype == "can_use_tool" and (call_id := string(request.get("tool_use_id"))):
            if body.get("behavior") == "allow":
                self.log.add(place, "tool_started", call_id, status="hint", text="the host allowed it", amount=0)
            elif body.get("behavior") == "deny":
                self.log.add(place, "tool_refused", call_id)

    def cancel(self, place: Place, frame: Json, from_host: bool) -> None:
        if withdrawn := self._open.pop((from_host, identifier(frame.get("request_id")) or ""), None):
            self.log.add(place, "request_closed", withdrawn[0], status="withdrawn")
