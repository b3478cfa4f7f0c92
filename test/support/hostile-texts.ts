// Tool text that is meant to trip the patterns which scan it. Each is one line, or a great many short ones.

const repeated = (unit) => (length) => unit.repeat(Math.ceil(length / unit.length));
const counted = (unit) => (length) => {
  const units = [];
  for (let size = 0; size < length; size += units.at(-1).length) units.push(unit(units.length.toString(36)));
  return units.join("");
};

export const HOSTILE_TEXTS = {
  "one word": repeated("a"),
  spaces: repeated(" "),
  "distinct names": counted((id) => `fooBar_${id} `),
  "a path": repeated("/a.b"),
  Chinese: repeated("文字"),
  "open tags": repeated("< /"),
  "a tag, then spaces": (length) => `<${" ".repeat(length)}`,
  "host tags": repeated("<system-reminder></system-reminder>"),
  "agents' tags": repeated('<teammate-message teammate_id="a">\nx\n</teammate-message>\ny\n\n'),
  "frames, then spaces": (length) => repeated("\n<memories>a</memories>\nx")(length / 2) + " ".repeat(length / 2),
  "open frames": repeated("<memory>\n\n<memories>\n\n[SYSTEM NOTIFICATION\n\n```x\n"),
  "colour codes": repeated("\u001b[1;"),
  "near secrets": repeated("token=sk-://a:eyJ Bearer "),
  "key headers": repeated("-----BEGIN PRIVATE KEY"),
  "digits and quotes": repeated(':1111111111111111\\"'),
  "blank lines": repeated("\n"),
  "equal lines": repeated("const same = line;\n"),
  "distinct lines": counted((id) => `let v_${id} = next();\n`),
  "error lines": counted((id) => `Error: E${id} at a.ts\n`),
  "numbered lines": repeated("     1\tsome text\n"),
  "gap marks": repeated("⋮\n}\n"),
  "patch hunks": counted((id) => `*** Update File: f${id}\n@@\n-a\n+b\n`),
};

/** A history in which the text is a command, a log, a file that is read, written, edited and patched, and what each side said. */
export function historiesWith(text) {
  const call = (id, name, input, content = "ok") => [
    { role: "assistant", content: [{ type: "tool_use", id, name, input }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
  ];
  const file_path = "src/a.ts";
  const edit = (id) => call(id, "Edit", { file_path, old_string: "const same", new_string: "const other" });
  const middles = {
    log: call("a", "Bash", { command: "npm test" }, text),
    command: call("a", "Bash", { command: text }),
    read: [...call("a", "Read", { file_path }, text), ...edit("b")],
    write: [...call("a", "Write", { file_path, content: text }), ...edit("b")],
    edit: [
      ...call("a", "Read", { file_path }, "const same = 1;\n".repeat(99)),
      ...call("b", "Edit", { file_path, old_string: text, new_string: "x" }),
    ],
    patch: call("a", "apply_patch", { input: `*** Begin Patch\n*** Update File: ${file_path}\n${text}` }),
    plan: call("a", "TodoWrite", { todos: [{ content: text, status: "pending" }] }),
    user: [
      { role: "assistant", content: "Paste it." },
      { role: "user", content: `${text}.` },
    ],
    assistant: [
      { role: "assistant", content: `${text}.` },
      { role: "user", content: "Go on." },
    ],
  };
  const after = Array.from({ length: 14 }, (_, turn) =>
    call(`c${turn}`, "Bash", { command: "ls" }, "a.ts ".repeat(900)),
  );
  return Object.entries(middles).map(([place, middle]) => ({
    place,
    request: {
      model: "claude-sonnet-4-6",
      max_tokens: 1000,
      messages: [{ role: "user", content: "Fix it." }, ...middle, ...after.flat()],
    },
  }));
}
