import type { Message } from "./message.ts";

/** The line under which the result of a call that was written as text comes back, in the user's role. */
export interface ResultHeading {
  length: number;
  tool?: string;
}

/** The usual ways to write a call in a reply. A group holds the tool's name, where the form has one. */
const WRITTEN_CALL =
  /<([a-z]+_\w{1,60})>\s{0,20}<\w{1,60}>|<(?:function=|invoke name=")([\w.-]{1,60})|^Action: ?([\w.-]{0,60})(?= ?(?:$|[[({`:]))|^Action Input:|"(?:tool|action|name)": ?"([\w.-]{1,60})",\s{0,20}"(?:arguments|args|parameters|input|action_input)"|<tool_call>|^Calling tools:/gm;
const STOCK_HEADING =
  /^(?:Call id: .{1,100}\n)?\W{0,4}(?:observation|(?:tool|function|execution)[ _](?:call )?(?:result|output|response)s?)\b[^\n:\]]{0,100}(?::|\]:?|\n)/i;
const OTHER_HEADING = /^(?=.{0,200}(?:result|output|response|returned)).{1,200}[:\]>](?=\r?\n|$)/i;

export const textOfReply = ({ parts }: Message): string =>
  parts.flatMap(({ kind, text }) => (kind === "text" ? [text] : [])).join("\n");

/** A heading counts only after a reply that holds a call, and must be a stock one or name the tool that was called. */
export function readResultHeading(text: string, reply: Message): ResultHeading | undefined {
  const stock = STOCK_HEADING.exec(text)?.[0];
  const heading = stock ?? OTHER_HEADING.exec(text)?.[0];
  if (!heading) return undefined;
  const called = Array.from(textOfReply(reply).matchAll(WRITTEN_CALL), (call) => call.slice(1).find(Boolean));
  const tool = called.find((name) => name && heading.includes(name));
  return tool || (stock && called.length) ? { length: heading.length, tool } : undefined;
}
