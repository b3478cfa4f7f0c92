import type { Loaded } from "../hooks.ts";

export function Status({ data, error }: Loaded<unknown>) {
  if (error)
    return (
      <p class="notice loss" role="alert">
        {error.message}
      </p>
    );
  return data ? null : <p class="quiet">Loading…</p>;
}
