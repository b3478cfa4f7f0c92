import { isDeepStrictEqual } from "node:util";
import { type Document, isCollection, isMap, isNode, isScalar, isSeq, parseDocument, stringify } from "yaml";

// Edits of a YAML file that leave every other byte as it is.

/** A word to set at a path, or to add to the list there. */
export interface YamlEdit {
  path: string[];
  value: string;
  append?: boolean;
}

/** An edit that was made: the text that it put in, in place of the text that was there. */
export interface YamlStep extends YamlEdit {
  added: string;
  removed: string;
}

/** The message never quotes the file, as it may hold a key. */
function parse(text: string): Document {
  const document = parseDocument(text.replace(/^\ufeff/, "\n"), { merge: true });
  const [error] = document.errors;
  if (error) throw new Error(`it is not valid YAML: ${error.message.split(/:?\n/, 1)[0]}`);
  return document;
}

export function holdsYamlEdit(text: string, { path, value, append }: YamlEdit): boolean {
  const found = parse(text).getIn(path);
  return append ? isSeq(found) && found.toJSON().includes(value) : found === value;
}

/** Where an edit goes, and what is written there. */
function placeEdit(text: string, { path, value, append }: YamlEdit): { from: number; to: number; added: string } {
  const document = parse(text);
  const depth = [...path.keys()].find((index) => !document.hasIn(path.slice(0, index + 1))) ?? path.length;
  const node = depth ? document.getIn(path.slice(0, depth), true) : document.contents;
  const missing = path.slice(depth);
  const wanted = missing.reduceRight<unknown>((child, key) => ({ [key]: child }), append ? [value] : value);
  const inOneLine = stringify(wanted, { collectionStyle: "flow" }).trim();
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const [from = 0, to = 0] = isNode(node) ? (node.range ?? []) : [];

  if (!depth && !(isCollection(node) && node.flow)) {
    const added = (/[^\n]$/.test(text) ? "\n" : "") + stringify(wanted);
    return { from: text.length, to: text.length, added: added.replaceAll("\n", eol) };
  }
  if (isScalar(node) && (node.value === null || !(missing.length || append)))
    return { from, to, added: from === to ? ` ${inOneLine}${text[to] === "#" ? " " : ""}` : inOneLine };
  if (!(missing.length ? isMap(node) : append && isSeq(node)) || !isCollection(node))
    throw new Error(`its ${path.slice(0, depth).join(".")} is not of the usual kind`);
  const member = inOneLine.slice(1, -1).trim();
  if (node.flow) return { from: from + 1, to: from + 1, added: member + (node.items.length ? ", " : "") };
  const indent = text.slice(text.lastIndexOf("\n", from - 1) + 1, from);
  return { from, to: from, added: `${isSeq(node) ? "- " : ""}${member}${eol}${indent}` };
}

export function applyYamlEdits(source: string, edits: YamlEdit[]): { text: string; steps: YamlStep[] } {
  let text = source;
  const steps: YamlStep[] = [];
  for (const edit of edits) {
    // What the user has there already stays theirs.
    if (holdsYamlEdit(text, edit)) continue;
    const { from, to, added } = placeEdit(text, edit);
    steps.push({ ...edit, added, removed: text.slice(from, to) });
    text = text.slice(0, from) + added + text.slice(to);
    if (!holdsYamlEdit(text, edit)) throw new Error(`its ${edit.path.join(".")} cannot be set`);
  }
  return { text, steps };
}

/** Empty sections count as none, since an edit may have made them. */
function meaningOf(document: Document): unknown {
  const prune = (value: unknown): unknown => {
    if (typeof value !== "object" || !value) return value ?? undefined;
    const entries = Object.entries(value).map(([key, child]) => [key, prune(child)]);
    const kept = entries.filter(([, child]) => child !== undefined);
    return kept.length ? Object.fromEntries(kept) : undefined;
  };
  return document.errors.length ? "not valid" : prune(document.toJS());
}

function undoStep(text: string, step: YamlStep): string {
  if (!holdsYamlEdit(text, step)) return text;
  const { path, value, append, added, removed } = step;
  const document = parse(text);
  const [node, before] = [document.getIn(path), parse(removed).toJS()];
  if (append && isSeq(node)) node.delete(node.toJSON().indexOf(value));
  else if (before === null) document.deleteIn(path);
  else document.setIn(path, before);
  // The text that went in is taken out again where that has the same effect. Hermes may have written the file anew.
  for (let at = text.indexOf(added); at >= 0; at = text.indexOf(added, at + 1)) {
    const rest = text.slice(0, at) + removed + text.slice(at + added.length);
    const undone = parseDocument(rest.replace(/^\ufeff/, ""), { merge: true });
    if (isDeepStrictEqual(meaningOf(undone), meaningOf(document))) return rest;
  }
  return document.toString({ lineWidth: 0 });
}

export const undoYamlSteps = (source: string, steps: YamlStep[]): string => steps.reduceRight(undoStep, source);
