import type { Traits } from "../../core/traits.ts";
import { textOfReply } from "../../core/transcript/text-calls.ts";

const RESULT_HEADING = /^\[(\w{1,100})(?: [\s\S]*?)?\] Result:/;

/** Cline, and its forks such as Roo Code. They may write calls as XML, and get the results in the user's role. */
export const clineTraits: Traits = {
  frames: {
    userTag: /^(?:task|user_message|feedback|answer)$/,
    // The page behind a link that the user mentioned.
    toolTag: /^url_content$/,
    notice: /^\[ERROR\] You did not use a tool[\s\S]*/,
    aside:
      /^# (?:TODO LIST (?:UPDATE|CREATION) REQUIRED|task_progress (?:RECOMMENDED|CREATION REQUIRED)|Todo List \(Optional - Plan Mode\))[\s\S]*/,
  },
  tools: { handBack: /^(?:attempt_completion|ask_followup_question|plan_mode_respon(?:d|se))$/ },
  readResultHeading(text, reply) {
    const [heading, tool] = RESULT_HEADING.exec(text) ?? [];
    if (!heading) return undefined;
    const isCalled = reply.parts.some((part) => part.kind === "call" && part.tool === tool);
    return isCalled || textOfReply(reply).includes(`<${tool}>`) ? { length: heading.length, tool } : undefined;
  },
};
