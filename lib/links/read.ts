import { orUndefined } from '../errors';
import type { LinkReply } from './api';
import { COLOURS } from './link';

/** Reads a linked Planedeck's reply, and throws as soon as it is longer than `maxBytes`. */
export async function boundedText({ body }: Response, maxBytes: number): Promise<string> {
  const reader = body?.getReader();
  const decoder = new TextDecoder();
  let [text, bytes] = ['', 0];
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    bytes += piece.value.length;
    if (bytes > maxBytes) {
      await reader?.cancel();
      throw new RangeError('The reply is too large.');
    }
    text += decoder.decode(piece.value, { stream: true });
  }
  return text + decoder.decode();
}

/**
 * Throws for what the schemas allow and no list holds: a negative number, which would take from the other clusters'
 * totals, and half a surrogate pair, which cannot be put in a URL.
 */
export function parseLinkedJson(text: string): unknown {
  return JSON.parse(text, (_, value: unknown) => {
    if (typeof value === 'number' ? value < 0 : typeof value === 'string' && /\p{Surrogate}/u.test(value))
      throw new RangeError('The reply holds a value that no list has.');
    return value;
  });
}

/** Throws unless the text is a reply to `GET /link`. Every page asks for one, so this does without the schema and Zod. */
export function readLinkReply(text: string): LinkReply {
  const { version, isLinked, name, colour, isSameSite, client } = parseLinkedJson(text) as Record<string, unknown>;
  if (typeof version !== 'number' || typeof isLinked !== 'boolean') throw new TypeError('The reply is not a link.');
  return {
    version,
    isLinked,
    name: typeof name === 'string' ? name : undefined,
    colour: COLOURS.find((each) => each === colour),
    isSameSite: typeof isSameSite === 'boolean' ? isSameSite : undefined,
    client: typeof client === 'string' ? client : undefined,
  };
}

const MAX_MESSAGE_LENGTH = 300;

/** The message of an error's body, if it is one of Planedeck's. */
export function messageIn(text: string): string | undefined {
  const message = orUndefined(() => (JSON.parse(text) as { error: { message: unknown } }).error.message);
  return typeof message === 'string' ? message.slice(0, MAX_MESSAGE_LENGTH) : undefined;
}
