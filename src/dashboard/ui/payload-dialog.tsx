import { useEffect, useRef, useState } from "preact/hooks";
import type { RecallPage } from "../../recall/recall.ts";
import type { Provenance } from "../../recall/search.ts";
import { formatCount, withoutColour } from "../../util/text.ts";
import { api } from "./api.ts";
import { Status, when } from "./parts.tsx";

// The image types that are displayed. SVG is left out because it can hold a script.
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
/** The length of an original's handle. A longer handle names a span of the conversation. */
const PAYLOAD_HANDLE_LENGTH = 14;

export function describeSource({ handle, tool, kind, message }: Provenance): string {
  if (handle.length > PAYLOAD_HANDLE_LENGTH) return `The conversation from message ${formatCount(message)}`;
  return message ? `${tool ? `${tool} ${kind}` : kind}, message ${formatCount(message)}` : "System prompt";
}

export function PayloadDialog({ handle, onClose }: { handle: string; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [pages, setPages] = useState<RecallPage[]>([]);
  const [error, setError] = useState<Error>();
  const load = (offset: number) => api.recall(handle, offset).then((page) => setPages([...pages, page]), setError);
  useEffect(() => {
    dialog.current?.showModal();
    load(0);
  }, []);
  const [first] = pages;
  const next = pages.at(-1)?.nextOffset;
  return (
    <dialog ref={dialog} aria-labelledby="payload" onClose={onClose}>
      <div class="heading">
        <div>
          <h2 id="payload">{first ? describeSource(first) : handle}</h2>
          <p class="quiet breaks">{first && [first.target, handle, when(first.at)].filter(Boolean).join(" · ")}</p>
        </div>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </div>
      <Status data={first} error={error} />
      {first?.media && PICTURE.test(first.media.mediaType) && (
        <img src={`data:${first.media.mediaType};base64,${first.media.data}`} alt={first.text} />
      )}
      {first && <pre>{withoutColour(pages.map(({ text }) => text).join(""))}</pre>}
      {first && next !== undefined && (
        <button type="button" onClick={() => load(next)}>
          Show more ({formatCount(first.length - next)} characters left)
        </button>
      )}
    </dialog>
  );
}
