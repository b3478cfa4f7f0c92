/** Vertex has a host for each location. Undefined where the path names none. */
export function vertexOrigin(path: string): string | undefined {
  const [, location] = /\/projects\/[^/?]+\/locations\/([a-z\d-]+)\//.exec(path) ?? [];
  if (location === "global") return "https://aiplatform.googleapis.com";
  if (location === "us" || location === "eu") return `https://aiplatform.${location}.rep.googleapis.com`;
  return location && `https://${location}-aiplatform.googleapis.com`;
}
