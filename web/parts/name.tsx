import type { VNode } from "preact";
import type { Person } from "../../src/team/message.ts";
import { ask, myId, myName } from "../data/api.ts";
import { useOverview } from "../data/overview.ts";
import { goTo, route } from "../data/route.ts";
import { Dialog, LineForm } from "./dialog.tsx";

export function NameDialog({ onClose }: { onClose(): void }): VNode {
  const { me, people, direct } = useOverview();
  const others = people.filter(({ id }) => id !== me.id);

  async function rename(name: string): Promise<void> {
    // First, or a request under the old name would be taken for a newcomer's.
    myId.value = me.id;
    myName.value = (await ask<Person>("/api/me", { method: "PATCH", body: { name } })).name;
    onClose();
  }

  function become({ id, name }: Person): void {
    myName.value = name;
    myId.value = id;
    onClose();
    if (route.value[1] === direct) goTo();
  }

  return (
    <Dialog title="Your name" onClose={onClose}>
      <LineForm
        label="Name"
        hint="The team calls you this. Your messages and reviews stay yours."
        initial={me.name}
        action="Save"
        onSubmit={rename}
      />
      <div class="buttons">
        {others.map((person) => (
          <button key={person.id} type="button" class="button" onClick={() => become(person)}>
            Continue as {person.name}
          </button>
        ))}
      </div>
    </Dialog>
  );
}
