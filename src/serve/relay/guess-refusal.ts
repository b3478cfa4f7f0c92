import { largest } from "../../base/lists.ts";
import type { KnownRefusal, Refusal } from "../../formats/codec.ts";
import type { Prepared } from "./jobs/prepare.ts";

/** A view that fills this share of the window may overflow it, as its size is only estimated. */
const NEAR_WINDOW = 0.75;
/** A route may serve a model with less than its window, but hardly with less than this. */
const LEAST_WINDOW = { knownModel: 28_000, other: 7000 };
/** The lowest limits on media that providers and gateways are known to have. */
const LEAST = { bytes: 1e6, images: 4, imageBytes: 4e6 };

/** Kinds of refusal, the likeliest first, each with whether it is possible at all. */
type Ranked = [boolean, KnownRefusal][];

/** A window is a round number, in one base or the other. A count seldom is. */
const isRound = (figure: number) => figure % 1000 === 0 || figure % 256 === 0;

/** What an error's numbers are likely to be, by the size of the view. The request's own settings are neither. */
function readFigures(figures: number[], { view, settings }: Prepared) {
  const tokens = view.stats.tokensAfter;
  const others = figures.filter((figure) => !Object.values(settings).includes(figure) && figure < tokens * 2);
  const limits = others.filter((figure) => isRound(figure) && figure > tokens / 8);
  const limit = largest(limits, (figure) => figure);
  return {
    namesSize: others.some((figure) => !isRound(figure) && figure > tokens / 2),
    namesLimit: limit > 0,
    // A limit above the view's size is not the one that a retry must keep under.
    window: limit > 0 && limit < tokens ? limit : undefined,
  };
}

/** What a refusal may be about, the likeliest first, by what it shows and by what is known of the view that it refused. */
export function guessRefusal(refusal: Refusal, refused: Prepared, isKnownModel: boolean): KnownRefusal[] {
  if (refusal.of !== "length" && refusal.of !== "unknown") return [refusal];
  const { namesSize, namesLimit, window } = readFigures(refusal.figures ?? [], refused);
  if (refusal.of === "length") return [{ ...refusal, window: refusal.window ?? window }];

  const { pointsTo } = refusal;
  const { load, suspects, view, isStored } = refused;
  const { thinking, lacksThinking, marks, hasGrown } = suspects;
  const { tokensAfter, budgets, cut } = view.stats;
  const length = { of: "length", window, countsOutput: pointsTo === "output" } as const;
  if (pointsTo === "output") return namesSize ? [{ ...length, isGuess: true }] : [];

  const isAboutMedia = pointsTo !== "thinking" && load.images > 0;
  const mayBeLong = !pointsTo && hasGrown !== false;
  // The provider has already taken the thinking in a view that only extends the last one.
  const isNewlyCut = hasGrown === false || (isStored && cut !== "none");
  const ofThinking = (holds: boolean): Ranked => [
    [holds && thinking === "stale", { of: "thinking" }],
    [holds && lacksThinking, { of: "missing thinking" }],
  ];
  const ranked: Ranked = [
    [!pointsTo && namesSize && namesLimit, length],
    [mayBeLong && (namesSize || namesLimit || tokensAfter >= budgets.contextLength * NEAR_WINDOW), length],
    ...ofThinking(pointsTo === "thinking" || isNewlyCut),
    [pointsTo !== "thinking" && marks === "new", { of: "marks" }],
    [isAboutMedia && load.largestImageBytes > LEAST.imageBytes, { of: "image" }],
    [isAboutMedia && !pointsTo && load.bytes > LEAST.bytes, { of: "bytes" }],
    [isAboutMedia && load.images > LEAST.images, { of: "images" }],
    [mayBeLong && tokensAfter >= LEAST_WINDOW[isKnownModel ? "knownModel" : "other"], length],
    ...ofThinking(!hasGrown),
    [pointsTo !== undefined && thinking !== undefined, { of: "thinking" }],
    [marks !== undefined, { of: "marks" }],
  ];
  const likely = new Map(ranked.flatMap(([holds, one]) => (holds ? [[one.of, one] as const] : [])));
  return [...likely.values()].map((one) => ({ ...one, isGuess: true }));
}
