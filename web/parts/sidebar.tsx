import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ask } from "../data/api.ts";
import { useOverview } from "../data/overview.ts";
import { goTo, linkTo, route } from "../data/route.ts";
import { storedSignal } from "../data/signal.ts";
import { Avatar } from "./cast.tsx";
import { Dialog, LineForm } from "./dialog.tsx";
import { Icon, IconButton, type IconName } from "./icon.tsx";
import { NameDialog } from "./name.tsx";

const theme = storedSignal("theme");
const isMenuOpen = signal(false);

function closeMenu(): void {
  isMenuOpen.value = false;
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.value;
}

/** Going back to the system's own theme follows the system again. */
function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (theme.value || system) === "dark" ? "light" : "dark";
  theme.value = next === system ? "" : next;
  applyTheme();
}

/** The bar above a view. On a narrow screen it has the button that opens the sidebar. */
export function TopBar({ title, children }: { title: string; children: ComponentChildren }): VNode {
  useEffect(() => {
    document.title = `${title} · Troupe`;
  }, [title]);
  const bar = useRef<HTMLElement>(null);
  // The link that led here has gone, and with it the focus.
  useEffect(() => {
    if (document.activeElement === document.body) bar.current?.focus();
  }, []);
  return (
    <header class="top-bar" ref={bar} tabIndex={-1}>
      <span class="menu-button">
        <IconButton
          icon="menu"
          label="Menu"
          onClick={() => {
            isMenuOpen.value = true;
          }}
        />
      </span>
      {children}
    </header>
  );
}

function Item({ icon, to, label }: { icon: IconName; to: string[]; label: string }): VNode {
  const here = route.value;
  const { channels } = useOverview();
  const at = here.length > 0 ? here : ["chat", channels[0]];
  const isCurrent = to.every((part, index) => part === at[index]);
  return (
    <a href={linkTo(...to)} aria-current={isCurrent && "page"} onClick={closeMenu}>
      <Icon name={icon} />
      <span>{label}</span>
    </a>
  );
}

export function Sidebar(): VNode {
  const { channels, direct, me, model } = useOverview();
  const isOpen = isMenuOpen.value;
  const [asking, setAsking] = useState<"channel" | "name">();
  const close = (): void => setAsking(undefined);
  useEffect(() => {
    if (isOpen) document.querySelector<HTMLElement>(".sidebar a")?.focus();
  }, [isOpen]);

  async function addChannel(name: string): Promise<void> {
    const added = await ask<{ name: string }>("/api/channels", { body: { name } });
    close();
    closeMenu();
    goTo("chat", added.name);
  }

  return (
    <>
      <nav
        class={`sidebar ${isOpen ? "open" : ""}`}
        aria-label="Console"
        onKeyDown={({ key }) => {
          if (key !== "Escape") return;
          closeMenu();
          document.querySelector<HTMLElement>(".menu-button button")?.focus();
        }}
      >
        <div class="brand">
          <img src="/icon.svg" alt="" />
          Troupe
        </div>
        <Item icon="runs" to={["runs"]} label="Runs" />
        <Item icon="clock" to={["routines"]} label="Routines" />
        <Item icon="spend" to={["spend"]} label="Spend" />
        <Item icon="teams" to={["teams"]} label="Teams" />
        <div class="sidebar-heading">
          Channels
          <IconButton icon="plus" label="Add a channel" onClick={() => setAsking("channel")} />
        </div>
        <div class="sidebar-list">
          {channels.map((name) => (
            <Item key={name} icon="hash" to={["chat", name]} label={name} />
          ))}
          <Item icon="message" to={["chat", direct]} label="Direct messages" />
        </div>
        <div class="sidebar-model" title={`The default model is ${model.name}`}>
          <Icon name="model" />
          <span>{model.name}</span>
        </div>
        <div class="sidebar-foot">
          <button type="button" title="Change your name" onClick={() => setAsking("name")}>
            <Avatar name={me.name} />
            <span>{me.name}</span>
          </button>
          <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        </div>
      </nav>
      {isOpen && (
        <button type="button" class="scrim" aria-label="Close the menu" onClick={closeMenu} />
      )}
      {asking === "channel" && (
        <Dialog title="Add a channel" onClose={close}>
          <LineForm
            label="Name"
            hint="Each channel has its own default team and repository."
            action="Add"
            onSubmit={addChannel}
          />
        </Dialog>
      )}
      {asking === "name" && <NameDialog onClose={close} />}
    </>
  );
}
