import { asNumber, asObject, asString, type JsonObject, tryParse } from "../../base/json.ts";
import { groupBy } from "../../base/lists.ts";
import type { Schema } from "../logs/recording.ts";

const parseDataColumn = ({ data }: JsonObject) => tryParse(asString(data));
const toSession = ({ id, time_updated }: JsonObject) => ({ session: asString(id), at: asNumber(time_updated) });

export const schema2: Schema = {
  tables: ["session_v2", "session_message"],
  sessions: (query) =>
    query("SELECT * FROM session_v2 WHERE id IN (SELECT session_id FROM session_message)").map(toSession),
  records: (query, session) => [
    {
      session_v2: query("SELECT * FROM session_v2 WHERE id = ?", session)[0],
      session_message: query("SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq", session).map(
        (row) => ({ ...asObject(parseDataColumn(row)), type: row.type }),
      ),
    },
  ],
};

export const schema: Schema = {
  tables: ["session", "message", "part"],
  sessions: (query) => query("SELECT * FROM session").map(toSession),
  records(query, session) {
    const parts = groupBy(
      query(
        "SELECT message_id, data FROM part WHERE message_id IN (SELECT id FROM message WHERE session_id = ?) ORDER BY id",
        session,
      ),
      ({ message_id }) => message_id,
    );
    const messages = query("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", session);
    return [
      {
        info: query("SELECT * FROM session WHERE id = ?", session)[0] ?? {},
        messages: messages.map((row) => ({
          info: parseDataColumn(row),
          parts: parts.get(row.id)?.map(parseDataColumn) ?? [],
        })),
      },
    ];
  },
};
