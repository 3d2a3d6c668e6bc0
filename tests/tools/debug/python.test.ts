import { expect, test } from "vitest";
import { describeSandboxed } from "../../support/sandbox.ts";
import { debugProjects } from "./debugging.ts";

const CART = `def unit_price(item):
    return item["total"] / item["count"]

def average(items):
    total = 0
    for item in items:
        total += unit_price(item)
    return total / len(items)
`;

const REPRO = `from cart import average
print(average([{"total": 6, "count": count} for count in (3, 2, 1, 0)]))
`;

describeSandboxed("debug_run on Python", () => {
  const open = debugProjects();

  test("shows a loop's first and last pass, and the values that raised", async () => {
    const files = { "api/cart.py": CART, "api/repro.py": REPRO };
    const { call, changes } = open(files, { part: "api", prefix: "troupe it's é " });
    const result = await call("debug_run", { command: "python repro.py" });
    expect(result).toMatchObject({
      checkpoint: "checkpoint-1",
      data: { exitCode: 1, traced: true },
    });
    expect(changes).toEqual(["Debug python repro.py"]);
    expect(result.text).toContain(` in cart.py, called from [1] line 2
    5 |     total = 0  # total=0
    6 |     for item in items:  # item={'total': 6, 'count': 3}
    7 |         total += unit_price(item)  # total=2.0
      … 2 more passes
    6 |     for item in items:  # item={'total': 6, 'count': 0}
>   7 |         total += unit_price(item)  # total=11.0, item={'total': 6, 'count': 0}; raised ZeroDivisionError: division by zero`);
    expect(result.text).toContain("returned 6.0");
    expect(result.text).toContain("Explain these lines one by one");
  });

  test("finds the failing test among others, without set-up", async () => {
    const { debug } = open({
      "src/cart.py": `${CART}def at_import():\n    return 1\nat_import()\n`,
      "test_cart.py": `import pytest
from cart import average
def test_wrong():
    got = average([{"total": 6, "count": 2}])
    assert got == 4
def test_expected_error():
    with pytest.raises(ZeroDivisionError):
        average([])
`,
    });
    const text = await debug("PYTHONPATH=src:. python -m pytest -q");
    expect(text).toContain(">   5 |     assert got == 4  # got=3.0; raised AssertionError");
    expect(text).toContain("unit_price(item={'total': 6, 'count': 2}) in src/cart.py");
    expect(text).not.toMatch(/at_import|test_expected_error|_pytest/);
  });

  test("runs none of the program's code to describe a value, and keeps none alive", async () => {
    const { debug } = open({
      "odd.py": `import datetime, enum, weakref
touched = []
class Loud:
    def __init__(self): self.size = 3
    def __repr__(self): touched.append("repr"); raise ValueError
    def __getattr__(self, name): touched.append(name)
    @property
    def price(self): touched.append("price")
class Slotted:
    __slots__ = ("x", "unset")
Colour = enum.Enum("Colour", "RED")
loud = Loud()
if False and loud.price: pass
slotted = Slotted(); slotted.x = 1
cycle = [1]; cycle.append(cycle)
huge = list(range(10 ** 6)); text = "é" * 10 ** 6; number = 10 ** 9000
numbers = iter([1, 2])
day = datetime.date(2020, 1, 2); colour = Colour.RED
weak = weakref.ref(loud)
del loud
print(touched, next(numbers), weak())
`,
    });
    const text = await debug("python odd.py");
    expect(text).toMatch(/^\[\] 1 None\nExit code 0/);
    for (const value of ["Loud(size=3)", "Slotted(x=1)", "[1, <cycle>]", "(1000000 long)"]) {
      expect(text).toContain(value);
    }
    expect(text).toContain("day=datetime.date(2020, 1, 2), colour=Colour.RED");
    expect(text).toMatch(/huge=\[0, 1, .*… 9999\d\d more\]/);
  });

  test("keeps the project's sitecustomize, PYTHONPATH and modules", async () => {
    const files = {
      "site/sitecustomize.py": "MARK = 'ours'\n",
      "json.py": "MARK = 'own json'\n",
      "main.py":
        "import json, sitecustomize, sys\nmarks = json.MARK, sitecustomize.MARK\n" +
        "print(*marks, [p for p in sys.path if '/debug/' in p])\n",
    };
    const text = await open(files, { env: { PYTHONPATH: "site" } }).debug("python main.py");
    expect(text).toMatch(/^own json ours \[\]\n/);
    expect(text).toContain("# marks=('own json', 'ours')");
  });

  test("a failure after very many calls, or deep in recursion, fits the window", async () => {
    const { debug } = open({
      "cart.py": CART,
      "long.py": `from cart import average
average([{"total": 1, "count": n} for n in range(20000, -1, -1)])`,
      "deep.py": "def down(n):\n    return 1 / n + down(n - 1)\ndown(600)\n",
    });
    const long = await debug("python long.py");
    expect(long).toContain("lines not recorded");
    expect(long).toMatch(/> {3}2 \|.*# item={'total': 1, 'count': 0}; raised ZeroDivisionError/);
    const deep = await debug("python deep.py");
    expect(deep).toContain("down(n=0)");
    expect(Math.max(long.length, deep.length)).toBeLessThan(6000);
  });

  test("follows threads, generators, coroutines and handled exceptions", async () => {
    const { debug } = open({
      "main.py": `import asyncio, threading
def halves(n):
    try:
        yield n / 2
        n / 0
    except ZeroDivisionError:
        yield None
async def fetch(n):
    await asyncio.sleep(0)
    found = list(halves(n))
    try:
        return found[5]
    finally:
        n += 1
threading.Thread(target=lambda: asyncio.run(fetch(8))).start()
`,
    });
    const text = await debug("python main.py");
    expect(text).toContain(
      ">  12 |         return found[5]  # found=[4.0, None]; raised IndexError",
    );
    expect(text).toMatch(/\n {4}5 \|.*raised ZeroDivisionError.*\n(.*\n)+ +returned None/);
  });

  test("`focus` reaches into imports, and says when it matches nothing", async () => {
    const { debug } = open({
      "rates.py": "def load(name):\n    rate = len(name)\n    return rate\nRATE = load('euro')\n",
      "main.py": "import rates\ndef run():\n    assert rates.RATE == 1\nrun()\n",
    });
    expect(await debug("python main.py", "rates.load")).toContain("rate = len(name)  # rate=4");
    expect(await debug("python main.py", "./rates.py")).toContain("RATE = load('euro')  # RATE=4");
    const missed = await debug("python main.py", "lode");
    expect(missed).toContain('matches the focus "lode". Functions that did run: run.');
    expect(missed).toContain("# rates.RATE=4; raised AssertionError");
  });
});
