import type { ChatPort, Persona, Post } from "../../ports/chat.ts";
import type { HeldThread } from "../../ports/store.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import type { Logged } from "../../team/log/events.ts";
import type { Run, ThreadState } from "../../team/log/state.ts";
import { withoutTags } from "../../team/text/redacted.ts";
import { loadFiles } from "../../team/workbench.ts";
import { personaOf } from "./personas.ts";
import { type Draft, type RenderContext, render } from "./render.ts";

/** An event, with the state of the run at that time. */
export interface Entry extends Pick<RenderContext, "pausedBy"> {
  event: Logged;
}

/** Turns a thread's events into the parts that its platform takes. The same entry gives the same parts. */
export class Parts {
  readonly #chat: ChatPort;
  readonly #teams: Map<string, TeamDefinition>;
  readonly #held: HeldThread;
  readonly #state: ThreadState;

  constructor(
    chat: ChatPort,
    teams: Map<string, TeamDefinition>,
    held: HeldThread,
    state: ThreadState,
  ) {
    this.#chat = chat;
    this.#teams = teams;
    this.#held = held;
    this.#state = state;
  }

  runAt(seq: number): Run | undefined {
    return this.#state.runs.findLast(({ id }) => id <= seq);
  }

  personaAt(seq: number, speaker: string | undefined): Persona | undefined {
    const run = this.runAt(seq);
    if (!run || speaker === undefined) return undefined;
    // A role that handed the run on has left its team by the time that its words are posted.
    const team =
      [...run.formerTeams, run.team].findLast(({ roles }) =>
        roles.some(({ name }) => name === speaker),
      ) ?? run.team;
    return personaOf(speaker, team, this.#teams.get(team.name), this.#chat.platform);
  }

  async of({ event, pausedBy }: Entry): Promise<Post[]> {
    const chat = this.#chat;
    const { thread, blobs } = this.#held;
    const run = this.runAt(event.seq);
    const context = run && { thread, state: this.#state, run, chat, pausedBy };
    const draft: Draft | undefined =
      event.type === "notice"
        ? { ...event, buttons: event.choices }
        : context && render(event, context);
    if (!draft) return [];
    const { text, notify, buttons, inChannel, speaker } = draft;
    const files = await loadFiles(blobs, draft.files ?? []);
    const parts = chat.split({
      key: String(event.seq),
      text: withoutTags(text),
      persona: this.personaAt(event.seq, speaker),
      notify,
      buttons,
      inChannel,
      files: files.length > 0 ? files : undefined,
    });
    return (await Promise.all(parts.map((part) => this.#asPosted(part)))).flat();
  }

  /** A part whose text has been posted by itself counts as two, so that neither is lost or repeated. */
  async #asPosted(part: Post): Promise<Post[]> {
    const text = textOnly(part);
    if (!text || !(await this.#held.post(text.key))) return [part];
    const { key, persona, files, inChannel } = part;
    return [text, { key, text: "", persona, files, inChannel }];
  }
}

/** Undefined unless the part has both text and files. */
export function textOnly({ textKey, files, ...part }: Post): Post | undefined {
  return files && part.text ? { ...part, key: textKey ?? `${part.key}-text` } : undefined;
}
