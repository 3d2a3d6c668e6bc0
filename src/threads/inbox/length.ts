/** Five times what Slack lets one message hold. */
const LONGEST_MESSAGE = 200_000;

/** The refusal of a text that is too long. */
export function tooLong({ length }: string): string | undefined {
  if (length <= LONGEST_MESSAGE) return undefined;
  const [size, limit] = [length, LONGEST_MESSAGE].map((each) => each.toLocaleString("en-US"));
  return (
    `That message has ${size} characters and the limit is ${limit}, so the team has not read it. ` +
    "Attach the long part as a file."
  );
}
