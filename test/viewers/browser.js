// Opens a local file in Chromium, and fails on any console error or request beyond local files.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export async function inBrowser(url, options, use) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
    const [complaints, requests] = [[], []];
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => requests.push(request.url()));
    await page.route(/^(?!file:)/, (route) => route.abort());
    await page.goto(url);
    const result = await use(page);
    assert.deepEqual(complaints, []);
    return { result, requests };
  } finally {
    await browser.close();
  }
}

// Drawing waits for the next animation frame.
export function drawn(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}
