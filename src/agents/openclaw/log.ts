import { asNumber, asObject, asString, type JsonObject, tryParse } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { unzstd } from "../../base/zstd.ts";
import type { LogReader, Schema } from "../logs/recording.ts";
import { reader as pi } from "../pi/log.ts";

const isOpenClaws = ({ customType, message }: JsonObject) =>
  /^(openclaw[.:]|model-snapshot$)/.test(asString(customType)) ||
  asObject(message).provider === "openclaw" ||
  "__openclaw" in asObject(message);

// OpenClaw notes what it has sent to a chat as a reply, though no model was called. The entry keeps its place in the tree.
function withoutDelivery(entry: JsonObject): JsonObject {
  const { role, provider } = asObject(entry.message);
  return role === "assistant" && provider === "openclaw" ? { ...entry, message: {} } : entry;
}

/** OpenClaw writes pi's format, with entries of its own. */
export const reader: LogReader = {
  ...pi,
  matches: (records) => pi.matches(records) && records.some(isOpenClaws),
  read: (records) => pi.read(records.map(withoutDelivery)),
};

export const schema: Schema = {
  tables: ["transcript_events"],
  sessions: (query) =>
    query("SELECT session_id, max(created_at) AS at FROM transcript_events GROUP BY session_id ORDER BY at").map(
      ({ session_id, at }) => ({ session: asString(session_id), at: asNumber(at) }),
    ),
  records: (query, session) =>
    query("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", session).map(
      ({ event_json, event_zstd }) => {
        const chunks: Uint8Array[] = [];
        // A large event is packed.
        if (Buffer.isBuffer(event_zstd)) unzstd(LIMITS.text, (chunk) => chunks.push(chunk))(event_zstd, true);
        return asObject(tryParse(asString(event_json) || Buffer.concat(chunks).toString()));
      },
    ),
};
