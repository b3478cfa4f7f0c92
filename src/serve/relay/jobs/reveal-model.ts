import { isKnownModel, modelProfile } from "../../../base/config/models.ts";
import type { Config } from "../../../base/config/schema.ts";
import type { JsonObject } from "../../../base/json.ts";
import type { Conversation } from "../../../core/transcript/message.ts";
import type { Engine, EngineCall } from "../../../engine/engine.ts";
import { observeUsage } from "../../../engine/observe.ts";
import { lookUp, readTranscript } from "../../../engine/read.ts";
import { readRequest } from "../../../formats/index.ts";
import { CLOUDS } from "../../../formats/providers/clouds.ts";
import type { CallFacts } from "../identify.ts";

type ReadCall = CallFacts & EngineCall<JsonObject> & { conversation: Conversation };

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
  call: ReadCall,
  modelInUrl?: string,
): Promise<ReadCall & { ownName?: string }> {
  const { format, cloud, conversation, reportedModels } = call;
  const ownName = modelInUrl ?? conversation.model;
  if (!cloud || !CLOUDS[cloud].ownNames?.test(ownName)) return call;
  const name = engine.config.models[ownName] ? ownName : conversation.model;
  const lookedUp = { ...call, kind: "side", rounds: undefined, correction: undefined } as const;
  const model = await revealModel(engine, lookedUp, { name, reported: reportedModels?.get(ownName) });
  if (model === conversation.model) return { ...call, ownName };
  const request = { ...call.request, model };
  return { ...call, request, conversation: readRequest(format, request, engine.conventions), ownName };
}

/** Records a reply's usage, at the prices of the model that it names. */
export function observeReply(
  engine: Engine,
  { reportedModel, view, ...report }: Parameters<typeof observeUsage>[1] & { reportedModel?: string },
): Promise<void> {
  const model = reportedModel ? chooseModel(engine.config, view.model, reportedModel) : view.model;
  return observeUsage(engine, { ...report, view: { ...view, model } });
}
