import { useMutation, useQuery, type UseMutationResult, type UseQueryResult } from '@tanstack/react-query';
import { useRouter } from 'next/navigation';
import { isUnfinished } from '@/lib/migration/journal';
import type { MoveBody, ScopeBody } from '@/lib/migration/requests';
import type { Inventory, MigrationView, PlanView } from '@/lib/migration/views';
import type { List } from '@/lib/schemas/replies';
import { api } from '../api/client';
import { useAdminDenial, useReadOnlyDenial } from '../api/denials';

const POLL_MS = 1_000;

/** These read the whole cluster, and must not change under whoever is reviewing them, so notices pass them by. */
const ON_DEMAND = { staleTime: 'static', gcTime: 0 } as const;

export const migrationPath = (id: string): string => `/migrations/${encodeURIComponent(id)}`;

export function useInventory(): UseQueryResult<Inventory> {
  return useQuery({
    queryKey: ['migration-inventory'],
    queryFn: ({ signal }) => api<Inventory>('/migrations/inventory', { signal }),
    ...ON_DEMAND,
  });
}

export type PlanRequest = { path: '/migrations'; body: ScopeBody } | { path: '/moves'; body: MoveBody };

export function usePlan({ path, body }: PlanRequest): UseQueryResult<PlanView> {
  return useQuery({
    queryKey: ['migration-plan', path, body],
    queryFn: ({ signal }) => api<PlanView>(path, { method: 'POST', body: { ...body, dryRun: true }, signal }),
    ...ON_DEMAND,
  });
}

/** Starts what was reviewed, and goes to its page. */
export function useStart({ path, body }: PlanRequest): (fingerprint: string, acknowledge: string[]) => Promise<void> {
  const router = useRouter();
  return async (fingerprint, acknowledge) => {
    const { id } = await api<MigrationView>(path, { method: 'POST', body: { ...body, fingerprint, acknowledge } });
    router.push(migrationPath(id));
  };
}

export function useMigrations(): UseQueryResult<List<MigrationView>> {
  return useQuery({
    queryKey: ['migrations'],
    queryFn: ({ signal }) => api<List<MigrationView>>('/migrations', { signal }),
  });
}

export function useMigration(id: string): UseQueryResult<MigrationView> {
  return useQuery({
    queryKey: ['migration', id],
    queryFn: ({ signal }) => api<MigrationView>(migrationPath(id), { signal }),
    ...ON_DEMAND,
    refetchInterval: ({ state }) => state.data !== undefined && isUnfinished(state.data) && POLL_MS,
  });
}

/** One of a migration's documents, fetched again when its phase changes. */
export function useDocument<Reply>({ id, phase }: MigrationView, name: 'report' | 'cleanup'): UseQueryResult<Reply> {
  return useQuery({
    queryKey: ['migration', id, name, phase],
    queryFn: ({ signal }) => api<Reply>(`${migrationPath(id)}/${name}`, { signal }),
    ...ON_DEMAND,
  });
}

export function useResume(id: string, onSuccess: () => unknown): UseMutationResult<unknown, Error, string | undefined> {
  return useMutation({
    mutationFn: (operatorImage) => api(`${migrationPath(id)}/resume`, { method: 'POST', body: { operatorImage } }),
    onSuccess,
  });
}

/** Why the user cannot set a migration going, if they cannot. */
export function useWriteDenial(): string | null {
  const [notAdmin, readOnly] = [useAdminDenial(), useReadOnlyDenial()];
  return notAdmin ?? readOnly;
}
