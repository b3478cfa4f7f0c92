import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

/** Each of these would set `window.ran`, or fetch something, if a page took it for markup. */
export const HOSTILE =
  '</script><script>window.ran=1</script><img src="http://127.0.0.1:1/x" onerror="window.ran=1"><!--<svg onload="window.ran=1">';

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
afterAll(() => browser.close());

/** A page that fails its test if it meets an error, runs stored text, or asks for anything but its own server. */
export async function visit(url, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => {
    const { origin, protocol } = new URL(request.url());
    if (protocol !== "data:" && origin !== new URL(url).origin) faults.push(request.url());
  });
  onTestFinished(async () => {
    const markup = await page.evaluate(() => [
      window.ran,
      document.querySelectorAll("main :is(script, img, svg)").length,
    ]);
    await page.context().close();
    expect([faults, markup]).toEqual([[], [undefined, 0]]);
  });
  await page.goto(url);
  return page;
}

export async function search(page, query) {
  await page.getByRole("searchbox", { name: "this session" }).fill(query);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: `Search for “${query}”` }).waitFor();
}

/** Presses Tab until the focus is on the target. */
export async function tabTo(page, target, key = "Tab") {
  await target.waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    if (presses === 80) throw new Error(`Tab does not reach ${target}`);
    await page.keyboard.press(key);
  }
}

/** How many pixels of a chart have the colour of a layer or a mark. */
export const pixelsOf = (canvas, name) =>
  canvas.evaluate((element, variable) => {
    const colour = getComputedStyle(document.body)
      .getPropertyValue(`--${variable}`)
      .match(/\w\w/g)
      .map((hex) => Number.parseInt(hex, 16));
    const { data } = element.getContext("2d").getImageData(0, 0, element.width, element.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4)
      if (data[at + 3] && colour.every((part, index) => Math.abs(data[at + index] - part) < 4)) count++;
    return count;
  }, name);

/** The widths of window at which the page, or a table in it, is cut off. They lie on both sides of each change of layout. */
export async function listOverflows(page) {
  const overflows = [];
  for (const width of [1101, 1100, 975, 901, 900, 601, 600, 360]) {
    await page.setViewportSize({ width, height: 800 });
    const fits = await page.evaluate(async () => {
      // A chart takes its new size in the frame after the window has.
      for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
      return [...document.querySelectorAll("html, .panel")].every((one) => one.scrollWidth <= one.clientWidth);
    });
    if (!fits) overflows.push(width);
  }
  return overflows;
}
