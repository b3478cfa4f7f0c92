import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Report } from "./model.ts";

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#2a9d8f" d="M1 2h14v3H1zm0 5h9v3H1zm0 5h4v3H1z"/></svg>',
)}`;

const STYLES = ["uPlot.min", "colours", "base", "figures", "conversation", "narrow"];

/** Reads a script or a style sheet, which the build puts in the same folder as this module. */
const asset = (name: string) => readFileSync(new URL(`./${name}`, import.meta.url), "utf8");
const cspHash = (source: string) => `'sha256-${hash("sha256", source, "base64")}'`;

/**
 * The dashboard as one self-contained HTML file. With a `report`, its security policy allows no network request.
 * Without one, it allows requests to the page's own server only.
 */
export function renderPage(report?: Report): string {
  const script = asset("dashboard.iife.js").replace(/<(?=\/script|!--)/gi, "\\x3c");
  const style = STYLES.map((name) => asset(`${name}.css`)).join("");
  const policy = [
    "default-src 'none'",
    `script-src ${cspHash(script)}`,
    `style-src ${cspHash(style)}`,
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
