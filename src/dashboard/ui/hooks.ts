import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  data?: T;
  error?: Error;
}

/**
 * Loads what `subject` names. When that changes, the old result goes at once, as it is of something else. When only
 * `version` does, or `everyMs` passes while the page is visible, the old result stays until the new one has come.
 */
export function useLoad<T>(options: {
  load(): Promise<T>;
  subject: unknown;
  version?: unknown;
  everyMs?: number;
}): Loaded<T> {
  const { load, everyMs } = options;
  const [subject, version] = [JSON.stringify(options.subject), JSON.stringify(options.version)];
  const [state, setState] = useState<Loaded<T> & { subject?: string }>({});
  useEffect(() => {
    let current = true;
    let timer: number | undefined;
    const run = async (first: boolean) => {
      if (first || !document.hidden) {
        const next = await load().then(
          (data): Loaded<T> => ({ data, error: undefined }),
          (error: Error): Loaded<T> => ({ error }),
        );
        if (current) setState((before) => ({ ...(before.subject === subject && before), ...next, subject }));
      }
      if (current && everyMs) timer = window.setTimeout(run, everyMs, false);
    };
    run(true);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [subject, version]);
  return state.subject === subject ? state : {};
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

/** A form's handler, which is given the text of one field. */
export const onSubmitted = (field: string, use: (text: string) => void) => (event: SubmitEvent) => {
  event.preventDefault();
  use(String(new FormData(event.target as HTMLFormElement).get(field)));
};
