import type { JsonObject } from "../base/json.ts";
import { type JsonPiece, type JsonRun, parseInPieces } from "../base/json-pieces.ts";
import { RecentLists } from "../base/recent-lists.ts";
import { type Built, buildTranscript } from "../core/transcript/build-transcript.ts";
import type { MeasuredMessage } from "../core/transcript/measure.ts";
import type { Conversation } from "../core/transcript/message.ts";
import type { Transcript } from "../core/transcript/transcript.ts";
import { codecFor, type MessageFormat } from "../formats/index.ts";

const MB = 2 ** 20;
const MEMORY_CAPS = { histories: 128 * MB, fields: 8 * MB, transcripts: 128 * MB };

/** Reads one tenant's requests, at the cost of what is new in each. */
export interface Reader {
  parseBody(format: MessageFormat, body: Uint8Array): JsonObject;
  buildTranscript(format: MessageFormat, conversation: Conversation): Transcript;
}

/** What has been read lately, of all tenants. It is only a cache: without it every view is the same. */
export class ReadingMemory {
  readonly #histories: RecentLists<JsonPiece, JsonRun[]>;
  readonly #fields: RecentLists<JsonPiece>;
  readonly #transcripts: RecentLists<MeasuredMessage, Built>;

  constructor(caps = MEMORY_CAPS) {
    this.#histories = new RecentLists(caps.histories);
    this.#fields = new RecentLists(caps.fields);
    this.#transcripts = new RecentLists(caps.transcripts);
  }

  get bytes(): number {
    return this.#histories.bytes + this.#fields.bytes + this.#transcripts.bytes;
  }

  readerFor(tenant = ""): Reader {
    return {
      parseBody: (format, { buffer, byteOffset, length }) =>
        parseInPieces({
          body: Buffer.from(buffer, byteOffset, length),
          listKey: codecFor(format).historyKey,
          fields: this.#fields.follow(`${format} ${tenant}`),
          items: this.#histories.follow(`${format} ${tenant}`),
        }),
      buildTranscript: (format, conversation) =>
        buildTranscript(conversation, this.#transcripts.follow(`${format} ${tenant}`)),
    };
  }

  /** Nothing here says which session a text came from, so to forget one session is to clear it all. */
  clear(): void {
    for (const lists of [this.#histories, this.#fields, this.#transcripts]) lists.clear();
  }
}
