// A chat server for many users, which speaks the protocol of the AI SDK's `useChat`.
//
//   LEANTAIL_STORE=postgres://… PORT=3000 node examples/chat-server.mjs
//
// The client sends the whole chat each time, so you can run several of these on one store. It takes the user from the
// header x-user, which your login proxy must set: anyone who can reach this port can be any user.
import { anthropic } from "@ai-sdk/anthropic";
import { serve } from "@hono/node-server";
import { convertToModelMessages, safeValidateUIMessages, stepCountIs, streamText, wrapLanguageModel } from "ai";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { createLeantail, LeantailError } from "leantail";
import { leantail } from "leantail/ai-sdk";

// One engine serves every user. Past 16,000 tokens a chat is summarised, and reminders bring back what a question needs.
const engine = await createLeantail({
  config: { compression: { threshold_tokens: 16_000 } },
  connections: 10,
  waitUntil() {}, // This process keeps running, so no reply need wait for upkeep.
  onEvent(event) {
    if (event.type !== "view" && event.type !== "usage") console.log(JSON.stringify(event));
  },
});
const { middleware, tools } = leantail({ engine });
const model = wrapLanguageModel({ model: anthropic("claude-opus-5-5"), middleware });

/** @param {import("hono").Context} c */
function userOf(c) {
  const user = c.req.header("x-user");
  if (!user) throw new HTTPException(401, { message: "Sign in first." });
  return user;
}

const app = new Hono()
  .post("/api/chat", async (c) => {
    const user = userOf(c);
    const body = await c.req.json().catch(() => null);
    const messages = await safeValidateUIMessages({ messages: body?.messages });
    if (!messages.success || typeof body.id !== "string") return c.text("Send { id, messages }, as useChat does.", 400);
    return streamText({
      model,
      tools, // With these the model can search its own chat, and recall any part.
      stopWhen: stepCountIs(10),
      messages: await convertToModelMessages(messages.data, { tools }),
      providerOptions: { leantail: { user, sessionId: body.id } },
      abortSignal: c.req.raw.signal,
    }).toUIMessageStreamResponse();
  })
  .get("/api/chats", async (c) => c.json(await engine.forUser(userOf(c)).sessions()))
  .get("/api/my-data", async (c) => c.text(await engine.export({ user: userOf(c) })))
  .delete("/api/my-data", async (c) => {
    const user = userOf(c);
    // Under `forUser`, the receipt names no other user's chat.
    return c.json(await engine.forUser(user).forget({ user }));
  })
  .onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    const code = error instanceof LeantailError && error.code;
    if (code === "not_found") return c.text("Nothing of yours is stored.", 404);
    console.error(error);
    return c.text("That failed. Try again.", code === "store_unavailable" ? 503 : 500);
  });

const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) }, ({ port }) =>
  console.log(`Listening on http://127.0.0.1:${port}`),
);
process.once("SIGTERM", () => server.close(() => engine.close()));
