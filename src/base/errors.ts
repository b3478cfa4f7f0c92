export type ErrorCode = "invalid_config" | "invalid_input" | "not_found" | "store_unavailable";

/** A fault that the caller can put right. Its message is one line that names the cause. */
export class LeantailError extends Error {
  override readonly name = "LeantailError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const refuse = (why: string): LeantailError => new LeantailError("invalid_input", why);
export const badConfig = (why: string): LeantailError => new LeantailError("invalid_config", why);
export const notFound = (what: string): LeantailError => new LeantailError("not_found", what);
export const unavailable = (why: string, cause?: unknown) => new LeantailError("store_unavailable", why, { cause });

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const isUnavailable = (error: unknown): boolean =>
  error instanceof LeantailError && error.code === "store_unavailable";

/** For a `catch`: gives this where the store is out of reach, and throws any other fault again. */
export const orIfUnavailable =
  <T>(instead: T) =>
  (error: unknown): T => {
    if (isUnavailable(error)) return instead;
    throw error;
  };

/** The `code` of an error from Node or a database, or an empty string. */
export const errorCode = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code ?? "");

/** A fault that a client gets with this HTTP status. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}
