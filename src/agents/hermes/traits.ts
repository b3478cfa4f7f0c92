import type { Traits } from "../../core/traits.ts";
import type { Unwrapped } from "../../core/transcript/conventions.ts";

// What Hermes's gateway adds in a session that several people share. It never says who the owner is.

const SHARED = /^\*\*Session type:\*\* Multi-user /m;
const NAME_TAG = /^\[([^\n]{1,400}?)\] /;
/** The tag may follow the channel's earlier messages, a quoted reply or a note about an attachment. */
const LATER_NAME_TAG = /(?:\]\n\n|\[New message\]\n)\[([^\n]{1,400}?)\] /g;
const SLACK_ID = / \| Slack user <@(\w+)>(?=\] )/g;

/** Who sent a message of such a session, and what they typed if the tag stands first. */
function readSender(text: string): Unwrapped {
  const leading = NAME_TAG.exec(text);
  const name = (leading ?? [...text.matchAll(LATER_NAME_TAG)].at(-1))?.[1];
  const typed = leading ? text.slice(leading[0].length) : text;
  // Anyone can pick a name, even one that imitates Slack's id, but the true id then follows.
  const ids = [...text.matchAll(SLACK_ID)].map(([, id]) => id);
  return { sender: new Set(ids).size > 1 ? undefined : (ids[0] ?? name), typed };
}

export const hermesTraits: Traits = {
  name: "hermes",
  tools: { answer: /^clarify$/i, skill: /^skill_view$/i },
  readChat: ({ system }) => (system.some((text) => SHARED.test(text)) ? { kind: "group", readSender } : undefined),
};
