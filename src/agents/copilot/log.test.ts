import { expect, test } from "vitest";
import { parseLogs } from "../logs/read-log.ts";

const event = (type, data, agentId) => ({ type, data, agentId });

test("a sub-agent's records make a session of their own, with its usage and its images", () => {
  const image = { assetId: "sha256:1", mimeType: "image/png" };
  const [main, sub] = parseLogs([
    event("user.message", { content: "Fix it" }),
    event("user.message", { content: "Look" }, "x"),
    event("session.usage_record", { usage: { inputTokens: 900 } }),
    event("session.usage_record", { usage: { inputTokens: 50 } }, "x"),
    event("assistant.message", { toolRequests: [{ toolCallId: "a", name: "view" }] }, "x"),
    event("session.binary_asset", { ...image, data: "AAAA" }),
    event(
      "tool.execution_complete",
      { toolCallId: "a", result: { content: "Seen", binaryResultsForLlm: [image] } },
      "x",
    ),
    event("assistant.message", { content: "Done" }),
  ]);
  expect(main).toMatchObject({ calls: [{ promptTokens: 900 }], items: [{ role: "user" }, { role: "assistant" }] });
  expect(sub).toMatchObject({ calls: [{ promptTokens: 50 }], toolCalls: 1 });
  expect(sub.items.at(-1).content[0].content).toMatchObject([{ text: "Seen" }, { source: { data: "AAAA" } }]);
});
