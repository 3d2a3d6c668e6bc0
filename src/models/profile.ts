import { providerOf } from "../config/providers.ts";
import type { ModelSettings } from "../config/settings.ts";
import type { Usage } from "../team/model.ts";
import { bareName, costAt, findListing, type Listing } from "./prices.ts";

const UNKNOWN_WINDOW = 32_768;
const UNKNOWN_OUTPUT = 8192;

const FAMILY_WINDOWS: [RegExp, number][] = [
  [/^gemini-/, 1_000_000],
  [/^claude-/, 200_000],
  [/^(gpt-[5-9]|o\d)/, 128_000],
];

const FAMILY_OUTPUTS: [RegExp, number][] = [
  [/^(gpt-3|gpt-4($|-)|gpt-4o-2024-05|claude-3-(haiku|sonnet|opus))/, 4096],
  [/^(claude-3[-.]5|gemini-(1|2\.0))/, 8192],
  [/^(gpt-4|chatgpt|gpt-.*chat)/, 16_384],
  // Hidden reasoning counts against the limit.
  [/^(gpt-|o\d|claude-|gemini-|deepseek-r|qwq)|thinking/, 25_000],
];

const SEES =
  /^(gpt-4o|chatgpt-4o|gpt-4\.\d|gpt-4-turbo|gpt-[5-9]|o[134]|claude-|gemini-|gemma-?[34]|llama-?4)|vision|llava|pixtral|vlm?\b/;
const BLIND = /^(o[13]-mini|o1-preview|claude-(2|instant)|gemma-?3[:-](1b|270m))|audio/;

function byFamily(table: [RegExp, number][], model: string): number | undefined {
  return table.find(([family]) => family.test(bareName(model)))?.[1];
}

/** What a model holds, writes, sees and costs: the settings, else the catalogue, else a safe guess. */
export class Profile {
  readonly #settings: ModelSettings;
  #lookup: { listing: Listing | undefined } | undefined;
  #serverWindow = Number.POSITIVE_INFINITY;
  /** Stands in for the catalogue's window, which a local server seldom gives in full. */
  #localWindow: number | undefined;

  constructor(settings: ModelSettings) {
    this.#settings = settings;
    this.#localWindow = providerOf(settings)?.window;
  }

  get contextWindow(): number {
    return Math.min(this.#settings.contextWindow ?? this.#usualWindow(), this.#serverWindow);
  }

  /** Whether the window came from the server, and not from the settings or a guess. */
  get isServersWindow(): boolean {
    return (
      this.contextWindow === this.#serverWindow &&
      this.contextWindow !== this.#settings.contextWindow
    );
  }

  get maxOutputTokens(): number {
    const { maxOutputTokens, model } = this.#settings;
    if (maxOutputTokens !== undefined) return maxOutputTokens;
    const usual = byFamily(FAMILY_OUTPUTS, model) ?? UNKNOWN_OUTPUT;
    return Math.min(usual, Math.floor(this.contextWindow / 4));
  }

  get vision(): boolean {
    const name = bareName(this.#settings.model);
    return this.#settings.vision ?? (SEES.test(name) && !BLIND.test(name));
  }

  cost(usage: Usage): number | undefined {
    const { price } = this.#settings;
    return price ? costAt(price, usage) : this.#listing()?.cost(usage);
  }

  /** The server has shown that it holds no more than this. */
  limitWindow(tokens: number): void {
    this.#serverWindow = tokens;
  }

  /** A local server's window, which the settings can still lower. */
  setWindow(tokens: number): void {
    this.#localWindow = tokens;
    this.#serverWindow = tokens;
  }

  /** For a local server that has not told its window. The settings win over this guess. */
  assumeWindow(tokens: number | undefined): void {
    this.#localWindow = tokens;
  }

  #usualWindow(): number {
    const known = this.#localWindow ?? this.#listing()?.contextWindow;
    return known ?? byFamily(FAMILY_WINDOWS, this.#settings.model) ?? UNKNOWN_WINDOW;
  }

  #listing(): Listing | undefined {
    this.#lookup ??= { listing: findListing(this.#settings) };
    return this.#lookup.listing;
  }
}
