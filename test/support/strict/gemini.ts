import { hash } from "node:crypto";
import { checkText, refuseIf } from "./refusal.ts";

const STAND_INS = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];
const BODY_FIELDS =
  /^(contents|systemInstruction|tools|toolConfig|generationConfig|safetySettings|cachedContent|continuationToken|labels)$/;
const DATA_FIELDS =
  /^(text|inlineData|fileData|functionCall|functionResponse|executableCode|codeExecutionResult|toolCall|toolResponse)$/;
const OTHER_PART_FIELDS = /^(thought|thoughtSignature|mediaResolution|videoMetadata|partMetadata)$/;
const RESULT_FIELDS = /^(id|name|response|parts)$/;

/** Before Gemini 3 a call has no id, and needs no signature. */
export const isOlderGemini = (model) => /gemini-[12]\./.test(model);

/** It fits only the part that it came with. A call's arguments are no part of it. */
export const signPart = ({ functionCall, text }) => hash("sha1", functionCall?.name ?? `text ${text}`, "base64");

/** A token that continues a reply holds a hash of the prompt. */
export const hashPrompt = ({ contents, systemInstruction, tools }) =>
  hash("sha1", JSON.stringify([contents, systemInstruction, tools]), "base64");

function refuseUnknown(holder, ...known) {
  const name = Object.keys(holder).find((key) => !known.some((pattern) => pattern.test(key)));
  refuseIf(name, `Invalid JSON payload received. Unknown name "${name}": Cannot find field.`);
}

/** What only a body on the wire must obey. A library's request also has its model. */
export const checkGeminiBody = (body) => refuseUnknown(body, BODY_FIELDS);

const pointersIn = (value) =>
  typeof value === "object" && value ? [value.$ref ?? [], ...Object.values(value).map(pointersIn)].flat() : [];

function checkPart(part) {
  refuseUnknown(part, DATA_FIELDS, OTHER_PART_FIELDS);
  const data = Object.keys(part).filter((key) => DATA_FIELDS.test(key));
  refuseIf(data.length !== 1, "required oneof field 'data' must have one initialized field");
  const { thoughtSignature: signature, functionResponse: result } = part;
  const fits = !signature || STAND_INS.includes(signature) || signature === signPart(part);
  refuseIf(!fits, part.thought ? "Invalid thought signature" : "Corrupted thought signature.");
  if (!result) return;
  refuseUnknown(result, RESULT_FIELDS);
  refuseIf(result.response?.constructor !== Object, "function_response.response must be an object");
  for (const inner of result.parts ?? []) refuseUnknown(inner, /^(inlineData|fileData)$/);
  const names = (result.parts ?? []).map(({ inlineData, fileData }) => (inlineData ?? fileData).displayName);
  refuseIf(
    pointersIn(result.response).some((name) => !names.includes(name)),
    "The referenced name in function_response.response does not match to a display_name in the function_response.parts",
  );
}

/** The SDK's chat keeps each event of a streamed reply as a content of its own. Together they are one turn. */
function toTurns(contents) {
  const turns = [];
  for (const { role = "user", parts } of contents) {
    refuseIf(role !== "user" && role !== "model", "Please use a valid role: user, model.");
    refuseIf(!parts?.length, "contents.parts must not be empty.");
    if (role === "model" && turns.at(-1)?.role === "model") turns.at(-1).parts.push(...parts);
    else turns.push({ role, parts: [...parts] });
  }
  return turns;
}

const callsIn = (turn) => turn?.parts.flatMap(({ functionCall }) => functionCall ?? []) ?? [];
const resultsIn = (turn) => turn?.parts.flatMap(({ functionResponse }) => functionResponse ?? []) ?? [];

function checkPairs(turn, before, after) {
  const calls = callsIn(turn);
  refuseIf(
    resultsIn(turn).length && !callsIn(before).length,
    "Please ensure that function response turn comes immediately after a function call turn.",
  );
  if (!calls.length) return;
  refuseIf(
    !before,
    "Please ensure that function call turn comes immediately after a user turn or after a function response turn.",
  );
  const results = resultsIn(after);
  refuseIf(
    results.length !== calls.length,
    "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.",
  );
  // The real provider often answers this with an empty reply and no error, which is worse.
  refuseIf(
    calls.some(({ id, name }, at) => name !== results[at].name || (id && results[at].id && id !== results[at].id)),
    "the function responses do not match the calls in id, name and order",
  );
}

export function checkGemini(request) {
  checkText(request);
  const { model, contents, cachedContent, systemInstruction, tools = [], toolConfig, continuationToken } = request;
  refuseIf(!contents?.length, "contents is not specified");
  refuseIf(
    cachedContent && (systemInstruction || tools.length || toolConfig),
    "CachedContent can not be used with GenerateContent request setting system_instruction, tools or tool_config.",
  );
  refuseIf(
    continuationToken && continuationToken !== hashPrompt(request),
    "The continuation token is of another prompt",
  );
  const names = tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name));
  refuseIf(new Set(names).size < names.length, "Duplicate function declaration found");
  refuseIf(
    names.some((name) => !/^[A-Za-z_][\w.:-]{0,127}$/.test(name)),
    "Invalid function name",
  );

  const turns = toTurns(contents);
  refuseIf(turns.at(-1).role === "model", "Requests ending with a model turn are not supported");
  for (const [index, turn] of turns.entries()) {
    for (const part of turn.parts) checkPart(part);
    checkPairs(turn, turns[index - 1], turns[index + 1]);
  }
  const opens = (turn) => turn.role === "user" && turn.parts.some(({ text }) => text) && !resultsIn(turn).length;
  const firstCalls = turns
    .slice(turns.findLastIndex(opens) + 1)
    .flatMap(({ parts }) => parts.find(({ functionCall }) => functionCall) ?? []);
  refuseIf(
    !isOlderGemini(model) && firstCalls.some(({ thoughtSignature }) => !thoughtSignature),
    "Function call is missing a thought_signature in functionCall parts.",
  );
}
