import type { StoredRecord } from "../rows.ts";
import { type Statement, sql } from "./database.ts";
import { toText } from "./tenant.ts";

export interface RecordRow {
  node: string;
  cut: string | null;
  model: string;
  calibration: number;
  contested: number;
  body: string;
}

export const RECORD_COLUMNS = "records.node, records.cut, records.model, calibration, contested, records.body";

export function toStoredRecord({ node, cut, model, calibration, contested, body }: RecordRow): StoredRecord {
  const record = { ...JSON.parse(body), cut: cut ?? undefined, model: JSON.parse(model), calibration };
  return { node, record, contested: contested === 1 };
}

const REPLACE = `DO UPDATE SET cut = excluded.cut, model = excluded.model, calibration = excluded.calibration, body = excluded.body,
  contested = CASE WHEN records.cut IS DISTINCT FROM excluded.cut THEN 1 ELSE records.contested END`;

export function writeRecord({ node, record, contested }: StoredRecord, standing: "replace" | "keep"): Statement {
  const { cut, model, calibration, ...rest } = record;
  return sql(
    `INSERT INTO records (tenant, node, cut, model, calibration, contested, body)
     VALUES (@tenant, @node, @cut, @model, @calibration, @contested, @body)
     ON CONFLICT (tenant, node) ${standing === "replace" ? REPLACE : "DO NOTHING"}`,
    { node, cut, model: toText(model), calibration, contested: Number(contested), body: toText(rest) },
  );
}
