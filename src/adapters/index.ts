// One line for each platform that people can connect Troupe to. Each exports a `Platform`.
export { discord } from "./discord/platform.ts";
export { slack } from "./slack/platform.ts";
