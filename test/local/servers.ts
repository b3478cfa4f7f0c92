import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { writeTinyModel } from "./tiny-model.ts";

const INSTALLED = process.env.LOCAL_SERVERS ?? join(import.meta.dirname, "../../node_modules/.cache/local-servers");

/** A name for which the model table has a large window, a price and no cache. */
export const MODEL = "openai/gpt-oss-120b";

const JINJA = `{% if tools %}<tools>{{ tools | tojson }}</tools>{% endif %}
{%- for message in messages %}<{{ message.role }}>{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</call>{% endfor -%}
</{{ message.role }}>{% endfor %}{% if add_generation_prompt %}<assistant>{% endif %}`;

const GO_TEMPLATE = `{{ if .Tools }}<tools>{{ .Tools }}</tools>{{ end }}
{{- range .Messages }}<{{ .Role }}>{{ .Content }}
{{- range .ToolCalls }}<call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</call>{{ end -}}
</{{ .Role }}>{{ end }}<assistant>`;

/** Starts a server with a home of its own, and none of this process's environment. */
async function start({ program, args, port, variables, readyAt }) {
  if (Object.keys(networkInterfaces()).some((name) => name !== "lo"))
    throw new Error('real servers run only where there is nothing but loopback; use "npm run test:local"');
  const home = mkdtempSync(join(tmpdir(), "leantail-local-"));
  writeTinyModel(join(home, "tiny.gguf"), JINJA);
  const options = { cwd: home, env: { PATH: "/usr/bin:/bin", HOME: home, ...variables } };
  const child = spawn(join(INSTALLED, program), args, options);
  const exited = once(child, "exit");
  const server = {
    url: `http://127.0.0.1:${port}`,
    home,
    log: "",
    run: (...words) => promisify(execFile)(join(INSTALLED, program), words, options),
    async stop() {
      child.kill();
      await exited;
      rmSync(home, { recursive: true });
    },
  };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (server.log += chunk));
  while (!(await fetch(server.url + readyAt).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`${program} did not start: ${server.log}`);
    await sleep(100);
  }
  return server;
}

/** A server may write its log after it has replied. */
async function findInLog(server, pattern) {
  for (let tries = 0; !pattern.test(server.log) && tries < 200; tries++) await sleep(25);
  return pattern.exec(server.log) ?? [];
}

// `lastPrompt` gives the last prompt as the model got it, its size, and how much of that the server had to read.

async function startLlamaCpp(window) {
  const port = 18_080;
  const server = await start({
    program: "llama.cpp/bin/llama-server",
    args: `-m tiny.gguf -c ${window} --port ${port} -np 1 -t 1 --jinja --no-warmup --fit off --cache-ram 0`.split(" "),
    port,
    variables: { LLAMA_SERVER_SLOTS_DEBUG: "1" },
    readyAt: "/health",
  });
  async function lastPrompt() {
    const [, read, written, held] = await findInLog(
      server,
      /prompt eval time[^/]*\/ *(\d+) tokens.*?eval time[^/]*\/ *(\d+) tokens.*?stop processing: n_tokens = (\d+)/s,
    );
    server.log = "";
    const [{ prompt }] = await (await fetch(`${server.url}/slots`)).json();
    // The last token of a reply is never read back.
    return { text: prompt, tokens: held - written + 1, read: Number(read) };
  }
  return Object.assign(server, { lastPrompt });
}

async function startOllama(window) {
  const port = 18_081;
  const server = await start({
    program: "ollama/bin/ollama",
    args: ["serve"],
    port,
    variables: {
      OLLAMA_HOST: `127.0.0.1:${port}`,
      OLLAMA_NO_CLOUD: "1",
      OLLAMA_CONTEXT_LENGTH: window,
      OLLAMA_DEBUG: "2",
    },
    readyAt: "/api/version",
  });
  writeFileSync(
    join(server.home, "Modelfile"),
    `FROM ./tiny.gguf\nPARAMETER num_thread 1\nTEMPLATE """${GO_TEMPLATE}"""`,
  );
  await server.run("create", MODEL);
  async function lastPrompt() {
    const [, text, tokens, read] = await findInLog(
      server,
      /"completion request" prompt=(".*")\n[\s\S]*?"loading cache slot".* prompt=(\d+) used=\d+ remaining=(\d+)\n/,
    );
    server.log = "";
    return { text, tokens: Number(tokens), read: Number(read) };
  }
  return Object.assign(server, { lastPrompt });
}

export const SERVERS = { "llama.cpp": startLlamaCpp, Ollama: startOllama };
