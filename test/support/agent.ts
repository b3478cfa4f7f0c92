import { onTestFinished } from "vitest";
import { createLeantail } from "../../src/index.ts";
import { bash, output } from "./payloads.ts";
import { asCached, WIRES } from "./wires.ts";

/** Evicts as soon as it may, so that a test needs few turns. */
export const EAGER = { timing: "always", protect_last_n: 2, min_age_turns: 1, keep_errors_turns: 1 };

export function deepFreeze(value) {
  if (typeof value === "object" && value && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** A scripted agent. It keeps its whole history, sends it through the library, and has a strict provider check each view. */
export class Agent {
  items = [];
  views = [];
  warnings = [];
  now = Date.UTC(2026, 0, 1, 12);
  serial = 0;

  static async start(options = {}) {
    const agent = Object.assign(
      new Agent(),
      { format: "anthropic", model: "claude-sonnet-4-6", store: ":memory:", fields: {} },
      options,
    );
    agent.wire = WIRES[agent.format];
    await agent.restart();
    onTestFinished(() => agent.lean.close());
    return agent.say(options.opening ?? "Fix the build.");
  }

  async restart(config = this.config) {
    await this.lean?.close();
    this.config = config;
    this.lean = await createLeantail({
      store: this.store,
      config,
      summarize: this.summarize,
      waitUntil: this.waitUntil,
      onWarning: (message) => this.warnings.push(message),
    });
  }

  say(text, image = undefined) {
    this.items.push(...this.wire.user(text, image));
    return this;
  }

  get request() {
    return deepFreeze({ model: this.model, ...this.wire.request(this.items, this.client), ...this.fields });
  }

  async send(method = "assemble", more = {}) {
    this.now += 1000;
    const view = await this.lean[method]({
      format: this.format,
      request: this.request,
      sessionId: this.sessionId,
      now: this.now,
      ...more,
    });
    this.wire.check(view.request);
    this.views.push(view);
    return view;
  }

  compress(focus = undefined) {
    return this.send("compress", { focus });
  }

  /** Adds a reply to the last view, and the results of its calls. */
  reply({ calls = [], ...rest }) {
    const serial = ++this.serial;
    const named = calls.map((call, index) => ({ id: `call_${serial}_${index}`, ...call }));
    this.items.push(
      ...this.wire.reply({ ...rest, calls: named, serial }, this.views.at(-1)?.request),
      ...this.wire.results(named),
    );
    return this;
  }

  async turn(reply) {
    await this.send();
    return this.reply(reply);
  }

  /** Turns of ordinary work, each with one large result. */
  async work(turns, { tokens = 2000, ...reply } = {}) {
    for (let turn = 0; turn < turns; turn++) {
      await this.send();
      this.pad(1, { tokens, ...reply });
    }
    return this;
  }

  /** The same, added to the history without a request. */
  pad(turns, { tokens = 2000, ...reply } = {}) {
    for (let turn = 0; turn < turns; turn++) {
      const step = `step ${this.serial}`;
      this.reply({ text: `On to ${step}.`, calls: [bash(`run ${step}`, output(step, tokens))], ...reply });
    }
    return this;
  }

  get cuts() {
    return this.views.map(({ stats }) => stats.cut).filter((cut) => cut !== "none");
  }

  cached(request) {
    return asCached(request[this.wire.key]);
  }

  extends(view, before) {
    const items = this.cached(view.request);
    return this.cached(before.request).every((item, index) => item === items[index]);
  }

  tool(name, input) {
    return this.lean.runTool({ name, input, sessionId: this.views.at(-1).sessionId });
  }
}
