import type { StoredRecord } from "../rows.ts";
import { type Statement, sql } from "./database.ts";
import { RECORDS_TENANT, toText } from "./tenant.ts";

export interface RecordRow {
  node: string;
  cut: string | null;
  model: string;
  calibration: number;
  observed: string | null;
  pinged_at: number | null;
  contested: number;
  body: string;
}

export const RECORD_COLUMNS =
  "records.node, records.cut, records.model, calibration, observed, pinged_at, contested, records.body";

export function toStoredRecord({ node, cut, model, calibration, contested, body, ...later }: RecordRow): StoredRecord {
  const record = {
    ...JSON.parse(body),
    cut: cut ?? undefined,
    model: JSON.parse(model),
    calibration,
    observed: JSON.parse(later.observed ?? "null") ?? undefined,
    pingedAt: later.pinged_at ?? undefined,
  };
  return { node, record, contested: contested === 1 };
}

const REPLACE = `DO UPDATE SET cut = excluded.cut, model = excluded.model, calibration = excluded.calibration, body = excluded.body,
  observed = excluded.observed, pinged_at = excluded.pinged_at,
  contested = CASE WHEN records.cut IS DISTINCT FROM excluded.cut THEN 1 ELSE records.contested END`;

export function writeRecord(
  { node, record, contested }: StoredRecord,
  session: string,
  standing: "replace" | "keep",
): Statement {
  const { cut, model, calibration, observed, pingedAt, ...rest } = record;
  return sql(
    `INSERT INTO records (tenant, node, cut, model, calibration, observed, pinged_at, contested, body)
     VALUES (${RECORDS_TENANT}, @node, @cut, @model, @calibration, @observed, @pingedAt, @contested, @body)
     ON CONFLICT (tenant, node) ${standing === "replace" ? REPLACE : "DO NOTHING"}`,
    {
      session,
      node,
      cut,
      model: toText(model),
      calibration,
      observed: observed && toText(observed),
      pingedAt,
      contested: Number(contested),
      body: toText(rest),
    },
  );
}
