import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { CHROMIUM } from "../../support/needs.ts";
import { folderWith } from "../commands/project.ts";
import { browse, DOT, describeBrowser, html } from "./support.ts";

const namesOf = ({ files }) => files.map(({ name }) => name);

describeBrowser("a page that needs no server", () => {
  test("comes as one file that opens from the disk, with its modules, styles, images and data", async () => {
    const { run, closing } = await browse({
      "index.html": html(
        '<link rel="stylesheet" href="css/main.css"><h1>A &amp; B &lt;i&gt;</h1><img src="img/dot.svg"><p></p><script type="module" src="js/app.js"></script>',
      ),
      "css/main.css": '@import "colour.css"; h1 { background: url(../img/dot.svg) }',
      "css/colour.css": "h1 { color: rgb(1, 2, 3) }",
      "img/dot.svg": DOT,
      "js/app.js": `import "../css/word.css";
import { word } from "./word.ts";
const { price } = await (await fetch("prices.json")).json();
document.querySelector("p").textContent = word + price;`,
      "css/word.css": "h1 { margin-top: 7px }",
      "js/word.ts": 'export const word: string = "</script> €";',
      "prices.json": '{ "price": 5 }',
    });
    expect(namesOf(run)).toEqual(["project.zip", "index.standalone.html"]);
    expect(closing).toContain("**To start:** open `index.standalone.html` in a browser.");

    const path = join(folderWith(), "page.html");
    writeFileSync(path, run.files[1].bytes);
    const browser = await chromium.launch({ executablePath: CHROMIUM });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(pathToFileURL(path).href);
    await expect.poll(() => page.textContent("p")).toBe("</script> €5");
    expect(await page.textContent("h1")).toBe("A & B <i>");
    expect(await page.evaluate("document.images[0].naturalWidth")).toBe(9);
    expect(await page.evaluate("getComputedStyle(document.querySelector('h1'))")).toMatchObject({
      color: "rgb(1, 2, 3)",
      marginTop: "7px",
      backgroundImage: expect.stringContaining("data:image/svg+xml"),
    });
  });

  test("is not given twice when it is one file already", async () => {
    const { run, closing } = await browse({ "clock.html": html("<p>Noon</p>") });
    expect(namesOf(run)).toEqual(["clock.html"]);
    expect(closing).toContain("**To start:** open `clock.html` in a browser.");
  });

  test.each([
    ["calls a server", 'document.onclick = () => fetch("/api/save");'],
    ["fails", "missing();"],
    ["lacks an image", 'new Image().src = "gone" + ".png";'],
  ])("is not claimed of a page that %s", async (_, script) => {
    const page = html('<p>Hello</p><script src="app.js"></script>');
    const { run, closing } = await browse({ "index.html": page, "app.js": script });
    expect(namesOf(run)).toEqual(["project.zip"]);
    expect(closing).not.toContain("To start");
  });
});
