import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ChannelView } from "../../src/console/views.ts";
import { useLive } from "../data/live.ts";
import { useOverview } from "../data/overview.ts";
import { goTo, linkTo } from "../data/route.ts";
import { Faces, Status } from "../parts/cast.tsx";
import { Icon } from "../parts/icon.tsx";
import { TopBar } from "../parts/sidebar.tsx";
import { Pending } from "../parts/states.tsx";
import { plural } from "../text/format.ts";
import { MENTION } from "./actions.ts";
import { keyOf } from "./attention.ts";
import { Composer } from "./composer.tsx";
import { Feed } from "./feed.tsx";
import { Message, PrivateReply } from "./message.tsx";
import { Thread } from "./thread.tsx";
import { unsentAt } from "./unsent.ts";
import { Welcome } from "./welcome.tsx";

const PAGE = 50;

function ThreadLink({
  channel,
  root,
}: {
  channel: string;
  root: ChannelView["messages"][number];
}): VNode {
  const { id, run, replies } = root;
  return (
    <a class="thread-link" href={linkTo("chat", channel, id)}>
      {run && <Faces cast={run.cast} />}
      {replies > 0 ? plural(replies, "reply", "replies") : "Reply"}
      {run && <Status run={run} />}
    </a>
  );
}

export function Channel({ channel, thread }: { channel: string; thread?: string }): VNode {
  const [limit, setLimit] = useState(PAGE);
  const [sent, setSent] = useState<string>();
  const path = `/api/channels/${encodeURIComponent(channel)}?limit=${limit}`;
  const { data, error } = useLive<ChannelView>(path);
  const isDirect = channel === useOverview().direct;
  const title = isDirect ? "Direct messages" : channel;

  // Not at once, since some messages are answered in the channel and some not at all.
  const isAnswered = data?.messages.some(({ id, replies }) => id === sent && replies > 0);
  useEffect(() => {
    if (!isAnswered || !sent) return;
    setSent(undefined);
    // The rest of a next message would be typed into the thread.
    if (!unsentAt(keyOf({ channel })).text.peek()) goTo("chat", channel, sent);
  }, [isAnswered, channel, sent]);

  return (
    <div class={`chat ${thread ? "with-thread" : ""}`}>
      <section class="pane channel" aria-label="Channel">
        <TopBar title={title}>
          <Icon name={isDirect ? "message" : "hash"} />
          <h1>{title}</h1>
        </TopBar>
        {!data && <Pending error={error} />}
        {data?.messages.length === 0 && (
          <div class="scroll">
            <Welcome channel={channel} />
          </div>
        )}
        {data && data.messages.length > 0 && (
          <Feed
            place={{ channel }}
            label="Messages in the channel"
            onEarlier={data.hasMore ? () => setLimit(limit + PAGE) : undefined}
          >
            {data.messages.map((root) => (
              <Message key={root.id} message={root} place={{ channel }} isOpen={root.id === thread}>
                {(root.author.kind === "person" || root.replies > 0) && (
                  <ThreadLink channel={channel} root={root} />
                )}
              </Message>
            ))}
          </Feed>
        )}
        <div class="docked" aria-live="polite">
          <PrivateReply place={{ channel }} />
        </div>
        {error?.status !== 404 && (
          <Composer
            place={{ channel }}
            label={isDirect ? "Give the team a task" : `Message #${channel}`}
            start={isDirect ? "" : MENTION}
            takesFocus={!thread}
            onSent={setSent}
          />
        )}
      </section>
      {thread && <Thread key={thread} channel={channel} thread={thread} />}
    </div>
  );
}
