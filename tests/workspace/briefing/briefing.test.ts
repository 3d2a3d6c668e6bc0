import { expect, test } from "vitest";
import type { Files } from "../../servers/github/repository.ts";
import { hostedShop, signal, Thread } from "../harness.ts";

async function briefingOf(files: Files, repo = {}): Promise<string> {
  const { settings } = await hostedShop(files, repo);
  return new Thread(settings, "shop").bench().briefing(signal);
}

test("each folder down to the part gives one guide, with what it points to", async () => {
  const briefing = await briefingOf(
    {
      "AGENTS.md": "Rule 1. Add to CHANGELOG.md.",
      "CLAUDE.md": "Unread.",
      "CHANGELOG.md": "Unread.",
      "a/CLAUDE.md": "Rule 2.\n@../docs/style.md\n@../../outside.md",
      "docs/style.md": "Rule 3.\n@../a/CLAUDE.md",
      "a/b/AGENTS.md": "See [the guide](./CLAUDE.md).",
      "a/b/CLAUDE.md": "Rule 4.",
      "a/b/c/AGENTS.md": { link: "CLAUDE.md" },
      "a/b/c/CLAUDE.md": "Rule 5.",
      "a/b/c/d/AGENTS.md": { link: "/etc/passwd" },
      "a/b/c/d/CLAUDE.md": "Rule 6.",
      "a/b/c/d/web/AGENTS.md": "Unread.",
      "a/b/c/d/web/CLAUDE.md": "Unread.",
      "a/b/c/d/api/CLAUDE.md": "Unread.",
      "other/AGENTS.md": "Unread.",
    },
    { path: "a/b/c/d" },
  );
  expect(briefing.match(/(?<=Rule )\d/g).join("")).toBe("123456");
  expect(briefing).not.toMatch(/Unread|root:|other\//);
  expect(briefing).toContain("read its instructions:\nweb/AGENTS.md\napi/CLAUDE.md\n\n");
});

test("skills are listed by name and description, however their headers were saved", async () => {
  const skill = (header: string) => `---\n${header}\n---\n# Title\n\nThe steps.\n`;
  const briefing = await briefingOf({
    ".agents/skills/a/SKILL.md": skill("name: plain\ndescription: Use when: a #tag is cut"),
    ".agents/skills/b/SKILL.md": `\uFEFF${skill("description: >-\n  Two\n\n  lines\nname: 'folded'").replaceAll("\n", "\r\n")}`,
    ".agents/skills/broken/SKILL.md": '---\ntools: [\ndescription: "Half\n',
    ".agents/skills/bare/skill.md": "# Bare\n\nHas no header.",
    ".agents/skills/gone": { link: "nowhere" },
    ".agents/skills/README.md": "No skill.",
    ".claude/skills": { link: "../shared" },
    "shared/a": { link: "../.agents/skills/a" },
    "shared/ship/SKILL.md": skill('description: "Ships \\"it\\""\ndisable-model-invocation: true'),
  });
  expect(briefing.match(/^- .*/gm)).toEqual([
    "- plain (.agents/skills/a/SKILL.md): Use when: a #tag is cut",
    "- folded (.agents/skills/b/SKILL.md): Two lines",
    "- bare (.agents/skills/bare/skill.md): Has no header.",
    '- broken (.agents/skills/broken/SKILL.md): "Half',
    '- ship (.claude/skills/ship/SKILL.md): Ships "it" (Only when a person asks for it.)',
  ]);
  expect(briefing).not.toContain("The steps.");
});

test("nothing that the team does changes the briefing, and a listed skill can be read", async () => {
  const { settings } = await hostedShop({
    "AGENTS.md": "Use tabs.",
    ".claude/skills": { link: "../shared" },
    "shared/ship/SKILL.md": "Tag it.",
  });
  for (const thread of [new Thread(settings, "shop"), new Thread()]) {
    const briefing = await thread.bench().briefing(signal);
    await thread.sh("echo Use spaces. > AGENTS.md; echo new > new.py");
    expect(await thread.bench().briefing(signal)).toBe(briefing);
  }
  expect(await new Thread(settings, "shop").read(".claude/skills/ship/SKILL.md")).toBe("Tag it.");
});
