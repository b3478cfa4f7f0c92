import type { UpstreamName } from "../../base/config/schema.ts";
import { vertexOrigin } from "./vertex-origin.ts";

// The platforms that serve another maker's models, in one of leantail's formats. Nothing here has been tried live.

export interface Cloud {
  title: string;
  host: RegExp;
  /** The base URL that its clients use by default. Undefined where the path or the caller's AWS region does not tell. */
  base?(path: string, region?: string): string | undefined;
  /** The formats whose upstream its requests go to, unless it has one of its own. */
  sharesUpstream?: RegExp;
  /** Its keys have no known shape. Only a base URL that names the cloud leads to it. */
  hasPlainKeys?: boolean;
  /** Set where it takes AWS's signatures: its name in them, and the only paths for which the proxy signs. */
  signing?: { service: string; paths: RegExp };
  /** What it takes in one request, as in the `limits` setting. The size leaves a tenth for a wrong estimate. */
  limits?: { view_mb?: number; view_images?: number; image_mb?: number };
  /** The names that its users choose themselves, and that need not say which model is behind them. */
  ownNames?: RegExp;
}

const MESSAGES = /^\/v1\/messages(\/count_tokens)?$/;
const ON_BEDROCK = { view_mb: 17, image_mb: 5 };
const ANY_NAME = /./;

const TABLE = {
  bedrock: {
    title: "Amazon Bedrock",
    host: /(^|\.)bedrock-runtime(-fips)?\..+\.amazonaws\.com$/,
    // Lists of models and profiles are on another host.
    base: (path, region) =>
      region && `https://bedrock${path.startsWith("/model/") ? "-runtime" : ""}.${region}.amazonaws.com`,
    sharesUpstream: /^bedrock-converse$/,
    signing: {
      service: "bedrock",
      paths: /^\/model\/[^/]+\/(invoke(-with-response-stream)?|converse(-stream)?|count-tokens)$/,
    },
    limits: ON_BEDROCK,
    ownNames: /^(?!.*claude)/,
  },
  mantle: {
    title: "Bedrock Mantle",
    host: /^bedrock-mantle\..+\.api\.aws$/,
    base: (_, region) => region && `https://bedrock-mantle.${region}.api.aws/anthropic`,
    signing: { service: "bedrock-mantle", paths: MESSAGES },
    limits: ON_BEDROCK,
  },
  "anthropic-aws": {
    title: "Claude Platform on AWS",
    host: /^aws-external-anthropic\..+\.api\.aws$/,
    base: (_, region) => region && `https://aws-external-anthropic.${region}.api.aws`,
    hasPlainKeys: true,
    signing: { service: "aws-external-anthropic", paths: MESSAGES },
  },
  vertex: {
    title: "Vertex AI",
    host: /aiplatform\.(\w+\.rep\.)?googleapis\.com$/,
    base: (path) => vertexOrigin(path)?.concat(path.startsWith("/projects/") ? "/v1" : ""),
    // Some sources give 5 MB for an image. A refusal teaches that, and loses no image that would have been taken.
    limits: { image_mb: 10 },
  },
  foundry: { title: "Microsoft Foundry", host: /\.services\.ai\.azure\.(com|us)$/, ownNames: ANY_NAME },
  azure: {
    title: "Azure OpenAI",
    host: /\.(openai|cognitiveservices)\.azure\.(com|us)$/,
    sharesUpstream: ANY_NAME,
    // Some of its models take only 10 images, which a refusal teaches. An image of 20 MB is larger in base64.
    limits: { view_images: 50, image_mb: 27 },
    ownNames: ANY_NAME,
  },
} satisfies Partial<Record<UpstreamName, Cloud>>;

export type CloudName = keyof typeof TABLE;
export const CLOUDS: Record<CloudName, Cloud> = TABLE;
export const CLOUD_NAMES = Object.keys(CLOUDS) as CloudName[];

export const findCloudAt = ({ hostname }: URL): CloudName | undefined =>
  CLOUD_NAMES.find((name) => CLOUDS[name].host.test(hostname));
