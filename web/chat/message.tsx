import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { DraftView, MessageView } from "../../src/console/views.ts";
import { ask } from "../data/api.ts";
import { draftTexts } from "../data/live.ts";
import { useOverview } from "../data/overview.ts";
import { Avatar, type Cast, hueOf } from "../parts/cast.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Files } from "../parts/files.tsx";
import { IconButton } from "../parts/icon.tsx";
import { showFailure } from "../parts/states.tsx";
import { formatTime } from "../text/format.ts";
import { Markdown } from "../text/markdown.tsx";
import { Typed } from "../text/typed.tsx";
import { click, privateReply } from "./actions.ts";
import { focusComposer, keyOf, type Place } from "./attention.ts";
import { Thumbs } from "./thumbs.tsx";
import { editOf } from "./unsent.ts";

interface FrameProps {
  author: MessageView["author"];
  cast?: Cast;
  /** Follows the name. */
  note: ComponentChildren;
  kind?: string;
  children: ComponentChildren;
}

function Frame({ author, cast = [], note, kind = "", children }: FrameProps): VNode {
  const isRole = author.kind === "persona";
  const hue = hueOf(cast, isRole ? author.name : undefined);
  const profile = isRole && cast.find(({ name }) => name === author.name)?.profile;
  return (
    <article class={`message from-${author.kind} ${hue} ${kind}`} aria-label={author.name}>
      {author.kind === "app" ? (
        <img class="avatar" src="/icon.svg" alt="" />
      ) : (
        <Avatar name={author.name} emoji={author.emoji} hue={hue} />
      )}
      <div class="message-body">
        <header>
          <strong>{author.name}</strong>
          {profile && profile !== author.name && <span class="tag">{profile}</span>}
          {note}
        </header>
        {children}
      </div>
    </article>
  );
}

function Buttons({ place, buttons }: { place: Place; buttons: MessageView["buttons"] }): VNode {
  const [isBusy, setBusy] = useState(false);
  async function press(value: string): Promise<void> {
    if (isBusy) return;
    setBusy(true);
    // The button is about to go, and Request changes asks for a reply.
    focusComposer(place, { mustType: value.endsWith(":changes") });
    await click(place, value).catch(showFailure);
    setBusy(false);
  }
  return (
    <div class="buttons">
      {buttons.map(({ label, value, style = "" }) => (
        <button key={value} type="button" class={`button ${style}`} onClick={() => press(value)}>
          {label}
        </button>
      ))}
    </div>
  );
}

function Editor({ message, onDone }: { message: MessageView; onDone(): void }): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const unsaved = editOf(message);
  const [text, setText] = useState(unsaved.value || message.text);
  // One that is back after a reload leaves the focus in the composer.
  useEffect(() => {
    if (!unsaved.value) field.current?.focus();
  }, []);
  function write(next: string): void {
    setText(next);
    unsaved.value = next;
  }
  function save(event: Event): void {
    event.preventDefault();
    if (text === message.text) onDone();
    else
      ask(`/api/messages/${message.id}`, { method: "PATCH", body: { text } }).then(
        onDone,
        showFailure,
      );
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape") onDone();
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) save(event);
  }
  return (
    <form class="editor" onSubmit={save}>
      <textarea
        ref={field}
        aria-label="Edit the message"
        rows={3}
        value={text}
        onInput={(event) => write(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="buttons">
        <button type="submit" class="button primary">
          Save
        </button>
        <button type="button" class="button" onClick={onDone}>
          Cancel
        </button>
      </div>
    </form>
  );
}

function Deletion({ id, onDone }: { id: string; onDone(): void }): VNode {
  const erase = (): Promise<void> =>
    ask(`/api/messages/${id}`, { method: "DELETE" }).catch(showFailure).then(onDone);
  return (
    <Dialog title="Delete this message?" onClose={onDone}>
      <p>Its text and files are erased, and the team no longer sees them.</p>
      <div class="buttons">
        <button type="button" class="button danger" onClick={erase}>
          Delete
        </button>
        <button type="button" class="button" onClick={onDone}>
          Keep it
        </button>
      </div>
    </Dialog>
  );
}

interface MessageProps {
  message: MessageView;
  place: Place;
  cast?: Cast | undefined;
  isOpen?: boolean;
  children?: ComponentChildren;
}

export function Message({ message, place, cast, isOpen, children }: MessageProps): VNode {
  const { author, at, text, notify, buttons, files, edits, deleted, thumbs } = message;
  const isMine = author.id === useOverview().me.id && !deleted;
  const [doing, setDoing] = useState<"edit" | "delete" | undefined>(() =>
    isMine && editOf(message).peek() ? "edit" : undefined,
  );
  const Text = author.kind === "person" ? Typed : Markdown;
  function done(): void {
    editOf(message).value = "";
    setDoing(undefined);
    // After a dialog has given the focus back to its button.
    requestAnimationFrame(() => focusComposer(place));
  }
  const note = (
    <>
      <time dateTime={new Date(at).toISOString()}>{formatTime(at)}</time>
      {author.kind === "person" && edits > 0 && !deleted && <span class="muted">edited</span>}
      {notify.map(({ id, name }) => (
        <span key={id} class="mention">
          @{name}
        </span>
      ))}
      {isMine && (
        <span class="message-tools">
          <IconButton icon="edit" label="Edit" onClick={() => setDoing("edit")} />
          <IconButton icon="trash" label="Delete" onClick={() => setDoing("delete")} />
        </span>
      )}
    </>
  );
  return (
    <Frame author={author} cast={cast} note={note} kind={isOpen ? "is-open" : ""}>
      {deleted && <p class="muted">This message was deleted.</p>}
      {doing === "edit" ? <Editor message={message} onDone={done} /> : <Text text={text} />}
      <Files files={files} />
      <Buttons place={place} buttons={buttons} />
      {thumbs && <Thumbs messageId={message.id} thumbs={thumbs} />}
      {children}
      {doing === "delete" && <Deletion id={message.id} onDone={done} />}
    </Frame>
  );
}

export function Draft({ draft, cast }: { draft: DraftView; cast: Cast | undefined }): VNode {
  const text = draftTexts.value.get(draft.id) ?? draft.text;
  const author = { kind: "persona", name: draft.name, emoji: draft.emoji } as const;
  // Hidden from screen readers, which would read it again with every word.
  return (
    <div aria-hidden="true">
      <Frame author={author} cast={cast} kind="draft" note={<span class="dots">writing</span>}>
        <Markdown text={text} />
      </Frame>
    </div>
  );
}

export function PrivateReply({ place }: { place: Place }): VNode | null {
  const reply = privateReply.value;
  if (reply?.key !== keyOf(place)) return null;
  const note = (
    <>
      <span class="muted">Only you can see this</span>
      <IconButton
        icon="close"
        label="Dismiss"
        onClick={() => {
          privateReply.value = undefined;
          focusComposer(place);
        }}
      />
    </>
  );
  return (
    <Frame author={{ kind: "app", name: "Troupe" }} note={note} kind="private">
      <Markdown text={reply.text} />
      <Buttons place={place} buttons={reply.buttons ?? []} />
    </Frame>
  );
}
