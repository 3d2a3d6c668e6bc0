import { createHash, randomBytes } from "node:crypto";
import {
  type Attributes,
  DiagLogLevel,
  diag,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
  trace,
} from "@opentelemetry/api";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  type SpanExporter,
} from "@opentelemetry/sdk-trace-base";
import type { ModelSettings } from "../../config/settings.ts";
import { proxyFor } from "../../http/proxy.ts";
import type { Logger } from "../../ports/logger.ts";
import type { Call, Watcher } from "./activity.ts";

export interface Tracing {
  watch: Watcher;
  /** Sends what is left. */
  close(): Promise<void>;
}

/** One trace for each run, with OpenTelemetry's GenAI attributes and never any content. */
export async function startTracing(
  protocol: "http/json" | "http/protobuf",
  collector: URL,
  models: Record<string, ModelSettings>,
  logger: Logger,
): Promise<Tracing> {
  const report = (reason: string): void => logger.warn({ reason }, "Spans could not be exported.");
  const ignore = (): void => {};
  const reporter = { error: report, warn: report, info: ignore, debug: ignore, verbose: ignore };
  diag.setLogger(reporter, DiagLogLevel.ERROR);
  // The next span's ids, since the SDK has no other way to be told them.
  const next = { traceId: "", spanId: "" };
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": "troupe" }))
      .merge(detectResources({ detectors: [envDetector] })),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    spanProcessors: [new BatchSpanProcessor(await exporterFor(protocol, collector))],
  });
  const tracer = provider.getTracer("troupe");

  const watch: Watcher = ({ event, thread, run, call }) => {
    if (!call && event.type !== "run.finished") return;
    // Derived, so that a run stays one trace across restarts and workers.
    const hash = createHash("sha256").update(`${thread.uid}/${run.id}`).digest("hex");
    const root = { traceId: hash.slice(0, 32), spanId: hash.slice(32, 48) };
    const ids = {
      "gen_ai.conversation.id": thread.uid,
      "troupe.thread": thread.id,
      "troupe.run": run.id,
      "troupe.platform": thread.platform,
    };
    if (!call) {
      Object.assign(next, root);
      const { name } = run.team;
      const own = { "gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": name };
      const options = { startTime: run.startedAt, attributes: { ...ids, ...own } };
      tracer.startSpan(`invoke_workflow ${name}`, options, ROOT_CONTEXT).end(event.at);
      return;
    }
    if (call.startedAt === undefined) return;
    next.spanId = randomBytes(8).toString("hex");
    const { name, kind, attributes } = describe(call, models);
    const span = tracer.startSpan(
      name,
      { kind, startTime: call.startedAt, attributes: { ...ids, ...attributes } },
      trace.setSpanContext(ROOT_CONTEXT, { ...root, traceFlags: TraceFlags.SAMPLED }),
    );
    span.setAttribute("gen_ai.agent.name", call.role);
    // Without the message, which can repeat a prompt or a tool's output.
    if (call.failed)
      span.setAttribute("error.type", "_OTHER").setStatus({ code: SpanStatusCode.ERROR });
    span.end(call.endedAt);
  };
  const close = (): Promise<void> => provider.shutdown().catch((error) => report(String(error)));
  return { watch, close };
}

async function exporterFor(protocol: string, collector: URL): Promise<SpanExporter> {
  const { OTLPTraceExporter } =
    protocol === "http/json"
      ? await import("@opentelemetry/exporter-trace-otlp-http")
      : await import("@opentelemetry/exporter-trace-otlp-proto");
  const proxy = proxyFor(collector);
  if (!proxy) return new OTLPTraceExporter();
  const { agentThrough } = await import("../../http/node-agents.ts");
  return new OTLPTraceExporter({ httpAgentOptions: () => agentThrough(proxy, collector) });
}

function describe(
  call: Call,
  models: Record<string, ModelSettings>,
): { name: string; kind: SpanKind; attributes: Attributes } {
  if (call.kind === "tool") {
    const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.name };
    return { name: `execute_tool ${call.name}`, kind: SpanKind.INTERNAL, attributes };
  }
  const model = call.name;
  const served = Object.values(models).find((each) => each.model === model);
  const attributes = {
    "gen_ai.operation.name": "chat",
    // The convention names the API's flavour, and every server is spoken to in OpenAI's.
    "gen_ai.provider.name": served ? "openai" : "troupe",
    "gen_ai.request.model": model,
    "gen_ai.usage.input_tokens": call.usage?.inputTokens,
    "gen_ai.usage.output_tokens": call.usage?.outputTokens,
    "server.address": served?.baseUrl && new URL(served.baseUrl).hostname,
    "troupe.usd": call.usd,
  };
  return { name: `chat ${model}`, kind: SpanKind.CLIENT, attributes };
}
