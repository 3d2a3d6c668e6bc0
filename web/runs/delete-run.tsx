import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunView } from "../../src/console/views.ts";
import { ask, messageOf } from "../data/api.ts";
import { goTo } from "../data/route.ts";
import { Dialog } from "../parts/dialog.tsx";
import { IconButton } from "../parts/icon.tsx";

function Confirmation({ run, onClose }: { run: RunView; onClose(): void }): VNode {
  const [failure, setFailure] = useState("");
  const erase = (): Promise<void> =>
    ask(`/api/runs/${run.thread}`, { method: "DELETE" }).then(
      () => goTo("runs"),
      (error: unknown) => setFailure(messageOf(error)),
    );
  const { length } = run.siblings;
  return (
    <Dialog
      title={length > 1 ? `Delete this thread's ${length} runs?` : "Delete this run?"}
      onClose={onClose}
    >
      <p>
        The thread's messages, steps and files are erased for good.
        {!run.inConsole && " What was posted outside Troupe stays there."}
      </p>
      {failure && (
        <p class="failure" role="alert">
          {failure}
        </p>
      )}
      <div class="buttons">
        <button type="button" class="button danger" onClick={erase}>
          Delete
        </button>
        <button type="button" class="button" onClick={onClose}>
          Keep it
        </button>
      </div>
    </Dialog>
  );
}

export function DeleteRun({ run }: { run: RunView }): VNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <IconButton icon="trash" label="Delete run" onClick={() => setAsking(true)} />
      {isAsking && <Confirmation run={run} onClose={() => setAsking(false)} />}
    </>
  );
}
