export const SEARCH_TOOL = "session_search";
export const RECALL_TOOL = "session_recall";

export const isMcpTool = (tool: string): boolean => /^mcp[_-]/i.test(tool);
