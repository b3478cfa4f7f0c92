import { evaluate, parse, type ValueNode } from "@humanwhocodes/momoa";
import type { Node } from "jsonc-parser";
import { asObject } from "./json.ts";

/** The message never quotes the text, as it may hold a key. */
function parseDocument(text: string): ValueNode {
  try {
    return parse(text.replace(/^\ufeff/, " "), { mode: "json5" }).body;
  } catch (error) {
    throw new Error(`it is not valid JSON5 on line ${asObject(error).line}`);
  }
}

export const parseJson5 = (text: string): unknown => (text.trim() ? evaluate(parseDocument(text)) : {});

/** JSON5, as the tree that jsonc-parser gives for JSON. */
export function parseJson5Tree(text: string): Node {
  function build({ loc }: Pick<ValueNode, "loc">, type: Node["type"], value?: unknown, children?: Node[]): Node {
    const node = { type, value, children, offset: loc.start.offset, length: loc.end.offset - loc.start.offset };
    for (const child of children ?? []) Object.assign(child, { parent: node });
    return node;
  }
  function convert(node: ValueNode): Node {
    if (node.type === "Array") {
      const elements = node.elements.map(({ value }) => convert(value));
      return build(node, "array", undefined, elements);
    }
    if (node.type !== "Object") {
      const value = evaluate(node);
      return build(node, value === null ? "null" : (typeof value as Node["type"]), value);
    }
    const members = node.members.map((member) => {
      const { name, value } = member;
      const key = build(name, "string", name.type === "Identifier" ? name.name : name.value);
      return build(member, "property", undefined, [key, convert(value)]);
    });
    return build(node, "object", undefined, members);
  }
  return convert(parseDocument(text));
}
