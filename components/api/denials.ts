import { useSession } from './queries';

/* Why the user cannot do something, for actions that have no object whose `denied` would say. Null if they can. */

export function useAdminDenial(): string | null {
  return useSession().data?.platformAdmin === false
    ? 'You need the permission "admin" on platform.planedeck.dev.'
    : null;
}

export function useReadOnlyDenial(): string | null {
  return useSession().data?.readOnly ? 'Planedeck was started with --read-only.' : null;
}

/** For what only a platform admin may change. */
export function useWriteDenial(): string | null {
  const [notAdmin, readOnly] = [useAdminDenial(), useReadOnlyDenial()];
  return notAdmin ?? readOnly;
}
