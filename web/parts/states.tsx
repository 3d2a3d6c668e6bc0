import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { type ApiError, messageOf } from "../data/api.ts";
import { Icon, IconButton, type IconName } from "./icon.tsx";

const TOAST_MS = 8000;

interface EmptyProps {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}

export function Empty({ icon, title, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <span class="empty-mark">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** A placeholder for data that is loading, or that failed to load. */
export function Pending({ error }: { error: ApiError | undefined }): VNode {
  if (error) {
    return (
      <Empty icon="question" title={error.status === 404 ? "Not found" : "This cannot be loaded"}>
        <p role="alert">{error.message}</p>
      </Empty>
    );
  }
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

const toast = signal("");

/** Shows an error in a toast, for actions that have no error area of their own. */
export function showFailure(error: unknown): void {
  toast.value = messageOf(error);
}

function dismissToast(): void {
  toast.value = "";
}

export function Toast(): VNode | null {
  const text = toast.value;
  useEffect(() => {
    const timer = text ? setTimeout(dismissToast, TOAST_MS) : undefined;
    return () => clearTimeout(timer);
  }, [text]);
  if (!text) return null;
  return (
    <div class="toast" role="alert">
      {text}
      <IconButton icon="close" label="Dismiss" onClick={dismissToast} />
    </div>
  );
}
