import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { browse, describeBrowser, html } from "./support.ts";

describeBrowser("the browser tool", () => {
  test("shows a file at both widths, and says in words what does not fit", async () => {
    const page = html(
      '<div class="board" style="width:368px">Tiles</div><script>document.write(location.search, location.hash)</script>',
    );
    const [{ text, shown, failed }] = (
      await browse({ "a page.html": page }, { page: "a page.html?a=1#/tiles" })
    ).results;
    expect(text).toContain("At 1280 px:\n- No errors.\n- It fits");
    expect(text).toContain("the page is 376 px wide on a 360 px screen: div.board is 368 px wide");
    expect(text).toContain("Tiles\n?a=1#/tiles");
    expect(shown).toMatchObject([
      { name: "page-1280px.png", mediaType: "image/png" },
      { name: "page-360px.png", mediaType: "image/png" },
    ]);
    expect(failed).toBeUndefined();
  });

  test("sees content that is cut off, and lets a box of its own scroll", async () => {
    const wide = '<p style="width:500px">Wide</p>';
    const { results } = await browse(
      {
        "cut.html": html(`<style>body{overflow-x:hidden}</style>${wide}`),
        "box.html": html(`<div style="overflow-x:auto">${wide}</div>`),
      },
      { page: "cut.html", width: 360 },
      { page: "box.html", width: 360 },
    );
    expect(results[0].text).toMatch(/It does not fit.*p is 500 px wide/);
    expect(results[1].text).toContain("It fits");
  });

  test("types and clicks, and tells of errors and of a step that fails", async () => {
    const script = `go.onclick = () => { out.textContent = "Hello " + who.value; console.error("odd"); missing(); };`;
    const steps = [
      { action: "type", target: "#who", text: "Ana" },
      { action: "click", target: "text=Greet" },
      { action: "click", target: "#nothing" },
    ];
    const body =
      '<input id="who"><button id="go">Greet</button><p id="out"></p><img src="gone.png">';
    const files = {
      "index.html": html(`${body}<script type="module" src="app.js"></script>`),
      "app.js": script,
    };
    const [{ text, failed }] = (await browse(files, { steps, width: 800 })).results;
    expect(text).toContain("Hello Ana");
    expect(text).toContain("HTTP 404: gone.png");
    expect(text).toContain("Console: odd");
    expect(text).toMatch(/Uncaught ReferenceError: missing is not defined at .*app\.js:1/);
    expect(text).toContain("Step 3 (click #nothing) failed: nothing visible matches it");
    expect(failed).toBe(true);
  });

  test("opens what a command serves, reaches no other server, and keeps none of its files", async () => {
    let requests = 0;
    const other = createServer((_, response) => response.end(String(++requests))).listen(
      0,
      "127.0.0.1",
    );
    onTestFinished(() => void other.close());
    await once(other, "listening");
    const outside = `http://127.0.0.1:${other.address().port}/lib.js`;
    const server = `require("fs").writeFileSync("visits.txt", "1");
require("http").createServer((request, response) => {
  response.setHeader("content-type", "text/html");
  response.end("<p>At " + request.url + "</p><script src='${outside}'></script>");
}).listen(0);`;
    const { results, run } = await browse(
      { "server.js": server },
      { serve: "node server.js", page: "/cart?id=1", width: 800 },
    );
    expect(results[0].text).toContain("At /cart?id=1");
    expect(results[0].text).toContain(`Not loaded, as there is no network: ${outside}`);
    expect(requests).toBe(0);
    expect(run.files.map(({ name }) => name)).toEqual(["server.js"]);
  });

  test("names the cause when there is nothing to see", async () => {
    const { results } = await browse(
      { "loop.htm": html("<script>for (;;);</script>") },
      { page: "gone.html" },
      { page: "../outside.html" },
      { page: "https://shop.invalid/" },
      { serve: "echo no such module; exit 3" },
      { page: "loop.htm", seconds: 3 },
    );
    expect(results.map(({ text }) => text)).toEqual([
      expect.stringContaining("There is no file gone.html"),
      expect.stringContaining("outside"),
      expect.stringContaining("is no file"),
      expect.stringMatching(/exit code 3 before it served a page.*no such module/s),
      expect.stringContaining("The page hangs"),
    ]);
    expect(results.every(({ failed }) => failed)).toBe(true);
  });
});
