import type { VNode } from "preact";
import type { RunSummary, ThreadView } from "../../src/console/views.ts";
import { useLive } from "../data/live.ts";
import { goTo, linkTo } from "../data/route.ts";
import { Status } from "../parts/cast.tsx";
import { Icon, IconButton } from "../parts/icon.tsx";
import { Pending } from "../parts/states.tsx";
import { Composer } from "./composer.tsx";
import { Feed } from "./feed.tsx";
import { Draft, Message, PrivateReply } from "./message.tsx";

function activityOf({ active, waitsFor }: RunSummary): string {
  if (waitsFor) return `Waiting for ${waitsFor}`;
  if (active[0] === "Supervisor") return "The supervisor is choosing who speaks";
  return `${active.join(" and ")} ${active.length > 1 ? "are" : "is"} working`;
}

function labelFor(run: RunSummary | undefined): string {
  if (!run) return "Reply, or call in @Troupe";
  return run.status === "finished" ? "Follow up with @Troupe" : "Reply to the team";
}

export function Thread({ channel, thread }: { channel: string; thread: string }): VNode {
  const path = [channel, thread].map(encodeURIComponent).join("/");
  const { data, error } = useLive<ThreadView>(`/api/channels/${path}`);
  const place = { channel, thread };
  const run = data?.run;
  return (
    <section class="pane thread" aria-label="Thread">
      <header class="top-bar">
        <IconButton icon="back" label="Back to the channel" onClick={() => goTo("chat", channel)} />
        <h2>{run?.title ?? "Thread"}</h2>
        {run && <Status run={run} />}
        {run && (
          <a class="button" href={linkTo("runs", run.thread, run.id)}>
            <Icon name="runs" /> Timeline
          </a>
        )}
      </header>
      {!data && <Pending error={error} />}
      {data && (
        <>
          <Feed label="Messages in the thread">
            {[data.root, ...data.replies].map((message) => (
              <Message key={message.id} message={message} place={place} cast={run?.cast} />
            ))}
            {data.drafts.map((draft) => (
              <Draft key={draft.id} draft={draft} cast={run?.cast} />
            ))}
            <PrivateReply place={place} />
            {run?.status === "running" && data.drafts.length === 0 && (
              <p class="activity dots">{activityOf(run)}</p>
            )}
          </Feed>
          <Composer place={place} label={labelFor(run)} cast={run?.cast} takesFocus />
        </>
      )}
    </section>
  );
}
