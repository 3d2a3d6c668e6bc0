import type { VNode } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import type { Overview } from "../src/console/views.ts";
import { Channel } from "./chat/channel.tsx";
import { isLockedOut, messageOf, token, unlockWith } from "./data/api.ts";
import { followWhileVisible, useLive } from "./data/live.ts";
import { OverviewContext, useOverview } from "./data/overview.ts";
import { linkTo, route } from "./data/route.ts";
import { Banners } from "./parts/banner.tsx";
import { LineForm } from "./parts/dialog.tsx";
import { Sidebar } from "./parts/sidebar.tsx";
import { Empty, Pending, Toast } from "./parts/states.tsx";
import { Runs } from "./runs/list.tsx";
import { Routines } from "./runs/routines.tsx";
import { Run } from "./runs/run.tsx";
import { Teams } from "./runs/teams.tsx";
import { Spend } from "./spend/spend.tsx";

function Problem({ title, text }: { title: string; text: string }): VNode {
  return (
    <Empty icon="question" title={title}>
      <p>{text}</p>
      <a class="button" href={linkTo()}>
        Back to the chat
      </a>
    </Empty>
  );
}

function View(): VNode {
  const here = route.value;
  const [section = "chat", first, second] = here;
  const { channels } = useOverview();
  const [error, recover] = useErrorBoundary();
  useEffect(recover, [here]);
  if (error) return <Problem title="This view has broken" text={messageOf(error)} />;
  if (section === "chat") {
    const channel = first ?? channels[0] ?? "";
    return <Channel key={channel} channel={channel} thread={second} />;
  }
  if (section === "spend") return <Spend />;
  if (section === "routines") return <Routines />;
  if (section === "teams") return <Teams />;
  if (section !== "runs") return <Problem title="Not found" text="Nothing is at this address." />;
  return first && second ? <Run key={`${first}/${second}`} thread={first} id={second} /> : <Runs />;
}

function Console(): VNode {
  const { data, error } = useLive<Overview>("/api/overview");
  useEffect(followWhileVisible, []);
  if (!data) return <Pending error={error} />;
  return (
    <OverviewContext.Provider value={data}>
      <div class="shell">
        <Sidebar />
        <main>
          <Banners />
          <View />
        </main>
      </div>
      <Toast />
    </OverviewContext.Provider>
  );
}

function Gate({ wasRefused }: { wasRefused: boolean }): VNode {
  return (
    <main class="gate">
      <div class="card">
        <img src="/icon.svg" alt="" />
        <h1>This console is locked</h1>
        <p>
          Open the address that Troupe printed when it started, on the line that begins with{" "}
          <code>Troupe is ready</code>, or paste it here.
        </p>
        {wasRefused && (
          <p class="failure" role="alert">
            The last token was refused. Each data folder has its own.
          </p>
        )}
        <LineForm
          label="Address or token"
          hint="The token is also in the data folder, in the file console-token."
          action="Unlock"
          onSubmit={async (given) => unlockWith(given)}
        />
      </div>
    </main>
  );
}

export function App(): VNode {
  const current = token.value;
  const wasRefused = isLockedOut.value;
  return !current || wasRefused ? <Gate wasRefused={wasRefused} /> : <Console key={current} />;
}
