import { expect, test } from "vitest";
import { Agent, EAGER } from "./support/agent.ts";
import { output, placeholdersOf, png, textOf } from "./support/payloads.ts";

const heavy = output("heavy", 30_000, "the buried line");
const image_url = `data:image/png;base64,${png(1920, 1080)}`;
const pair = (type, call, result) => [
  { type: `${type}_call`, call_id: "c", ...call },
  { type: `${type}_call_output`, call_id: "c", ...result },
];

test.each([
  ["a custom tool's input", pair("custom_tool", { name: "exec", input: heavy }, { output: "ok" }), heavy],
  [
    "a patch",
    pair("apply_patch", { operation: { type: "update_file", path: "a.ts", diff: heavy } }, { output: "ok" }),
    heavy,
  ],
  [
    "shell output",
    pair(
      "shell",
      { action: { commands: ["ls"] } },
      { output: [{ stdout: heavy, stderr: "", outcome: { exit_code: 0 } }] },
    ),
    heavy,
  ],
  [
    "an MCP call's output",
    [
      { type: "mcp_call", id: "m", server_label: "docs", name: "get", arguments: "{}", output: heavy },
      { role: "user", content: "Go on." },
    ],
    heavy,
  ],
  [
    "a screenshot",
    pair("computer", { action: { type: "click" } }, { output: { type: "computer_screenshot", image_url } }),
    png(1920, 1080),
  ],
])("%s is evicted, and comes back by its handle", async (_, items, original) => {
  const agent = await Agent.start({ format: "openai-responses", model: "gpt-5.5", config: { eviction: EAGER } });
  agent.items.push(...items);
  const view = await agent.pad(2, { tokens: 10 }).send();
  expect(textOf(view)).not.toContain(original);
  const page = await agent.lean.recall({ handle: placeholdersOf(view)[0], limit: 1e6 });
  expect(page.media?.data ?? page.text).toBe(original);
});

test("dropping one argument leaves the digits of the others alone", async () => {
  const agent = await Agent.start({ format: "openai-responses", config: { eviction: EAGER } });
  const args = `{"id": 2512292042121000001, "body": ${JSON.stringify(heavy)}}`;
  agent.items.push(...pair("function", { name: "post", arguments: args }, { output: "ok" }));
  expect((await agent.pad(2).send()).request.input[1].arguments).toBe('{"id": 2512292042121000001}');
});
