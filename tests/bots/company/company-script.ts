/** What a good model would answer for a small game, and then for "add a high-score table". */

const call = (name: string, args: object) => ({ name, arguments: args });
export const submit = (args: object) => ({ toolCalls: [call("submit", args)] });
export const writes = (files: Record<string, string>) => ({
  toolCalls: Object.entries(files).map(([path, content]) => call("write_file", { path, content })),
});

export const PRD = {
  text: "A one-key bird game.",
  title: "Flappy",
  summary: "A one-key bird game for the terminal.",
  goals: ["Playable within a second of starting"],
  stories: ["As a player, I want to flap so that I stay in the air"],
  competitors: [{ name: "Flappy Bird", lesson: "One key is enough" }],
  requirements: [
    { priority: "P0", requirement: "A flap lifts the bird two rows" },
    { priority: "P0", requirement: "Each step in the air scores one point" },
    { priority: "P2", requirement: "Colours" },
  ],
  questions: ["Which key flaps? We assume f."],
};

export const DESIGN = {
  text: "The rules stay apart from the keyboard.",
  approach: "Python's standard library, with the rules kept apart from the keyboard.",
  files: [
    { path: "main.py", purpose: "Reads keys and prints" },
    { path: "game.py", purpose: "The rules" },
  ],
  interfaces: [
    { name: "Game", file: "game.py", members: ["score: int", "step(flap: bool) -> bool"] },
    { name: "main", file: "main.py", members: ["play() -> int"], uses: ["Game"] },
  ],
  flow: [
    { from: "User", to: "main", call: "play()" },
    { from: "main", to: "Game", call: "step(flap)" },
  ],
  run: "python3 main.py --demo",
};

export const PLAN = {
  text: "The risk is the last step, which must not score.",
  tasks: [
    { work: "Height and score.", files: ["game.py"] },
    { work: "Play until the bird lands." },
  ],
};

export const GAME = `class Game:
    def __init__(self):
        self.height, self.score = 3, 0

    def step(self, flap):
        self.height += 2 if flap else -1
        self.score += self.height > 0
        return self.height > 0`;

export const MAIN = `import sys
from game import Game


def play():
    game = Game()
    while game.step("--demo" not in sys.argv and input("> ") == "f"):
        pass
    return game.score


if __name__ == "__main__":
    print("Score:", play())`;

export const TESTS = `from game import Game


def test_flap_lifts():
    game = Game()
    game.step(True)
    assert game.height == 5


def test_step_scores():
    game = Game()
    game.step(False)
    assert game.score == 1`;

const SCORES = "def best(scores):\n    return sorted(scores, reverse=True)[:3]";
const SCORE_TESTS =
  "from scores import best\n\n\ndef test_best():\n    assert best([1, 4, 2, 3]) == [4, 3, 2]";

export const APPROVAL = submit({ verdict: "approved", text: "It keeps to the rules." });

/** Each role's replies, in turn. */
export const FIRST = {
  Paula: [submit(PRD)],
  Archie: [submit(DESIGN)],
  Morgan: [submit(PLAN)],
  Erin: [writes({ "game.py": GAME, "main.py": MAIN }), "The bird flies."],
  Quinn: [writes({ "test_game.py": TESTS }), APPROVAL],
};

export const HIGH_SCORES = {
  Paula: [
    submit({
      ...PRD,
      requirements: [...PRD.requirements, { requirement: "Shows the best three" }],
      text: "Added a high-score table.",
      next: "Erin",
    }),
  ],
  Erin: [
    writes({
      "scores.py": SCORES,
      "main.py": `from scores import best\n${MAIN.replace('"Score:", play()', '"High scores:", best([play()])')}`,
    }),
    "It shows the best three.",
  ],
  Quinn: [writes({ "test_scores.py": SCORE_TESTS }), APPROVAL],
};

/** One script after another. */
export function inTurn<Line>(...scripts: Record<string, Line[]>[]): Record<string, Line[]> {
  const roles = scripts.flatMap((script) => Object.keys(script));
  return Object.fromEntries(
    roles.map((role) => [role, scripts.flatMap((each) => each[role] ?? [])]),
  );
}
