/** Times of day, dates and timestamps. Stored keys depend on this pattern. */
const CLOCK = /\b\d{1,2}:\d\d(:\d\d(\.\d+)?)?|\b\d{4}-\d\d-\d\d(T[\d:.]+)?|\b1\d{9}(\d{3})?\b/g;

/** Some clients write the present time into an old message on every call. */
export const withoutClocks = (text: string): string => text.replace(CLOCK, "");

const TIME_STAMP =
  /^(\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,40}\] |<current_datetime>[^<\n]{1,60}<\/current_datetime>\s*)/;

/** Some agents put the time before whatever the user has typed. */
export const withoutTimeStamp = (text: string): string => text.replace(TIME_STAMP, "");
