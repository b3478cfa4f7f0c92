import { asObject, asObjects, asString, type JsonObject, omit } from "../../base/json.ts";
import type { PartEdit } from "../../core/transcript/message.ts";
import { editedText } from "../shared/content.ts";
import { editShellRuns, withBlankScreenshot } from "../shared/openai.ts";

// A provider's package checks the input and the JSON result of its own tools against a schema, and converts them to
// items of their own types. So an edit has to keep their shape.

/** How a tool's call and JSON result can be edited. What has no function here stays whole until a compaction. */
export interface ToolShape {
  withoutArguments?(input: unknown, keys: string[]): unknown;
  editResult?(output: JsonObject, edit: PartEdit): JsonObject;
  /** Its result is one screenshot. */
  isComputer?: boolean;
}

/** Any input is valid, and so is a result of text. */
const FREE: ToolShape = {
  withoutArguments: (input, keys) => (typeof input === "string" ? "" : omit(asObject(input), keys)),
  editResult: (output, edit) => ({
    ...output,
    type: asString(output.type).replace("json", "text"),
    value: editedText(edit.part.text, edit),
  }),
};

const within =
  (edit: (output: unknown, edit: PartEdit) => unknown): ToolShape["editResult"] =>
  (output, given) => {
    const value = asObject(output.value);
    return { ...output, value: { ...value, output: edit(value.output, given) } };
  };
const withinText = within((text, edit) => editedText(asString(text), edit));

const SHAPES: Record<string, ToolShape> = {
  "openai.custom": FREE,
  "openai.shell": { editResult: within((runs, edit) => editShellRuns(asObjects(runs), edit)) },
  "openai.local_shell": { editResult: withinText },
  "openai.apply_patch": {
    withoutArguments(input) {
      const operation = asObject(asObject(input).operation);
      return operation.diff ? { ...asObject(input), operation: { ...operation, diff: "" } } : input;
    },
    editResult: withinText,
  },
  "openai.computer": {
    isComputer: true,
    editResult: within((shot) => withBlankScreenshot(shot, "imageUrl", "fileId")),
  },
};

export type ShapeOf = (part: JsonObject) => ToolShape;

/** Gives the shape for a part that names one of these tools. Anthropic takes its tools' calls as it takes any other. */
export function shapesOf(tools: unknown): ShapeOf {
  const own = asObjects(tools).filter(({ type, id }) => type === "provider" && !asString(id).startsWith("anthropic."));
  const shapes = new Map(own.map(({ name, id }) => [name, SHAPES[asString(id)] ?? {}]));
  return ({ toolName, type, output }) =>
    (type === "tool-result" && asObject(output).type !== "json" ? undefined : shapes.get(toolName)) ?? FREE;
}
