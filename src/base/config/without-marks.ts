import { withEverywhere } from "./projects.ts";
import type { Config } from "./schema.ts";

export const withoutMarks = (config: Config): Config => withEverywhere(config, { cache: { marks: false } });
