import type { IncomingMessage } from "../../ports/chat.ts";
import type { Notice } from "../../team/log/events.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";
import type { Person } from "../../team/message.ts";
import { isHeardApp } from "../access/apps.ts";
import { type Decide, quietly, type ThreadContext } from "../runs/context.ts";
import { notYetGiven, readContent } from "./content.ts";

/** Another app's post is read at the roles' next turn, and does nothing else. */
export async function prepareAppPost(
  context: ThreadContext,
  post: IncomingMessage,
): Promise<Decide> {
  const { host, state } = context;
  if (!isHeardApp(host, post)) return () => [];
  const { message, notices } = await readContent(context, post, "");
  // Before a run, nothing records that a notice was given.
  const mayTell = (): boolean => post.topLevel || currentRun(state) !== undefined;
  return () => [quietly(message), ...(mayTell() ? onceForApp(state, post.author, notices) : [])];
}

/** An app may answer each of our posts, so a notice for each of its own would never end. */
export function onceForApp(state: ThreadState, app: Person, notices: Notice[]): Notice[] {
  const once = `unread-app-${app.id}`;
  return notYetGiven(
    state,
    notices.map((each) => ({ ...each, once })),
  );
}
