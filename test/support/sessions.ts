import { hashText } from "../../src/core/transcript/hash.ts";
import { dumpOfRequest } from "../../src/engine/archive/dump-of-request.ts";

/** A session of one message, ready to be restored. */
export const sessionWith = (sessionId, content) =>
  dumpOfRequest({ format: "anthropic", request: { messages: [{ role: "user", content }] }, sessionId });

/** The same, with a view and a bill for each of these cuts. A cut is given as its name, then that of the one it extends. */
export function sessionWithCuts(sessionId, content, chain) {
  const dump = sessionWith(sessionId, content);
  const { head, frame } = dump.session;
  const entry = { model: "m", whole: { conversation: 90 }, sent: { conversation: 30 }, threshold: 99, added: 9 };
  const usage = { promptTokens: content.length, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 1 };
  for (const [name, base] of chain) {
    const [cut, id] = [hashText(name), hashText(`${sessionId} ${name}`)];
    dump.cuts.push({ id: cut, extends: base && hashText(base), edits: [] });
    dump.views.push({ id, at: 1, format: "anthropic", frame, lastNode: head, cut, removedThinking: [], entry });
    dump.bills.push({ view: id, at: 1, model: "m", ...usage });
  }
  return dump;
}

/** The same database, which notes every batch that it is given. */
export function recording(database) {
  const batches = [];
  const noted =
    (run) =>
    (batch, ...rest) => {
      batches.push(batch);
      return run(batch, ...rest);
    };
  return { ...database, batches, read: noted(database.read), write: noted(database.write) };
}
