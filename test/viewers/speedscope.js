// speedscope.js FILE: loads it in speedscope, and prints the text of the Sandwich view.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { inBrowser } from "./browser.js";

// This is how speedscope's own command hands a file to the page.
const encoded = readFileSync(process.argv[2]).toString("base64");
writeFileSync("load.js", `speedscope.loadFileFromBase64("profile.json", "${encoded}")`);
const app = new URL("../../node_modules/speedscope/dist/release/index.html", import.meta.url);
const { result } = await inBrowser(`${app}#localProfilePath=${resolve("load.js")}`, {}, async (page) => {
  await page.getByText("Sandwich").click();
  await page.getByText("Main.leaf").first().waitFor();
  return page.locator("tr").allInnerTexts();
});
console.log(JSON.stringify(result));
