import type { List } from '@/lib/schemas/replies';
import type { Check } from '@/lib/status/checks';
import { operation } from '../http/operation';

export const getStatus = operation({
  run: async ({ runtime, caller }): Promise<List<Check>> => ({ items: await runtime.checkInstallation(caller) }),
});
