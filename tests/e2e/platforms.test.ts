/** What a user does, on every platform, through the built `troupe serve`. */
import { describe, vi } from "vitest";
import { isFullSuite } from "../support/needs.ts";
import { PLATFORMS } from "./platforms.ts";
import { sharedStage } from "./stage.ts";
import { commands } from "./suite/commands.ts";
import { control } from "./suite/control.ts";
import { finishing } from "./suite/finishing.ts";
import { following } from "./suite/following.ts";
import { interjecting } from "./suite/interjecting.ts";
import { beingHeard, lastWord, writingLate } from "./suite/last-word.ts";
import { reviewing } from "./suite/reviewing.ts";
import { starting } from "./suite/starting.ts";
import { wording } from "./suite/wording.ts";

vi.setConfig({ maxConcurrency: 6 });

describe.each(PLATFORMS)("$name", (platform) => {
  const scenario = sharedStage(platform.start);
  describe.concurrent("a user", () => {
    starting(scenario, platform);
    following(scenario, platform);
    interjecting(scenario);
    reviewing(scenario);
    finishing(scenario);
    commands(scenario);
    control(scenario);
    wording(scenario);
  });
  describe.runIf(isFullSuite || platform.name === "slack")("a person who steps in", () => {
    describe.concurrent("beside others", () => {
      lastWord(scenario);
      beingHeard(scenario);
    });
    writingLate(scenario);
  });
});
