import { formatCount, plural } from "../../../base/text.ts";
import type { Card } from "../../model.ts";
import { useAnswer } from "../api.ts";
import { Breadcrumbs } from "../parts/breadcrumbs.tsx";
import { Status } from "../parts/status.tsx";
import { Stepper } from "../parts/stepper.tsx";
import { TrailPanel } from "../parts/trail.tsx";
import { foldOf, type Place, replacePlace } from "../place.ts";

const FIRST_TRAILS = 40;

export function FollowPage({ card, place }: { card: Card; place: Place }) {
  const { follow, file, message, query, chosen } = place;
  const { isOpen: showsAll, toggle: showAll } = foldOf("trails");
  const handle = follow === "message" ? undefined : follow;
  const subject = { session: card.id, handle, file, message, query };
  const asked = { ...subject, turn: chosen, limit: showsAll ? Number.MAX_SAFE_INTEGER : FIRST_TRAILS };
  const { data, error } = useAnswer("follow", asked, [card.calls, showsAll], subject);
  const { trails = [], count = 0, turns = 0 } = data ?? {};
  const turn = Math.min(chosen ?? turns, turns);
  const what = file ?? (query && handle ? `“${query}”` : message ? `message ${formatCount(message)}` : handle);
  return (
    <>
      <Breadcrumbs card={card} />
      <div class="heading">
        <div>
          <h1>What became of {what}</h1>
          <p class="quiet">
            {file && data && "Each read and each change of it, the latest first. "}
            Whatever its form, the model can search for the original and recall it.
          </p>
        </div>
        {turns > 0 && (
          <Stepper
            name="Turn"
            value={turn}
            most={turns}
            onChange={(next) => replacePlace({ ...place, chosen: next })}
          />
        )}
      </div>
      <Status data={data} error={error} />
      {(file ? trails.toReversed() : trails).map((trail, index) => (
        <div key={`${trail.handle} ${trail.message}`}>
          {handle && index === 1 && <h2 class="between">The same text stands in {plural(count - 1, "other place")}</h2>}
          <TrailPanel
            trail={trail}
            turns={turns}
            turn={turn}
            query={query}
            offset={place.pieceAt}
            isOpen={!index || (!handle && !file)}
          />
        </div>
      ))}
      {count > trails.length && (
        <button type="button" onClick={showAll}>
          Show all {formatCount(count)}
        </button>
      )}
    </>
  );
}
