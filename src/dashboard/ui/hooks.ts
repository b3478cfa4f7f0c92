import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  /** The most recent result. It is kept while the next one is loading. */
  data?: T;
  error?: Error;
}

/** Loads again whenever `keys` change, and every `everyMs` while the page is visible. */
export function useLoad<T>(load: () => Promise<T>, keys: unknown[], everyMs?: number): Loaded<T> {
  const [state, setState] = useState<Loaded<T>>({});
  useEffect(() => {
    let current = true;
    let timer: number | undefined;
    const run = async (first: boolean) => {
      if (first || !document.hidden) {
        const next = await load().then(
          (data): Loaded<T> => ({ data, error: undefined }),
          (error: Error): Loaded<T> => ({ error }),
        );
        if (current) setState((before) => ({ ...before, ...next }));
      }
      if (current && everyMs) timer = window.setTimeout(run, everyMs, false);
    };
    run(true);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, keys);
  return state;
}

/** The value of `read`, kept up to date by an event. */
export function useEventValue<T>(target: EventTarget, event: string, read: () => T): T {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = () => setValue(read());
    target.addEventListener(event, update);
    update();
    return () => target.removeEventListener(event, update);
  }, []);
  return value;
}
