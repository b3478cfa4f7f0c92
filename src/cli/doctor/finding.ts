/** One thing that `leantail doctor` looked at. Only a `fault` stops leantail from working. */
export interface Finding {
  subject: string;
  status: "ok" | "warning" | "fault";
  detail: string;
  fix?: string;
}
