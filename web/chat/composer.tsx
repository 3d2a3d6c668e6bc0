import type { VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../data/api.ts";
import { useOverview } from "../data/overview.ts";
import type { Cast } from "../parts/cast.tsx";
import { Icon, IconButton } from "../parts/icon.tsx";
import { command, keyOf, type Place, say, suggestion } from "./actions.ts";
import { type Hint, hintsFor } from "./hints.ts";

/** What has been typed and not sent, by place, so that looking elsewhere loses nothing. */
const unsent = new Map<string, string>();

interface ComposerProps {
  place: Place;
  label: string;
  /** What it holds before anything is typed. */
  start?: string;
  cast?: Cast;
  takesFocus: boolean;
  onSent?(id: string): void;
}

export function Composer(props: ComposerProps): VNode {
  const { place, label, start = "", cast = [], takesFocus, onSent } = props;
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const listId = useId();
  const [text, setText] = useState(unsent.get(keyOf(place)) ?? start);
  const [files, setFiles] = useState<File[]>([]);
  const [failure, setFailure] = useState("");
  const [isSending, setSending] = useState(false);
  /** Left out while hints are dismissed. */
  const [caret, setCaret] = useState<number>();
  const [chosen, setChosen] = useState(0);
  const overview = useOverview();
  const hints = caret === undefined ? [] : hintsFor(text.slice(0, caret), overview, cast);
  const suggested = suggestion.value;

  function write(next: string, at?: number): void {
    unsent.set(keyOf(place), next);
    setText(next);
    setCaret(at);
    setChosen(0);
  }

  function put(before: string, after = ""): void {
    write(before + after);
    if (!field.current) return;
    field.current.value = before + after;
    field.current.focus();
    field.current.setSelectionRange(before.length, before.length);
  }

  useEffect(() => {
    if (suggested === undefined || place.thread) return;
    put(start + suggested);
    suggestion.value = undefined;
  }, [suggested]);

  useEffect(() => {
    // On a touch screen, focus would raise the keyboard over what there is to read.
    if (takesFocus && matchMedia("(any-pointer: coarse)").matches === false) put(text);
  }, [takesFocus]);

  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = "";
    if (text.trim()) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text]);

  async function send(): Promise<void> {
    const typed = text.trim();
    if (isSending || (typed === start.trim() && files.length === 0)) return;
    const order = /^(?:@troupe\s+)?\/troupe(?:\s+|$)(.*)$/is.exec(typed)?.[1];
    setSending(true);
    try {
      if (order === undefined) {
        const id = await say(place, typed, files);
        setFiles([]);
        onSent?.(id);
      } else {
        await command(place, order);
      }
      write(start);
      setFailure("");
    } catch (error) {
      setFailure(`Not sent. ${messageOf(error)}`);
    }
    setSending(false);
  }

  function onInput({ value, selectionStart }: HTMLTextAreaElement): void {
    // A command, or a mention typed out of habit, takes the place of the mention that is there.
    const extra = start && /^@Troupe (\/|@Troupe)$/i.test(value) ? start.length : 0;
    write(value.slice(extra), selectionStart - extra);
  }

  function take(hint: Hint): void {
    put(hint.text, text.slice(caret));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey, isComposing } = event;
    const hint = hints[chosen];
    const isTyped = hint?.text.trim().toLowerCase() === text.trim().toLowerCase();
    if (isComposing || shiftKey) return;
    if (hint && (key === "ArrowDown" || key === "ArrowUp")) {
      setChosen((chosen + (key === "ArrowDown" ? 1 : hints.length - 1)) % hints.length);
    } else if (hint && (key === "Tab" || (key === "Enter" && !isTyped))) take(hint);
    else if (hint && key === "Escape") setCaret(undefined);
    else if (key === "Enter") void send();
    else return;
    event.preventDefault();
  }

  function attach(added: FileList | null | undefined, event?: Event): void {
    if (!added?.length) return;
    event?.preventDefault();
    setFiles([...files, ...added]);
  }

  return (
    <form
      class="composer"
      onSubmit={(event) => {
        event.preventDefault();
        void send();
      }}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => attach(event.dataTransfer?.files, event)}
    >
      {hints.length > 0 && <HintList id={listId} hints={hints} chosen={chosen} onTake={take} />}
      {failure && (
        <p class="failure" role="alert">
          {failure}
        </p>
      )}
      <div class="composer-box">
        <Chosen files={files} onChange={setFiles} />
        <IconButton icon="clip" label="Attach files" onClick={() => picker.current?.click()} />
        <textarea
          ref={field}
          rows={1}
          value={text}
          readOnly={isSending}
          aria-label={label}
          placeholder={label}
          aria-autocomplete="list"
          aria-controls={hints.length > 0 ? listId : undefined}
          aria-activedescendant={hints.length > 0 ? `${listId}-${chosen}` : undefined}
          onInput={(event) => onInput(event.currentTarget)}
          onKeyDown={onKeyDown}
          onBlur={() => setCaret(undefined)}
          onPaste={(event) => attach(event.clipboardData?.files, event)}
        />
        <button type="submit" class="send" aria-label="Send" title="Send" disabled={isSending}>
          <Icon name="send" />
        </button>
      </div>
      <p class="composer-help">
        <kbd>Enter</kbd> sends · <kbd>/</kbd> commands · <kbd>@</kbd> names
      </p>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          attach(currentTarget.files);
          currentTarget.value = "";
        }}
      />
    </form>
  );
}

function Chosen({ files, onChange }: { files: File[]; onChange(files: File[]): void }): VNode {
  return (
    <ul class="chosen-files">
      {files.map((file) => (
        <li>
          <span>{file.name}</span>
          <IconButton
            icon="close"
            label={`Remove ${file.name}`}
            onClick={() => onChange(files.filter((each) => each !== file))}
          />
        </li>
      ))}
    </ul>
  );
}

interface HintListProps {
  id: string;
  hints: Hint[];
  chosen: number;
  onTake(hint: Hint): void;
}

function HintList({ id, hints, chosen, onTake }: HintListProps): VNode {
  useEffect(() => {
    document.getElementById(`${id}-${chosen}`)?.scrollIntoView({ block: "nearest" });
  }, [id, chosen]);
  return (
    <div id={id} class="hints" role="listbox" aria-label="Completions">
      {hints.map((hint, index) => (
        <div
          key={hint.label}
          id={`${id}-${index}`}
          role="option"
          tabIndex={-1}
          aria-selected={index === chosen}
          onMouseDown={(event) => {
            event.preventDefault();
            onTake(hint);
          }}
        >
          <strong>{hint.label}</strong>
          <span>{hint.detail}</span>
        </div>
      ))}
    </div>
  );
}
