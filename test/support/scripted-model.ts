import { output, stringsIn, summaryOf } from "./payloads.ts";

/** How a client's tool is called. Codex names a tool in a namespace with a dot. */
export function callTo(name, input) {
  const [tool, namespace] = name.split(".").reverse();
  return { tool, namespace, input };
}

/** The text of the newest tool result, in any format. */
export function newestResult({ messages, input, contents }) {
  if (contents) {
    const { response } =
      contents.flatMap(({ parts }) => parts).findLast((part) => part.functionResponse)?.functionResponse ?? {};
    return response?.output ?? response?.error ?? "";
  }
  const results = input
    ? input.filter(({ type }) => type?.endsWith("_output")).map((item) => item.output)
    : messages.flatMap(({ role, content }) =>
        role === "tool"
          ? [content]
          : [content]
              .flat()
              .filter((block) => block?.type === "tool_result")
              .map((block) => block.content),
      );
  return [results.at(-1) ?? ""]
    .flat()
    .map((part) => part.text ?? part)
    .join("\n");
}

/**
 * Stands in for the model. It reads files until it meets a placeholder, recalls it, reads on until it meets a summary,
 * and searches. Then it reads on up to `files`. It knows the tools' names and the handle only from the view.
 */
export function scriptedModel(shell, { files = 0, prose = 2500 } = {}) {
  const seen = { files: 0 };
  const readNext = () => ({
    thinking: "Next file.",
    // Prose cannot be evicted, so it brings on a compaction.
    text: seen.recalling ? output(`note ${seen.files}`, prose) : "Reading.",
    calls: [shell(`cat file${seen.files++}.txt`)],
  });
  const script = (call) => {
    const result = newestResult(call.request);
    if (seen.searching) seen.found ??= result;
    if (seen.searching ? seen.files >= files : seen.files >= (files || 32))
      return { thinking: "Done.", text: "ALL DONE" };
    if (seen.searching) return readNext();
    if (seen.files === 1) seen.original ??= result;
    if (seen.recalling) seen.recalled ??= result;

    const pointer = stringsIn(call.request)
      .map((text) => /\[evicted: .* (?:terminal|file_read|other) .* (\S*session_recall) (r_\w+)\]/.exec(text))
      .find(Boolean);
    if (pointer && !seen.recalling) {
      seen.recalling = true;
      return { thinking: "Recall it.", calls: [callTo(pointer[1], { handle: pointer[2] })] };
    }
    const search = seen.recalled && /(\S*session_search)\(/.exec(summaryOf(call) ?? "");
    if (!search) return readNext();
    seen.searching = true;
    return { thinking: "Search.", calls: [callTo(search[1], { query: "needle1z" })] };
  };
  return { script, seen };
}
