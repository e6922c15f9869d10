import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_MAPS, LEASES, SECRETS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { RECORD_LABEL } from '@/lib/state';
import { Reflector } from '@/server/kube/reflector';

/* Stored records, as the fixtures keep them. */

export const kindOf = ({ metadata }): string => metadata.labels[RECORD_LABEL];

/** The kinds of record that the source in a checkout defines. */
export function kindsDefinedIn(checkout: string): string[] {
  const sources = ['lib', 'server'].flatMap((folder) =>
    readdirSync(join(checkout, folder), { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts') && !file.endsWith('.test.ts'))
      .map((file) => readFileSync(join(checkout, folder, file), 'utf8')),
  );
  return [...new Set(sources.flatMap((source) => source.match(/(?<=\brecord: ')[a-z-]+(?=')/g) ?? []))].sort();
}

/** Without what the API server added, so that it can be created again. */
export const portable = ({ kind }, { metadata: { namespace, name, labels, annotations }, data, spec, webhooks }) => ({
  kind,
  metadata: { namespace, name, labels, annotations },
  data,
  spec,
  webhooks,
});

/** What sets one state of a record apart from another. A migration's journal has a file of its own for that. */
function stateOf(record): string {
  const { data = {}, spec } = record;
  const { phase, steps, kind, purpose } = JSON.parse((kindOf(record) !== 'migration' && data.journal) || '{}');
  const step = steps?.find(({ state }) => state === 'running')?.name;
  const version = record.metadata.annotations['planedeck.dev/format-version'];
  return [kindOf(record), version, Object.keys(data), Boolean(spec?.holderIdentity), phase, step, kind, purpose].join();
}

/** Collects the first record of each kind in each state, which includes those that last only for a moment. */
export function watchRecords(client, signal: AbortSignal): Map<string, object> {
  const seen = new Map();
  for (const resource of [CONFIG_MAPS, SECRETS, LEASES]) {
    const store = new Store();
    store.subscribe((next) => next && !seen.has(stateOf(next)) && seen.set(stateOf(next), portable(resource, next)));
    void new Reflector(client, resource, store, { labelSelector: RECORD_LABEL }).run(signal);
  }
  return seen;
}
