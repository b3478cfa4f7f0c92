import { errorMessage, HttpError, LeantailError } from "../../base/errors.ts";
import { LimitError } from "../../base/limits.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { matchRoute } from "./route.ts";
import type { ClientRequest } from "./upstream.ts";

const STATUSES = { invalid_input: 400, not_found: 404, invalid_config: 500, store_unavailable: 503 };

/** Any fault, with the status that a client gets for it. */
export function asHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  const tooLarge = error instanceof LimitError && error.limit.onBytes;
  return new HttpError(
    tooLarge ? 413 : error instanceof LeantailError ? STATUSES[error.code] : 500,
    errorMessage(error),
  );
}

/** A fault of leantail's own, in the error shape of the route's format. */
export function errorResponse(log: (message: string) => void, request: ClientRequest, error: unknown): Response {
  const { status, message } = asHttpError(error);
  if (!request.signal.aborted) log(`answered ${status}: ${message}`);
  const route = matchRoute(request);
  const body = wireCodecFor(route.format).replies.errorBody({ status, message: `leantail: ${message}` });
  return Response.json(route.errorBody?.(body) ?? body, { status });
}
