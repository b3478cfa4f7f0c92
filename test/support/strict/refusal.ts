/** What a provider answers with a 400. */
export class Refusal extends Error {}

export function refuseIf(condition, why) {
  if (condition) throw new Refusal(why);
}

export function checkText(request) {
  JSON.stringify(request, (_, value) => {
    refuseIf(typeof value === "string" && !value.isWellFormed(), "The request body is not valid JSON: lone surrogate");
    return value;
  });
}

export function checkJsonObject(source) {
  refuseIf(typeof source !== "string" || !source.startsWith("{"), "arguments must be a JSON object in a string");
  JSON.parse(source);
}
