import type { ComponentChildren, VNode } from "preact";
import type { StepDetail } from "../../src/console/views.ts";
import type { ModelMessage, ToolCall } from "../../src/team/model.ts";
import { useLive } from "../data/live.ts";
import { Files } from "../parts/files.tsx";
import { Pending } from "../parts/states.tsx";
import { Code } from "../text/code.tsx";
import { capitalised, plural } from "../text/format.ts";
import { Markdown } from "../text/markdown.tsx";
import { Typed } from "../text/typed.tsx";

function Turn({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <div class="turn">
      <span class="turn-label">{label}</span>
      <div>{children}</div>
    </div>
  );
}

function Said({ text, calls = [] }: { text: string; calls?: ToolCall[] | undefined }): VNode {
  return (
    <>
      {text && <pre class="verbatim">{text}</pre>}
      {calls.map((call) => (
        <Code key={call.id} text={call.arguments} label={`${call.name}: json`} />
      ))}
    </>
  );
}

function RequestTurn({ message }: { message: ModelMessage }): VNode {
  const images = message.role === "user" ? (message.images?.length ?? 0) : 0;
  return (
    <Turn label={capitalised(message.role)}>
      <Said text={message.text} calls={message.role === "assistant" ? message.toolCalls : []} />
      {images > 0 && <p class="muted">With {plural(images, "image")}</p>}
    </Turn>
  );
}

function Call({ detail }: { detail: Extract<StepDetail, { kind: "call" }> }): VNode {
  const { request, reply, usage, error } = detail;
  return (
    <>
      <h3>Request {usage && <small>{plural(usage.inputTokens, "token")}</small>}</h3>
      {!request && <p class="muted">This request was not recorded.</p>}
      {request?.system && (
        <Turn label="System">
          <Said text={request.system} />
        </Turn>
      )}
      {request?.messages.map((message) => (
        <RequestTurn message={message} />
      ))}
      {request?.tools?.length ? (
        <Turn label="Tools">
          <details>
            <summary>{request.tools.map(({ name }) => name).join(", ")}</summary>
            <Code text={JSON.stringify(request.tools, null, 2)} label="json" />
          </details>
        </Turn>
      ) : null}
      <h3>Reply {usage && <small>{plural(usage.outputTokens, "token")}</small>}</h3>
      {reply && (
        <Turn label="Assistant">
          <Said text={reply.text} calls={reply.toolCalls} />
          {reply.cutOff && <p class="failure">The output limit cut it off.</p>}
        </Turn>
      )}
      {error && <p class="failure">{error}</p>}
      {!reply && !error && <p class="muted">No reply has come.</p>}
    </>
  );
}

export function Detail({ thread, seq }: { thread: number; seq: number }): VNode {
  const { data, error } = useLive<StepDetail>(`/api/runs/${thread}/steps/${seq}`);
  return (
    <div class="step-detail">
      {!data && <Pending error={error} />}
      {data?.kind === "call" && <Call detail={data} />}
      {data?.kind === "tool" && (
        <>
          <h3>Arguments</h3>
          <Code text={JSON.stringify(data.args, null, 2)} label="json" />
          <h3>Result</h3>
          {data.result === undefined ? (
            <p class="muted">No result has come.</p>
          ) : (
            <Said text={data.result} />
          )}
          <Files files={data.files} />
        </>
      )}
      {data?.kind === "text" && (
        <>
          {data.isTyped ? <Typed text={data.text} /> : <Markdown text={data.text} />}
          <Files files={data.files} />
        </>
      )}
    </div>
  );
}
