/** One program that a script runs. */
export interface ShellCommand {
  /** Its words without their quotes, from the program's name on. Redirections are left out. */
  words: string[];
  /** As it was written. */
  text: string;
  /** True if the previous command's output is piped into this one. */
  piped: boolean;
  /** What parts it from the next command, such as `&&`. Empty at the end of the script. */
  followedBy: string;
  /** It stands after `||` or after a test and `&&`, or in a branch or a loop, so it may not have run. */
  conditional: boolean;
  /** It runs inside parentheses or in the background, so a `cd` does not outlast it. */
  nested: boolean;
  /** The files that its output is sent to. */
  writes: string[];
}

/**
 * What a command does: `looks` only reads, `checks` builds or tests, and `acts` has a lasting effect, such as a commit
 * or a deployment, that should not be repeated by accident.
 */
export type Effect = "looks" | "checks" | "acts" | "unknown";

// Each pattern also accepts the end of the script as its end, so an unclosed quote or heredoc is scanned only once.
const QUOTED_HEREDOC = /"\$\(cat <<-? ?['"]?(?<inner>\w+)['"]?\n[\s\S]*?(?:\n[ \t]*\k<inner>\s{0,9}\)"|$)/;
const HEREDOC = /<<-? ?['"]?(?<outer>\w+)['"]?[\s\S]*?(?:\n[ \t]*\k<outer>\b|$)/;
const REDIRECTION = /[\d&]?>>?(?:&\d| ?(?:"[^"\n]{0,300}"|'[^'\n]{0,300}'|[^\s;&|<]*))/;
const WORD = /(?:"(?:\\[\s\S]|[^"\\])*"?|'[^']*'?|\\[\s\S]|[^\s;&|"'\\<>])+/;
const SEPARATOR = /&&|\|\||[;&|\n]/;
const TOKEN = new RegExp(
  `${QUOTED_HEREDOC.source}|${HEREDOC.source}|(?<redirection>${REDIRECTION.source})|${WORD.source}|(?<separator>${SEPARATOR.source})`,
  "g",
);
const BEFORE_PROGRAM = /^(?:\w+=|#|(?:sudo|time|timeout|env|nohup|if|then|else|do|xargs|!|[({]|\d+s?|\\\n)$)/;
/** A command that is run for its yes or no. */
const ASKS = /^(?:\[\[?|test|(?:grep|rg) -\w*q\w*)(?: |$)/;
const SYSTEM_FOLDER = /^\/(?:usr\/(?:local\/)?|opt\/homebrew\/)?s?bin\//;
const LOGIN_SHELL = /^(?:\S{0,20}\/)?(?:ba|z)?sh -l?c /;

/** Reads as much of the shell's grammar as it takes to tell which programs a script runs. */
export function commandsIn(script: string): ShellCommand[] {
  const source = LOGIN_SHELL.test(script) ? script.replace(LOGIN_SHELL, "").replace(/^(["'])(.*)\1$/s, "$2") : script;
  const commands: ShellCommand[] = [];
  let [words, writes, start, before] = [[] as string[], [] as string[], 0, ""];
  let [branches, depth, nested, guarded] = [0, 0, false, false];
  const finish = (end: number, followedBy: string) => {
    if (/^(?:fi|done|esac)$/.test(words[0] ?? "")) branches = Math.max(0, branches - 1);
    const [text, conditional] = [source.slice(start, end).trim(), branches > 0 || before === "||" || guarded];
    if (words.length) guarded = followedBy === "&&" && (guarded || ASKS.test(words.slice(0, 2).join(" ")));
    if (words.length) commands.push({ words, text, piped: before === "|", followedBy, conditional, nested, writes });
    // A line may end with an operator, which then joins it to the next.
    if (words.length || followedBy !== "\n") before = followedBy;
    [words, writes] = [[], []];
  };
  for (const { 0: token, index, groups } of source.replace(/^[ \t]{0,20}#.*$/gm, blank).matchAll(TOKEN)) {
    if (groups?.separator) finish(index, token);
    else if (groups?.redirection) writes.push(...targetOf(token));
    else {
      if (groups?.outer) writes.push(...targetOf(REDIRECTION.exec(token.split("\n", 1)[0] ?? "")?.[0] ?? ""));
      // The program may stand inside an assignment, as in `id=$(uuidgen)`, or just after a parenthesis.
      const word = words.length ? token : token.replace(/^(?:\w+=\$)?\((?=.)/, "");
      if (!words.length && /^(?:then|do|case)$/.test(word)) branches++;
      if (!words.length && (word !== token || word === "(")) depth++;
      if (!words.length) nested = depth > 0;
      const closes = depth > 0 && /^[^(]*\)$/.test(word);
      if (closes) depth--;
      if (!words.length && BEFORE_PROGRAM.test(word)) continue;
      if (!words.length) start = index + token.length - word.length;
      const bare = (closes && word !== ")" ? word.slice(0, -1) : word).replace(/["']/g, "");
      words.push(words.length ? bare : bare.replace(SYSTEM_FOLDER, ""));
    }
  }
  finish(source.length, "");
  let isSentOff = false;
  for (const command of commands.toReversed()) {
    isSentOff = command.followedBy === "&" || (isSentOff && /^[&|]/.test(command.followedBy));
    command.nested ||= isSentOff;
  }
  return commands;
}

function targetOf(redirection: string): string[] {
  const target = /^[1&]?>>? ?([^&].*)/.exec(redirection)?.[1];
  return target ? [target.replace(/["']/g, "")] : [];
}

const blank = (comment: string) => " ".repeat(comment.length);

const LOOKS = new RegExp(
  `^(?:${[
    "cd|pwd|ls|tree|find|fd|stat|file|du|df|which|type|command|date|sleep|ps|pgrep|lsof|true|set|export|echo|printf",
    "cat|bat|nl|head|tail|sed|awk|wc|sort|uniq|cut|tr|jq|[ef]?grep|rg|ag|diff|cmp|test|\\[|for|while|done|fi|[)}]",
    "git (?:-C \\S+ |--no-pager )*(?:status|diff|log|show|blame|grep|ls-\\w+|rev-\\w+|merge-base|remote|(?:stash|worktree) list)",
    "git branch(?:(?: -[-a-z]{2,}| -[arv])*$| .*--(?:contains|list|merged))",
    "journalctl|dmesg|zcat|(?:docker|podman|kubectl)(?: compose)? logs|tmux capture-pane",
    "gh \\w+ (?:view|list|checks|status|diff|watch)|go (?:doc|list|env|version)",
  ].join("|")})(?: |$)`,
);
const CHECKS = new RegExp(
  [
    "(?:^|[\\s;&|(/\"'])(?:pytest|vitest|jest|mocha|rspec|phpunit|tsc|tsgo|eslint|biome|golangci-lint|mypy|ruff|ctest|tox|make|mvn|gradlew?|unittest)(?=$|[\\s;&|)\"'])",
    "\\b(?:npm|pnpm|yarn|bun|deno|cargo|go|dotnet|swift|mix|mise|just|nix|docker|node)\\s[^;&|\\n]{0,60}?\\b(?:test|build|check|lint|typecheck|vet|clippy|compile)",
  ].join("|"),
);
const ACTS = new RegExp(
  [
    "^git (?:-C \\S+ )?(?:push|commit|tag|merge|rebase|reset|revert|cherry-pick|stash|checkout|switch|restore|worktree|branch)\\b",
    "^(?:gh|glab) \\w+ (?:create|merge|close|comment|review|edit|delete|run|rerun)\\b",
    "^(?:curl|gh api) .*(?:-X ?|--request |--method )(?:POST|PUT|PATCH|DELETE)|^(?:curl|gh api) .*(?: -[dfF] | --data| --json )",
    "^(?:ssh|scp|rsync|mail|sendmail)\\b",
    "^(?:kubectl|terraform|helm|docker) .*\\b(?:apply|destroy|delete|upgrade|push|rollout)\\b",
  ].join("|"),
);
/** Matches a script or task with a name such as "deploy" or "publish", unless the command mentions a test or a spec. */
const NAMED_FOR_AN_ACT =
  /^(?!.*(?<![a-z])(?:test|spec))(?:\S+ ){0,2}(?!--)\S*(?:deploy|publish|release|upload|migrate|notify|send)/;
const EDITS_IN_PLACE = /^(?:sed (?:-\w+ )*-\w*i|find .* -(?:delete|exec rm))/;

export const runsChecks = (script: string): boolean => CHECKS.test(script);

export function effectOfCommand({ words }: ShellCommand): Effect {
  const line = words.join(" ").slice(0, 300);
  if (LOOKS.test(line)) return EDITS_IN_PLACE.test(line) ? "unknown" : "looks";
  if (ACTS.test(line) || NAMED_FOR_AN_ACT.test(line)) return "acts";
  return CHECKS.test(line) ? "checks" : "unknown";
}

const STRONGEST_FIRST: Effect[] = ["acts", "checks", "unknown"];

/** The effect of a whole script. */
export function strongestEffect(commands: ShellCommand[]): Effect {
  const effects = new Set(commands.map(effectOfCommand));
  return STRONGEST_FIRST.find((effect) => effects.has(effect)) ?? "looks";
}
