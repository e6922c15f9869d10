import { plural } from '../numbers';
import type { Unlinked } from './api';

export const CAUSES: Record<Unlinked['cause'], string> = {
  replaced: 'Its namespace has been recreated, with a new UID.',
  unrecorded:
    'The record of tenants lacks it. Its place is worked out from its ResourceQuota and its inherited members.',
  gone: 'Its namespace has gone. Its place is kept for a restore.',
  paths: 'An earlier namespace of this name left data.',
};

/** What a relink would give a namespace, a line each. */
export function gainsOf({ cause, tenant, projects, excess, paths }: Unlinked): string[] {
  const place = tenant?.parent ? `a project of ${tenant.parent}` : 'an organisation';
  const quota = tenant?.quota === null ? 'no quota' : `a quota of ${tenant?.quota}`;
  const ofTree = [
    tenant && `Its place as ${place}, with ${quota}`,
    projects > 0 && `Its ${plural(projects, 'project')}, in which its members have their roles again`,
    excess > 0 &&
      `Note: the projects of ${tenant?.parent} then hold ${excess} more than its quota. Afterwards, lower one of theirs or raise its own`,
  ].filter((line) => typeof line === 'string');
  const ofData = paths.map(
    ({ clusterPath, name, inUse }) =>
      `The data at ${clusterPath}, for ${name}${inUse ? '' : ', which is not there now'}`,
  );
  return cause === 'gone' ? ofData : [...ofTree, ...ofData];
}

/** Something is held up until an admin acts. Old data beside a name that is simply in use again holds up nothing. */
export function isPressing({ cause, paths }: Unlinked): boolean {
  return cause === 'replaced' || cause === 'unrecorded' || paths.some(({ inUse }) => inUse);
}

/** What a relink, or forgetting, does beside its plan's effects on data and roles. */
export const TREE_CHANGES = {
  relink: 'They get their places in the tree and their quotas back.',
  forget: 'They leave the tree, and lose any quota that they still have.',
};
