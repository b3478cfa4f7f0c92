"""Loads the plug-in as Hermes does. Each line on stdin is a call to one agent's engine, made in a thread of its own."""

import copy
import importlib.util
import json
import sys
import threading
from types import SimpleNamespace

folder = sys.argv[1]
spec = importlib.util.spec_from_file_location("plugin", f"{folder}/__init__.py", submodule_search_locations=[folder])
plugin = sys.modules["plugin"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(plugin)
registered = []
plugin.register(SimpleNamespace(register_context_engine=registered.append))
engines = {}
printing = threading.Lock()


def answer(call, engine):
    result = getattr(engine, call["method"])(*call["args"], **call["named"])
    with printing:
        print(json.dumps({"id": call["id"], "result": result, "threshold": engine.threshold_tokens}), flush=True)


for line in sys.stdin:
    call = json.loads(line)
    if call["agent"] not in engines:
        engines[call["agent"]] = copy.deepcopy(registered[0])
    threading.Thread(target=answer, args=(call, engines[call["agent"]])).start()
