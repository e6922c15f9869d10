import { urlOf } from '@/lib/contract/client';
import type { LinkReply } from '@/lib/links/api';
import { LINK_VERSION } from '@/lib/links/link';
import { boundedText, messageIn, parseLinkedJson, readLinkReply } from '@/lib/links/read';
import type { Absence, Answer } from '@/lib/links/standing';

/* Plain GETs with no headers of our own, so that the browser sends no preflight. This Planedeck has no `origin`. */

const MAX_JSON_BYTES = 2_000_000;
const LIST_TIMEOUT_MS = 15_000;
const PROBE_TIMEOUT_MS = 5_000;

const within = (ms: number, signal?: AbortSignal): AbortSignal =>
  AbortSignal.any([AbortSignal.timeout(ms), ...(signal ? [signal] : [])]);

export type Link = LinkReply & { isNewer: boolean };

/** Null if it gives no answer that this page may read. It needs no login, and an unlinked page may send none. */
export async function askLink(origin = '', signal?: AbortSignal): Promise<Link | null> {
  try {
    const options = {
      credentials: origin ? 'omit' : 'same-origin',
      redirect: 'error',
      signal: within(PROBE_TIMEOUT_MS, signal),
    } as const;
    const text = await boundedText(await fetch(origin + urlOf('GET /link', {}), options), MAX_JSON_BYTES);
    const link = readLinkReply(text);
    return { ...link, isNewer: link.version > LINK_VERSION };
  } catch {
    return null;
  }
}

/** An image is asked for without an Origin header, so a release that refuses every other origin still serves it. */
function servesIcon(origin: string): Promise<boolean> {
  return new Promise((resolve) => {
    const image = new Image();
    image.onload = () => resolve(true);
    image.onerror = () => resolve(false);
    setTimeout(() => resolve(false), PROBE_TIMEOUT_MS);
    image.src = `${origin}/icon.svg?at=${Date.now()}`;
  });
}

/** A browser tells a page nothing of why a request to another origin failed. */
async function whyUnreadable(origin: string, signal?: AbortSignal): Promise<Absence> {
  let link = await askLink(origin, signal);
  if (!link) {
    if (signal?.aborted || !(await servesIcon(origin))) return 'down';
    // It may have started only just now.
    link = await askLink(origin, signal);
  }
  if (!link) return 'older';
  return link.isLinked ? 'down' : 'not-linked';
}

interface Question<Reply> {
  origin?: string;
  url: string;
  /** Throws if the text is not what was asked for. */
  read(text: string): Reply | Promise<Reply>;
  signal?: AbortSignal;
  maxBytes?: number;
  timeoutMs?: number;
}

/** Never throws: a failure is an answer that says why there is no reply. */
export async function askCluster<Reply>(question: Question<Reply>): Promise<Answer<Reply>> {
  const { origin = '', url, signal, maxBytes = MAX_JSON_BYTES, timeoutMs = LIST_TIMEOUT_MS } = question;
  const limited = within(timeoutMs, signal);
  let response: Response;
  let text: string;
  try {
    response = await fetch(origin + url, { credentials: 'include', redirect: 'error', signal: limited });
    text = await boundedText(response, maxBytes);
  } catch (error) {
    if (error instanceof RangeError) return { state: 'bad-reply' };
    return { state: origin && !limited.aborted ? await whyUnreadable(origin, signal) : 'down' };
  }
  if (response.status === 401) {
    const link = origin ? await askLink(origin, signal) : null;
    return { state: link?.isSameSite === false ? 'other-site' : 'signed-out' };
  }
  if (response.status === 403) return { state: 'forbidden' };
  if (!response.ok) return { state: response.status === 422 ? 'invalid' : 'failing', said: messageIn(text) };
  try {
    return { state: 'ready', reply: await question.read(text) };
  } catch {
    return { state: 'bad-reply' };
  }
}

export interface ListReply {
  stale: boolean;
  forbidden: boolean;
}

/** Loads a list's schema, which brings Zod with it. */
export type LoadSchema<Reply> = () => Promise<{ parse(value: unknown): Reply }>;

export async function askForList<Reply extends ListReply>(
  question: Omit<Question<Reply>, 'read'>,
  loadSchema: LoadSchema<Reply>,
): Promise<Answer<Reply>> {
  const read = async (text: string): Promise<Reply> =>
    question.origin ? (await loadSchema()).parse(parseLinkedJson(text)) : (JSON.parse(text) as Reply);
  const answer = await askCluster({ ...question, read });
  if (answer.reply?.forbidden) return { state: 'forbidden' };
  return answer.reply?.stale ? { ...answer, state: 'stale' } : answer;
}
