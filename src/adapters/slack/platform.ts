import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { note } from "../../ports/finding.ts";
import type { Platform } from "../../ports/platform.ts";
import { botToken, ids, type SlackSettings, settings } from "./settings.ts";

const MANIFEST = new URL("../../../config/slack-manifest.yaml", import.meta.url);

const diagnose = (): Promise<typeof import("./diagnose.ts")> => import("./diagnose.ts");

export const slack: Platform<SlackSettings> = {
  name: "slack",
  title: "Slack",
  settings,
  account: botToken,
  ids,
  access: { groupsKey: "groups", steer: "anyone" },

  async open({ settings, accounts }, services) {
    const { createSlackChat } = await import("./index.ts");
    return createSlackChat(settings, { ...services, accounts });
  },

  summary: ({ appToken, port }) => (appToken ? "Socket Mode" : `HTTP on port ${port}`),

  checks({ settings: { botToken, appToken, apiUrl, port }, accounts }) {
    const httpMode = note(
      `HTTP mode, on port ${port}. Only a request from Slack can prove SLACK_SIGNING_SECRET: see docs/platforms.md.`,
    );
    return [
      async () => (await diagnose()).checkBot({ token: botToken }, apiUrl),
      async () => (appToken ? (await diagnose()).checkAppToken(appToken, apiUrl) : [httpMode]),
      ...accounts.map((account) => async () => (await diagnose()).checkBot(account, apiUrl)),
    ];
  },

  async setUp(wizard) {
    const apiUrl = wizard.env.SLACK_API_URL || undefined;
    const manifest = JSON.stringify(parse(readFileSync(MANIFEST, "utf8")));
    wizard.showLink(
      "Create the Slack app. This link fills in its scopes, events and command:",
      `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(manifest)}`,
    );
    wizard.step(
      "Under Basic Information, generate an app-level token with the scope connections:write.",
    );
    await wizard.askToken({
      variable: "SLACK_APP_TOKEN",
      message: "App-level token",
      prefix: "xapp-",
      check: async (token) => (await diagnose()).checkAppToken(token, apiUrl),
    });
    wizard.step("Under OAuth & Permissions, install the app to your workspace.");
    await wizard.askToken({
      variable: "SLACK_BOT_TOKEN",
      message: "Bot User OAuth Token",
      prefix: "xoxb-",
      check: async (token) => (await diagnose()).checkBot({ token }, apiUrl),
    });
    wizard.info("In each channel that should have the team, type /invite @Troupe.");
  },
};
