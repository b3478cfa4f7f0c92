import { sum } from "../../../base/lists.ts";
import { type Mark, SOURCES } from "./sit-exam.ts";

const Z_95 = 1.96;

/** Wilson's interval, which stays within 0 and 1 and is sound for few questions. */
export function findInterval(right: number, asked: number): [low: number, high: number] {
  const middle = right + Z_95 ** 2 / 2;
  const half = Z_95 * Math.sqrt((right * (asked - right)) / asked + Z_95 ** 2 / 4);
  const scale = asked + Z_95 ** 2;
  return [Math.max(0, (middle - half) / scale), Math.min(1, (middle + half) / scale)];
}

/** For each source: the share of right answers, and the mean prompt tokens that a batch of questions took. */
export function sumMarks(marks: Mark[]) {
  return SOURCES.map((source) => {
    const own = marks.filter((mark) => mark.source === source);
    const [asked, right] = [sum(own, (mark) => mark.asked), sum(own, (mark) => mark.right)];
    const tokens = Math.round(sum(own, (mark) => mark.tokens) / own.length);
    return { source, asked, right, share: right / asked, interval: findInterval(right, asked), tokens };
  });
}
