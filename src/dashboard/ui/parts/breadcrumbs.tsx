import type { Card } from "../../model.ts";
import { displayTitle } from "../labels.ts";
import { linkTo } from "../place.ts";

export function Breadcrumbs({ card }: { card?: Card }) {
  return (
    <nav class="breadcrumbs" aria-label="Breadcrumb">
      <a href={linkTo({})}>Sessions</a>
      {card && <a href={linkTo({ session: card.id })}>{displayTitle(card)}</a>}
    </nav>
  );
}
