export const SEARCH_TOOL = "session_search";
export const RECALL_TOOL = "session_recall";

export const isMcpTool = (tool: string): boolean => /^mcp[_-]/i.test(tool);

const INSTRUCTION_TOOLS = {
  todo: /(^|__)((write|add|update|manage|set|complete)_?)?todos?(_?(write|read|list|add|update|item))?$|^update_?plan$/i,
  task: /^task_?(create|update|list|get)$/i,
  plan: /^(enter|exit)_?plan_?mode$/i,
  answer: /^(ask_?user(_?question)?|ask_followup_question|question|request_user_input|clarify)$/i,
  skill: /^(skill|(load|use|activate)_?skill|skill_view|tool_?search)$/i,
};

export type InstructionKind = keyof typeof INSTRUCTION_TOOLS;

const KINDS = Object.keys(INSTRUCTION_TOOLS) as InstructionKind[];

/** Set for tools whose calls and results tell the model what to do, and so are not dead weight. */
export function instructionKind(tool: string): InstructionKind | undefined {
  return KINDS.find((kind) => INSTRUCTION_TOOLS[kind].test(tool));
}
