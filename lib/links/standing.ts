import { isLoopback } from '../kube/dns';
import type { LinkReply } from './api';
import type { Home } from './link';

/** Why a cluster's rows are not in a merged list. */
export type Absence =
  | 'down'
  | 'signed-out'
  | 'not-linked'
  | 'other-site'
  | 'older'
  | 'newer'
  | 'forbidden'
  | 'bad-reply'
  | 'invalid'
  | 'failing';

/** A cluster's answer to one request. `said` is its own message, which is only ever shown as text. */
export interface Answer<Reply> {
  state: 'ready' | 'stale' | 'loading' | 'slow' | 'left-out' | Absence;
  reply?: Reply;
  said?: string;
}

export interface Standing<Reply = unknown> extends Answer<Reply> {
  cluster: Home;
  link?: LinkReply;
}

export const STATE_WORDS: Record<Standing['state'], string> = {
  ready: 'Live',
  stale: 'May be stale',
  loading: 'Loading',
  slow: 'Slow',
  'left-out': 'Left out',
  down: 'Down',
  'signed-out': 'Signed out',
  'not-linked': 'Not linked back',
  'other-site': 'On another site',
  older: 'Older release',
  newer: 'Newer release',
  forbidden: 'No access',
  'bad-reply': 'Bad reply',
  invalid: 'Filter refused',
  failing: 'Not serving',
};

/** What a state means, and the way on. `here` is this Planedeck, as another would link it. */
export function explain({ state, reply, said }: Answer<unknown>, here: string): string | undefined {
  const quoted = said ? `It says: “${said}”` : 'It gave no reason.';
  const texts: Partial<Record<Standing['state'], string>> = {
    stale: 'Its Planedeck is catching up with its API server, so its rows may be out of date.',
    slow: reply ? 'It is slow to answer, so its rows may be out of date.' : 'Its rows will appear when it answers.',
    down: 'Its Planedeck cannot be reached from this browser. This page keeps trying.',
    'signed-out': 'Each cluster has its own login. Sign in there, and its rows will appear here.',
    'not-linked': `It does not let this page read its lists. A platform admin can start it with --link ${here}.`,
    'other-site':
      'The browser does not send its login from this page. Serve both over https under one domain, such as dev.example.com and prod.example.com.',
    older: 'It runs a release that has no links. A platform admin can upgrade it, and link it back.',
    newer: 'It runs a release whose lists this page cannot read. A platform admin can upgrade this Planedeck.',
    forbidden: 'You may not list control planes there. Ask an admin of that cluster to add you to a tenant.',
    'bad-reply':
      "Its reply is not one that this release can read. Check the link's URL, and that both run the same release.",
    invalid: `${quoted} Change the filter.`,
    failing: `${quoted} This page keeps trying.`,
  };
  return texts[state];
}

/**
 * Where to open this page instead, if it and a link are both on this machine under two names, such as localhost and
 * 127.0.0.1. Those are two sites, which no further `--link` would change.
 */
export function originToOpen({ state, cluster }: Standing, own: string): string | undefined {
  if (!cluster.origin || (state !== 'not-linked' && state !== 'other-site')) return undefined;
  const [here, { hostname }] = [new URL(own), new URL(cluster.origin)];
  if (here.hostname === hostname || !isLoopback(here.hostname) || !isLoopback(hostname)) return undefined;
  here.hostname = hostname;
  return here.origin;
}

/** The clusters that were asked for, and whose rows are not there. */
export const missingOf = <Reply>(standings: Standing<Reply>[]): Standing<Reply>[] =>
  standings.filter(({ state, reply }) => !reply && state !== 'left-out');

export const namesOf = (standings: Pick<Standing, 'cluster'>[]): string =>
  new Intl.ListFormat('en-GB').format(standings.map(({ cluster }) => cluster.name));

/** What is wrong with how the clusters are set up, though their lists may work. */
export function warningsOf(standings: Standing[]): string[] {
  const misnamed = standings.flatMap(({ cluster, link }) =>
    link?.name && link.name !== cluster.name
      ? `The link ${cluster.name} leads to a Planedeck that calls itself “${link.name.slice(0, 63)}”. Check that --link has the right URL and name.`
      : [],
  );
  const shared = [...new Set(standings.flatMap(({ link }) => link?.client || []))]
    .map((client) => standings.filter(({ link }) => link?.client === client))
    .filter((sharers) => sharers.length > 1)
    .map(
      (sharers) =>
        `${namesOf(sharers)} share an OIDC client, so whoever controls one can use its users' ID tokens on the others. Give each Planedeck its own client.`,
    );
  return [...shared, ...misnamed];
}

/** The clusters that a filter such as `dev,prod` chooses. One that names none of them chooses all. */
export function chosenBy(filter: string | undefined, names: string[]): { chosen: string[]; unknown: string[] } {
  const asked = filter?.split(',').filter(Boolean) ?? [];
  const chosen = names.filter((name) => asked.includes(name));
  return { chosen: chosen.length > 0 ? chosen : names, unknown: asked.filter((name) => !names.includes(name)) };
}
