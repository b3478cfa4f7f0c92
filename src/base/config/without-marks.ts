import type { Config } from "./schema.ts";

export const withoutMarks = (config: Config): Config => ({ ...config, cache: { ...config.cache, marks: false } });
