/** Gives a function that runs pieces of work one after another where they have the same key. */
export function createTurns(): <T>(key: string, work: () => Promise<T>) => Promise<T> {
  const latest = new Map<string, Promise<unknown>>();
  return (key, work) => {
    const turn = (latest.get(key) ?? Promise.resolve()).then(work, work);
    latest.set(key, turn);
    return turn.finally(() => latest.get(key) === turn && latest.delete(key));
  };
}
