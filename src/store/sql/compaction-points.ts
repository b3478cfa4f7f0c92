import type { CompactionPoint } from "../store.ts";
import { type Statement, sql } from "./database.ts";
import { type Tenant, toKey, toText } from "./tenant.ts";

type Subject = Omit<CompactionPoint, "tokens">;

const describe = ({ agent, model, expected }: Subject) => toText({ agent, model, expected });

export const selectPoint = (subject: Subject): Statement<{ tokens: number }> =>
  sql("SELECT tokens FROM compaction_points WHERE tenant = @tenant AND key = @key", { key: toKey(describe(subject)) });

export async function learnPoint(tenant: Tenant, point: CompactionPoint): Promise<void> {
  const [about, key] = [describe(point), toKey(describe(point))];
  const insert = `INSERT INTO compaction_points (tenant, key, about, tokens) VALUES (@tenant, @key, @about, @tokens)
    ON CONFLICT (tenant, key) DO UPDATE SET tokens = excluded.tokens`;
  await tenant.write([sql(insert, { key, about, tokens: point.tokens })], [key]);
}

export async function points(tenant: Tenant): Promise<CompactionPoint[]> {
  const query = "SELECT about, tokens FROM compaction_points WHERE tenant = @tenant ORDER BY about";
  const rows = await tenant.all(sql<{ about: string; tokens: number }>(query));
  return rows.map(({ about, tokens }) => ({ ...JSON.parse(about), tokens }));
}

export async function forgetPoints(tenant: Tenant): Promise<void> {
  await tenant.write([sql("DELETE FROM compaction_points WHERE tenant = @tenant")]);
}
