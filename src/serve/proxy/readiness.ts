/**
 * Gives whether a replica is ready, which it is from when it has first opened its store. It stays so through an outage:
 * all replicas would leave the balancer at once, though each can go on from the cuts that it remembers.
 */
export function readiness(openStore: () => Promise<void>): () => Promise<boolean> {
  let opening: Promise<boolean> | undefined;
  return () =>
    (opening ??= openStore().then(
      () => true,
      () => {
        opening = undefined;
        return false;
      },
    ));
}
