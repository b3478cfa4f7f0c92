"""The pipe to leantail's Node process, which all of one Hermes's chats share."""

import contextlib
import itertools
import json
import logging
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from typing import Any

Json = dict[str, Any]

# Long enough for a summary model. A process that takes longer is taken to hang.
ANSWER_SECONDS = 300


def tell(message: str) -> None:
    """Shows a line in the terminal, and in the log, which is all that a gateway has."""
    print(f"leantail: {message}", file=sys.stderr, flush=True)
    logging.getLogger("leantail").warning(message)


class _Process:
    def __init__(self, command: list[str]) -> None:
        # In a session of its own, Ctrl-C does not reach it. It ends when its stdin closes.
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self.waiting: dict[int, Future[Json]] = {}
        self.has_ended = False
        self._writing = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        try:
            for line in self.child.stdout or []:
                reply = json.loads(line)
                if "notice" in reply:
                    tell(reply["notice"])
                else:
                    self.waiting.pop(reply["id"]).set_result(reply)
        finally:
            self.has_ended = True
            self.child.kill()
            self.child.wait()
            for future in list(self.waiting.values()):
                future.set_exception(ConnectionError("its process ended"))

    def ask(self, request: Json) -> Json:
        line = json.dumps(request, default=str).encode() + b"\n"
        future = self.waiting[request["id"]] = Future()
        if self.has_ended or not self.child.stdin:
            raise ConnectionError("its process ended")
        # The write blocks too where the process has stopped reading, so the time runs from before it.
        began = time.monotonic()
        deadline = threading.Timer(ANSWER_SECONDS, self.child.kill)
        deadline.daemon = True
        deadline.start()
        try:
            with self._writing:
                self.child.stdin.write(line)
                self.child.stdin.flush()
            return future.result()
        except ConnectionError:
            # A broken pipe can show before the reading thread has seen the end.
            self.has_ended = True
            if time.monotonic() - began >= ANSWER_SECONDS:
                raise TimeoutError("its process gave no answer") from None
            raise
        finally:
            deadline.cancel()


class Bridge:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._process: _Process | None = None
        self._starting = threading.Lock()
        self._ids = itertools.count()

    def __deepcopy__(self, _memo: object) -> "Bridge":
        # Hermes copies the engine for each agent.
        return self

    def _running(self) -> _Process:
        with self._starting:
            if self._process and self._process.has_ended:
                tell("its process had ended, and is started again")
                self._process = None
            self._process = self._process or _Process(self._command)
            return self._process

    def call(self, method: str, **fields: object) -> Json:
        """Gives the result, or raises with the cause. Every call is safe to repeat but `observe`."""
        request = {"id": next(self._ids), "method": method, **fields}
        reply: Json | None = None
        if method != "observe":
            with contextlib.suppress(ConnectionError):
                reply = self._running().ask(request)
        reply = reply or self._running().ask(request)
        if "error" in reply:
            raise RuntimeError(reply["error"])
        result: Json = reply["result"]
        return result
