const [WIDTH, HEIGHT] = [800, 440];
const PLOT = { left: 64, right: 560, top: 24, bottom: 388 };

const steps = (from, to, step) =>
  Array.from({ length: Math.round((to - from) / step) + 1 }, (_, index) => from + index * step);
const label = (x, y, words, more = "") => `<text x="${x.toFixed(0)}" y="${y.toFixed(0)}" ${more}>${words}</text>`;

/** An SVG of each policy's bill against the facts that it keeps in view. Points are numbered, as some lie close together. */
export function chartOf(standings) {
  const points = standings.map((one) => ({
    name: one.policy,
    bill: one.billRatio,
    facts: (100 * one.factsInView) / one.factsNeeded,
  }));
  const mostBill = Math.ceil(Math.max(...points.map(({ bill }) => bill)) * 4 + 0.2) / 4;
  const leastFacts = Math.floor(Math.min(95, ...points.map(({ facts }) => facts)) / 5) * 5;
  const x = (bill) => PLOT.left + ((PLOT.right - PLOT.left) * bill) / mostBill;
  const y = (facts) => PLOT.top + ((PLOT.bottom - PLOT.top) * (100 - facts)) / (100 - leastFacts);
  const grid = (path) => `<path d="${path}" stroke="#ddd"/>`;
  const parts = [
    `<title>Bill against facts kept in view</title><rect width="100%" height="100%" fill="#fff"/>`,
    ...steps(0, mostBill, 0.25).map(
      (bill) =>
        grid(`M${x(bill).toFixed(0)} ${PLOT.top}V${PLOT.bottom}`) +
        label(x(bill), PLOT.bottom + 18, bill, 'text-anchor="middle"'),
    ),
    ...steps(leastFacts, 100, 5).map(
      (facts) =>
        grid(`M${PLOT.left} ${y(facts).toFixed(0)}H${PLOT.right}`) +
        label(PLOT.left - 8, y(facts) + 4, `${facts}%`, 'text-anchor="end"'),
    ),
    label(
      (PLOT.left + PLOT.right) / 2,
      HEIGHT - 12,
      "input bill, over the untouched history's",
      'text-anchor="middle"',
    ),
    label(-(PLOT.top + PLOT.bottom) / 2, 16, "needed facts in view", 'text-anchor="middle" transform="rotate(-90)"'),
    // Where points coincide, the earlier one is on top.
    ...[...points.entries()].reverse().flatMap(([index, { name, bill, facts }]) => {
      const fill = name === "leantail, lean" ? "#0a7d4f" : "#59636e";
      return [
        `<circle cx="${x(bill).toFixed(0)}" cy="${y(facts).toFixed(0)}" r="8" fill="${fill}" stroke="#fff"/>`,
        label(x(bill), y(facts) + 3.5, index + 1, 'text-anchor="middle" fill="#fff" font-size="10"'),
        label(PLOT.right + 12, PLOT.top + 8 + index * 22, `${index + 1}. ${name}`, `fill="${fill}" font-size="11"`),
      ];
    }),
  ];
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12">\n${parts.join("\n")}\n</svg>\n`;
}
