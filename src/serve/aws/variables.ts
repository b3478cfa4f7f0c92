export type Variables = Record<string, string | undefined>;

const OF_AWS = /^AWS_|^ANTHROPIC_(SMALL_FAST_MODEL|DEFAULT_HAIKU_MODEL)/;

const select = (env: Variables, keep: boolean) =>
  Object.fromEntries(Object.entries(env).filter(([name]) => OF_AWS.test(name) === keep));

/** Those of an agent's variables that say who it is on AWS, and in which region. */
export const pickAwsVariables = (env: Variables): Variables => select(env, true);

/** This process's environment, with another's identity in place of its own. */
export const withAwsVariables = (variables: Variables): Variables => ({
  ...select(process.env, false),
  ...pickAwsVariables(variables),
});

/** Claude Code can have a region of its own for the small model that does its side work. */
export function forSideWork(variables: Variables, model: string): Variables {
  const region = variables.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION;
  const small = variables.ANTHROPIC_SMALL_FAST_MODEL || variables.ANTHROPIC_DEFAULT_HAIKU_MODEL;
  return region && (small ? model === small : model.includes("haiku"))
    ? { ...variables, AWS_REGION: region }
    : variables;
}
