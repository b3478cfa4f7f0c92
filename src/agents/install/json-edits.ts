import jsonc, { type Node, type ParseError } from "jsonc-parser";
import { asArray, asObject } from "../../base/json.ts";
import { parseJson5, parseJson5Tree } from "../../base/json5.ts";

// Edits of a JSON file that leave every other byte as it is. A library would format the lines around each edit again,
// and then the edit could not be taken back exactly.

/** A value to set at a path, or to add to the list there. */
export interface JsonEdit {
  /** An entry of a list is known by its id or its name, as the user may put others before it. */
  path: (string | { id: string } | { name: string })[];
  value: unknown;
  append?: boolean;
}

/** An edit that was made, with what it takes to undo it. */
export interface JsonStep extends JsonEdit {
  /** The text of the value that it replaced. */
  before?: string;
  /** The text of the object or list that it went into, if that was empty. */
  blank?: string;
  /** It made an object or a list for a later step. */
  container?: boolean;
}

/** Throws where the text is not such JSON. The message never quotes it, as it may hold a key. */
export function checkJsonWithComments(text: string): void {
  const errors: ParseError[] = [];
  jsonc.parseTree(text.replace(/^\ufeff/, " "), errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first) {
    const cause = jsonc
      .printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw new Error(`it is not valid JSON: ${cause} on line ${text.slice(0, first.offset).split("\n").length}`);
  }
}

function parseTree(text: string): Node {
  const root = parseJson5Tree(text);
  if (root.type !== "object") throw new Error("it does not hold a JSON object");
  return root;
}

const fits = (entry: unknown, key: object) =>
  Object.entries(key).every(([name, value]) => asObject(entry)[name] === value);

function find(text: string, path: JsonEdit["path"]): Node | undefined {
  return path.reduce<Node | undefined>(
    (parent, key) =>
      typeof key === "string"
        ? parent && jsonc.findNodeAtLocation(parent, [key])
        : parent?.children?.find((entry) => fits(jsonc.getNodeValue(entry), key)),
    parseTree(text),
  );
}

const describePath = (path: JsonEdit["path"]) =>
  path.map((key) => (typeof key === "string" ? key : Object.values(key)[0])).join(".");
const endOf = ({ offset, length }: Node) => offset + length;
const splice = (text: string, from: number, to: number, added = "") => text.slice(0, from) + added + text.slice(to);
const beforeSpace = (text: string, at: number) => text.slice(0, at).trimEnd().length;
const indentAt = (text: string, at: number) => /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", at) + 1))?.[0] ?? "";

