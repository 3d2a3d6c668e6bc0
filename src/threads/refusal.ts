/** A person's mistake. Its message goes back to them. */
export class Refusal extends Error {}
