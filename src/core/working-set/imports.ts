import { GAP, type WorkingFile } from "./passages.ts";

/** A line that names what a file uses, in the common languages. It stands at the start of its line. */
const IMPORT =
  /^(?:import\b(?![(.:]|\s*=)|from \S+ import\b|(?:pub )?use [\w\\:]+(?:[;{*]| as )|using (?:static )?[\w.]+;|#\s?(?:include|import)\s*[<"]|require(?:_relative)? ['"]|(?:const|let|var) [\w{}, ]{1,200} = require\()/;
/** A line inside a list of imports: names, or a quoted path. */
const LISTED =
  /^\s+(?:type )?[\w:*]+(?: as \w+)?(?:, (?:type )?[\w:*]+(?: as \w+)?)*,?$|^\s+(?:[\w.]+ )?"[^"\s]+"$|^\s*$/;
const CLOSING = /^[)}](?: from ['"][^'"]+['"])?;?$/;
const FROM = /^\} from ['"]/;
const LONGEST_LISTED = 200;

/** Whether the agent has edited this file's imports. It then tends to do so again, and needs their exact text. */
export const editsImports = ({ events }: WorkingFile): boolean =>
  events.some(
    ({ kind, lines, replaced }) =>
      kind === "edit" && [...lines, ...replaced].some((line) => IMPORT.test(line) || FROM.test(line)),
  );

/** An excerpt of source code with a gap in place of its imports, which say little of what the code does. */
export function withoutImports(text: string): string {
  const kept: string[] = [];
  const isListed = (line: string) => line.length < LONGEST_LISTED && LISTED.test(line);
  let inList = false;
  for (const line of text.split("\n")) {
    const closes: boolean = CLOSING.test(line) && (inList || FROM.test(line));
    // An excerpt may start in the middle of a list, which only its last line then shows.
    if (closes && !inList) while (kept.length && isListed(kept.at(-1) ?? "")) kept.pop();
    const opens = IMPORT.test(line);
    const goes: boolean = opens || closes || (inList && isListed(line));
    inList = opens ? /[({]$/.test(line.trimEnd()) : goes && !closes;
    if (!goes && (line.trim() || kept.at(-1) !== GAP)) kept.push(line);
    else if (kept.at(-1) !== GAP) kept.push(GAP);
  }
  return kept.join("\n");
}