/** Where the comma after a member is, past any comments. */
function commaAfter(text: string, member: Node): number | undefined {
  const scanner = jsonc.createScanner(text, true);
  scanner.setPosition(endOf(member));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function insert(text: string, parent: Node, key: string | undefined, value: unknown): string {
  const [last, close] = [parent.children?.at(-1), endOf(parent) - 1];
  const at = beforeSpace(text, close);
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = indentAt(text, parent.offset);
  const inOneLine = last && !text.slice(parent.offset, close).includes("\n");
  const lead = inOneLine ? " " : eol + outer + unit;
  const written = inOneLine ? JSON.stringify(value) : JSON.stringify(value, null, unit).replaceAll("\n", lead);
  const member = lead + (key === undefined ? "" : `${JSON.stringify(key)}: `) + written;
  if (!last) return splice(text, at, at, text.slice(at, close).includes("\n") ? member : member + eol + outer);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${member},`);
  return splice(splice(text, at, at, member), endOf(last), endOf(last), ",");
}

function remove(text: string, node: Node): string {
  const member = node.parent?.type === "property" ? node.parent : node;
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member) ?? (previous && commaAfter(text, previous));
  // A line break that ends a comment has to stay, unless another one follows.
  const start = beforeSpace(text, member.offset);
  const endsComment = /\/\/[^\n"]*$/.test(text.slice(0, start)) && !/^,?[ \t]*\r?\n/.test(text.slice(endOf(member)));
  const cuts = [
    [endsComment ? member.offset : start, endOf(member)],
    ...(comma === undefined ? [] : [[comma, comma + 1]]),
  ];
  return cuts.sort(([a = 0], [b = 0]) => b - a).reduce((rest, [from = 0, to = 0]) => splice(rest, from, to), text);
}

export function applyJsonEdits(source: string, edits: JsonEdit[]): { text: string; steps: JsonStep[] } {
  let text = source;
  const steps: JsonStep[] = [];
  function add(step: JsonStep): void {
    const into = step.append ? step.path : step.path.slice(0, -1);
    const type = step.append ? "array" : "object";
    let parent = find(text, into);
    if (!parent || parent.type === "null") {
      set({ path: into, value: step.append ? [] : {}, container: true });
      parent = find(text, into);
    }
    if (parent?.type !== type) throw new Error(`its ${describePath(into)} is not an ${type}`);
    steps.push({ ...step, blank: parent.children?.length ? undefined : text.slice(parent.offset, endOf(parent)) });
    text = insert(text, parent, step.append ? undefined : String(step.path.at(-1)), step.value);
  }
  function set(step: JsonStep): void {
    const old = find(text, step.path);
    if (old) {
      steps.push({ ...step, before: text.slice(old.offset, endOf(old)) });
      text = splice(text, old.offset, endOf(old), JSON.stringify(step.value));
    } else add(step);
  }
  parseTree(text);
  for (const edit of edits) (edit.append ? add : set)(edit);
  // Of two equal keys the edits find the first, and an agent reads the last.
  const values = parseJson5(text);
  const readByAgent = ({ path }: JsonEdit) =>
    path.reduce<unknown>(
      (parent, key) =>
        typeof key === "string" ? asObject(parent)[key] : asArray(parent).find((entry) => fits(entry, key)),
      values,
    );
  const lost = edits.find((edit) => !isAmong(readByAgent(edit), edit));
  if (lost) throw new Error(`it has a key of ${describePath(lost.path)} twice`);
  return { text, steps };
}

/** What tells leantail's value from another. A hook or a status line is known by its command, and a model by its id, whatever is added to it. */
function identify(value: unknown): unknown {
  const { command, id, hooks } = asObject(value);
  return command ?? id ?? (hooks ? identify(asArray(hooks)[0]) : value);
}

export function holdsJsonEdit(text: string, edit: JsonEdit): boolean {
  const node = find(text, edit.path);
  return isAmong(node && jsonc.getNodeValue(node), edit);
}

function isAmong(found: unknown, { value, append }: JsonEdit): boolean {
  const candidates = append ? asArray(found).flatMap((entry) => asObject(entry).hooks ?? entry) : [found];
  return candidates.some((one) => identify(one) === identify(value));
}

/** The node that a step made, if it is still leantail's. The user may have put a hook of their own beside ours. */
function findOwn(text: string, { path, value, append, container }: JsonStep): Node | undefined {
  const node = find(text, path);
  const isOurs = (one: Node) => identify(jsonc.getNodeValue(one)) === identify(value);
  if (container) return node && /^[[{]\s*[\]}]$/.test(text.slice(node.offset, endOf(node))) ? node : undefined;
  if (!append) return node && isOurs(node) ? node : undefined;
  for (const entry of node?.children ?? []) {
    if (!jsonc.findNodeAtLocation(entry, ["hooks"]) && isOurs(entry)) return entry;
    const hooks = jsonc.findNodeAtLocation(entry, ["hooks"])?.children ?? [];
    const ours = hooks.find(isOurs);
    if (ours) return hooks.length > 1 ? ours : entry;
  }
  return undefined;
}

/** Takes out what the steps put in. A value that the user has changed since is theirs, and stays. */
export function undoJsonSteps(source: string, steps: JsonStep[]): string {
  return steps.reduceRight((text, step) => {
    const node = findOwn(text, step);
    if (!node) return text;
    if (step.before !== undefined) return splice(text, node.offset, endOf(node), step.before);
    const rest = remove(text, node);
    const parent = find(rest, step.append ? step.path : step.path.slice(0, -1));
    const withoutSpace = (part = "") => part.replace(/\s/g, "");
    const isBlankAgain = parent && withoutSpace(rest.slice(parent.offset, endOf(parent))) === withoutSpace(step.blank);
    return isBlankAgain ? splice(rest, parent.offset, endOf(parent), step.blank) : rest;
  }, source);
}
