import type { VNode } from "preact";
import type { RunSummary, ThreadView } from "../../src/console/views.ts";
import { ask } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { goTo, linkTo, route } from "../data/route.ts";
import { Status } from "../parts/cast.tsx";
import { Icon, IconButton } from "../parts/icon.tsx";
import { Pending, showFailure } from "../parts/states.tsx";
import { focusComposer, keyOf, type Place, showLatest } from "./attention.ts";
import { Composer } from "./composer.tsx";
import { Feed } from "./feed.tsx";
import { Draft, Message, PrivateReply } from "./message.tsx";
import { unsentAt } from "./unsent.ts";

function activityOf({ active, waitsFor }: RunSummary): string {
  if (waitsFor) return `Waiting for ${waitsFor}`;
  if (active.length === 0) return "The team is working";
  if (active[0] === "Supervisor") return "The supervisor is choosing who speaks";
  return `${active.join(" and ")} ${active.length > 1 ? "are" : "is"} working`;
}

/** It stands outside the feed, so that Stop is in view however long the thread grows. */
function Activity({ run, place }: { run: RunSummary; place: Place }): VNode {
  function stop(): void {
    showLatest(place);
    focusComposer(place);
    ask(`/api/runs/${run.thread}/${run.id}`, { body: { action: "stop" } }).catch(showFailure);
  }
  return (
    <section class="activity" aria-label="Activity">
      <span class="dots">{activityOf(run)}</span>
      <button type="button" class="button" onClick={stop}>
        Stop
      </button>
    </section>
  );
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
  const linked = route.value[3];
  // What was typed for a thread that has been deleted can still be copied.
  const hasComposer = error?.status !== 404 || unsentAt(keyOf(place)).text.value !== "";
  return (
    <section class="pane thread" aria-label="Thread">
      <header class="top-bar">
        <IconButton icon="back" label="Back to the channel" onClick={() => goTo("chat", channel)} />
        <h2>{run?.title ?? "Thread"}</h2>
        {run && <Status run={run} />}
        {run && (
          <a class="button" aria-label="Timeline" href={linkTo("runs", run.thread, run.id)}>
            <Icon name="runs" /> <span class="wide-only">Timeline</span>
          </a>
        )}
      </header>
      {!data && <Pending error={error} />}
      {data && (
        <Feed place={place} label="Messages in the thread" linked={linked}>
          {[data.root, ...data.replies].map((message) => (
            <Message
              key={message.id}
              message={message}
              place={place}
              cast={run?.cast}
              isOpen={message.id === linked}
            />
          ))}
          {data.drafts.map((draft) => (
            <Draft key={draft.id} draft={draft} cast={run?.cast} />
          ))}
          <PrivateReply place={place} />
        </Feed>
      )}
      {run?.status === "running" && <Activity run={run} place={place} />}
      {hasComposer && <Composer place={place} label={labelFor(run)} cast={run?.cast} takesFocus />}
    </section>
  );
}
