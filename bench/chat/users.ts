import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { chatOf, QUESTION, REQUEST_TO_SEARCH, say, secretOf, smallTalk } from "../../test/support/chat-user.ts";
import { timed } from "../support.ts";

/** A chat ends at about twice the example's threshold, so the load is the same all through a run. */
const MOST_TURNS = 50;

export const newTally = () => ({
  timings: [],
  failures: [],
  leaks: [],
  resent: 0,
  deletions: 0,
  putOff: 0,
  asked: 0,
  found: 0,
});

/**
 * Each message of a user's goes to one of the `apps` and to one of the `bare` ones, in either order, so both are timed
 * on the same chat and under the same load.
 */
export function createUser(index, { apps, bare, pauseMs, tally, signal }) {
  const user = `u${index}`;
  let draws = 0;
  const random = () => Number.parseInt(hash("sha1", `${user} ${draws++}`).slice(0, 8), 16) / 2 ** 32;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const pause = (ms) => sleep(ms, true, { signal }).catch(() => false);

  /** As a balancer does, it takes a request that was with the killed process to the other. */
  async function viaBalancer(send, choose = pick) {
    const app = choose(apps.filter(({ child }) => !child.killed));
    return send(app.url).catch((error) => {
      if (!app.child.killed) throw error;
      tally.resent++;
      return viaBalancer(send, choose);
    });
  }
  async function deleteData() {
    // A deletion empties a process's caches, which would hide any growth in the one whose memory is watched.
    const last = (list) => list.at(-1);
    const ask = (path, method) =>
      viaBalancer((url) => fetch(`${url}/api/${path}`, { method, headers: { "x-user": user } }), last);
    const [{ status }, listed] = [await ask("my-data", "DELETE"), await ask("chats")];
    // Nothing can be deleted from a database that is down, and the user is told so.
    if ([status, listed.status].includes(503) && tally.isDatabaseDown)
      return ++tally.putOff && (await pause(5000)) && deleteData();
    const left = await listed.text();
    if (![200, 404].includes(status) || left !== "[]") throw new Error(`deleting gave ${status}, and left ${left}`);
    tally.deletions++;
  }

  // Every user has the same label, and comes with a chat of some length.
  let chats = 1;
  let chat = { user, id: "chat-1", messages: chatOf(user, 2 + Math.floor(random() * (MOST_TURNS - 2))) };
  async function takeTurn() {
    if (chat.messages.length >= MOST_TURNS * 2) {
      if (random() < 0.5) await deleteData();
      chat = { user, id: `chat-${++chats}`, messages: chatOf(user, 2) };
    }
    const draw = random();
    const text = draw < 0.1 ? REQUEST_TO_SEARCH : draw < 0.3 ? QUESTION : smallTalk(chat.messages.length / 2);
    const [withIt, without] = [() => viaBalancer((url) => say(url, chat, text)), () => say(pick(bare).url, chat, text)];
    const before = random() < 0.5 && (await timed(without));
    const { value, ms } = await timed(withIt);
    const direct = before || (await timed(without));
    tally.timings.push({ ms, bareMs: direct.ms, calls: value.calls });
    tally.leaks.push(
      ...value.seen.filter((secret) => secret !== secretOf(user)).map((secret) => `${user} saw ${secret}`),
    );
    if (draw < 0.3) tally.asked++;
    if (draw < 0.3 && value.seen.includes(secretOf(user))) tally.found++;
    chat.messages = value.messages;
  }
  const tryTurn = () =>
    takeTurn().catch((error) => tally.failures.push(`${user}: ${error.message} ${error.cause?.message ?? ""}`));
  return {
    takeTurn: tryTurn,
    async playUntilEnded() {
      for (let wait = random() * pauseMs; await pause(wait); wait = (0.5 + random()) * pauseMs) await tryTurn();
    },
  };
}
