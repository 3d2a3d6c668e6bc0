export const PAGES = {
  "/harvest": `<title>Apple harvest</title><table><tr><th>Year<th>Tonnes<tr><td>2022<td>120<tr><td>2023<td>150</table>`,
  "/weather": "<title>Harvest weather</title><p>It rained.</p>",
};

export const CHART = `import matplotlib.pyplot as plt

plt.bar(["2022", "2023"], [120, 150])
print("Growth:", 150 / 120 - 1)
plt.savefig("harvest.png")`;

export const PNG_SIGNATURE = "89504e470d0a1a0a";

export const calls = (name: string, args: object) => ({ toolCalls: [{ name, arguments: args }] });
export const route = (next: string) => calls("route", { next });
export const signatureOf = ({ bytes }: { bytes: Uint8Array }) =>
  Buffer.from(bytes.slice(0, 8)).toString("hex");
