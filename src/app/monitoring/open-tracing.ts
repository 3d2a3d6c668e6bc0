import { ConfigError } from "../../config/config-error.ts";
import { readEnvironment } from "../../config/environment.ts";
import { Findings } from "../../config/findings.ts";
import { secretsInHeaders, secretsInUrl } from "../../config/secrets.ts";
import type { Settings } from "../../config/settings.ts";
import type { Logger } from "../../ports/logger.ts";
import type { Tracing } from "./tracing.ts";

/** Loads OpenTelemetry only when its standard variables ask for spans. */
export async function openTracing(
  settings: Settings,
  logger: Logger,
): Promise<Tracing | undefined> {
  const { env } = process;
  // The SDK reads only the real environment.
  for (const [name, value] of Object.entries(readEnvironment(".", env, new Findings()).env)) {
    if (name.startsWith("OTEL_") && value !== undefined) env[name] ??= value;
  }
  const option = (name: string): string | undefined =>
    env[`OTEL_EXPORTER_OTLP_TRACES_${name}`]?.trim() || env[`OTEL_EXPORTER_OTLP_${name}`]?.trim();
  const exporter = env.OTEL_TRACES_EXPORTER?.trim().toLowerCase();
  const endpoint = option("ENDPOINT");
  const isWanted = exporter ? exporter.split(/\s*,\s*/).includes("otlp") : !!endpoint;
  if (!isWanted || env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true") return undefined;

  if (endpoint && !(/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint))) {
    throw new ConfigError(
      "OTEL_EXPORTER_OTLP_ENDPOINT must be an http or https address, such as http://127.0.0.1:4318.",
    );
  }
  const protocol = option("PROTOCOL")?.toLowerCase() || "http/protobuf";
  if (protocol !== "http/protobuf" && protocol !== "http/json") {
    throw new ConfigError(
      `OTEL_EXPORTER_OTLP_PROTOCOL is "${protocol}". Choose http/protobuf or http/json, ` +
        "which a collector usually takes on port 4318.",
    );
  }
  settings.secrets.push(...secretsInUrl(endpoint ?? ""), ...secretsInHeaders(option("HEADERS")));
  const { startTracing } = await import("./tracing.ts");
  return startTracing(protocol, new URL(endpoint || "http://localhost"), settings.models, logger);
}
