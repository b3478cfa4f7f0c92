/** About `tokens` tokens of tool output, with `middle` where no preview shows it. */
export function output(label, tokens = 2000, middle = "") {
  const lines = Array.from({ length: Math.ceil(tokens / 16) }, (_, line) =>
    `${label} line ${line} of some ordinary output`.padEnd(47, "."),
  );
  if (middle) lines.splice(lines.length >> 1, 0, middle);
  return lines.join("\n");
}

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
export const summaryOf = (view) => stringsIn(view.request).find((text) => text.startsWith("<history_summary>"));
export const placeholdersOf = (view) => stringsIn(view.request).filter((text) => text.includes("[evicted: "));
