import type { JsonObject } from "../../base/json.ts";
import type { Conventions } from "./conventions.ts";

/** The neutral message model. Codecs read requests into it; nothing is ever written back from it. */

export type Role = "system" | "user" | "assistant" | "tool";

interface PartBase {
  /** The exact original. For binary media, its base64. */
  text: string;
  /** Where the part stands in its wire message. Only the codec that read it knows what this counts. */
  block: number;
  /** The wire format has no room for a placeholder here. */
  fixed?: boolean;
}

/** Prose, or a block that leantail does not know, as JSON. */
export interface TextPart extends PartBase {
  kind: "text" | "other";
}

/** A tool call. Its `text` holds the light arguments; each heavy one follows as a part of its own. */
export interface CallPart extends PartBase {
  kind: "call";
  id: string;
  tool: string;
  input: JsonObject;
}

export interface ArgumentPart extends PartBase {
  kind: "argument";
  key: string;
}

export interface ResultPart extends PartBase {
  kind: "result";
  id: string;
  isError: boolean;
  /** More results for the same call are to come. */
  running?: boolean;
}

export interface Media {
  /** Base64 where `binary`; else a document's text, or a URL or file id. */
  text: string;
  mediaType: string;
  binary: boolean;
  /** `text` is the whole document, in words. */
  plain?: boolean;
  fixed?: boolean;
}

export interface MediaPart extends PartBase, Media {
  kind: "media";
  /** Its position inside a result. Unset where it stands in the message itself. */
  item?: number;
}

export type Part = TextPart | CallPart | ArgumentPart | ResultPart | MediaPart;

export interface Message {
  role: Role;
  /** Who sent it, where the format has a field for that. No hash covers it. */
  sender?: string;
  /** The index of its last item in the request's list. */
  position: number;
  /** The client's own objects: one, after any reasoning items that belong to it. */
  items: unknown[];
  parts: Part[];
  thinking?: { text: string; signature: string };
  /** It changes which tools the model has, so its turn survives compaction. */
  toolState?: boolean;
  /** A system message that lapses at the next user message. */
  lapses?: boolean;
  /** A reply that cites documents by their place in the prompt. */
  cites?: boolean;
}

export interface Conversation {
  conventions: Conventions;
  model: string;
  /** The system prompt, with any system messages that lead the list. */
  system: string[];
  /** The tool definitions, as JSON. */
  tools: string;
  /** Every tool on offer, as the model must name it. */
  toolNames: string[];
  /** It asks the provider to compact the history, and is no turn of the conversation. */
  asksCompaction?: boolean;
  /** It asks for the rest of an unfinished reply, so its prompt must be the one that the reply began with. */
  continues?: boolean;
  /** The provider holds part of the history, which later requests name by the id of a reply. */
  held?: boolean;
  /** Everything after the system prompt. */
  messages: Message[];
  maxOutputTokens: number;
  /** The side of the square of pixels that costs one token, and the most that one image costs. */
  imageCost: { patch: number; maxTokens: number };
  /** The types of binary media that the result of a recall can show to the model. Unset where it shows only text. */
  recallMedia?: RegExp;
  /** Set where the request asks for a cache with a lifetime and a price of its own. */
  cache?: { ttlMs: number; write: number };
  /**
   * Set where its history has no cache mark. With `fixed`, its tools or its system prompt have one. With `none seen`,
   * something between here and the provider may still add one.
   */
  marks?: "none" | "none seen" | "fixed";
  /** Its usage may show what was read from a cache, and not what was written to it. */
  hidesCacheWrites?: boolean;
  /** The provider caches of its own accord, and promises no hit. */
  unsureCache?: boolean;
  /** The usual client shortens old results in place, many at a time. */
  resultsShrink?: boolean;
  /** The most bytes that the provider takes in a request, where that is not the usual. */
  mostBytes?: number;
  /** The open turn must start with its thinking block. */
  manualThinking?: boolean;
  /** The provider discards invalid reasoning itself, and refuses a request that parts it from its call. */
  keepsThinking?: boolean;
  /** Why the provider's own state or features rule out eviction, or compaction. */
  noEviction?: string;
  noCompaction?: string;
}

/** What a codec reads from a request. */
export type WireConversation = Omit<Conversation, "conventions">;

/** A change to one part: `replace` stands in for it, and `append` follows it. An edited argument is dropped. */
export interface PartEdit {
  part: Part;
  replace?: string;
  append?: string;
}

export interface KeptMessage {
  message: Message;
  edits: PartEdit[];
  dropThinking: boolean;
  dropCitations?: boolean;
  /** Texts that follow the message's own blocks, each as a block. Only a message in the user's role has any. */
  reminders?: string[];
}

/** One piece of the message that opens a view: a text, or a part of a summarised message as the client sent it. */
export type OpeningPiece = string | { message: Message; part: Part };

/** What a view holds after the system prompt. */
export interface Rewrite {
  /** The summary, and the attachments that it carries. Empty where the view opens with the client's own message. */
  opening: OpeningPiece[];
  kept: KeptMessage[];
}
