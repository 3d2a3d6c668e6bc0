import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../data/api.ts";
import { IconButton } from "./icon.tsx";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, wide, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const element = dialog.current;
    element?.showModal();
    element?.querySelector("input")?.select();
    element?.querySelector("input")?.focus();
    return () => {
      element?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : ""} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

interface LineFormProps {
  label: string;
  hint: string;
  initial?: string;
  action: string;
  onSubmit(value: string): Promise<void>;
}

/** Asks for one line, and shows why it was refused. */
export function LineForm({ label, hint, initial = "", action, onSubmit }: LineFormProps): VNode {
  const [value, setValue] = useState(initial);
  const [failure, setFailure] = useState("");
  const isSending = useRef(false);
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    // A second press would add to a budget twice.
    if (isSending.current) return;
    isSending.current = true;
    await onSubmit(value).catch((error: unknown) => setFailure(messageOf(error)));
    isSending.current = false;
  }
  return (
    <form class="line-form" onSubmit={submit}>
      <label>
        {label}
        <input
          required
          autocomplete="off"
          value={value}
          onInput={(event) => setValue(event.currentTarget.value)}
        />
      </label>
      <p class={failure ? "failure" : "muted"} aria-live="polite">
        {failure || hint}
      </p>
      <button type="submit" class="button primary">
        {action}
      </button>
    </form>
  );
}
