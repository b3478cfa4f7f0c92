import { checkBreakpoints } from "./cache-marks.ts";
import { checkJsonObject, checkText, refuseIf } from "./refusal.ts";

// The scripted model names a reasoning item `rs_N`, and the item that follows it `…_after_rs_N`.
const reasoningOf = (item) => /_after_(rs_\w+)$/.exec(item?.id ?? "")?.[1];

// An item that is sent without its id is taken on trust.
const follows = (item, id) =>
  item?.id ? reasoningOf(item) === id : item?.role === "assistant" || item?.type?.endsWith("_call");

export function checkResponses(request) {
  checkText(request);
  const parts = [request.input ?? []].flat().flatMap(({ content, output }) => content ?? output ?? []);
  checkBreakpoints(request, parts);
  if (typeof request.input === "string") return;
  const open = [];
  for (const [index, item] of request.input.entries()) {
    const { type = "message", id, call_id: callId } = item;
    refuseIf(
      type === "reasoning" && !follows(request.input[index + 1], id),
      `Item '${id}' was provided without its required following item`,
    );
    refuseIf(
      reasoningOf(item) && request.input[index - 1]?.id !== reasoningOf(item),
      `Item '${id}' was provided without its required 'reasoning' item`,
    );
    if (type === "function_call") checkJsonObject(item.arguments);
    refuseIf(type === "custom_tool_call" && typeof item.input !== "string", "Missing required parameter: input");
    refuseIf(
      type === "computer_call_output" && item.output.type !== "computer_screenshot",
      "output must be a screenshot",
    );

    const parts = [
      item.content,
      type.endsWith("tool_call_output") || type === "function_call_output" ? item.output : [],
    ];
    const allowed = item.role === "assistant" ? /^(output_text|refusal)$/ : /^input_(text|image|file|audio)$/;
    const typed = type === "reasoning" ? [] : parts.filter(Array.isArray).flat();
    refuseIf(
      typed.some((part) => !allowed.test(part.type)),
      `Invalid content part type in input[${index}]`,
    );

    if ((type.endsWith("_call") || type === "program") && callId) open.push(callId);
    if (!type.endsWith("_output") || (request.previous_response_id && !open.includes(callId))) continue;
    refuseIf(!open.includes(callId), `No tool call found for function call output with call_id ${callId}`);
    open.splice(open.indexOf(callId), 1);
  }
  refuseIf(open.length, `No tool output found for function call ${open[0]}`);
}
