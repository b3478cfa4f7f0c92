const EXITED = String.raw`(?:Error: )?(?:Exit (?:code|status):?|(?:Process|Command) exited with (?:code|status)) (?<exit>-?\d{1,4})\.?`;
const STOPPED = String.raw`(?<cutOff>[\[(<]?(?:Error: )?(?:(?:The )?(?:command|process|script|(?:tool |command )?execution) (?:was |has been )?(?:automatically )?(?:timed out|terminated|killed|aborted|cancell?ed|interrupted)\b|timed out after \d)[^\n]{0,300})`;
const firstLine = (line: string) => new RegExp(String.raw`^${line}\r?(?:\n|$)`, "i");

/** What many agents write around a tool's output, and so an unknown one may. */
export const COMMON_WRAPPINGS = {
  before: [
    firstLine(EXITED),
    // A log could hold such a line too, so it stays in the output.
    new RegExp(`^(?=${STOPPED})`, "i"),
    firstLine(String.raw`\[?(?:chunk|request|trace|call|execution)[ _-]?id[:=] ?[\w-]{1,80}\]?`),
    // A block of facts about the run, which ends where the output is announced.
    /^(?=(?:(?:[^\n]{1,240}\n){1,8}?Exit [cC]ode: (?<exit>-?\d{1,4}))?)(?:[A-Z][\w -]{1,30}: [^\n]{0,200}\n){0,8}Output:\r?(?:\n|$)/,
    /^<(?:returncode|exit_code)>(?<exit>-?\d{1,4})<\/\w+>\s*/,
    /^\((?:no output|empty)\)(?=\s*$)/,
    // A job's ticket, in JSON.
    /^(?=\{[^{}]{0,400}?"(?:status|state)": ?"(?:running|queued|started|accepted|in_progress)")(?=\{[^{}]{0,400}?"(?:job|task|run|process|operation)_?[iI]d": ?"?(?<running>[\w:.-]{1,100}))/,
  ],
  after: [
    new RegExp(String.raw`\n${EXITED}$`, "i"),
    new RegExp(String.raw`$(?<=\n${STOPPED})`, "i"),
    // What a shell prints when a signal ends its command.
    /$(?<=\n(?<cutOff>(?:[^\n]{0,80}\d )?(?:Killed|Terminated)(?:: \d{1,2}| {2}[^\n]{1,200})?|\^C))/,
    /\n<system-reminder>(?:(?!<system-reminder>).)*<\/system-reminder>$/s,
    /\n[[(](?<partial>Showing lines \d|\d+ more lines in file)[^\n]{0,100}Use offset=\d+ to continue\.[\])]$/,
    /\n\(no output\)$/,
  ],
};
