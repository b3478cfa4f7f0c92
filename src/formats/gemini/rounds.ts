import { asNumber, asObject, asString, type JsonObject, omit, stableStringify } from "../../base/json.ts";
import type { Answer, Rounds } from "../rounds.ts";
import { bothSpellings, field, keyIn, partsOf, toList, withMembers } from "./fields.ts";
import { isBlank, joinReplies, splicer } from "./join-replies.ts";
import { candidateIn, partsIn, spokenText } from "./replies.ts";
import { RESULT_MEDIA } from "./results.ts";
import { declarationsIn } from "./settings.ts";
import { isCall } from "./signatures.ts";

const MOST_FUNCTIONS = 512;

/** A result repeats its call's name, and stands in its call's place. A call may have no id, so all three identify it. */
type CallSite = [place: number, name: string, id: string];

const readSite = ({ id }: Answer): CallSite => JSON.parse(id);

const callsIn = (parts: JsonObject[]) => parts.filter(isCall).map((part) => asObject(field(part, "functionCall")));
const isResult = (part: unknown) => Boolean(field(part, "functionResponse"));
const callingRules = (request: JsonObject) => asObject(field(field(request, "toolConfig"), "functionCallingConfig"));
const modeOf = (request: JsonObject) => asString(callingRules(request).mode).toUpperCase();

/** Whether the reply must have a form, by the older fields or by `responseFormat`, which may be a list. */
function isStructured(generation: unknown): boolean {
  const texts = toList(field(generation, "responseFormat")).map((format) => field(format, "text"));
  const types = [field(generation, "responseMimeType"), ...texts.map((text) => field(text, "mimeType"))];
  return (
    texts.some((text) => field(text, "schema")) ||
    types.some((type) => !/^(text.plain|.*unspecified)?$/i.test(asString(type)))
  );
}

/** The request with another list in place of each tool's functions. */
function withFunctions(request: JsonObject, change: (own: unknown[], isLast: boolean) => unknown[]): JsonObject {
  const tools = toList(request.tools);
  const last = tools.findLastIndex((tool) => field(tool, "functionDeclarations"));
  const changed = tools.map((tool, index) => {
    const [given, key] = [asObject(tool), keyIn(asObject(tool), "functionDeclarations")];
    return given[key] ? { ...given, [key]: change(toList(given[key]), index === last) } : tool;
  });
  return { ...request, tools: changed };
}

function withAnswers(answers: Answer[], following: unknown[], model: string): unknown[] {
  if (!answers.length) return following;
  const joins = partsOf(following[0]).some(isResult);
  const parts = joins ? partsOf(following[0]) : [];
  // Before Gemini 3, media stands beside the results and not in them.
  const isOlder = /gemini-[12]\./.test(model);
  for (const answer of answers) {
    const [[place, name, id], { text, media, isError }] = [readSite(answer), answer];
    const shown = media && RESULT_MEDIA.test(media.mediaType) && { mimeType: media.mediaType, data: media.data };
    const functionResponse = {
      ...(id && { id }),
      name,
      response: { [isError ? "error" : "output"]: text },
      ...(shown && !isOlder && { parts: [{ inlineData: shown }] }),
    };
    const resultsAt = parts.flatMap((part, index) => (isResult(part) ? [index] : []));
    parts.splice(resultsAt[place] ?? (resultsAt.at(-1) ?? -1) + 1, 0, { functionResponse });
    if (shown && isOlder) parts.push({ inlineData: shown });
  }
  return joins ? following.with(0, { ...asObject(following[0]), parts }) : [{ role: "user", parts }, ...following];
}

export const geminiRounds: Rounds = {
  // Vertex takes all functions in one tool.
  withTools: (request, tools) => withFunctions(request, (own, isLast) => (isLast ? [...own, ...tools] : own)),
  roomIn(request) {
    const [generation, rules] = [field(request, "generationConfig"), callingRules(request)];
    // Several candidates cannot be joined, nor calls whose arguments come in pieces. A round is added to a list.
    const cannotJoin =
      asNumber(field(generation, "candidateCount")) > 1 ||
      field(rules, "streamFunctionCallArguments") ||
      !Array.isArray(request.contents);
    if (cannotJoin || declarationsIn(request.tools).length + 2 > MOST_FUNCTIONS) return "none";
    // The texts of two rounds are not one JSON value.
    const isForced = modeOf(request) === "NONE" || toList(field(rules, "allowedFunctionNames")).length > 0;
    return isStructured(generation) || isForced ? "fixed" : "free";
  },
  withoutRecall(request, isOurs) {
    // A client that requires a call must still get one.
    if (modeOf(request) === "ANY")
      return withFunctions(request, (own) => own.filter((one) => !isOurs(asObject(one).name)));
    const key = keyIn(asObject(field(request, "toolConfig")), "functionCallingConfig");
    return withMembers(request, "toolConfig", { [key]: { mode: "NONE" } });
  },
  withoutContinuation: (request) => omit(request, bothSpellings("continuationToken")),
  read(reply) {
    const { finishReason } = candidateIn(reply);
    const parts = partsIn(reply).filter((part) => !isBlank(part));
    return {
      // The provider holds an unfinished reply in the token that continues it.
      items: parts.length && finishReason !== "CONTINUATION" ? [{ role: "model", parts }] : [],
      calls: callsIn(parts).map(({ id, name, args = {} }, place) => ({
        id: JSON.stringify([place, asString(name), asString(id)] satisfies CallSite),
        name: asString(name),
        input: args,
      })),
      cutShort: finishReason !== "STOP",
    };
  },
  withAnswers,
  identify(items) {
    // An unfinished reply has no items, and must not be taken for the echo of an empty one.
    if (!items.length) return "";
    const parts = items.flatMap(partsOf);
    const calls = callsIn(parts).map(({ name, args }) => [name, args ?? {}]);
    // A client may round a long number before it echoes it, so all are rounded here.
    return stableStringify([spokenText(parts).replace(/\s/g, ""), JSON.parse(JSON.stringify(calls))]);
  },
  // The client's results have the ids of its echo, which it may have made up.
  fit(items, echo, answers) {
    const echoed = callsIn(echo.flatMap(partsOf));
    const ours = answers.map((answer) => readSite(answer)[1]);
    const parts = partsOf(items.at(-1)).map((part) => {
      const call = asObject(part.functionCall);
      if (!isCall(part) || ours.includes(asString(call.name))) return part;
      const { id } = echoed.shift() ?? {};
      return id === call.id ? part : { ...part, functionCall: { ...call, id } };
    });
    return items.length ? items.with(-1, { ...asObject(items.at(-1)), parts }) : items;
  },
  join: joinReplies,
  splicer,
};
