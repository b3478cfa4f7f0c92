import type { Composer } from "../composer.ts";

export const composer: Composer = {
  path: "/v1beta/models/{model}:generateContent",
  variables: { key: "GEMINI_API_KEY", baseUrl: "GOOGLE_GEMINI_BASE_URL" },
  headers: (key): Record<string, string> => (key ? { "x-goog-api-key": key } : {}),
  user: (...texts) => ({ role: "user", parts: texts.map((text) => ({ text })) }),
  request: ({ system, tools, items, maxOutputTokens }) => ({
    systemInstruction: { parts: [{ text: system }] },
    ...(tools.length > 0 && { tools: [{ functionDeclarations: tools }] }),
    generationConfig: { maxOutputTokens },
    contents: [...items],
  }),
};
