import { isKnownModel, modelProfile } from "../../../base/config/models.ts";
import type { Config } from "../../../base/config/schema.ts";
import type { JsonObject } from "../../../base/json.ts";
import type { Conversation } from "../../../core/transcript/message.ts";
import type { Engine, EngineCall } from "../../../engine/engine.ts";
import { observeUsage } from "../../../engine/observe.ts";
import { lookUp, readTranscript } from "../../../engine/read.ts";
import { type Format, readRequest } from "../../../formats/index.ts";
import { CLOUDS, type CloudName } from "../../../formats/providers/clouds.ts";

// A deployment's name or an ARN need not say which model is behind it. The replies do.

/** The model that a reply names, where that tells more than the name in use. A name with settings of its own stays. */
function chooseModel(config: Config, name: string, reported: string): string {
  if (config.models[name] || !isKnownModel(reported, config)) return name;
  const [ours, theirs] = [name, reported].map((model) => {
    const { contextLength, bindsThinking, tiers } = modelProfile(model, config);
    return JSON.stringify([contextLength, bindsThinking, tiers]);
  });
  return ours === theirs ? name : reported;
}

/** The model behind a request's name. `reported` is what the last reply to that name said, if this process has seen one. */
async function revealModel(
  engine: Engine,
  call: EngineCall,
  { name, reported }: { name: string; reported?: string },
): Promise<string> {
  const { config } = engine;
  if (reported !== undefined) return chooseModel(config, name, reported);
  if (config.models[name] || modelProfile(name, config).tiers.length) return name;
  // After a restart the conversation goes on with the model that it had, so its view stays as it was.
  const transcript = readTranscript(engine, call);
  const former = transcript.newestTurn ? (await lookUp(engine, call, transcript)).stored.ancestor : undefined;
  return chooseModel(config, name, former?.record.model ?? "");
}

/** A request under the name of the model that will answer it. `ownName` is set where the name that it came with may hide that. */
export async function withRealModel(
  engine: Engine,
  options: Pick<EngineCall, "caller" | "placedIn"> & {
    format: Format;
    cloud?: CloudName;
    reportedModels?: Map<string, string>;
  },
  { sent, conversation, modelInUrl }: { sent: JsonObject; conversation: Conversation; modelInUrl?: string },
): Promise<{ sent: JsonObject; conversation: Conversation; ownName?: string }> {
  const { format, caller, placedIn, cloud, reportedModels } = options;
  const ownName = modelInUrl ?? conversation.model;
  if (!cloud || !CLOUDS[cloud].ownNames?.test(ownName)) return { sent, conversation };
  const call = {
    format,
    request: sent,
    caller,
    placedIn,
    kind: "side",
    wayIn: "relay",
    relayed: { conversation },
  } as const;
  const name = engine.config.models[ownName] ? ownName : conversation.model;
  const model = await revealModel(engine, call, { name, reported: reportedModels?.get(ownName) });
  if (model === conversation.model) return { sent, conversation, ownName };
  const renamed = { ...sent, model };
  return { sent: renamed, conversation: readRequest(format, renamed), ownName };
}

/** Records a reply's usage, at the prices of the model that it names. */
export function observeReply(
  engine: Engine,
  { reportedModel, view, ...report }: Parameters<typeof observeUsage>[1] & { reportedModel?: string },
): Promise<void> {
  const model = reportedModel ? chooseModel(engine.config, view.model, reportedModel) : view.model;
  return observeUsage(engine, { ...report, view: { ...view, model } });
}
