import { keyOf } from '@/lib/kube/object';
import { HOP_TITLES, VERDICT_WORDS } from '@/lib/routing/words';
import { print, table } from '../output';
import { connectToPlanedeck, type ClientOptions } from './connection';

export async function trace(url: string, options: ClientOptions): Promise<void> {
  const result = await (await connectToPlanedeck(options)).call('POST /routing/traces', { body: { url } });
  const { hops, controlPlanes } = result;
  const rows = hops.map(({ kind, verdict, value }) => [HOP_TITLES[kind], VERDICT_WORDS[verdict], value]);
  const remarks = [
    ...(controlPlanes.length > 0 ? [`It leads to ${controlPlanes.map(keyOf).join(', ')}.`] : []),
    ...hops
      .filter(({ verdict }) => verdict !== 'ok')
      .map(({ kind, reason, fix }) => `${HOP_TITLES[kind]}: ${reason}${fix ? ` ${fix}` : ''}`),
  ];
  print(options.output, result, [table([['HOP', 'STATE', 'VALUE'], ...rows]), ...remarks].join('\n'));
}
