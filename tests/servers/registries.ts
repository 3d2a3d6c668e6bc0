/** Package registries on loopback. Each gives the variables that make it the machine's only one. */
import { execFileSync } from "node:child_process";
import { strToU8, zipSync } from "fflate";
import { makeFolder, removeFolder } from "../support/serve.ts";
import { serve } from "../workspace/sandbox/helpers.ts";

/** Each package is one module, by `name-version`. */
export async function startPipIndex(packages: Record<string, string>) {
  const bodies: Record<string, string | Uint8Array> = {};
  for (const [id, source] of Object.entries(packages)) {
    const [name, version] = id.split("-");
    const wheel = `${id}-py3-none-any.whl`;
    const files = {
      [`${name}.py`]: source,
      [`${id}.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
      [`${id}.dist-info/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      [`${id}.dist-info/RECORD`]: "",
    };
    const entries = Object.entries(files).map(([path, text]) => [path, strToU8(text)]);
    const page = `/simple/${name}/`;
    bodies[page] = `${bodies[page] ?? "<!DOCTYPE html>"}<a href="/${wheel}">${wheel}</a>`;
    bodies[`/${wheel}`] = zipSync(Object.fromEntries(entries));
  }
  const index = await serve(bodies);
  const env = { PIP_INDEX_URL: `${index.url}/simple`, PIP_EXTRA_INDEX_URL: "", PIP_FIND_LINKS: "" };
  return { ...index, env };
}

/** With one package, `tiny-price`, which exports 42. */
export async function startNpmRegistry(scripts: Record<string, string> = {}) {
  const manifest = { name: "tiny-price", version: "1.0.0", scripts };
  const source = makeFolder({
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": "module.exports = 42;",
  });
  const bodies: Record<string, string | Uint8Array> = {
    "/tiny.tgz": execFileSync("tar", ["-czf", "-", "package"], { cwd: source }),
  };
  removeFolder(source);
  const registry = await serve(bodies);
  bodies["/tiny-price"] = JSON.stringify({
    name: manifest.name,
    "dist-tags": { latest: "1.0.0" },
    versions: { "1.0.0": { ...manifest, dist: { tarball: `${registry.url}/tiny.tgz` } } },
  });
  return { ...registry, env: { NPM_CONFIG_REGISTRY: registry.url } };
}
