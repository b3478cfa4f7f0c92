import * as z from "zod";
import { count, hash } from "../../base/field-schemas.ts";
import type { JsonObject } from "../../base/json.ts";
import { hashText } from "../../core/transcript/hash.ts";
import { packBody } from "../../store/node-body.ts";
import {
  billSchema,
  cutSchema,
  nodeSchema,
  originalSchema,
  recordSchema,
  roundsSchema,
  type SessionDump,
  sessionSchema,
  trailSchema,
  viewSchema,
} from "../../store/rows.ts";
import { EXPORT_TYPE, EXPORT_VERSION } from "./write-jsonl.ts";

// The lines of an export that differ from the stored rows. Every other line is a row as it is stored.

const headerLine = sessionSchema.extend({ runs: z.array(hash), lines: count, trail: trailSchema.optional() });

/** It holds the client's objects whole, so that other programs can read them. */
const nodeLine = nodeSchema.omit({ hash: true, body: true }).extend({ node: hash, items: z.array(z.unknown()) });

/** Its text is left out where a message holds it. */
const originalLine = originalSchema.partial({ text: true });

export const isExport = ([first]: JsonObject[]): boolean => first?.type === EXPORT_TYPE;

/** The sessions of one export, or of several that were joined. It throws unless all of each is there and sound. */
export function readJsonl(lines: JsonObject[]): SessionDump[] {
  const starts = lines.flatMap(({ type }, index) => (type === EXPORT_TYPE ? [index] : []));
  return starts.map((start, index) => readSession(lines.slice(start, starts[index + 1])));
}

function checked<Schema extends z.ZodType>(schema: Schema, line: JsonObject): z.output<Schema> {
  const { data, error } = schema.safeParse(line);
  if (error) throw new Error(`a line of type ${line.type} has a bad ${error.issues[0]?.path.join(".")}`);
  return data;
}

function readSession([first = {}, ...rest]: JsonObject[]): SessionDump {
  if (first.version !== EXPORT_VERSION)
    throw new Error("it is an export of a later version; upgrade leantail to read it");
  const { runs, lines, trail, ...session } = checked(headerLine, first);
  if (rest.length < lines) throw new Error(`it is cut short: it has ${rest.length} of its ${lines} lines`);
  const all = <Schema extends z.ZodType>(schema: Schema, ...types: unknown[]) =>
    rest.filter(({ type }) => types.includes(type)).map((line) => checked(schema, line));

  const described = all(originalLine, "original");
  const wanted = new Set(described.map(({ hash }) => hash));
  const texts = new Map(described.flatMap(({ text }) => (text === undefined ? [] : [[hashText(text), text] as const])));
  const found = (text: string) => {
    const hash = hashText(text);
    if (!wanted.has(hash)) return undefined;
    texts.set(hash, text);
    return hash;
  };
  const seen = new Set<string | undefined>([undefined]);
  const nodes = all(nodeLine, "frame", "message").map(({ node, parent, at, items }) => {
    if (!seen.has(parent) || seen.has(node)) throw new Error(`its message ${node} is out of place`);
    seen.add(node);
    return { hash: node, parent, at, body: packBody(items, found) };
  });
  if (!seen.has(session.head) || !seen.has(session.frame)) throw new Error("its last message is missing");
  const originals = described.map((original) => {
    const text = texts.get(original.hash);
    if (text === undefined) throw new Error(`the text of message ${original.message} has been changed`);
    return { ...original, text };
  });
  return {
    session,
    ...(trail && { trail }),
    nodes,
    originals,
    runs,
    cuts: all(cutSchema, "cut"),
    records: all(recordSchema, "record"),
    rounds: all(roundsSchema, "rounds"),
    views: all(viewSchema, "view"),
    bills: all(billSchema, "bill"),
  };
}
