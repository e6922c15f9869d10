import { planned, planQuery } from '../plan/api';
import { recoveryQuery, recoveryRequest, recoverySchema } from '../recovery/api';
import { call, type Calls } from './call';

export const RECOVERY_CALLS = {
  getRecovery: call('GET /recovery', 'What a recovery from the store would bring back, or how far it has got', {
    query: recoveryQuery,
    // Each reply costs a listing of the store.
    follows: 'nothing',
    reply: recoverySchema,
  }),
  recover: call('POST /recovery', 'Rebuild a lost management cluster, and begin to fill its control planes', {
    body: recoveryRequest,
    query: planQuery,
    reply: planned(recoverySchema),
  }),
} satisfies Calls;
