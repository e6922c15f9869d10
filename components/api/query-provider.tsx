'use client';

import { MutationCache, notifyManager, QueryCache, QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { Route } from '@/lib/contract/client';
import { isAppError } from '@/lib/errors';
import type { Follows } from '@/lib/fleet/notices';
import { isTransient, type CallOptions } from './client';
import { ON_DEMAND } from './queries';

const RETRY_EVERY_MS = 3_000;

// By default a reply waits for a timer before it is drawn, and often misses a frame by that.
notifyManager.setScheduler(queueMicrotask);

const DEFAULTS: Partial<Record<Follows, CallOptions<unknown>>> = {
  nothing: ON_DEMAND,
  // A later control plane of the same name must not begin with this one's data.
  'control-plane': { gcTime: 0 },
};

function createQueryClient(rules: Record<string, Follows>): QueryClient {
  const session: Route = 'GET /session';
  const checkSession = (error: unknown): void => {
    if (isAppError(error, 'Unauthenticated')) void client.invalidateQueries({ queryKey: [session] });
  };
  const client = new QueryClient({
    queryCache: new QueryCache({ onError: (error, { queryKey }) => queryKey[0] !== session && checkSession(error) }),
    mutationCache: new MutationCache({ onError: checkSession }),
    defaultOptions: {
      queries: {
        // Notices from the server say when to fetch again.
        refetchOnWindowFocus: false,
        retry: false,
        refetchInterval: ({ state }) => isTransient(state.error) && RETRY_EVERY_MS,
        // The browser may call itself offline while Planedeck is on loopback.
        networkMode: 'always',
      },
      mutations: { networkMode: 'always' },
    },
  });
  for (const [route, follows] of Object.entries(rules)) {
    client.setQueryDefaults([route], { ...DEFAULTS[follows], meta: { follows } });
  }
  return client;
}

export function QueryProvider({ rules, children }: { rules: Record<string, Follows>; children: ReactNode }): ReactNode {
  const [client] = useState(() => createQueryClient(rules));
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
