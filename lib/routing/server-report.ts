/** What the shared API server itself answered, as opposed to what the objects say of it. */
export interface ServerReport {
  strangers: Strangers;
  /** The configured origins whose certificate no known CA vouches for. */
  untrusted: { origin: string; fault: string }[];
}

export interface Strangers {
  answer: 'refused' | 'admitted' | 'unknown';
  /** It names no control plane. */
  detail: string;
}

/** Whether impersonation headers that are sent through one way in reach the shared API server. */
export interface Impersonation {
  /** An origin, or a kind of route under a Gateway. */
  way: string;
  answer: 'passed' | 'stopped' | 'unknown';
  /** Why the answer is unknown. */
  obstacle?: string;
}

export const UNASKED: ServerReport = {
  strangers: { answer: 'unknown', detail: 'It has not been asked yet.' },
  untrusted: [],
};

/** One tenant can open its own control plane to anyone, so the server is at fault only if none that was asked refuses. */
export function combine(answers: Strangers[]): Strangers {
  const first = (wanted: Strangers['answer']): Strangers | undefined => answers.find(({ answer }) => answer === wanted);
  const none =
    'There is no control plane on a path of its own, and asking on any other path would make a cluster there.';
  return first('refused') ?? first('admitted') ?? first('unknown') ?? { answer: 'unknown', detail: none };
}

/** An outage does not fix a way in that passed the headers, so that answer stands until there is another. */
export function updatedAnswers(known: Impersonation[], fresh: Impersonation[]): Impersonation[] {
  const passed = (way: string): Impersonation | undefined =>
    known.find((each) => each.way === way && each.answer === 'passed');
  return fresh.map((each) => (each.answer === 'unknown' && passed(each.way)) || each);
}

/** Names the ways in that pass the headers. Undefined if none is known to. */
export function describePassing(answers: Impersonation[]): string | undefined {
  const ways = answers.flatMap(({ way, answer }) => (answer === 'passed' ? way : []));
  if (ways.length === 0) return undefined;
  return `A request to act as a made-up user reached the shared API server through ${ways.join(', and through ')}.`;
}
