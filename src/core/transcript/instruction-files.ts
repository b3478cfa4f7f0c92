import { flatMap, lastOfEach } from "../../base/lists.ts";
import { readActivity, readScript } from "./activity.ts";
import { findFailure } from "./failure.ts";
import { remember } from "./notes.ts";
import { isNamedBy, sameFile } from "./paths.ts";
import { commandsIn } from "./shell.ts";
import type { Original, ToolCall, Transcript } from "./transcript.ts";

const NAME =
  /(?:SKILL|AGENTS(?:\.override)?|CLAUDE(?:\.local)?|GEMINI|copilot-instructions)\.md|\.(?:cursor|cline)rules|\.\w{1,12}[/\\]rules[/\\][\w./-]{1,100}\.mdc?/i;
const PATH = new RegExp(`(?:^|[/\\\\])(?:${NAME.source})$`, "i");
const PRINTS = /^(?:cat|bat|nl|head|tail|sed|type)$/i;
/** A read result with fewer tokens is not the file but a notice, such as "unchanged since the last read". */
const LEAST_TOKENS = 40;

/** The skill or rules file that a call reads, if it reads one. */
export const findInstructionFile = remember((call: ToolCall): string | undefined => {
  const { read, command, changed } = readActivity(call);
  if (read) return PATH.test(read.path) ? read.path : undefined;
  if (changed.length || !NAME.test(command ?? call.part.text)) return undefined;
  if (!command)
    return /read|view|open/i.test(call.part.tool) ? call.part.text.split('"').find((one) => PATH.test(one)) : undefined;
  const printing = commandsIn(readScript(call))
    .map(({ words }) => (/^(?:powershell|pwsh)/i.test(words[0] ?? "") ? words.join(" ").split(" ") : words))
    .filter((words) => PRINTS.test(words[0] ?? "") || words.includes("Get-Content"));
  return printing.flat().find((word) => PATH.test(word));
});

export const namesInstructionFile = (text: string): boolean => NAME.test(text);
export const isSkillFile = (path: string): boolean => /SKILL\.md$/i.test(path);

/**
 * The newest read of each skill or rules file, oldest first. A read is left out if the agent has since removed the file,
 * or changed it in a way that the session does not show. A skill that the agent changes at all is its work, not its orders.
 */
export const instructionReads = remember(({ calls }: Transcript): readonly Original[] => {
  const reads = flatMap(calls, (call) => {
    const [path, result] = [findInstructionFile(call), call.results[0]];
    return path && result && result.tokens >= LEAST_TOKENS && !findFailure(result) ? [{ call, path, result }] : [];
  });
  if (!reads.length) return [];
  const changes = flatMap(calls, (call) => {
    const { touches, rewrote, command } = readActivity(call);
    const relevant = touches.filter(({ verb, path }) => verb !== "reset" && (verb !== "changed" || PATH.test(path)));
    if (!relevant.length || call.results.some((result) => !command && findFailure(result))) return [];
    return relevant.map(({ verb, path }) => ({
      path,
      at: call.message.index,
      isEdit: verb === "changed" && !rewrote && !command,
    }));
  });
  const isCurrent = ({ call, path }: (typeof reads)[number]) =>
    !changes.some(({ path: named, at, isEdit }) => {
      if (!(PATH.test(named) ? sameFile(path, named) : isNamedBy(path, named))) return false;
      return isEdit ? isSkillFile(path) : at > call.message.index;
    });
  return lastOfEach(
    reads,
    ({ call, path }) => `${path} ${readActivity(call).read?.range ?? readActivity(call).command}`,
  )
    .filter(isCurrent)
    .map(({ result }) => result);
});
