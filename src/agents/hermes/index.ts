import type { Agent } from "../agent.ts";
import { savedRequest } from "../logs/saved-request.ts";
import { checkSettings } from "./check-settings.ts";
import { hermesFolders } from "./hermes-folders.ts";
import { recipe } from "./install.ts";
import { hermesExport, hermesTranscript, schema } from "./log.ts";

export const hermes = {
  recipe,
  logs: {
    format: "hermes",
    readers: [hermesExport, hermesTranscript, savedRequest("openai-chat")],
    schemas: [schema],
    places: (where) =>
      hermesFolders(where).map((folder) => ({ folder, patterns: ["sessions/*.jsonl"], database: "state.db" })),
  },
  checkSettings,
} satisfies Agent;
