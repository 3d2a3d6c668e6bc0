import type { VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useOverview } from "../data/overview.ts";
import type { Cast } from "../parts/cast.tsx";
import { Icon, IconButton } from "../parts/icon.tsx";
import { send } from "./actions.ts";
import { Chosen, filesPasted, useDrop } from "./attach.tsx";
import { composerId, focusComposer, keyOf, type Place } from "./attention.ts";
import { type Hint, hintsFor } from "./hints.ts";
import { unsentAt } from "./unsent.ts";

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
  const unsent = unsentAt(keyOf(place));
  const [isEmptied, setEmptied] = useState(false);
  const text = unsent.text.value || (isEmptied ? "" : start);
  /** Left out while hints are dismissed. */
  const [caret, setCaret] = useState<number>();
  const [chosen, setChosen] = useState(0);
  const overview = useOverview();
  const hints = caret === undefined ? [] : hintsFor(text.slice(0, caret), overview, cast);

  function write(next: string, at?: number): void {
    unsent.text.value = next === start ? "" : next;
    setEmptied(next === "");
    setCaret(at);
    setChosen(0);
  }

  function take({ text: before }: Hint): void {
    const next = before + text.slice(caret);
    write(next);
    if (!field.current) return;
    field.current.value = next;
    field.current.setSelectionRange(before.length, before.length);
  }

  useLayoutEffect(() => {
    if (!takesFocus) return;
    field.current?.setSelectionRange(text.length, text.length);
    focusComposer(place);
  }, [takesFocus]);

  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = "";
    if (text.trim()) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text]);

  async function submit(): Promise<void> {
    setCaret(undefined);
    focusComposer(place);
    const id = await send(place, start, overview.commands);
    if (id) onSent?.(id);
  }

  function onInput({ value, selectionStart }: HTMLTextAreaElement): void {
    // A command, or a mention typed out of habit, takes the place of the mention that is there.
    const extra = start && /^@Troupe (\/|@Troupe)$/i.test(value) ? start.length : 0;
    write(value.slice(extra), selectionStart - extra);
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
    else if (key === "Enter") void submit();
    else return;
    event.preventDefault();
  }

  function attach(added: File[]): void {
    if (added.length === 0) return;
    void unsent.files.change((files) => [...files, ...added]);
    focusComposer(place);
  }
  useDrop(field, attach);

  function remove(file: File): void {
    void unsent.files.change((files) => files.filter((each) => each !== file));
    focusComposer(place);
  }

  return (
    <form
      class="composer"
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
    >
      {hints.length > 0 && <HintList id={listId} hints={hints} chosen={chosen} onTake={take} />}
      {unsent.failure.value && (
        <p class="failure" role="alert">
          {unsent.failure.value}
        </p>
      )}
      <div class="composer-box">
        <Chosen files={unsent.files.list.value} onRemove={remove} />
        <IconButton icon="clip" label="Attach files" onClick={() => picker.current?.click()} />
        <textarea
          ref={field}
          rows={1}
          value={text}
          id={composerId(place)}
          aria-label={label}
          placeholder={label}
          aria-autocomplete="list"
          aria-controls={hints.length > 0 ? listId : undefined}
          aria-activedescendant={hints.length > 0 ? `${listId}-${chosen}` : undefined}
          onInput={(event) => onInput(event.currentTarget)}
          onKeyDown={onKeyDown}
          onBlur={() => setCaret(undefined)}
          onPaste={(event) => attach(filesPasted(event))}
        />
        <button
          type="submit"
          class="send"
          aria-label="Send"
          title="Send"
          aria-disabled={unsent.isSending.value}
        >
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
          attach([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
    </form>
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
