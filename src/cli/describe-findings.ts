import type { Finding } from "./doctor/finding.ts";
import { table } from "./output.ts";

export function describeFindings(findings: Finding[]): string {
  const rows = findings.flatMap(({ status, subject, detail, fix }) => [
    [status, subject, detail],
    ...(fix ? [["", "", `fix: ${fix}`]] : []),
  ]);
  return table(rows, Infinity);
}
