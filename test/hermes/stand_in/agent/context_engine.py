"""Stands in for Hermes's base class. test/hosts checks these signatures against the real ones."""

from abc import ABC, abstractmethod


class ContextEngine(ABC):
    last_prompt_tokens = 0
    threshold_tokens = 0
    context_length = 0

    @property
    @abstractmethod
    def name(self): ...

    @abstractmethod
    def update_from_response(self, usage): ...

    @abstractmethod
    def should_compress(self, prompt_tokens=None): ...

    @abstractmethod
    def compress(self, messages, current_tokens=None, focus_topic=None, force=False, memory_context=""): ...

    def select_context(self, request_messages, *, conversation_messages=None, incoming_message=None, budget_tokens=0):
        return None

    def on_session_start(self, session_id, **kwargs):
        return None

    def get_tool_schemas(self):
        return []

    def handle_tool_call(self, name, args, **kwargs):
        return "{}"

    def update_model(self, model, context_length, base_url="", api_key="", provider="", api_mode=""):
        return None
