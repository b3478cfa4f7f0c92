import { dumpOfRequest } from "../../archive/dump-of-request.ts";
import { itemsOf } from "../../formats/history.ts";
import { codecFor } from "../../formats/index.ts";
import type { Answer, IsOurs, ModelToolCall } from "../../formats/rounds/rounds.ts";
import { type RunToolOptions, runTool, type ToolResult } from "../../recall/tools.ts";
import { openStore } from "../../store/open-store.ts";
import { messageOf } from "../../util/errors.ts";
import { asString, type JsonObject } from "../../util/json.ts";
import { exchange } from "../exchange.ts";
import { type ModelCall, type Prepared, prepare } from "../prepare.ts";
import { replyKey } from "./hidden-rounds.ts";
import { toolsWith, withBody } from "./offer.ts";

/** The most rounds of recall behind one reply. */
export const MOST_ROUNDS = 6;
const LAST_ROUND = "That was the last recall for this reply. Answer now, or call one of your other tools.";

/** The rounds behind one reply to the client. */
export class RecallLoop {
  readonly isOurs: IsOurs;
  readonly #first: ModelCall;
  readonly #replies: JsonObject[] = [];
  readonly #items: unknown[] = [];
  #answers: Answer[] = [];
  #sessionId: string | undefined;

  constructor(call: ModelCall, { view }: Prepared) {
    const names: unknown[] = toolsWith(call.offer?.prefix ?? "").map(({ name }) => name);
    this.isOurs = (tool) => names.includes(tool);
    this.#first = call;
    this.#sessionId = view?.sessionId;
  }

  get #rounds() {
    return codecFor(this.#first.route.format).rounds;
  }

  /** Takes a round's reply, and answers its recall calls. Says whether the client already has all of it, or another round follows. */
  async take(reply: JsonObject): Promise<"plain" | "again" | "done"> {
    const { items, calls, cutShort } = this.#rounds.read(reply, this.#first.body);
    const ours = calls.filter(({ name }) => this.isOurs(name));
    const round = this.#replies.push(reply);
    if (round === 1 && !ours.length) return "plain";
    this.#items.push(...this.#rounds.withAnswers(this.#answers, items));
    this.#answers = await Promise.all(ours.map((call, index) => this.#answer(call, round, index === ours.length - 1)));
    // Past the limit the model is refused once, and then gets a round in which it cannot recall.
    return ours.length && ours.length === calls.length && !cutShort && round <= MOST_ROUNDS + 1 ? "again" : "done";
  }

  async #answer({ id, name, input }: ModelToolCall, round: number, isLast: boolean): Promise<Answer> {
    if (round > MOST_ROUNDS) return { id, text: `Not run. ${LAST_ROUND}`, isError: true };
    const { proxy } = this.#first;
    proxy.metrics?.countRecall();
    const asked = { name, input, sessionId: this.#sessionId };
    const result = await runTool(proxy.engine().store, asked, { rejectsUnavailable: true })
      .catch(() => this.#runOnRequest(asked))
      .catch((error: unknown) => ({ text: `Recall is not available now: ${messageOf(error)}`, isError: true }));
    const notice = round === MOST_ROUNDS && isLast ? `\n\n[${LAST_ROUND}]` : "";
    return { id, ...result, text: result.text.toWellFormed() + notice };
  }

  /** With the store out of reach, the client's own request still holds every original. */
  async #runOnRequest(asked: RunToolOptions): Promise<ToolResult> {
    const { route, body } = this.#first;
    const dump = dumpOfRequest({ format: route.format, request: body, sessionId: this.#sessionId });
    const store = await openStore(":memory:");
    try {
      await store.restore(dump);
      return await runTool(store, { ...asked, sessionId: dump.session.id });
    } finally {
      await store.close();
    }
  }

  /** Sends the next round, which gets a view like any other request. */
  async next(): Promise<Response> {
    const { route, body } = this.#first;
    const { historyKey } = codecFor(route.format);
    const history = [...itemsOf(body[historyKey]), ...this.#items, ...this.#rounds.withAnswers(this.#answers, [])];
    const extended = { ...body, [historyKey]: history };
    const spent = this.#replies.length > MOST_ROUNDS;
    const call = {
      ...withBody(this.#first, spent ? this.#rounds.withoutRecall(extended, this.isOurs) : extended),
      hidden: true,
    };
    const prepared = await prepare(call);
    this.#sessionId = prepared.view?.sessionId ?? this.#sessionId;
    return exchange(call, prepared);
  }

  /** Stores the rounds, so that later requests can have them back, and gives the reply that the client sees. */
  async finish(): Promise<JsonObject> {
    const { proxy, route, body, parent, side } = this.#first;
    const joined = this.#rounds.join(this.#replies, this.isOurs);
    if (side) return joined;
    const key = replyKey(route.format, this.#rounds.read(joined, body).items);
    const answers = this.#answers;
    // A client may continue the reply by the id of its first round or of its last.
    const ids = this.#rounds.previousIdKey && body.store !== false ? this.#replies.map(({ id }) => asString(id)) : [];
    const held = ids.map((id) => ({ parent: id, key: id, lastId: ids.at(-1), items: [], answers }));
    const { store, warn } = proxy.engine();
    await store
      .saveRounds([{ parent, key, items: this.#items, answers }, ...held], this.#sessionId ?? "")
      .catch((error: unknown) => warn(`${messageOf(error)}; recall rounds are kept in memory until it is back`));
    return joined;
  }
}
