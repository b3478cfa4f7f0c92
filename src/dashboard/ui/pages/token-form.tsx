import { onSubmitted } from "../hooks.ts";
import { hasLoggedIn } from "../log-in.ts";

export function TokenForm({ onToken, refusal }: { onToken(token: string): void; refusal?: string }) {
  const why =
    refusal ?? (hasLoggedIn() && "This browser's token is no longer known. leantail may have been started again.");
  return (
    <section class="panel narrow">
      <h1>Stored text needs a token</h1>
      {why && (
        <p class="loss" role="alert">
          {why}
        </p>
      )}
      <p>
        Run <code>leantail dashboard</code> for a link that has one. On a shared proxy, paste your own.
      </p>
      <form class="row" onSubmit={onSubmitted("token", (token) => onToken(token.trim()))}>
        <input name="token" type="password" aria-label="Token" placeholder="lt_…" autocomplete="off" required />
        <button type="submit">Open</button>
      </form>
    </section>
  );
}
