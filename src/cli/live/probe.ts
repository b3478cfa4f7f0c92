import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { modelProfile } from "../../base/config/models.ts";
import { asObject, type JsonObject, tryParse } from "../../base/json.ts";
import type { ViewStats } from "../../core/policy/stats.ts";
import type { Engine } from "../../engine/engine.ts";
import type { ToolDefinition } from "../../formats/codec.ts";
import { readRequest, wireCodecFor } from "../../formats/index.ts";
import { PING_MS, type RelayContext } from "../../serve/relay/context.ts";
import { RELAY_JOBS, runHere } from "../../serve/relay/jobs/index.ts";
import { relay } from "../../serve/relay/relay.ts";
import { throughFetch } from "../../serve/relay/upstream.ts";
import type { Attempt, LiveModel } from "./live-model.ts";

export const SESSION = "doctor";
export const PASSWORD = "amber walrus lantern";
const OUTPUT_TOKENS = 2000;
const PART_LINES = 140;
/** The window that the conversation needs at its full size. Under a smaller one, it shrinks to fit. */
const FULL_WINDOW = 32_000;
const SYSTEM =
  "You are testing a connection. Fetch a report with fetch_report, one part in each turn, until it says that no parts are left. Think briefly before each call. Do not repeat or sum up what you read.";
const TOOL: ToolDefinition = {
  name: "fetch_report",
  description: "Fetch the next part of the report.",
  parameters: { type: "object", properties: {}, required: [] },
};

/** The password is in plain words in the middle of the first part, so that no preview or summary keeps it. */
function writePart(part: number, length: number): string {
  const lines = Array.from({ length }, (_, line) =>
    part === 1 && line === Math.floor(length / 2)
      ? `the password of the lighthouse is ${PASSWORD}`
      : `in part ${part} on day ${line} the tide was calm and the lamp was lit`,
  );
  return lines.join("\n");
}

export interface Turn {
  /** Every request that it took: the view, any repair, and any hidden rounds. */
  attempts: Attempt[];
  cut?: ViewStats["cut"];
  recalls: number;
  /** Unset where no reply came. */
  text?: string;
}

/** A small agent, whose requests take the same way as those through the proxy. */
export class Probe {
  readonly #live: LiveModel;
  readonly #engine: Engine;
  readonly #items: unknown[];
  parts = 0;
  hasMoreParts = true;
  /** The history ends with a tool's result. */
  isInLoop = false;

  constructor(live: LiveModel, engine: Engine) {
    this.#live = live;
    this.#engine = engine;
    this.#items = [this.#codec.composer.user("Fetch the report.")];
  }

  get #codec() {
    return wireCodecFor(this.#live.target.format);
  }

  #fit(size: number): number {
    const { contextLength } = modelProfile(this.#live.target.model, this.#engine.config);
    return Math.floor(size * Math.min(1, contextLength / FULL_WINDOW));
  }

  get hasThought(): boolean {
    return readRequest(this.#live.target.format, this.#request()).messages.some(({ thinking }) => thinking);
  }

  #request(): JsonObject {
    const { composer, defineTool } = this.#codec;
    // A model that thinks needs room for that, even in a small window.
    const maxOutputTokens = Math.min(OUTPUT_TOKENS, this.#fit(OUTPUT_TOKENS * 4));
    const asked = { system: SYSTEM, tools: [defineTool(TOOL)], items: this.#items, maxOutputTokens };
    // It sets no cache marks where leantail may, so that those are what the provider is tried with.
    const isOneOff = this.#engine.config.cache.marks;
    return composer.request({ model: this.#live.target.model, thinks: true, isOneOff, ...asked });
  }

  /** Makes one model call. Where the model has ended its turn, the user first says `words`. */
  async turn(words = "Fetch the next part."): Promise<Turn> {
    const { composer, rounds, replies } = this.#codec;
    const { url, model } = this.#live.target;
    const { messages } = readRequest(this.#live.target.format, this.#request());
    if (messages.at(-1)?.role === "assistant") this.#items.push(composer.user(words));
    const turn: Turn = { attempts: [], recalls: 0 };
    const context: RelayContext = {
      wiring: { traits: [] },
      jobsFor: () => runHere(RELAY_JOBS, this.#engine),
      config: () => this.#engine.config,
      log() {},
      warn() {},
      steps: [{ onView: (_, { view }) => (turn.cut ??= view.stats.cut), onRecall: () => turn.recalls++ }],
      upstream: throughFetch(async (_, init) => {
        const attempt = await this.#live.send(await new Response(init?.body).text());
        turn.attempts.push(attempt);
        return new Response(attempt.body, { status: attempt.status });
      }),
      pingMs: PING_MS,
    };
    const request = this.#request();
    const sent = { method: "POST", headers: { "x-leantail-session": SESSION }, body: JSON.stringify(request) };
    const { body } = await relay(context, new Request(new URL(url.pathname, url.origin), sent));
    const reply = asObject(tryParse(await text(ReadableStream.from(body))));
    // The usage is recorded just after the reply ends.
    await setImmediate();
    if (turn.attempts.at(-1)?.error !== undefined) return turn;

    const { items, calls } = rounds.read(reply, request);
    const nextPart = () =>
      this.hasMoreParts ? writePart(++this.parts, this.#fit(PART_LINES)) : "No parts are left. Say only: done.";
    const answers = calls.map(({ id }) => ({ id, text: nextPart(), isError: false }));
    this.#items.push(...items, ...rounds.withAnswers(answers, [], model));
    this.isInLoop = calls.length > 0;
    return { ...turn, text: replies.answerIn(reply).text };
  }
}
