import { checkBreakpoints, checkCacheControl } from "./cache-marks.ts";
import { checkJsonObject, checkText, refuseIf } from "./refusal.ts";

const UNANSWERED =
  "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'";

export function checkChat(request) {
  checkText(request);
  refuseIf(!request.messages.length, "messages must not be empty");
  const blocks = request.messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  checkCacheControl([...(request.tools ?? []), ...blocks, request]);
  checkBreakpoints(request, blocks);
  let open = [];
  for (const { role, content, tool_calls: calls = [], tool_call_id: id } of request.messages) {
    refuseIf(Array.isArray(content) && !content.length, "content must not be an empty array");
    refuseIf(content == null && !calls.length, "content may be null only beside tool_calls");
    // Mistral takes its own thinking back as a chunk of the content.
    const parts = (Array.isArray(content) ? content : []).filter(
      ({ type }) => type !== "thinking" || !/tral/.test(request.model),
    );
    refuseIf(
      parts.some(({ type }) => !/^(text|image_url|file|input_audio|refusal)$/.test(type)),
      "invalid content part type",
    );
    if (role === "tool") {
      refuseIf(
        !open.includes(id),
        "messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
      );
      refuseIf(
        parts.some(({ type }) => type !== "text"),
        "tool content must be text",
      );
      open.splice(open.indexOf(id), 1);
      continue;
    }
    refuseIf(open.length, UNANSWERED);
    for (const call of calls) if (call.function) checkJsonObject(call.function.arguments);
    open = calls.map((call) => call.id);
  }
  refuseIf(open.length, UNANSWERED);
}
