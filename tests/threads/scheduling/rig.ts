/** An office whose `far` teams use a model server that a test can take down. Its `solo` team never fails. */
import { expect, onTestFinished, vi } from "vitest";
import { type Reply, type SeenRequest, startModelServer } from "../../servers/model/index.ts";
import { openOffice } from "../access/office.ts";
import { solo, writer } from "../support.ts";

export const refused = (status: number, headers = {}): Reply => ({
  status,
  headers,
  body: { error: { type: "overloaded_error", message: "Overloaded" } },
});

const farWriter = { ...writer, model: "far" };
const TEAMS = [
  { ...solo, name: "far", roles: [farWriter] },
  {
    ...solo,
    name: "twins",
    roles: [farWriter, { ...farWriter, name: "Walt", actions: [{ name: "Redraft" }] }],
  },
  { name: "led", supervisor: { mode: "llm", model: "far" }, roles: [writer] },
];

export async function openFarOffice(scale: number, settings = {}) {
  vi.stubEnv("TROUPE_TIME_SCALE", String(scale));
  const provider = {
    answer: (_request: SeenRequest): Reply | Promise<Reply> => refused(529),
    calledAt: [] as number[],
  };
  const server = await startModelServer((request) => {
    provider.calledAt.push(Date.now());
    return provider.answer(request);
  });
  onTestFinished(() => server.close());
  const far = {
    model: "far",
    baseUrl: server.url,
    apiKey: server.env.OPENAI_API_KEY,
    contextWindow: 32_000,
  };
  const described = { models: { far }, limits: { messagesPerMinute: 1000 }, ...settings };
  const office = await openOffice("slack", described, () => "Done", TEAMS);
  return { ...office, ...watch(office), provider, server };
}

export function watch(office: Awaited<ReturnType<typeof openOffice>>) {
  const card = (thread = "t") => office.posts.find((post) => post.thread === thread)?.text ?? "";
  return {
    card,
    shows: (text: string, thread = "t") => expect.poll(() => card(thread)).toContain(text),
    count: async (type: string, thread = "t") =>
      (await office.log(thread)).filter((event) => event.type === type).length,
  };
}
