import { escapeRegExp } from "../../base/text.ts";

const DAY = 86_400_000;
const LANGUAGES = "en es pt fr de it nl pl ru uk tr id vi ar hi zh ja ko".split(" ");
const NUMERIC = /(?<!\d)(\d{4})-(\d\d)-(\d\d)|(?:(\d{4})[年년] ?)?(\d{1,2})[月월] ?(?:(\d{1,2})[日号일])?/gu;
/** How many days back each of "yesterday", "last week" and "last month" can begin and end. */
const DAYS_BACK = { day: [2, 0.25], week: [14, 1], month: [62, 1] } as const;

/** A day or a stretch of days that a query names. */
export interface NamedDate {
  text: string;
  includes(at: number): boolean;
}

let names: ReturnType<typeof listNames> | undefined;

/** The runtime knows the calendar's words in each language, so none are listed here. */
function listNames() {
  const months = new Map<string, number>();
  const relative = new Map<string, keyof typeof DAYS_BACK>();
  for (const language of LANGUAGES) {
    // Some languages inflect a month's name when a day stands beside it.
    for (const day of [undefined, "numeric"] as const) {
      const format = new Intl.DateTimeFormat(language, { month: "long", day, timeZone: "UTC" });
      for (let month = 0; month < 12; month++) {
        const name = format.formatToParts(Date.UTC(2001, month)).find(({ type }) => type === "month")?.value ?? "";
        if (/^\D{3,}$/.test(name)) months.set(name.toLowerCase(), month);
      }
    }
    const format = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
    for (const unit of ["day", "week", "month"] as const) relative.set(format.format(-1, unit).toLowerCase(), unit);
  }
  const anyOf = (words: Iterable<string>) => `(?<![a-z])(${[...words].map(escapeRegExp).join("|")})(?![a-zа-я])`;
  const day = "(\\d{1,2})(?!\\d)(?:\\.|[a-z]{2})?";
  const written = `(?:(?<!\\d)${day} (?:[a-z]{2} )?)?${anyOf(months.keys())}(?: ${day})?(?:,? (?:[a-z]{2} )?(\\d{4}))?`;
  return { months, relative, written: new RegExp(written, "giu"), ago: new RegExp(anyOf(relative.keys()), "giu") };
}

export function findNamedDates(query: string, now: number): NamedDate[] {
  names ??= listNames();
  const { months, relative, written, ago } = names;
  const dates: NamedDate[] = [];
  for (const [text, ...fields] of query.matchAll(NUMERIC)) {
    const [year, month, day] = fields[0] ? fields : fields.slice(3);
    dates.push(onCalendar(text, Number(month) - 1, day, year));
  }
  for (const { 0: text, 1: before, 2: name = "", 3: after, 4: year, index } of query.matchAll(written)) {
    // "may" and "march" are other words too.
    const isMonth = before || after || year || (index > 0 && name !== name.toLowerCase());
    if (isMonth) dates.push(onCalendar(text, months.get(name.toLowerCase()) ?? 0, before ?? after, year));
  }
  for (const [text] of query.matchAll(ago)) {
    const [from, to] = DAYS_BACK[relative.get(text.toLowerCase()) ?? "day"];
    dates.push({ text, includes: (at) => now - from * DAY <= at && at <= now - to * DAY });
  }
  return dates;
}

/** It runs a day longer at its start, for time zones, and three at its end, as people tell of things afterwards. */
function onCalendar(text: string, month: number, day?: string, year?: string): NamedDate {
  return {
    text,
    includes(at) {
      const inYear = year ? Number(year) : new Date(at).getUTCFullYear();
      const start = Date.UTC(inYear, month, Number(day ?? 1));
      return start - DAY <= at && at < (day ? start + DAY : Date.UTC(inYear, month + 1)) + 3 * DAY;
    },
  };
}
