export const call = (name: string, args: object) => ({ toolCalls: [{ name, arguments: args }] });
export const write = (path: string, content: string) => call("write_file", { path, content });
export const submit = (text: string, more: object = {}) => call("submit", { text, ...more });

const product = (start: number) =>
  `def product(xs):\n    total = ${start}\n    for x in xs:\n        total *= x\n    return total\n`;

export const CASES = [
  "from solution import product",
  ...["[2, 3]) == 6", "[]) == 1", "[5]) == 5", "[2, 0]) == 0", "[-2, 3]) == -6"].map(
    (check, n) => `def test_${n}():\n    assert product(${check}\n`,
  ),
].join("\n\n");

/** Each is one turn: a call, and then the post. */
export const WRONG = [write("solution.py", product(0)), "I wrote product."];
export const RIGHT = [write("solution.py", product(1)), "It starts from 1."];
export const TESTS = [write("test_solution.py", CASES), "They cover the empty list too."];

export const APPROVAL = submit("Nothing is missing.", { verdict: "approved" });
export const rejection = (text: string, next?: string) =>
  submit(text, { verdict: "rejected", next });
