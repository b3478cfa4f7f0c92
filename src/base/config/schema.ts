import * as z from "zod";

// Each message says what the key accepts; `parseConfig` puts the key in front of it.
const flag = z.boolean("true or false");
const whole = (least: number) => {
  const accepts = `a whole number, ${least} or more`;
  return z.int(accepts).min(least, accepts);
};
const between = (least: number, most: number) => {
  const accepts = `a number from ${least} to ${most}`;
  return z.number(accepts).min(least, accepts).max(most, accepts);
};
const choice = <const Values extends [string, ...string[]]>(...values: Values) => z.enum(values, values.join(" or "));

const words = z.string("text");

const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape, "a map of settings");
export const DEFAULT_THRESHOLD = 0.5;
const threshold = between(0.001, 1);

const compressionSchema = section({
  enabled: flag.default(true),
  tail_mode: choice("lean", "legacy").default("lean"),
  threshold: threshold.default(DEFAULT_THRESHOLD),
  threshold_tokens: whole(1).optional(),
  model_thresholds: z.record(z.string(), threshold, "a map from part of a model's name to a threshold").default({}),
  target_ratio: between(0.1, 0.8).default(0.2),
  early: flag.default(true),
  protect_last_n: whole(0).optional(),
  min_tail_user_messages: whole(0).default(0),
  idle_compact_after_seconds: whole(0).default(0),
});

const toolPolicySchema = section({
  evict: flag.optional(),
  min_tokens: whole(0).optional(),
  min_age_turns: whole(0).optional(),
  keep_files_turns: whole(0).optional(),
  keep_errors_turns: whole(0).optional(),
});

const evictionSchema = section({
  enabled: flag.default(true),
  timing: choice("priced", "always").default("priced"),
  protect_last_n: whole(0).default(6),
  min_tokens: whole(0).default(200),
  min_age_turns: whole(0).default(4),
  keep_files_turns: whole(0).default(100),
  working_set_tokens: whole(0).default(30_000),
  keep_errors_turns: whole(0).default(12),
  tools: z.record(z.string().min(1), toolPolicySchema, "a map from a tool's name or glob to its policy").default({}),
});

const modelSchema = section({
  same_as: words.optional(),
  self_hosted: flag.optional(),
  context_length: whole(1000).optional(),
  cache_read_ratio: between(0, 1).optional(),
  cache_write_ratio: between(1, 10).optional(),
  cache_ttl_seconds: whole(0).optional(),
  binds_thinking: flag.optional(),
  input_price: between(0, 10_000).optional(),
  output_price: between(0, 10_000).optional(),
});

const httpUrl = z.url({ protocol: /^https?$/, error: "an http or https URL" });

const summaryModelSchema = section({
  provider: words.default("auto"),
  model: words.optional(),
  base_url: z.union([z.literal(""), httpUrl], "an http or https URL").optional(),
  api_mode: words.optional(),
  api_key: words.optional(),
  key_env: words.optional(),
  api_key_env: words.optional(),
  timeout: between(0.01, 3600).default(120),
  context_length: whole(1000).optional(),
  max_output_tokens: whole(0).default(0),
  reasoning_effort: words.optional(),
  extra_body: z.looseObject({}, "a map of request fields").default({}),
});

const limitsSchema = section({
  body_mb: whole(1).max(2048, "a whole number from 1 to 2048").default(512),
  view_mb: between(0.1, 2048).optional(),
  view_images: whole(1).optional(),
  image_mb: between(0.1, 2048).optional(),
});

const UPSTREAM_NAMES = [
  ...(["anthropic", "openai-chat", "openai-responses", "gemini", "bedrock-converse"] as const),
  ...(["bedrock", "mantle", "anthropic-aws", "vertex", "foundry", "azure"] as const),
];
/** Each wire format and each cloud. The type checker holds their tables to this list. */
export type UpstreamName = (typeof UPSTREAM_NAMES)[number];
const upstreamFields = Object.fromEntries(UPSTREAM_NAMES.map((name) => [name, httpUrl.optional()]));
const upstreamsSchema = section(upstreamFields as Record<UpstreamName, z.ZodOptional<typeof httpUrl>>);

export const TENANT_NAME = /^[A-Za-z][\w@+-]{0,63}$/;
const TOKEN_HASH = 'the 64 hex digits that "leantail token add" writes';

const tenantsSchema = z.record(
  z.string().regex(TENANT_NAME),
  section({ token_sha256: z.string(TOKEN_HASH).regex(/^[0-9a-f]{64}$/, TOKEN_HASH), may_sign: flag.optional() }),
  "a map from a name of letters, digits and _@+- to its token's hash",
);

const auxiliarySchema = section({ compression: summaryModelSchema.prefault({}) });

/** The settings that may differ by folder. */
const byFolder = {
  mode: choice("cut", "watch", "off").default("cut"),
  compare: between(0, 1).default(0),
  commands: flag.default(true),
  compression: compressionSchema.prefault({}),
  eviction: evictionSchema.prefault({}),
  auxiliary: auxiliarySchema.prefault({}),
  recall: section({
    inject: flag.default(true),
    remind_tokens: whole(0).default(2000),
    scope: choice("session", "project").default("session"),
  }).prefault({}),
  cache: section({ keep_alive_minutes: between(0, 1440).default(0), marks: flag.default(true) }).prefault({}),
};

/** What one entry of `projects` sets. */
export type ProjectSettings = z.input<z.ZodObject<typeof byFolder>>;

/** The same keys, each unset unless it is given. */
function withoutDefaults(schema: z.ZodType): z.ZodType {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)
    return withoutDefaults(schema.unwrap() as z.ZodType);
  if (!(schema instanceof z.ZodObject)) return schema;
  const fields = Object.entries(schema.shape).map(([key, child]) => [key, withoutDefaults(child).optional()]);
  return section(Object.fromEntries(fields));
}

const projectSchema = (withoutDefaults(section(byFolder)) as z.ZodObject).extend({
  auxiliary: auxiliarySchema.optional(),
}) as z.ZodType<ProjectSettings, ProjectSettings>;

export const configSchema = section({
  ...byFolder,
  projects: z.record(z.string(), projectSchema, "a map from a folder or a glob to its settings").default({}),
  models: z.record(z.string(), modelSchema, "a map from a model's name to its settings").default({}),
  limits: limitsSchema.prefault({}),
  upstreams: upstreamsSchema.prefault({}),
  retention: section({ days: whole(0).default(90), max_mb: whole(0).default(5000) }).prefault({}),
  tenants: tenantsSchema.default({}),
});

/** The settings as a caller writes them. Every key is optional. */
export type ConfigInput = z.input<typeof configSchema>;
/** The settings in force, with the defaults filled in. */
export type Config = z.output<typeof configSchema>;
export type ToolPolicy = Required<z.output<typeof toolPolicySchema>>;
export type SummaryModelSettings = z.output<typeof summaryModelSchema>;
