import { stripVTControlCharacters } from "node:util";

/** Removes escape codes and control characters, so that stored text cannot control the user's terminal. */
export const stripControlCodes = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");

export const logLine = (message: string): string =>
  `${new Date().toISOString()} ${stripControlCodes(message).replaceAll("\n", " ")}\n`;
