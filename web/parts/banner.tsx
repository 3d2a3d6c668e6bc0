import type { VNode } from "preact";
import type { ModelStatus } from "../../src/console/views.ts";
import { startTask } from "../chat/actions.ts";
import { isOffline } from "../data/live.ts";
import { useOverview } from "../data/overview.ts";
import { storedSignal } from "../data/signal.ts";
import { Markdown } from "../text/markdown.tsx";
import { showFailure } from "./states.tsx";

const advice = storedSignal("advice");

export function TourButton(): VNode {
  const { tour, channels } = useOverview();
  const start = (): Promise<void> =>
    startTask(channels[0] ?? "", `team=dev ${tour}`).catch(showFailure);
  return (
    <button type="button" class="button primary" onClick={start}>
      Take the tour
    </button>
  );
}

function Preparing({ name, message, progress }: ModelStatus): VNode {
  return (
    <aside class="banner" aria-label="Model">
      <strong>Preparing the {name}</strong>
      <span class="banner-text">{message && `${message}. `}A task sent now waits for it.</span>
      <span class="banner-progress">
        <progress aria-label="Progress" value={progress} />
        {progress !== undefined && `${Math.floor(progress * 100)}%`}
      </span>
    </aside>
  );
}

/** The reader can hide the advice, but the label always shows. */
function ModelBanner(): VNode | null {
  const { model } = useOverview();
  const chosen = advice.value;
  if (model.kind === "configured") return null;
  if (model.kind === "preparing") return <Preparing {...model} />;
  const isScripted = model.kind === "scripted";
  const isShown = chosen ? chosen === "shown" : matchMedia("(min-width: 761px)").matches;
  return (
    <aside class={`banner ${model.kind}`} aria-label="Model">
      <strong>{isScripted ? "Scripted model" : "Small model"}</strong>
      <span class="banner-text">
        {isScripted ? "Its lines were written in advance. The tools are real." : model.name}
      </span>
      <button
        type="button"
        class="link"
        aria-expanded={isShown}
        onClick={() => {
          advice.value = isShown ? "hidden" : "shown";
        }}
      >
        {isShown ? "Hide" : "What to set"}
      </button>
      {isScripted && <TourButton />}
      {isShown && <Markdown text={model.message ?? ""} />}
    </aside>
  );
}

export function Banners(): VNode {
  return (
    <div class="banners">
      {isOffline.value && (
        <div class="banner offline" role="alert">
          <strong>Offline</strong>
          <span>Troupe is not answering. This page catches up by itself once it is back.</span>
        </div>
      )}
      <ModelBanner />
    </div>
  );
}
