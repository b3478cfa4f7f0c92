import { MASK, redact } from "../../base/redact.ts";
import { slice } from "../../base/text.ts";
import { namesSecretFile, withoutValues } from "../../core/transcript/secret-files.ts";
import type { FoundOriginal } from "../../store/store.ts";

/** A secret that begins this far from a part of a text, such as a private key, is still recognised. */
const SECRET_REACH = 8000;

type Hide = (text: string) => string;

/**
 * Gives what masks the pieces of a range of a text. A piece may hold only part of a secret, so it is shown only as it stands
 * once the text around it is masked.
 */
export function maskerWithin(text: string, start: number, end: number, hide: Hide): Hide {
  const around = hide(slice(text, Math.max(0, start - SECRET_REACH), end + SECRET_REACH));
  return (piece) => {
    const masked = hide(piece);
    return around.includes(masked) ? masked : MASK;
  };
}

export function maskSnippet({ text, target }: FoundOriginal, snippet: string, offset: number): string {
  const hide: Hide = namesSecretFile(target) ? (some) => withoutValues(redact(some)) : redact;
  return snippet.replace(/.+/g, maskerWithin(text, offset, offset + snippet.length, hide));
}
