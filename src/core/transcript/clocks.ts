/** Times of day, dates and timestamps. Stored keys depend on this pattern. */
const CLOCK = /\b\d{1,2}:\d\d(:\d\d(\.\d+)?)?|\b\d{4}-\d\d-\d\d(T[\d:.]+)?|\b1\d{9}(\d{3})?\b/g;

/** Some clients write the present time into an old message on every call. */
export const withoutClocks = (text: string): string => text.replace(CLOCK, "");
