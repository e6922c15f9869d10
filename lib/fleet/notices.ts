import { isVisible, type Visibility } from './query';

/** One server-sent notice. It says only what to fetch again. */
export interface Notice {
  /** `session` is the user's rights or the connection's state; `fleet` stands for more changes than are worth listing. */
  topic: 'session' | 'fleet' | 'control-plane' | 'tenant';
  namespace?: string;
  name?: string;
}

/**
 * What a reply depends on. From `session` to `tenants`, each takes in the notices of those before it: `control-plane`
 * adds those about the one in the call's URL, `control-planes` those about any, and `tenants` those about any tenant.
 */
export type Follows = 'nothing' | 'session' | 'fleet' | 'control-plane' | 'control-planes' | 'tenants';

/** Whether a notice outdates a reply. `isOwn` says that the notice names the control plane in the call's URL. */
export function outdates({ topic }: Notice, follows: Follows, isOwn: boolean): boolean {
  if (follows === 'nothing' || follows === 'session') return topic === follows;
  if (topic === 'tenant') return follows === 'tenants';
  return topic !== 'control-plane' || (follows === 'control-plane' ? isOwn : follows !== 'fleet');
}

export const MAX_LISTED = 100;

/** What a user may be told of a batch. Only what they can see counts towards the limit, so `fleet` betrays nobody. */
export function noticesFor(visibility: Visibility, batch: Notice[]): Notice[] {
  const isLocal = ({ topic }: Notice): boolean => topic === 'control-plane' || topic === 'tenant';
  const visible = batch.filter((notice) => !isLocal(notice) || isVisible(visibility, notice.namespace));
  if (visible.length <= MAX_LISTED) return visible;
  return [...visible.filter(({ topic }) => topic === 'session'), { topic: 'fleet' }];
}
