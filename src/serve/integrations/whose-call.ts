import { refuse } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { checkUser } from "../../engine/library/user-sessions.ts";
import { checkString } from "../../engine/recall/check.ts";

/** Whose call this is. */
export type CallOptions = {
  /** A label, under which a model may search all branches. Without it, a model reaches only the history that it is sent with. */
  sessionId?: string;
  /** The end user, whose sessions are closed to every other. */
  user?: string;
};

/** A misspelt key or an unset user is refused, since either would put all users' chats together. */
export function readCallOptions(given: unknown): CallOptions {
  if (given === undefined) return {};
  if (!isObject(given)) throw refuse("a call's leantail options must be an object, with sessionId and user");
  const { sessionId, user, ...rest } = given;
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined)
    throw refuse(`a call's leantail options are sessionId and user, not ${oneLine(unknown, 40)}`);
  if (sessionId != null) checkString("sessionId", sessionId);
  return {
    ...(sessionId != null && { sessionId: String(sessionId) }),
    ...("user" in given && { user: checkUser(user) }),
  };
}
