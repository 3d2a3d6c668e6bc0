import type { ActionContext, Channel, DocumentSchema, HandOff } from "../library/index.ts";
import { MalformedDocument } from "../library/index.ts";

/** The task and the end of the thread are enough to plan by, however long that has grown. */
const MESSAGES_SHOWN = 8;

export interface Planning {
  context: ActionContext;
  channel: Channel;
  /** The question that the planner has put to the people, if it has. */
  asked: string | undefined;
}

/**
 * Asks for a result whose hand-off the channel allows. Its faults go back to the model, as those of
 * the schema do. Undefined when the last try still has some.
 */
export async function consult<T>(
  { context, asked }: Planning,
  request: { schema: DocumentSchema<T>; prompt: string; inputs: Record<string, string> },
  handOffOf: (result: T) => HandOff | undefined,
): Promise<T | undefined> {
  const { validate, jsonSchema } = request.schema["~standard"];
  // Zod would start an asynchronous refinement twice.
  const check = async (value: unknown) => {
    const outcome = await validate(value);
    const handOff = outcome.issues ? undefined : handOffOf(outcome.value);
    const faults = handOff ? await context.checkHandOff(handOff) : [];
    return faults.length > 0 ? { issues: faults.map((message) => ({ message })) } : outcome;
  };
  const schema = { "~standard": { validate: check, jsonSchema } };
  const prompt = asked ? `You asked the people: {asked}\n\n${request.prompt}` : request.prompt;
  try {
    return await context.askFor<T>(schema, prompt, {
      inputs: { ...request.inputs, asked: asked ?? "" },
      previews: false,
      messages: context.memory.last(MESSAGES_SHOWN),
    });
  } catch (error) {
    if (error instanceof MalformedDocument) return undefined;
    throw error;
  }
}
