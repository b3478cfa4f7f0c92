import { randomUUID } from "node:crypto";
import { runningServicePath } from "../../base/config/home.ts";
import { type Announcement, askProxy, findRunningProxy } from "../../serve/proxy/announce.ts";
import { readInstallation, serviceUrl } from "./installation.ts";
import { issueOwnerToken, signAnswer } from "./service-urls.ts";

type About = Omit<Announcement, "ownerToken">;

export const answerChallenge = (secret: string, challenge: string, about: About) => ({
  about,
  proof: signAnswer(secret, [challenge, about]),
});

/** On a full disk the service cannot announce itself. Another program may have its port, so it must prove who it is. */
async function challengePort(): Promise<Announcement | undefined> {
  const installation = readInstallation();
  if (!installation) return undefined;
  const [{ secret }, challenge] = [installation, randomUUID()];
  const answer = await askProxy({ url: serviceUrl(installation) }, `/healthz?challenge=${challenge}`);
  const about = answer?.about as About;
  if (answer?.proof !== answerChallenge(secret, challenge, about).proof) return undefined;
  return { ...about, ownerToken: issueOwnerToken(secret, about.instance) };
}

export const findService = async (): Promise<Announcement | undefined> =>
  (await findRunningProxy(runningServicePath())) ?? challengePort().catch(() => undefined);
