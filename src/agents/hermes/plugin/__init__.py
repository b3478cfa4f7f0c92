"""leantail as a context engine of Hermes. It only carries messages: leantail's own process decides everything."""

import json
from typing import Any

from agent.context_engine import ContextEngine

from .bridge import Bridge, Json, tell


class LeantailEngine(ContextEngine):  # type: ignore[misc]
    name = "leantail"
    emit_automatic_compaction_status = False

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._chat: Json = {}
        # The last view, until its reply has reported its usage.
        self._view: Json | None = None
        self._last_fault = ""

    def _ask(self, method: str, **fields: object) -> Json:
        """Gives nothing where leantail fails, so that Hermes goes on without it."""
        try:
            result = self._bridge.call(method, chat=self._chat, **fields)
        except Exception as fault:
            if str(fault) != self._last_fault:
                tell(f"failed ({fault}), so Hermes sends its whole history; the next call tries again")
            self._last_fault = str(fault)
            return {}
        self._last_fault = ""
        return result

    def on_session_start(self, session_id: str, **about: Any) -> None:
        self._chat["session"] = session_id
        self._chat["home"] = about.get("hermes_home") or self._chat.get("home")

    def update_model(self, model: str, context_length: int, *_more: Any, **_named: Any) -> None:
        # The other arguments hold the key, which leantail has no use for.
        self._chat.update(model=model, contextLength=context_length)
        self.context_length = self.threshold_tokens = context_length

    def get_tool_schemas(self) -> list[Json]:
        tools: list[Json] = self._ask("tools").get("tools", [])
        # Hermes does not ask where the user has turned these tools off, and the view must then promise none.
        self._chat["hasTools"] = bool(tools)
        return tools

    def handle_tool_call(self, name: str, args: Json, **_about: Any) -> str:
        result = self._ask("runTool", name=name, input=args) or {"error": "leantail is not running; try again"}
        return json.dumps(result, ensure_ascii=False)

    def select_context(self, request_messages: list[Json], **_about: Any) -> list[Json] | None:
        result = self._ask("view", messages=request_messages)
        self._view = result.get("view")
        self.threshold_tokens = result.get("thresholdTokens", self.threshold_tokens)
        messages: list[Json] | None = result.get("messages")
        return messages

    def update_from_response(self, usage: Json) -> None:
        self.last_prompt_tokens = usage.get("prompt_tokens", 0)
        self.last_completion_tokens = usage.get("completion_tokens", 0)
        self.last_total_tokens = usage.get("total_tokens", 0)
        view, self._view = self._view, None
        if view:
            self._ask("observe", view=view, usage=usage)

    def should_compress(self, prompt_tokens: int | None = None) -> bool:
        return False

    def compress(
        self,
        messages: list[Json],
        current_tokens: int | None = None,
        focus_topic: str | None = None,
        force: bool = False,
        **_about: Any,
    ) -> list[Json]:
        """Hermes stores what this returns, so it returns the history unchanged, and the next view is compacted."""
        # Unasked, it comes after a refusal, or from the gateway's upkeep on every turn of a long chat.
        if force or self._view:
            self._ask("compress", focus=focus_topic)
        return messages


def register(context: Any, command: list[str]) -> None:
    context.register_context_engine(LeantailEngine(Bridge(command)))
