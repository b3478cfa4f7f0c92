import { setToken } from "./api.ts";

export function TokenForm({ onToken, refused }: { onToken(): void; refused: boolean }) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    setToken(String(new FormData(event.target as HTMLFormElement).get("token")).trim());
    onToken();
  };
  return (
    <section class="panel narrow">
      <h1>Stored text needs a token</h1>
      <p>
        Run <code>leantail dashboard</code> for a link that has one. On a shared proxy, paste your own.
      </p>
      <form class="row" onSubmit={submit}>
        <input name="token" type="password" aria-label="Token" placeholder="lt_…" autocomplete="off" required />
        <button type="submit">Open</button>
      </form>
      {refused && (
        <p class="loss" role="alert">
          That token is not known.
        </p>
      )}
    </section>
  );
}
