/** Which page is open. It is kept in the address after the `#`, so the back button also works in a report file. */
export interface Place {
  session?: string;
  turn?: number;
  query?: string;
}

export function linkTo(place: Place): string {
  const given = Object.entries(place).filter(([, value]) => value);
  return `#/${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

export function parsePlace(hash: string): Place {
  const given = new URLSearchParams(hash.slice(2));
  return {
    session: given.get("session") ?? undefined,
    turn: Number(given.get("turn")),
    query: given.get("query") ?? undefined,
  };
}

export function go(place: Place): void {
  location.hash = linkTo(place);
}
