import { errorMessage, HttpError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { isAddedTool } from "../../engine/add-tools.ts";
import { replyKey } from "../../engine/hidden-rounds.ts";
import { wireCodecFor } from "../../formats/index.ts";
import type { Answer, IsOurs, ModelToolCall } from "../../formats/rounds.ts";
import type { ModelCall } from "./context.ts";
import { exchange } from "./exchange.ts";
import type { Prepared } from "./jobs/prepare.ts";
import { prepareView } from "./prepare-view.ts";
import type { ModelReply } from "./reply.ts";

/** The most rounds of recall behind one reply. */
export const MOST_ROUNDS = 6;
const LAST_ROUND = "That was the last recall for this reply. Answer now, or call one of your other tools.";

/** The rounds behind one reply to the client. */
export class RecallRounds {
  readonly isOurs: IsOurs;
  readonly #call: ModelCall;
  readonly #first: Prepared;
  readonly #replies: JsonObject[] = [];
  readonly #items: unknown[] = [];
  #answers: Answer[] = [];

  constructor(call: ModelCall, first: Prepared) {
    this.isOurs = isAddedTool(first.addedTools ?? {});
    this.#call = call;
    this.#first = first;
  }

  get #rounds() {
    return wireCodecFor(this.#call.route.format).rounds;
  }

  /**
   * Takes a round's reply, and answers its recall calls. `plain` is a first reply with no such call, which goes to the
   * client as it is. `again` asks for another round, and `done` for the rounds to be joined.
   */
  async take(reply: JsonObject): Promise<"plain" | "again" | "done"> {
    const { items, calls, cutShort } = this.#rounds.read(reply, this.#first.settings);
    const ours = calls.filter(({ name }) => this.isOurs(name));
    const round = this.#replies.push(reply);
    if (round === 1 && !ours.length) return "plain";
    this.#items.push(...this.#rounds.withAnswers(this.#answers, items, this.#first.view.model));
    this.#answers = await Promise.all(ours.map((call, index) => this.#answer(call, round, index === ours.length - 1)));
    // Past the limit the model is refused once, and then gets a round in which it cannot recall.
    return ours.length && ours.length === calls.length && !cutShort && round <= MOST_ROUNDS + 1 ? "again" : "done";
  }

  async #answer({ id, name, input }: ModelToolCall, round: number, isLast: boolean): Promise<Answer> {
    if (round > MOST_ROUNDS) return { id, text: `Not run. ${LAST_ROUND}`, isError: true };
    const { context, body, facts, runJob } = this.#call;
    for (const step of context.steps) step.onRecall?.();
    const { view, answerTokens } = this.#first;
    const asked = { name, input, sessionId: view.sessionId, answerTokens, bodyFormat: facts };
    const result = await runJob("answerRecall", asked, { body }).catch((error: unknown) => ({
      text: `Recall is not available now: ${errorMessage(error)}`,
      isError: true,
    }));
    const notice = round === MOST_ROUNDS && isLast ? `\n\n[${LAST_ROUND}]` : "";
    return { id, ...result, text: result.text.toWellFormed() + notice };
  }

  /** Sends the next round, which gets a view like any other request. */
  async next(): Promise<ModelReply> {
    const rounds = {
      items: [...this.#items, ...this.#rounds.withAnswers(this.#answers, [], this.#first.view.model)],
      addedTools: this.#first.addedTools ?? {},
      isLast: this.#replies.length > MOST_ROUNDS,
    };
    const prepared = await prepareView(this.#call, { rounds });
    if (!prepared) throw new HttpError(500, "a recall round could not be read");
    return exchange(this.#call, prepared, { rounds });
  }

  /** Stores the rounds, so that later requests can have them back, and gives the reply that the client sees. */
  async finish(): Promise<JsonObject> {
    const { context, route, runJob } = this.#call;
    const { kind, settings, lastClientNode: parent } = this.#first;
    const joined = this.#rounds.join(this.#replies, this.isOurs);
    if (kind === "side") return joined;
    const key = replyKey(route.format, this.#rounds.read(joined, settings).items);
    const answers = this.#answers;
    // A client may continue the reply by the id of its first round or of its last.
    const ids = this.#replies.flatMap((reply) => this.#rounds.held?.replyId(reply, settings) ?? []);
    const held = ids.map((id) => ({ parent: id, key: id, lastId: ids.at(-1), items: [], answers }));
    const rounds = [{ parent, key, items: this.#items, answers }, ...held];
    await runJob("saveRounds", { rounds, sessionId: this.#first.view.sessionId }).catch((error: unknown) =>
      context.log(`the recall rounds of a reply are lost: ${errorMessage(error)}`),
    );
    return joined;
  }
}
