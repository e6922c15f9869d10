import { isSecrets, levelNeeded, READ_VERBS, type ProxyRequest } from '../access/request';
import { frozenMessage, type Freeze } from '../schemas/freeze';
import { askedAt, isSnapshot, type ContentsJournal } from '../snapshots/journal';

/**
 * Why the proxy refuses a request to a frozen control plane, if it does. Only what view access allows is left, since a
 * Secret can hold a token that works without the proxy.
 */
export function frozenRefusal(asked: ProxyRequest, freeze: Freeze): string | undefined {
  if (levelNeeded(asked) === 'view') return undefined;
  const readsSecrets = asked.target && isSecrets(asked.target) && READ_VERBS.includes(asked.verb);
  const consequence = readsSecrets ? 'its Secrets cannot be read' : 'nothing in it can be changed';
  return frozenMessage(asked.controlPlane.name, freeze, consequence);
}

/** Snapshots from before a freeze stay until it is lifted. Later ones come and go as usual, which bounds the store. */
export function isKeptByFreeze(journal: ContentsJournal, freeze: Freeze | undefined): boolean {
  if (!freeze || !isSnapshot(journal) || journal.phase !== 'Succeeded') return false;
  return !freeze.at || Date.parse(askedAt(journal)) <= Date.parse(freeze.at);
}
