import { hash } from "node:crypto";
import { textOf } from "../support/payloads.ts";
import { REPLIES } from "../support/replies.ts";
import { WIRES } from "../support/wires.ts";

const SUMMARY = "<summary>Some files were read.</summary>";
/** More than either agent lets its history hold. */
const FULL_TOKENS = 390_000;

const isSubAgent = ({ headers }) => "x-claude-code-agent-id" in headers || "x-codex-parent-thread-id" in headers;
const isCompaction = ({ headers }) =>
  "x-claude-code-compaction" in headers || headers["x-codex-turn-metadata"]?.includes('"request_kind":"compaction"');

function newestResult({ request: { messages, input } }) {
  const results = input
    ? input.filter(({ type }) => type?.endsWith("_output")).map(({ output }) => output)
    : messages.flatMap(({ content }) => content).flatMap((one) => (one.type === "tool_result" ? [one.content] : []));
  return textOf({ request: results.at(-1) ?? "" });
}

/** A real provider makes up its call ids, and the proxy takes only such an id as proof of a history. */
const withRandomIds = (event) =>
  event.replace(/"(toolu|call)_\d+"/g, (id, kind) => `"${kind}_${hash("sha1", id).slice(0, 24)}"`);

/** The agent counts a reply's output too, which fills its window and leaves the proxy's idea of the prompt alone. */
const withFullWindow = (event) => event.replace(/"(output|total)_tokens":\d+/g, `"$1_tokens":${FULL_TOKENS}`);

function answerTrigger() {
  const usage = { input_tokens: 1000, output_tokens: 7, total_tokens: 1007 };
  return [
    { type: "response.output_item.done", item: { type: "compaction", encrypted_content: crypto.randomUUID() } },
    { type: "response.completed", response: { id: "resp_compacted", usage } },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

/**
 * Has the provider play generators, one as the agent's model and one as its sub-agent's. Each yields a reply, and gets
 * back the next request's text and newest result. A reply with `fillsWindow` makes the agent compact.
 * A generator is unset once it has ended, and `fault` holds the first thing that was thrown.
 */
export function directModel(provider) {
  const model = { main: undefined, subAgent: undefined, kinds: [], fault: undefined };
  function play(kind, call) {
    const { done, value = { text: "Done." } } = model[kind].next({ view: textOf(call), result: newestResult(call) });
    if (done) model[kind] = undefined;
    return value;
  }
  function reply(call) {
    const { format, request, bytes } = call;
    // The strict check does not know the encrypted part in which Codex hands a task to a sub-agent.
    WIRES[format].check({ ...request, input: request.input?.filter(({ type }) => type !== "agent_message") });
    const kind = isCompaction(call) ? "compaction" : isSubAgent(call) ? "subAgent" : "main";
    model.kinds.push(kind);
    if (request.input?.at(-1).type === "compaction_trigger") return answerTrigger();
    const scripted = kind === "compaction" ? { text: SUMMARY } : play(kind, call);
    const events = REPLIES[format](scripted, request, Math.ceil(bytes.length / 4), 0).events.map(withRandomIds);
    return scripted.fillsWindow ? events.map(withFullWindow) : events;
  }
  provider.raw = (outgoing, call) => {
    if (!call.format || !call.request) return outgoing.writeHead(404).end();
    try {
      const events = reply(call);
      outgoing.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
    } catch (fault) {
      model.fault ??= fault;
      // An agent would try again after any status that blames the server.
      outgoing.writeHead(400).end();
    }
  };
  return model;
}
