import { createHmac, randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { LRUCache } from "lru-cache";
import { joinBytes } from "../../base/bytes.ts";
import { settingsIn } from "../../base/config/projects.ts";
import { errorMessage } from "../../base/errors.ts";
import { asObject, tryParse } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import { wholeCounts } from "../../formats/codec.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { isLogin, listCredentials } from "../../formats/providers/credentials.ts";
import type { ModelCall, RelayContext, Step } from "../relay/context.ts";
import type { Prepared } from "../relay/jobs/prepare.ts";
import type { BodyFormat } from "../relay/jobs/read-body.ts";
import { type ClientRequest, forward } from "../relay/upstream.ts";

const MOST_BYTES = 256 * 2 ** 20;
const DAY_MS = 86_400_000;
const ANSWER_MS = 60_000;

/** An idle session's last request. Its headers hold the user's key, so it lives only until its last ping. */
interface Held
  extends BodyFormat,
    Pick<ModelCall, "url" | "body" | "runJob">,
    Required<Pick<Prepared, "view" | "pings">> {
  request: Omit<ClientRequest, "signal">;
  /** A cache's lifetime runs from the start of a request. */
  renewedAt: number;
  sent: number;
  timer?: NodeJS.Timeout;
}

type Context = Pick<RelayContext, "config" | "log">;

const nameTarget = ({ url, view }: Pick<Held, "url" | "view">) => `${url.origin}${url.pathname} ${view.model}`;

const SALT = randomBytes(16);

/** The same for one account, by a hash of its key that is of no use outside this process. */
function nameAccount({ url, view, request }: Pick<Held, "url" | "view" | "request">): string {
  const keys = listCredentials(request.headers, url).join();
  return `${nameTarget({ url, view })} ${createHmac("sha256", SALT).update(keys).digest("base64")}`;
}

/** Keeps the cache of each idle session's last view warm. */
export class KeepAlive {
  readonly #context: Context;
  readonly #held = new LRUCache<string, Held>({
    maxSize: MOST_BYTES,
    sizeCalculation: ({ body }) => 1 + sum(body, ({ length }) => length),
    dispose: ({ timer }) => clearTimeout(timer),
  });
  /** The upstreams and models that take no pings, so that no other session pays to find that out, and the accounts that were refused one. */
  readonly #unable = new LRUCache<string, true>({ max: 1000, ttl: DAY_MS });

  constructor(context: Context) {
    this.#context = context;
  }

  /** Holds each turn's view that the provider has accepted. */
  stepFor(tenant: string): Step {
    return {
      onAccepted: (call, prepared, { at }) => prepared.kind === "side" || this.#hold(tenant, call, prepared, at),
    };
  }

  #hold(tenant: string, call: ModelCall, { view, pings, body }: Prepared, at: number): void {
    const { url, route, runJob, request, facts } = call;
    const { headers } = request;
    const key = `${tenant} ${view.sessionId}`;
    this.#held.delete(key);
    // A sub-agent that goes quiet has most often finished.
    if (!pings?.most || isLogin(headers) || facts.isSubAgent) return;
    if ([nameTarget, nameAccount].some((name) => this.#unable.has(name({ url, view, request })))) return;
    // A ping would need another path where that names the model, and would use lent rights with no caller.
    if (route.model || call.context.upstream.signs) return;
    const held: Held = {
      format: route.format,
      contentEncoding: body ? null : headers.get("content-encoding"),
      request: { method: request.method, url: request.url, headers: new Headers(headers), body: null },
      body: [body ?? joinBytes(call.body)],
      ...{ url, runJob, view, pings, renewedAt: at, sent: 0 },
    };
    this.#held.set(key, held);
    this.#schedule(key, held);
  }

  clear(): void {
    this.#held.clear();
  }

  #schedule(key: string, held: Held): void {
    if (this.#held.peek(key) !== held) return;
    const work = async () => {
      const goesOn = await this.#ping(held).catch((error: unknown) => this.#stop(held, errorMessage(error)));
      if (goesOn && ++held.sent < held.pings.most) this.#schedule(key, held);
      else if (this.#held.peek(key) === held) this.#held.delete(key);
    };
    held.timer = setTimeout(work, Math.max(0, held.renewedAt + held.pings.intervalMs - Date.now())).unref();
  }

  #stop({ view }: Held, why: string): false {
    this.#context.log(`${view.sessionId}: keep-alive stops, as ${why}`);
    return false;
  }

  /** Gives whether another ping is worth sending. */
  async #ping(held: Held): Promise<boolean> {
    const { format, contentEncoding, url, runJob, view, pings } = held;
    const [context, at] = [this.#context, Date.now()];
    // After the machine has slept the cache is gone, and a ping would pay to write all of it.
    if (!settingsIn(context.config(), view.folder).cache.keep_alive_minutes || at - held.renewedAt > pings.lifetimeMs)
      return false;
    const about = { sessionId: view.sessionId, view: view.id, at };
    const claim = { ...about, notSince: at - pings.intervalMs / 2 };
    const ping = await runJob("preparePing", { format, contentEncoding, ...claim }, { body: held.body });
    if (!ping) return false;

    held.renewedAt = at;
    const request = { ...held.request, signal: AbortSignal.timeout(ANSWER_MS) };
    const dropped = { "content-length": undefined, "content-encoding": undefined };
    const headers = { ...dropped, accept: "application/json", "accept-encoding": "identity" };
    const { status, reply } = await forward({ url, request, body: ping.body, headers })
      .then(async ({ status, body }) => ({ status, reply: asObject(tryParse(await text(body))) }))
      .catch((error: unknown) => {
        // A server that takes this long is most likely writing a reply.
        if (request.signal.aborted) this.#unable.set(nameTarget(held), true);
        throw error;
      });
    const { replies, readUsage } = wireCodecFor(format);
    const usage = wholeCounts(readUsage(asObject(replies.usageIn(reply))));
    if (usage.promptTokens) await runJob("billPing", { ...about, model: view.model, usage });
    if (status === 200 && (usage.outputTokens || !usage.promptTokens)) this.#unable.set(nameTarget(held), true);
    // This may be about one account, such as its credit, and it costs the others nothing to try.
    if (status === 400 || status === 422) this.#unable.set(nameAccount(held), true);
    if (status !== 200) return this.#stop(held, `the provider answered a ping with ${status}`);
    if (usage.outputTokens) return this.#stop(held, "the provider wrote a reply to a ping");
    return usage.cacheReadTokens > usage.promptTokens / 2 || this.#stop(held, "a ping missed the cache");
  }
}
