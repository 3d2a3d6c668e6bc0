/** Makes one HTML file of a page and all that it loads. It throws for a page that cannot be one. */
import { readFileSync } from "node:fs";
import { dirname, extname, join, relative, resolve } from "node:path";
import { build, type Plugin } from "esbuild";
import { DomUtils, parseDocument } from "htmlparser2";
import { isProjectFile } from "./network.ts";

type Element = ReturnType<typeof DomUtils.findAll>[number];

const MEDIA: Record<string, string> = Object.fromEntries([
  ...["png", "jpeg", "gif", "webp", "avif"].map((type) => [`.${type}`, `image/${type}`]),
  ...["woff", "woff2", "ttf", "otf"].map((type) => [`.${type}`, `font/${type}`]),
  ...["wav", "ogg"].map((type) => [`.${type}`, `audio/${type}`]),
  ...["mp4", "webm"].map((type) => [`.${type}`, `video/${type}`]),
  [".jpg", "image/jpeg"],
  [".svg", "image/svg+xml"],
  [".ico", "image/x-icon"],
  [".mp3", "audio/mpeg"],
]);

/** Entities stay as they are written. */
const VERBATIM = { decodeEntities: false };
const NOT_A_FILE = /^([a-z][\w+.-]*:|\/\/|#|$)/i;
const QUOTED_FILE = /(fetch\(\s*)?(["'`])([\w./@ -]+\.\w+)\2/g;
const UNBUILT_CSS = /@(tailwind|apply|theme)\b/;
/** Loading the page shows only the requests that it makes at once. */
const CALLS_SERVER =
  /\bfetch\((?!\s*["'`](https?|data):)|\bnew (XMLHttpRequest|WebSocket|EventSource|Worker)\b/;

/** `paths` are the project's files. */
export function pack(file: string, paths: string[]): Promise<string> {
  return new Packer(dirname(resolve(file))).pack(readFileSync(file, "utf8"), paths);
}

class Packer {
  readonly #folder: string;
  readonly #inlined = new Set<string>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  async pack(html: string, paths: string[]): Promise<string> {
    const document = parseDocument(html, VERBATIM);
    const elements = DomUtils.findAll(() => true, document.children);
    for (const element of elements) await this.#inlineStyleAndMedia(element);
    const scripts = elements.filter(({ name }) => name === "script");
    const { code, late } = await this.#inlineScripts(scripts);
    this.#refuseIfIncomplete(elements, code, paths);
    if (this.#inlined.size === 0) return html;
    const packed = DomUtils.getOuterHTML(document, VERBATIM);
    const end = packed.toLowerCase().lastIndexOf("</body>");
    const whole = end < 0 ? packed + late : packed.slice(0, end) + late + packed.slice(end);
    // No server names the encoding now, so a byte order mark does.
    return /<meta[^>]*charset|^\uFEFF/i.test(html) ? whole : `\uFEFF${whole}`;
  }

  async #inlineStyleAndMedia(element: Element): Promise<void> {
    const { name, attribs } = element;
    const sheet =
      name === "link" && /stylesheet/i.test(attribs.rel ?? "") && this.#find(attribs.href);
    if (sheet || name === "style") {
      const source = sheet ? `@import ${JSON.stringify(sheet)};` : DomUtils.textContent(element);
      const media = attribs.media ? ` media="${attribs.media}"` : "";
      replace(element, `<style${media}>${(await this.#bundle(source, "css")).css}</style>`);
    } else if (name === "link" && /preload|prefetch|manifest/i.test(attribs.rel ?? "")) {
      DomUtils.removeElement(element);
    } else if (name !== "script") {
      for (const key of ["src", "href", "xlink:href", "poster", "srcset", "style"]) {
        const value = attribs[key];
        const part =
          key === "style" ? /(?<=url\(["']?)[^"')]+/g : key === "srcset" ? /[^\s,]+/g : /.+/g;
        if (value)
          attribs[key] = value.replace(part, (address) => this.#dataUrl(address) ?? address);
      }
    }
  }

  /** `late` holds those that run once the page is parsed. Modules make one bundle, to share their imports. */
  async #inlineScripts(scripts: Element[]): Promise<{ code: string; late: string }> {
    const modules: string[] = [];
    const codes: string[] = [];
    let late = "";
    for (const script of scripts) {
      const { src, type = "", defer } = script.attribs;
      const path = this.#find(src);
      if ((src && !path) || !/^(module|.*javascript|)$/.test(type)) continue;
      const own = DomUtils.textContent(script);
      if (type === "module") {
        modules.push(path ? `import ${JSON.stringify(path)};` : own);
        DomUtils.removeElement(script);
        continue;
      }
      if (path) this.#inlined.add(path);
      const code = this.#withFiles(path ? readFileSync(path, "utf8") : own);
      const isLate = path !== undefined && defer !== undefined;
      codes.push(code);
      if (isLate) late += scriptTag(code);
      replace(script, isLate ? "" : scriptTag(code));
    }
    if (modules.length === 0) return { code: codes.join("\n"), late };
    const imports = modules.map((_, index) => `import "script:${index}";`).join("");
    const { js: bundle, css } = await this.#bundle(imports, "js", modules);
    if (css) late = `<style>${css}</style>${late}`;
    return {
      code: [...codes, bundle].join("\n"),
      late: late + scriptTag(bundle, ' type="module"'),
    };
  }

  #refuseIfIncomplete(elements: Element[], code: string, paths: string[]): void {
    const handlers = elements.flatMap(({ attribs }) => Object.values(attribs));
    const leadsOn = elements.some(({ name, attribs: { href = "", action = "", method = "" } }) =>
      name === "a" ? !NOT_A_FILE.test(href) : !NOT_A_FILE.test(action) || /post/i.test(method),
    );
    if (leadsOn || [code, ...handlers].some((each) => CALLS_SERVER.test(each))) {
      throw new Error("The page needs a server, or other pages.");
    }
    // A script may put a file's name together.
    const missed = paths.find(
      (path) =>
        (MEDIA[extname(path)] || extname(path) === ".html") &&
        !this.#inlined.has(resolve(path)) &&
        new RegExp(`\\${extname(path)}["'\`?#]`).test(code),
    );
    if (missed) throw new Error(`The page may load ${missed}.`);
  }

  async #bundle(
    contents: string,
    loader: "css" | "js",
    scripts: string[] = [],
  ): Promise<{ js: string; css: string }> {
    const resolveDir = this.#folder;
    const plugin: Plugin = {
      name: "page",
      setup: (on) => {
        on.onResolve({ filter: /^script:/ }, ({ path }) => ({ path, namespace: "page" }));
        on.onResolve({ filter: /^\/[^/]/ }, ({ path }) => ({ path: this.#find(path) }));
        on.onLoad({ filter: /./, namespace: "page" }, ({ path }) => ({
          contents: this.#withFiles(scripts[Number(path.slice("script:".length))] ?? ""),
          resolveDir,
        }));
        on.onLoad({ filter: /./ }, ({ path }) => {
          if (!isProjectFile(path, process.cwd())) throw new Error(`${path} is not the project's.`);
          this.#inlined.add(path);
          if (MEDIA[extname(path)]) return { contents: readFileSync(path), loader: "dataurl" };
          if (!/\.m?[jt]sx?$/.test(path)) return undefined;
          return {
            contents: this.#withFiles(readFileSync(path, "utf8"), dirname(path)),
            loader: "default",
          };
        });
      },
    };
    const { outputFiles } = await build({
      stdin: { contents, loader, resolveDir },
      bundle: true,
      format: "esm",
      write: false,
      outdir: "out",
      jsx: "automatic",
      define: { "process.env.NODE_ENV": '"production"' },
      logLevel: "silent",
      plugins: [plugin],
    });
    const textOf = (type: string): string =>
      outputFiles.find(({ path }) => path.endsWith(type))?.text ?? "";
    const css = textOf(".css");
    if (UNBUILT_CSS.test(css)) throw new Error("The page's styles need the project's own build.");
    return { js: textOf(".js"), css };
  }

  /** Puts in the pictures and sounds that a script names, and the data that it fetches. */
  #withFiles(code: string, folder?: string): string {
    return code.replace(QUOTED_FILE, (whole, call = "", mark, name: string) => {
      const beside = folder && relative(this.#folder, join(folder, name));
      const type = call ? "text/plain" : undefined;
      const url = this.#dataUrl(name, type) ?? this.#dataUrl(beside, type);
      return url ? `${call}${mark}${url}${mark}` : whole;
    });
  }

  #dataUrl(address: string | undefined, otherType?: string): string | undefined {
    const path = this.#find(address);
    const type = path && (MEDIA[extname(path).toLowerCase()] ?? otherType);
    if (!path || !type) return undefined;
    this.#inlined.add(path);
    const fragment = /#.*/.exec(address ?? "")?.[0] ?? "";
    return `data:${type};base64,${readFileSync(path, "base64")}${fragment}`;
  }

  #find(address = ""): string | undefined {
    if (NOT_A_FILE.test(address)) return undefined;
    const path = address.replace(/[?#].*/, "").replaceAll("%20", " ");
    const places = [
      join(this.#folder, path),
      ...(path.startsWith("/") ? [path, resolve(`.${path}`), resolve(`public${path}`)] : []),
    ];
    return places.find((place) => isProjectFile(place, process.cwd()));
  }
}

function scriptTag(code: string, attributes = ""): string {
  return `<script${attributes}>${code.replace(/<(?=\/script|!--)/gi, "\\x3C")}</script>`;
}

function replace(element: Element, html: string): void {
  const [node] = parseDocument(html, VERBATIM).children;
  if (node) DomUtils.replaceElement(element, node);
  else DomUtils.removeElement(element);
}
