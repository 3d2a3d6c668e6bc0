import { OPENAI_URL, providerOf } from "../../config/providers.ts";
import type { Api } from "../../config/settings.ts";

const AZURE_API_VERSION = "2024-10-21";
const AZURE_DEPLOYMENT = /\/openai\/deployments\/.*/;

const PATHS: Record<Api | "models", string> = {
  chat: "chat/completions",
  responses: "responses",
  anthropic: "messages",
  models: "models",
};

/** Keeps the base's query, and forgives a base that was copied with its last segments on. */
export function addressOf(baseUrl: string = OPENAI_URL, what: keyof typeof PATHS): string {
  const url = new URL(baseUrl);
  let path = url.pathname.replace(/(\/chat\/completions|\/responses|\/messages)?\/*$/, "");
  path ||= providerOf({ baseUrl })?.basePath ?? "";
  if (AZURE_DEPLOYMENT.test(path)) {
    if (what !== "chat") {
      // Azure serves the others per resource, not per deployment.
      path = path.replace(AZURE_DEPLOYMENT, "/openai/v1");
      url.searchParams.delete("api-version");
    } else if (!url.searchParams.has("api-version")) {
      url.searchParams.set("api-version", AZURE_API_VERSION);
    }
  }
  url.pathname = `${path}/${PATHS[what]}`;
  return url.href;
}

/** A path of the server's own, beside its `/v1`. */
export function ownAddress(baseUrl: string = OPENAI_URL, path: string): string {
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/(\/v1(\/.*)?)?\/*$/, path);
  return url.href;
}
