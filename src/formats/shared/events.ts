import { asString, type JsonObject } from "../../util/json.ts";

export const dataEvent = (data: JsonObject): string => `data: ${JSON.stringify(data)}\n\n`;

/** An event that is named by its data's type. */
export const typedEvent = (data: JsonObject): string => `event: ${asString(data.type)}\n${dataEvent(data)}`;

export const isFailure = ({ type, error }: JsonObject): boolean =>
  Boolean(error) || type === "error" || type === "response.failed";
