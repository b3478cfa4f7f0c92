import { stringifyExact } from "../../base/exact-json.ts";
import { asString, type JsonObject } from "../../base/json.ts";

export const dataEvent = (data: JsonObject): string => `data: ${stringifyExact(data)}\n\n`;

/** An event that is named by its data's type. */
export const typedEvent = (data: JsonObject): string => `event: ${asString(data.type)}\n${dataEvent(data)}`;

/** Each round's text starts a paragraph, as all of it is one string to the client. */
export const paragraphBreakAfter = (text: string): string => (/\S$/.test(text) ? "\n\n" : "");

export const isFailure = ({ type, error }: JsonObject): boolean =>
  Boolean(error) || type === "error" || type === "response.failed";
