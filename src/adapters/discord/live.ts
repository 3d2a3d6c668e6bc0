import { LRUCache } from "lru-cache";
import { ChatError, type Persona, type Post, type ThreadAddress } from "../../ports/chat.ts";
import type { Editor } from "./editor.ts";
import { isFault } from "./errors.ts";
import { authorMatcher } from "./finder.ts";
import { draftText, messageBody } from "./payload.ts";
import { permissionsIn, toWriteIn } from "./permissions.ts";
import type { Session } from "./session.ts";
import type { Own, Writer } from "./writer.ts";

interface Draft {
  own: Own;
  author: string | undefined;
  shown: string;
  /** Settles when the latest extension has been answered. */
  extending?: Promise<unknown>;
  /** An extension may yet land, and would then overwrite the final text. */
  isInDoubt?: boolean;
}

/** Discord has no streams, so a live reply is a message that is edited as it grows. */
export class Drafts {
  readonly #drafts = new LRUCache<string, Draft>({ max: 2000 });
  readonly #session: Session;
  readonly #writer: Writer;
  readonly #editor: Editor;

  constructor(session: Session, writer: Writer, editor: Editor) {
    this.#session = session;
    this.#writer = writer;
    this.#editor = editor;
  }

  async begin(address: ThreadAddress, { key, text, persona }: Post): Promise<string | undefined> {
    const shown = draftText(text);
    const own = await this.#writer.sendDraft(address, { key, text: shown, persona });
    if (own) this.#drafts.set(own.id, { own, shown, author: persona?.name });
    return own?.id;
  }

  async extend(address: ThreadAddress, id: string, { key, text, persona }: Post): Promise<void> {
    const draft = await this.#find(address, id, persona);
    if (!draft) throw new ChatError("gone", "The live reply on Discord can no longer be edited.");
    const shown = draftText(text);
    if (shown === draft.shown) return;
    const extending = this.#write(address, draft, { key, text: shown }, "edits").catch(
      (error: unknown) => {
        draft.isInDoubt ||= isFault(error, "uncertain");
        throw error;
      },
    );
    draft.extending = Promise.allSettled([draft.extending, extending]);
    await extending;
    draft.shown = shown;
  }

  async complete(address: ThreadAddress, id: string, part: Post): Promise<boolean> {
    // An edit notifies nobody, and the rest need a message of their own.
    const extras = [part.notify, part.files, part.buttons];
    if (!part.text || part.inChannel || extras.some((extra) => extra?.length)) return false;
    try {
      const draft = await this.#find(address, id, part.persona);
      await draft?.extending;
      if (!draft || draft.isInDoubt || draft.author !== part.persona?.name) return false;
      await this.#write(address, draft, part, "posts");
    } catch (error) {
      if (isFault(error, "gone")) return false;
      throw error;
    }
    this.#drafts.delete(id);
    return true;
  }

  async remove(address: ThreadAddress, id: string, persona: Persona | undefined): Promise<void> {
    await this.#editor.remove(address, id, persona, this.#drafts.get(id)?.own);
    this.#drafts.delete(id);
  }

  async #write(
    address: ThreadAddress,
    { own }: Draft,
    post: Post,
    client: "posts" | "edits",
  ): Promise<void> {
    const needed = toWriteIn(address, own.target);
    if (!(await permissionsIn(this.#session, address.channel))(needed)) {
      const remedy = `grant the bot View Channel and ${needed} in that channel`;
      throw new ChatError("gone", `Could not go on with a live reply on Discord: ${remedy}.`);
    }
    await this.#editor.rewrite(address, own, messageBody(post, "plain"), client);
  }

  /** Reads back a live reply that another process began. */
  async #find(
    address: ThreadAddress,
    id: string,
    persona: Persona | undefined,
  ): Promise<Draft | undefined> {
    const known = this.#drafts.get(id);
    if (known) return known;
    const message = await this.#editor.read(address, id);
    if (!message || !(await authorMatcher(this.#session, persona))(message)) return undefined;
    const own = await this.#editor.ownerOf(address, message, persona);
    const draft = own && { own, shown: message.content, author: persona?.name };
    if (draft) this.#drafts.set(id, draft);
    return draft;
  }
}
