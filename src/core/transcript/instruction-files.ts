import { flatMap, lastOfEach } from "../../base/lists.ts";
import { readActivity, readScript, sameFile } from "./activity.ts";
import { findFailure } from "./failure.ts";
import { remember } from "./notes.ts";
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

/**
 * The newest read of each skill or rules file, oldest first. A read is left out if the agent later rewrote the file.
 */
export const instructionReads = remember(({ calls }: Transcript): readonly Original[] => {
  const reads = flatMap(calls, (call) => {
    const [path, result] = [findInstructionFile(call), call.results[0]];
    return path && result && result.tokens >= LEAST_TOKENS && !findFailure(result) ? [{ call, path, result }] : [];
  });
  if (!reads.length) return [];
  const changes = calls
    .filter((call) => readActivity(call).rewrote)
    .flatMap((call) =>
      readActivity(call)
        .changed.filter((path) => PATH.test(path))
        .map((path) => ({ path, at: call.message.index })),
    );
  const isCurrent = ({ call, path }: (typeof reads)[number]) =>
    !changes.some((change) => change.at > call.message.index && sameFile(change.path, path));
  return lastOfEach(
    reads,
    ({ call, path }) => `${path} ${readActivity(call).read?.range ?? readActivity(call).command}`,
  )
    .filter(isCurrent)
    .map(({ result }) => result);
});
