import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunAction, RunView } from "../../src/console/views.ts";
import { ask } from "../data/api.ts";
import { Dialog, LineForm } from "../parts/dialog.tsx";
import { showFailure } from "../parts/states.tsx";

const LABELS: Record<RunAction, string> = {
  stop: "Stop",
  resume: "Resume",
  finish: "Finish",
  budget: "Add budget",
};
const USUAL_TOP_UP = 2;

function hintOnTopUp({ topUp, spend, cap }: RunView): string {
  const lifts = topUp?.liftsDailyCaps
    ? "A daily cap holds it, and this lifts the daily caps for this run."
    : "Raising its cap above a daily cap lifts the daily caps for this run.";
  return `The run has spent ${spend} of ${cap}. ${lifts}`;
}

/** `onOrder` is called when a button may be about to go, and with it the focus. */
export function Controls({ run, onOrder }: { run: RunView; onOrder(): void }): VNode {
  const [asking, setAsking] = useState<RunAction>();
  const [sent, setSent] = useState<{ action: RunAction; to: string }>();
  const standing = `${run.status} ${run.cap} ${run.status === "running" || run.updatedAt}`;
  const close = (): void => setAsking(undefined);

  async function order(action: RunAction, amount?: string): Promise<void> {
    await ask(`/api/runs/${run.thread}/${run.id}`, { body: { action, amount } });
    setSent({ action, to: standing });
    close();
    // After a dialog has given the focus back to its button.
    requestAnimationFrame(onOrder);
  }
  function press(action: RunAction): void {
    if (action === "budget" || action === "finish") setAsking(action);
    else order(action).catch(showFailure);
  }
  if (sent && sent.to !== standing) setSent(undefined);

  const first = run.topUp ? "budget" : "resume";
  return (
    <div class="controls">
      {sent && (
        <small role="status">{LABELS[sent.action]} is sent. The run has yet to read it.</small>
      )}
      {run.actions.map((action) => (
        <button
          key={action}
          type="button"
          class={`button ${action === first ? "primary" : ""}`}
          onClick={() => press(action)}
        >
          {LABELS[action]}
        </button>
      ))}
      {asking === "budget" && (
        <Dialog title="Add to the run's budget" onClose={close}>
          <LineForm
            label="Dollars to add"
            hint={hintOnTopUp(run)}
            initial={String(run.topUp?.usd ?? USUAL_TOP_UP)}
            action={run.topUp ? "Add and resume" : "Add"}
            onSubmit={(amount) => order("budget", amount)}
          />
        </Dialog>
      )}
      {asking === "finish" && (
        <Dialog title="Finish this run?" onClose={close}>
          <p>The team stops now, and hands over what it has in the run's thread.</p>
          <div class="buttons">
            <button
              type="button"
              class="button primary"
              onClick={() => order("finish").catch(showFailure).finally(close)}
            >
              Finish now
            </button>
            <button type="button" class="button" onClick={close}>
              Cancel
            </button>
          </div>
        </Dialog>
      )}
    </div>
  );
}
