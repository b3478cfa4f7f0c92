/** One thing that `leantail doctor` looked at. Only a `fault` stops leantail from working. */
export interface Finding {
  subject: string;
  status: "ok" | "warning" | "fault";
  detail: string;
  fix?: string;
}

export function warnAbout(subject: string, detail: string, fix?: string): Finding {
  return { subject, status: "warning", detail, fix };
}
