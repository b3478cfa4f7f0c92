import { isLoss, lessOrMore, money, percent, short } from "../../../base/figures.ts";
import { formatCount, plural } from "../../../base/text.ts";
import { writeReads } from "../../../engine/stats/describe-reads.ts";
import { describeBesideTotal, describePrices, type Savings } from "../../../engine/stats/savings.ts";
import type { ServerReads } from "../../../engine/stats/stats.ts";
import { gainOrLoss } from "../labels.ts";

const tile = (name: string, figure: string, note: string, tone = "") => (
  <div class="tile">
    <dt>{name}</dt>
    <dd class={`figure ${tone}`}>{figure}</dd>
    <dd class="quiet">{note}</dd>
  </div>
);
const shareTile = (name: string, share: number, note: string) => tile(name, lessOrMore(share), note, gainOrLoss(share));

function readTiles(reads: ServerReads) {
  const { promptTokens, notRead, readAgain } = reads;
  return (
    <>
      {tile(
        "Tokens not read",
        writeReads(reads, notRead),
        `${percent(notRead, promptTokens)}, from the server's cache`,
      )}
      {tile(
        "Tokens read",
        writeReads(reads, promptTokens - notRead),
        readAgain ? `about ${short(readAgain)} again, after cuts` : "none because of a cut",
      )}
    </>
  );
}

export function Tiles({ savings, why }: { savings: Savings; why: string[] }) {
  const { calls, cuts, tokens, dollars, share, cacheHitRate, recalls, spread, facts, watched, reads } = savings;
  if (share === undefined && !reads)
    return (
      <p class="quiet">
        {calls ? "No reply has reported its usage, so there is no bill to show." : "No model call is on record."}
      </p>
    );
  const inMoney = dollars && Math.abs(dollars.saved) >= 0.005 ? `${money(dollars.saved)}, ` : "";
  const watchedCuts = watched && `${plural(watched.cuts, "cut")} in ${plural(watched.calls, "watched turn")}`;
  const withRecalls = recalls === undefined ? "" : `, with ${plural(recalls, "recall")}`;
  const { needed = 0, inView = 0 } = facts ?? {};
  return (
    <>
      <dl class="tiles">
        {reads && readTiles(reads)}
        {watched && !reads && shareTile("Would have cost", watched.share, `by estimate, with ${watchedCuts}`)}
        {share !== undefined &&
          shareTile(`Estimated ${isLoss(share) ? "loss" : "saving"}`, share, `${inMoney}net of the cache`)}
        {spread &&
          shareTile(
            "Median session",
            spread.median,
            `${formatCount(spread.losing)} of ${formatCount(spread.sessions)} cost more`,
          )}
        {dollars &&
          tile(facts ? "Input bill" : "Bill", money(dollars.sent), `without leantail: about ${money(dollars.without)}`)}
        {!reads && tile("Tokens sent", short(tokens.sent), `without leantail: about ${short(tokens.without)}`)}
        {needed > 0 &&
          tile("Facts kept in view", percent(inView, needed), `of ${formatCount(needed)} that replies needed`)}
        {cacheHitRate !== undefined && !reads && tile("Cache hit rate", percent(cacheHitRate, 1), "of prompt tokens")}
        {tile("Cuts", formatCount(cuts), `in ${plural(calls, "turn")}${withRecalls}`)}
      </dl>
      {why.length > 0 && (
        <ul class="why" aria-label="Why">
          {why.map((sentence) => (
            <li key={sentence}>{sentence}</li>
          ))}
        </ul>
      )}
      {watched && (
        <p class="quiet">
          Watched turns went out as they came. Their views and cuts are what leantail would have made.
        </p>
      )}
      {[...describeBesideTotal({ ...savings, spread: undefined }), ...describePrices(savings)].map((note) => (
        <p class="quiet" key={note}>
          {note}
        </p>
      ))}
    </>
  );
}
