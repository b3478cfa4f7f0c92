import { hash } from "node:crypto";

/** About `tokens` tokens of tool output, with `middle` where no preview shows it. */
export function output(label, tokens = 2000, middle = "") {
  const lines = Array.from({ length: Math.ceil(tokens / 16) }, (_, line) =>
    `${label} line ${line} of some ordinary output`.padEnd(47, "."),
  );
  if (middle) lines.splice(lines.length >> 1, 0, middle);
  return lines.join("\n");
}

/** A made-up word, the same for the same seed. */
export const word = (seed) =>
  [...hash("sha1", String(seed), "buffer").subarray(0, 3)]
    .map((byte) => "bdfgklmnprstvz"[byte % 14] + "aeiou"[byte % 5])
    .join("");

/** So many different sentences, one on each line. */
export const prose = (label, count) =>
  Array.from({ length: count }, (_, index) => {
    const [one, other] = [word(`${label} ${index}`), word(`${index} ${label}`)];
    return `The ${one} service hands its queue to the ${other} worker.`;
  }).join("\n");

/** The base64 of a PNG's header, padded to `bytes`. */
export function png(width, height, bytes = 3000) {
  const file = Buffer.alloc(bytes, width % 251);
  Buffer.from("89504e470d0a1a0a0000000d49484452", "hex").copy(file);
  file.writeUInt32BE(width, 16);
  file.writeUInt32BE(height, 20);
  return file.toString("base64");
}

export const bash = (command, result, more = {}) => ({ tool: "Bash", input: { command }, result, ...more });
export const read = (path, result) => ({ tool: "Read", input: { file_path: path }, result });
export const write = (path, content) => ({ tool: "Write", input: { file_path: path, content }, result: "Written." });

export const stringsIn = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);
/** All the text of a view, as the model would read it. */
export const textOf = (view) => stringsIn(view.request).join("\n");
export const handlesIn = (text) => [...new Set(text.match(/\br_[0-9a-f]{12}\b/g))];
/** The blocks of a view's summary: the pieces of its front, and then the rest. */
export function summaryBlocksOf(view) {
  const isBlock = (text) => /^(?:<history_summary>|\n### \d)/.test(text);
  return stringsIn(view.request).filter(isBlock);
}
export const summaryOf = (view) => summaryBlocksOf(view).join("") || undefined;
export const placeholdersOf = (view) => stringsIn(view.request).filter((text) => text.includes("[evicted: "));
export const userFramesOf = (summary) =>
  Array.from(summary.matchAll(/<user_message n="\d+"[^>]*>\n?(.*?)\n?<\/user_message>/gs), (match) => match[1]);
/** Each row of a summary's conversation. */
export const rowsOf = (summary) =>
  Array.from(
    summary.matchAll(/^### (\d+)–(\d+) .*?(r_\w+).*\n((?:(?!### |\n## ).*\n)*)/gm),
    ([, from, to, handle, text]) => ({
      from: Number(from),
      to: Number(to),
      handle,
      text,
    }),
  );
/** A recall's answer without the line that says what stands around it. */
export const withoutNeighbours = (text) => text.replace(/\n\[This is from message .*\]$/, "");
