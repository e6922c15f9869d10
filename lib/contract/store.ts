import { z } from 'zod';
import { namedObject } from '../named-object';
import { planned, planQuery } from '../plan/api';
import { dnsLabel } from '../schemas/fields';
import { KEY_STATES } from '../snapshots/key';
import { adoptionSchema, storedListSchema, storedQuery } from '../snapshots/stored-api';
import { call, type Calls } from './call';

export const STORE_CALLS = {
  getSnapshotKey: call('GET /snapshot-key', 'Say whether the key of the snapshots has a copy outside the cluster', {
    follows: 'nothing',
    /** There is no state while snapshots are off. */
    reply: namedObject('SnapshotKeyState', {
      state: z.enum(KEY_STATES).optional(),
      downloadedAt: z.string().optional(),
    }),
  }),
  downloadSnapshotKey: call(
    'POST /snapshot-key/downloads',
    'Download the key of the snapshots, which lets them begin',
    {
      reply: namedObject('SnapshotKeyFile', { fileName: z.string(), text: z.string() }),
    },
  ),
  listStoredSnapshots: call(
    'GET /stored-snapshots',
    'List the snapshots that are in the store and have no record here',
    {
      query: storedQuery,
      follows: 'nothing',
      reply: storedListSchema,
    },
  ),
  adoptStoredSnapshot: call('POST /stored-snapshots/{id}/adopt', "Make a snapshot from the store one of a tenant's", {
    params: z.object({ id: dnsLabel }),
    body: z.strictObject({ namespace: dnsLabel }),
    query: planQuery,
    reply: planned(adoptionSchema),
  }),
} satisfies Calls;
