import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Report } from "./model.ts";

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#2a9d8f" d="M1 2h14v3H1zm0 5h9v3H1zm0 5h4v3H1z"/></svg>',
)}`;

/** The build puts these beside this code. */
const asset = (name: string) => readFileSync(new URL(`./${name}`, import.meta.url), "utf8");
const allow = (source: string) => `'sha256-${hash("sha256", source, "base64")}'`;

/** One file with all that it needs. With a report it may reach nothing, and without one only its own server. */
export function pageOf(report?: Report): string {
  const script = asset("dashboard.iife.js").replace(/<(?=\/script|!--)/gi, "\\x3c");
  const style = asset("uPlot.min.css") + asset("style.css");
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script)}`,
    `style-src ${allow(style)}`,
    "img-src data:",
    `connect-src ${report ? "'none'" : "'self'"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const data = report && JSON.stringify(report).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>leantail</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
${data ? `<script type="application/json" id="report">${data}</script>` : ""}
<script>${script}</script>
</body>
</html>
`;
}
